"""The `train-melody` command."""

from pathlib import Path
from typing import Annotated

import typer


def train_melody(
    data: Annotated[Path, typer.Option(metavar="DIR", help="A packed corpus. Its songs that mark a melody are used.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="Where to write the weights, as safetensors.")],
    epochs: Annotated[int, typer.Option(min=1, help="Passes over the songs.")] = 6,
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same weights on one machine.")] = 0,
    force: Annotated[bool, typer.Option("--force", help="Replace FILE if it exists.")] = False,
    tune: Annotated[bool, typer.Option("--tune", help="Train the one that finds the tune in a piano piece.")] = False,
) -> None:
    """Train the network that finds a song's melody track."""
    from arrange_cli.errors import require

    require("train", "training", "torch")
    from arrange_cli.training.melody import train_to_file

    report = train_to_file(data, out, epochs=epochs, seed=seed, force=force, tune=tune)
    typer.echo(f"Trained on {report.trained} songs, and wrote {out}")
    if report.accuracy is not None and tune:
        typer.echo(f"The tune's notes in {report.held_out} held-out songs have an F-score of {report.accuracy:.3f}")
    elif report.accuracy is not None:
        typer.echo(f"It finds the melody of {report.accuracy:.1%} of {report.held_out} held-out songs")
