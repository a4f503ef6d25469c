"""The commands that only look: at a song, and at the instruments."""

import json
from dataclasses import asdict
from typing import Annotated

from typer import Option

from arrange_cli.cli import options as o
from arrange_cli.cli.messages import answer, counted, say, show_table, warn_of

BARS_A_LINE = 8


def inspect(
    song: o.Song,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
    pickup: o.Pickup = None,
    metre: o.Metre = None,
) -> None:
    """Show what was heard in a song: its tracks, its melody, and its form with the keys, feel and chords."""
    from arrange_cli.files.read import read_song
    from arrange_cli.hearing import hear
    from arrange_cli.music.instruments import for_program
    from arrange_cli.rhythm.bars import quarters

    read = read_song(song, pickup=pickup, metre=metre)
    warn_of(song, read)
    heard = hear(read)
    if as_json:
        answer(json.dumps(asdict(heard), indent=2) + "\n")
        return
    upbeat = f" with a pickup of {quarters(read.pickup)}" if read.pickup else ""
    bars = f"{counted(heard.bars, 'bar')} of {', '.join(heard.metres)}{upbeat}"
    voices = f", in {heard.voices} voices" if heard.voices else ""
    say(f"{heard.title}: {bars}, {heard.key}, {heard.tempo:.0f} bpm, {heard.feel}{voices}")
    rows = []
    for track in heard.tracks:
        instrument = for_program(track.program)
        sound = "drums" if track.drums else f"{track.program} {instrument.name if instrument else 'unpitched'}"
        has = ["melody"] if track.index == heard.melody else []
        if heard.riff and heard.riff.track == track.index:
            has.append(f"riff, from bar {heard.riff.bars.partition('-')[0]}")
        rows.append((track.index, track.name, sound, track.notes, "; ".join(has)))
    show_table(("track", "name", "program", "notes", ""), rows)
    for section in heard.sections:
        repeats = f", {'the same as' if section.exact else 'like'} {section.repeats}" if section.repeats else ""
        say("")
        unit = "bars" if "-" in section.bars else "bar"
        say(f"{section.name}: {unit} {section.bars}, {section.key}, {section.feel}{repeats}")
        chords = section.chords.split(" | ")
        for first in range(0, len(chords), BARS_A_LINE):
            say(f"  | {' | '.join(chords[first : first + BARS_A_LINE])} |")


def instruments() -> None:
    """List the instruments with their ranges, and the ensembles."""
    from arrange_cli.music.instruments import all_instruments, ensembles
    from arrange_cli.music.keys import pitch_name

    rows = []
    for each in all_instruments():
        kit, span = each.family == "drums", " to ".join(map(pitch_name, each.range))
        rows.append((each.name, "" if kit else each.program, "" if kit else span, ", ".join(each.aliases)))
    say("Ranges are as they sound, with C4 as middle C. Any General MIDI name, or number from 0, works too.")
    show_table(("instrument", "program", "range", "also called"), rows)
    say("")
    show_table(("ensemble", "players"), ((name, players.replace(",", ", ")) for name, players in ensembles().items()))
