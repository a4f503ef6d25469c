"""The arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

Song = Annotated[Path, Argument(metavar="SONG", help="A MIDI or MusicXML file.")]
Songs = Annotated[list[Path], Argument(metavar="SONG...", help="MIDI or MusicXML files.")]
Outputs = Annotated[
    list[str] | None,
    Option(
        "--output",
        "-o",
        metavar="FILE",
        help="A .mid, .musicxml, .mxl, .pdf, .wav, .mp3, .html or .toml (plan) file, or a folder; may be repeated. "
        "{song} stands for the input's name. By default, a new .mid in the current folder.",
    ),
]
Seed = Annotated[int | None, Option(min=0, metavar="N", help="The same seed gives the same arrangement.")]
Variations = Annotated[int, Option(min=1, max=32, metavar="N", help="Write N arrangements, from consecutive seeds.")]
Melody = Annotated[str | None, Option(metavar="TRACK", help="The track with the tune, by index or name.")]
Difficulty = Annotated[
    Literal["easy", "medium", "hard"] | None, Option(show_default="medium", help="How hard the accompaniment may be.")
]
Creativity = Annotated[
    float | None, Option(show_default="0.3", metavar="0..1", help="0 stays close to the song; 1 invents.")
]
Intensity = Annotated[float | None, Option(show_default="0.5", metavar="0..1", help="How busy and loud the drums are.")]
Transpose = Annotated[int | None, Option(metavar="SEMITONES", help="Move the whole arrangement up or down.")]
Keep = Annotated[
    list[str] | None,
    Option(metavar="TRACKS", help="Source tracks to leave as they are and write around: 0,2-4, names, or all."),
]
Redo = Annotated[
    str | None, Option(metavar="BARS", help="Write only these bars or sections again, such as 5-8,bridge.")
]
Earlier = Annotated[Path | None, Option("--from", metavar="FILE", help="The earlier MIDI output for --redo.")]
Only = Annotated[list[str] | None, Option(metavar="PLAYERS", help="With --redo, write only these players again.")]
Plan = Annotated[Path | None, Option(metavar="FILE", help="Arrange from a plan that -o FILE.toml wrote.")]
Method = Annotated[Literal["planned", "paper"], Option(help="paper: no planner, and the model writes every note.")]
Temperature = Annotated[
    float | None, Option(metavar="T", show_default="by --creativity; 1 for paper", help="How freely the model draws.")
]
TopK = Annotated[int | None, Option(metavar="K", help="Draw among the K likeliest tokens.")]
Pickup = Annotated[float | None, Option(metavar="QUARTERS", help="The pickup's length, if it was misread; 0 for none.")]
Metre = Annotated[str | None, Option("--metre", "--meter", metavar="N/D", help="The metre, if it was misread.")]
Parts = Annotated[bool, Option("--parts", help="With a PDF, also one for each player.")]
Chords = Annotated[bool, Option("--chords", help="Print chord symbols in a score.")]
Soundfont = Annotated[Path | None, Option(metavar="FILE", help="A .sf2 file for the sound.")]
Weights = Annotated[str | None, Option(metavar="DIR|REPO", help="A checkpoint folder or Hugging Face repo id.")]
Device = Annotated[Literal["cpu", "cuda", "torch-cpu"], Option(help="cuda and torch-cpu need the train extra.")]
