"""From a MIDI file's parts to a song."""

from __future__ import annotations

import numpy as np

from arrange_cli.errors import ArrangeError
from arrange_cli.files.midi import sounds, words
from arrange_cli.files.midi.events import load, raw_text, select, shown, tempo_map
from arrange_cli.files.midi.parts import split
from arrange_cli.files.midi.signatures import read_key
from arrange_cli.music.grid import Metre, lay_bars, snap, tidy, with_pickup
from arrange_cli.music.instruments import DRUMS
from arrange_cli.music.song import QUARTER, Lyric, Mark, Note, Song, Tempo, Track
from arrange_cli.music.timeline import Timeline


def read_midi(data: bytes, pickup: int | None, metre: Metre | None) -> Song:
    warnings: list[str] = []
    resolution, chunks = load(data, warnings)
    parts = split(chunks, resolution)
    if not parts.sounding:
        raise ArrangeError("no notes to arrange")
    sounds.assign_programs(parts)
    line = Timeline(resolution, [0, QUARTER], [0, resolution], chunks)

    def at(tick: int) -> int:
        return round(tick * QUARTER / resolution)

    stated = {0: Metre(0, 4, 4)} | {
        at(t): Metre(at(t), m.numerator, m.denominator) for t, m in select(parts.others, "time_signature")
    }
    metres = with_pickup([metre] if metre else list(stated.values()), pickup or 0)
    lay_bars(metres, at(max(int(p.notes[:, 1].max()) for p in parts.sounding)))
    tracks = []
    for part in parts.sounding:
        end = part.notes[:, 0] if part.program == DRUMS else sounds.pedalled_ends(parts, part, resolution)
        onset, duration = snap(line.to_grid(part.notes[:, 0]), line.to_grid(end))
        columns = (onset, part.notes[:, 2], duration, part.notes[:, 3], sounds.gains(parts, part))
        tracks.append(Track(part.name, part.program, tidy(map(Note, *(c.tolist() for c in columns))), part.source))
    bars = lay_bars(metres, max(n.onset + n.duration for t in tracks for n in t.notes))
    changes, micros = tempo_map(parts.others)
    tempos = [Tempo(at(int(t)), round(6e7 / m, 2)) for t, m in zip(changes, micros.tolist())]
    held = np.diff([*(t.onset for t in tempos), bars[-1].end])
    return Song(
        tracks,
        bars,
        tempos[int(held.argmax())].bpm,
        words.title(parts),
        tempos,
        [read_key(at(t), m) for t, m in select(parts.others, "key_signature")],
        [Lyric(at(s.tick), shown(s.raw), s.continues) for s in words.syllables(parts.others)],
        [Mark(at(t), shown(raw_text(m))) for t, m in select(parts.others, "marker")],
        timeline=line,
        warnings=warnings,
    )
