"""What a player would object to, worked out without the product's own rules."""

from collections import defaultdict
from itertools import permutations

from arrange_cli import Job
from arrange_cli.music.song import Bar, Note, Song, Track


def song_of(*tracks, bars=8, metre=(4, 4), bpm=100, **more):
    """Tracks are (name, program, notes as (onset, pitch, duration[, velocity]))."""
    length = 48 * metre[0] // metre[1]
    made = [
        Track(name, program, sorted((Note(*n) for n in notes), key=lambda n: (n.onset, -n.pitch)))
        for name, program, notes in tracks
    ]
    return Song(made, [Bar(b * length, length, *metre) for b in range(bars)], bpm, **more)


def arrange_song(song, instruments, engine, seed=1, **options):
    return Job(song, instruments, **options).run([seed], engine)[0].song


def part(song, name):
    return next(track for track in song.tracks if track.name == name)


def struck(notes):
    chords = defaultdict(list)
    for note in notes:
        chords[note.onset].append(note.pitch)
    return dict(sorted(chords.items()))


def sounding(notes, tick):
    return [note.pitch for note in notes if note.onset <= tick < note.onset + note.duration]


def on_strings(strings, pitches):
    """Every way to put the pitches on different strings, as (string, position) pairs."""
    ways = (
        [(k, pitch - strings[k]) for k, pitch in zip(order, pitches)]
        for order in permutations(range(len(strings)), len(pitches))
    )
    return [way for way in ways if all(position >= 0 for _, position in way)]


def spread(way):
    stopped = [position for _, position in way if position] or [0]
    return max(stopped) - min(stopped)


def can_hold(instrument, pitches, reach):
    if instrument.family == "drums":
        return len(set(pitches) - {35, 36, 44}) <= 2
    if len(set(pitches)) < len(pitches):
        return False
    if len(pitches) == 1 or instrument.family == "section":
        return True
    if instrument.family == "keyboard":
        return len(pitches) <= 5 and max(pitches) - min(pitches) <= reach
    if instrument.family == "guitar":
        return any(spread(way) <= 3 for way in on_strings(instrument.strings, pitches))
    if instrument.family == "bowed" and len(pitches) == 2:
        return any(
            abs(way[0][0] - way[1][0]) == 1 and spread(way) <= 5 for way in on_strings(instrument.strings, pitches)
        )
    return False


def faults(song, reach=12):
    found = []
    for track in song.parts:
        instrument = track.instrument
        low, high = instrument.range
        found += [(track.name, "range", note) for note in track.notes if not low <= note.pitch <= high]
        found += [
            (track.name, "length", n)
            for n in track.notes
            if n.duration <= 0 or n.onset + n.duration > song.bars[-1].end
        ]
        for onset, chord in struck(track.notes).items():
            held = chord if track.drums else sounding(track.notes, onset)
            if not can_hold(instrument, held, reach):
                found.append((track.name, "chord", onset, held))
        if instrument.breathes:
            tick, start, end = 5 / song.bpm, 0, -999
            for note in track.notes:
                start = note.onset if (note.onset - end) * tick >= 0.15 else start
                end = note.onset + note.duration
                if (end - start) * tick > 10:
                    found.append((track.name, "breath", note))
    for right, left in zip(song.parts, song.parts[1:]):
        if right.hand == "right":
            for onset in struck(right.notes + left.notes):
                if set(sounding(right.notes, onset)) & set(sounding(left.notes, onset)):
                    found.append((right.name, "both hands on one key", onset))
    return found
