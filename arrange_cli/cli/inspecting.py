"""The commands that only look: at a song, and at the instruments."""

import json
from typing import Annotated

from typer import Option

from arrange_cli.cli import options as o
from arrange_cli.cli.messages import answer, say, show_table, warn_of


def inspect(
    song: o.Song,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
    pickup: o.Pickup = None,
    metre: o.Metre = None,
) -> None:
    """Show what was read from a song: its bars, key, tracks and melody."""
    from arrange_cli.analysis.keys import song_key
    from arrange_cli.analysis.melody.finder import find_melody
    from arrange_cli.files.read import read_song
    from arrange_cli.hearing import timed_labels
    from arrange_cli.music.instruments import for_program
    from arrange_cli.music.keys import key_name

    read = read_song(song, pickup=pickup, metre=metre)
    warn_of(song, read)
    metres = list(dict.fromkeys(f"{bar.numerator}/{bar.denominator}" for bar in read.bars))
    key, melody = key_name(song_key(read)), find_melody(read)
    if as_json:
        tracks = [
            {
                "index": k,
                "name": t.name,
                "program": 0 if t.drums else t.program,
                "drums": t.drums,
                "notes": len(t.notes),
            }
            for k, t in enumerate(read.tracks)
        ]
        facts = {"bars": len(read.bars), "key": key, "metres": metres, "tempo": round(read.bpm, 2), "melody": melody}
        answer(json.dumps(facts | {"pickup": read.pickup / 12, "tracks": tracks} | timed_labels(read), indent=2) + "\n")
        return
    upbeat = f" with a pickup of {read.pickup / 12:g} quarters" if read.pickup else ""
    say(f"{read.title}: {len(read.bars)} bars of {', '.join(metres)}{upbeat}, {key}, {read.bpm:.0f} bpm")
    rows = []
    for k, track in enumerate(read.tracks):
        instrument = for_program(track.program)
        sound = "drums" if track.drums else f"{track.program} {instrument.name if instrument else 'unpitched'}"
        rows.append((k, track.name, sound, len(track.notes), "melody" if k == melody else ""))
    show_table(("track", "name", "program", "notes", ""), rows)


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
