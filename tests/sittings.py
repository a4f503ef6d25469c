"""Training a step at a time."""

from unittest.mock import PropertyMock, patch

from typer.testing import CliRunner

from arrange_cli.cli import app
from arrange_cli.cli.train_display import Display


def sitting(options):
    """Runs `arrange train` in this folder, presses Ctrl-C once it has saved a step, and gives what it printed."""

    def interrupt(display, report):
        if report.loss is not None:
            raise KeyboardInterrupt

    arguments = ["train", *options.split(), "--cache", "cache", "--workers", "1", "--device", "cpu"]
    every_step = patch("arrange_cli.training.loop._Keeper.interval", PropertyMock(return_value=0), create=True)
    with every_step, patch.object(Display, "report", interrupt):
        return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout
