"""Small arrangements built in code, for the tests of what is written."""

from itertools import accumulate
from math import ceil

from arrange_cli.music.instruments import find_instrument
from arrange_cli.music.song import Bar, Key, Note, Part, Piece, exact, without_overlaps


def line(durations, pitches, start=0, velocity=80):
    """Notes end to end. A pitch of 0 is a rest, and one pitch serves for all."""
    pitches = [pitches] * len(durations) if isinstance(pitches, int) else pitches
    onsets = accumulate(durations, initial=start)
    return [Note(exact(at), pitch, length, velocity) for at, length, pitch in zip(onsets, durations, pitches) if pitch]


def player(instrument, notes, name=None, **fields):
    found = find_instrument(instrument)
    return Part(name or instrument.title(), found.program, without_overlaps(notes), found, **fields)


def pianist(right, left, **fields):
    return [
        player("piano", notes, f"Piano ({hand} hand)", hand=hand, **fields)
        for hand, notes in (("right", right), ("left", left))
    ]


def score(*tracks, metre=(4, 4), pickup=0, fifths=0, **fields):
    length = 48 * metre[0] // metre[1]
    end = ceil(max((note.end for track in tracks for note in track.notes), default=1))
    bars = [Bar(0, pickup, *metre)] * bool(pickup) + [
        Bar(at, length, *metre) for at in range(pickup, -(-end // 1), length)
    ]
    return Piece(list(tracks), **{"bars": bars, "title": "Study", "keys": [Key(0, fifths)], **fields})
