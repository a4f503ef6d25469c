"""No result and no file of the user's is lost, whatever else is going on."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from arrange_cli.files.atomic import write_atomically, write_new

ARRANGE = f"{sys.executable} -m arrange_cli"


def test_writers_at_once_each_get_a_name(tmp_path):
    with ThreadPoolExecutor(8) as pool:
        names = list(pool.map(lambda k: write_new(tmp_path / "song.mid", bytes([k])), range(40)))
    assert [name.read_bytes() for name in names] == [bytes([k]) for k in range(40)]
    assert sorted(tmp_path.iterdir()) == sorted(names)


@pytest.mark.parametrize(("output", "name"), [("", "waltz-drums"), ("-o {song}-kit.mid", "waltz-kit")])
def test_a_name_that_is_taken_during_the_run_is_left_alone(run, monkeypatch, engine, output, name):
    def load_engine(*_):
        Path(f"{name}.mid").write_text("the other run's")
        return engine

    monkeypatch.setattr("arrange_cli.cli.batch.load_engine", load_engine)
    assert f"wrote {name}-2.mid" in run(f"drums waltz.mid {output}")[1]
    assert Path(f"{name}.mid").read_text() == "the other run's"
    assert Path(f"{name}-2.mid").read_bytes().startswith(b"MThd")


@pytest.mark.parametrize("redirect", ["| true", ">&- 2>&- <&-", "> /dev/full"])
def test_every_file_is_saved_though_nobody_reads_the_summary(run, redirect):
    line = f"set -o pipefail; {ARRANGE} drums waltz.mid waltz.mid -o {{song}}-kit.mid {redirect}"
    done = subprocess.run(["bash", "-c", line], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert all(Path(name).read_bytes().startswith(b"MThd") for name in ("waltz-kit.mid", "waltz-kit-2.mid"))


def test_an_answer_that_cannot_be_written_is_an_error(run):
    done = subprocess.run(["bash", "-c", f"{ARRANGE} tokenize waltz.mid > /dev/full"], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (1, "error: cannot write to standard output: No space left on device\n")


@pytest.mark.parametrize("mode", [0o600, 0o664, 0o755])
def test_a_replaced_file_keeps_its_mode(tmp_path, mode):
    path = tmp_path / "song.mid"
    path.touch()
    path.chmod(mode)
    write_atomically(path, b"new")
    assert (path.stat().st_mode & 0o777, path.read_bytes()) == (mode, b"new")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("piano waltz.mid -o loop.mid", "symbolic links"),
        ("piano waltz.mid -o loop.mid/out.mid", "symbolic links"),
        ("tokenize waltz.mid -o loop.mid", "symbolic links"),
        ("piano loop.mid", "symbolic links"),
        ("piano waltz.mid -o nodir/", "no folder nodir/"),
        ("piano waltz.mid -o take.mid/", "no folder take.mid/"),
        ("piano waltz.mid -o nodir", "no such folder"),
    ],
)
def test_an_odd_path_gets_one_line(run, line, cause):
    os.symlink("loop.mid", "loop.mid")
    status, _, errors = run(line)
    assert (status, errors.count("\n")) == (1, 1)
    assert cause in errors
    assert sorted(os.listdir()) == ["loop.mid", "waltz.mid"]
