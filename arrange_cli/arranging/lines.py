"""The two lines that come from the source, the tune and the bass: finding the bass, and placing both by octaves."""

from __future__ import annotations

from bisect import bisect_left, insort
from collections.abc import Sequence
from itertools import groupby

import numpy as np

from arrange_cli.arranging.analysis import Analysis
from arrange_cli.music.harmony import STEP, beats
from arrange_cli.music.instruments import Span
from arrange_cli.music.parts import Passage, attacks
from arrange_cli.music.song import QUARTER, Note

OCTAVES = np.arange(-96, 97, 12)


def tidy(notes: Sequence[Note], passage: Passage) -> list[Note]:
    """Lengths as a copyist writes them: no note runs into the next attack, and no rest is tiny or off the beat."""
    groups = [list(group) for _, group in groupby(notes, key=lambda note: note.onset)]
    limits = [group[0].onset for group in groups[1:]] + [passage.edges[-1]]
    return [readable(note, limit, passage) for group, limit in zip(groups, limits) for note in group]


def readable(note: Note, limit: int, passage: Passage) -> Note:
    """The note, ending on an eighth (in triplets, on a beat) or at `limit`, whichever comes first."""
    end = note.onset + note.duration
    start = passage.edges[passage.bar_at(min(end, passage.edges[-1]) - 1)]
    unit = QUARTER if (note.onset - start) % 3 or (end - start) % 3 or note.duration > 18 else 6
    end += -(end - start) % unit if note.duration <= 18 or (end - start) % 6 else 0
    return note._replace(duration=max(1, (limit if end + 4 >= limit else end) - note.onset))


def phrases(line: Sequence[Note]) -> list[list[Note]]:
    """A line cut at its rests and after its long notes."""
    found: list[list[Note]] = []
    for before, note in zip([None, *line], line):
        if not before or note.onset - before.onset - before.duration >= QUARTER or note.onset - before.onset >= 36:
            found.append([])
        found[-1].append(note)
    return found


def place(
    line: Sequence[Note], span: Span, comfort: Span, aim: float, starts: Sequence[int], extra: np.ndarray | None = None
) -> list[Note]:
    """Move a line by octaves to lie near `aim`, wholly within the span.

    The octave changes most readily where a section starts (`starts`, in ticks), then between phrases, and inside a
    phrase only to stay in range or to undo a leap past the octave. `extra` is a further cost by (note, octave).
    """
    if not line:
        return []
    pitches = np.array([note.pitch for note in line])[:, None] + OCTAVES
    outside = np.maximum(0, np.maximum(comfort[0] - pitches, pitches - comfort[1]))
    costs = 0.006 * (pitches - aim) ** 2 + 0.4 * outside + np.where((pitches < span[0]) | (pitches > span[1]), 1e4, 0)
    costs += 0 if extra is None else extra
    openers = {phrase[0].onset for phrase in phrases(line)}
    apart = np.abs(OCTAVES[:, None] - OCTAVES) / 12
    leaps = {}
    best, origins = costs[0], []
    for before, note, cost in zip(line, line[1:], costs[1:]):
        k = bisect_left(starts, before.onset - QUARTER + 1)
        turning = k < len(starts) and starts[k] <= note.onset + 2 * QUARTER
        price = (3 if turning else 9) if note.onset in openers else 12 if note.onset in starts[k : k + 2] else 25
        interval = note.pitch - before.pitch
        if interval not in leaps:
            leap = np.abs(interval + OCTAVES - OCTAVES[:, None])
            leaps[interval] = np.where(leap > 12, 24 + leap, 0) + 0.3 * np.maximum(0, leap - 7)
        rested = note.onset - before.onset - before.duration >= 2 * QUARTER
        totals = best[:, None] + price * apart + leaps[interval] * (0.15 if rested else 1)
        origins.append(totals.argmin(0))
        best = totals.min(0) + cost
    path = [int(best.argmin())]
    for origin in origins[::-1]:
        path.append(origin[path[-1]])
    return [note._replace(pitch=int(row[k])) for note, row, k in zip(line, pitches, path[::-1])]


def find_bass(analysis: Analysis, rolls: Sequence[np.ndarray]) -> list[Note]:
    """Beat by beat, the bottom of whichever accompanying part lies lowest. `rolls` are those parts' piano rolls."""
    passage, pulse = analysis.passage, beats(analysis.passage)
    if not rolls:
        return []
    bottoms = np.array([np.where(grid.any(1), grid.argmax(1), 128) for grid in rolls])
    firsts = [(passage.edges[b] + onset) // STEP for b, onset, _ in pulse]
    lowest = np.minimum.reduceat(bottoms, firsts, axis=1)
    owners, floors = lowest.argmin(0).tolist(), lowest.min(0).tolist()
    bar_floors = [128] * len(passage.metres)
    for (b, _, _), floor in zip(pulse, floors):
        bar_floors[b] = min(bar_floors[b], floor)

    line: list[Note] = []
    for (b, first, length), k, floor in zip(pulse, owners, floors):
        part, start = analysis.rest[k], passage.edges[b]
        if floor == 128:
            continue
        # In a part with chords or wide arpeggios, only what lies near the bottom is bass.
        single = 32 <= part.program < 40 or (part.thickness < 1.15 and floor <= bar_floors[b] + 14)
        top = floor + 12 if single else min(floor + 9, bar_floors[b] + 14)
        struck = [chord[-1] for chord in attacks(part.bars[b]) if first <= chord[0][0] < first + length]
        found = [Note(start + o, p, d) for o, p, d in struck if p <= min(top, bottoms[k, (start + o) // STEP])]
        at = start + first
        covered = line and line[-1].pitch == floor and line[-1].onset + line[-1].duration > at
        if floor <= top and bottoms[k, at // STEP] == floor and not covered and not (found and found[0].onset == at):
            # A held note has become the lowest.
            held = bottoms[k, at // STEP : at // STEP + 33] == floor
            if (steps := int(np.argmin([*held, False]))) > 2 or not found:
                found.insert(0, Note(at, floor, STEP * steps))
        line += found
    return line


def slowed(line: Sequence[Note], analysis: Analysis, gap: float, repeat_gap: float) -> list[Note]:
    """Drop notes until all are `gap` seconds apart, and repeats `repeat_gap`. Strong beats and low notes stay."""
    passage = analysis.passage
    bars = [passage.bar_at(note.onset) for note in line]

    def weakness(k: int) -> tuple[bool, bool, bool, int]:
        onset, metre = line[k].onset - passage.edges[bars[k]], passage.metres[bars[k]]
        return onset > 0, onset % metre.beat > 0 and line[k].duration < QUARTER, onset % 6 > 0, line[k].pitch

    kept: list[Note] = []
    for k in sorted(range(len(line)), key=weakness):
        at = bisect_left(kept, line[k])
        near = kept[max(0, at - 1) : at + 1]
        least = [analysis.ticks(repeat_gap if other.pitch == line[k].pitch else gap, bars[k]) for other in near]
        if all(abs(other.onset - line[k].onset) >= ticks for other, ticks in zip(near, least)):
            insort(kept, line[k])
    # A note takes over the time of those that were dropped after it.
    index, result = {note.onset: k for k, note in enumerate(line)}, []
    for note, stop in zip(kept, [index[note.onset] for note in kept[1:]] + [len(line)]):
        result.append(note._replace(duration=line[stop - 1].onset + line[stop - 1].duration - note.onset))
    return result
