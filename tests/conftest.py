import shutil
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from arrange_cli.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).resolve().parent.parent


@pytest.fixture(scope="session")
def shared():
    """The reference songs and corpus, which lie beside the checkout and are no part of it."""
    folder = ROOT.parent / "shared"
    if not folder.is_dir():
        pytest.skip("no ../shared folder")
    return folder


@pytest.fixture(scope="session")
def engine():
    from arrange_cli.model.loading import load_engine

    return load_engine()


@pytest.fixture
def run(tmp_path, monkeypatch, capsys, engine):
    """Runs the command in a folder that holds waltz.mid, and gives its status, output and errors."""
    shutil.copy(ROOT / "examples/waltz.mid", tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("signal.signal", lambda *_: None)

    def command(line):
        monkeypatch.setattr(sys, "argv", ["arrange", *(line.split() if isinstance(line, str) else line)])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code or 0, *capsys.readouterr()

    return command
