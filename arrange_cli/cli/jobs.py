"""The three commands that arrange."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any

from typer import Option

from arrange_cli.cli import options as o


def _arrange(
    songs: o.Songs,
    output: o.Outputs = None,
    seed: o.Seed = None,
    variations: o.Variations = 1,
    melody: o.Melody = None,
    difficulty: o.Difficulty = None,
    creativity: o.Creativity = None,
    plan: o.Plan = None,
    redo: o.Redo = None,
    earlier: o.Earlier = None,
    only: o.Only = None,
    pickup: o.Pickup = None,
    metre: o.Metre = None,
    parts: o.Parts = False,
    chords: o.Chords = False,
    soundfont: o.Soundfont = None,
    method: o.Method = "planned",
    temperature: o.Temperature = None,
    top_k: o.TopK = None,
    weights: o.Weights = None,
    device: o.Device = "cpu",
    **request: Any,
) -> None:
    from arrange_cli.cli.batch import Batch
    from arrange_cli.files.output_names import typed_output

    request |= {"melody": melody, "difficulty": difficulty, "creativity": creativity}
    request |= {"redo": redo, "earlier": earlier, "pickup": pickup, "metre": metre}
    request |= {"plan": plan, "only": only or None, "method": method, "temperature": temperature, "top_k": top_k}
    Batch(
        songs,
        list(map(typed_output, output or [])),
        request,
        seed,
        variations,
        parts,
        chords,
        soundfont,
        weights,
        device,
    ).run()


def _with_shared_options(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the parameters of `_arrange` in place of the command's `**shared`."""
    *own, _ = inspect.signature(command).parameters.values()
    songs, *shared, _ = inspect.signature(_arrange).parameters.values()
    command.__signature__ = inspect.Signature([songs, *own, *shared])  # type: ignore[attr-defined]
    command.__annotations__ |= _arrange.__annotations__
    return command


@_with_shared_options
def orchestrate(
    instruments: Annotated[
        list[str] | None,
        Option("--instruments", "-i", metavar="NAMES", help="Who plays, such as violin,cello,flute."),
    ] = None,
    ensemble: Annotated[
        str | None,
        Option("--ensemble", "-e", metavar="NAME", help="A preset, such as string-quartet; see `arrange instruments`."),
    ] = None,
    lead: Annotated[str | None, Option(metavar="PLAYER", help="Who has the tune.")] = None,
    as_ordered: Annotated[
        bool, Option("--as-ordered", help="The order typed is the order from top to bottom.")
    ] = False,
    transpose: o.Transpose = None,
    keep: o.Keep = None,
    intensity: o.Intensity = None,
    **shared: Any,
) -> None:
    """Arrange for any ensemble."""
    shared |= {"instruments": ",".join(instruments) if instruments else None, "ensemble": ensemble, "lead": lead}
    _arrange(as_ordered=as_ordered or None, transpose=transpose, keep=keep or None, intensity=intensity, **shared)


@_with_shared_options
def piano(transpose: o.Transpose = None, keep: o.Keep = None, **shared: Any) -> None:
    """Arrange for solo piano."""
    _arrange(instruments="piano", transpose=transpose, keep=keep or None, **shared)


@_with_shared_options
def drums(
    solo: Annotated[bool, Option("--solo", help="Write the kit alone, without the song.")] = False,
    intensity: o.Intensity = None,
    **shared: Any,
) -> None:
    """Add a drum part, in place of any that the song has."""
    _arrange(instruments="drums", with_song=not solo, intensity=intensity, **shared)
