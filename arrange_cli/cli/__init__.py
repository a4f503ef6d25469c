"""The command line. Its modules import the rest of the package only inside commands, so that `--help` is quick."""

from __future__ import annotations

import atexit
import gc
import os
import signal
import sys
from typing import Annotated

import typer

from arrange_cli import __version__
from arrange_cli.cli import inspecting, jobs, melody, tokens, train
from arrange_cli.cli.messages import complain
from arrange_cli.errors import ArrangeError

_ALLOCATIONS = 100_000  # between collections of garbage; a song is very many small objects, and has few cycles

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for command in (
    *(jobs.orchestrate, jobs.piano, jobs.drums),
    *(inspecting.inspect, inspecting.instruments),
    *(tokens.tokenize, tokens.detokenize),
    *(train.train, train.evaluate, melody.train_melody),
):
    app.command()(command)


@app.callback(invoke_without_command=True)
def arrange(
    context: typer.Context, version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False
) -> None:
    """Arrange a song for any ensemble, for solo piano or with drums."""
    if version or context.invoked_subcommand is None:
        typer.echo(f"arrange {__version__}" if version else context.get_help())
        raise typer.Exit


def main() -> None:
    """Bad input ends in one line and a status of 1; a misused option, of 2; an interruption, of 130."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    gc.set_threshold(_ALLOCATIONS)
    atexit.register(gc.freeze)  # or Python would search everything for garbage on its way out
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # numpy's idle threads would spin on the model's cores
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # it is closed, and the next file to be opened must not take its number
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    try:
        status = app(prog_name="arrange", standalone_mode=False)
    except ArrangeError as error:
        complain(str(error))
        status = 1
    except typer.Abort:
        status = 130
    except typer.TyperException as error:
        complain(error.format_message())
        status = error.exit_code
    sys.exit(status)
