"""Sharing a keyboard part between two hands, so that each can reach what it strikes and holds."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from itertools import groupby

from arrange_cli.arranging.analysis import Analysis
from arrange_cli.arranging.lines import tidy
from arrange_cli.arranging.options import Skill
from arrange_cli.arranging.scene import PAD, pitch_by_tick
from arrange_cli.music.playing import one_hand
from arrange_cli.music.song import Note

MIDDLE = 58  # under this the left hand is the natural one
WIDEST_LEAP = 24


def in_order(notes: Sequence[Note]) -> list[Note]:
    return sorted(notes, key=lambda note: (note.onset, -note.pitch))


def release(notes: Sequence[Note], firm: Collection[Note], can_hold: Callable[[list[int]], bool]) -> list[Note]:
    """End held notes wherever the next attack needs their fingers. `firm` notes are let go last."""
    result: list[Note] = []
    held: list[int] = []
    for onset, group in groupby(in_order(notes), key=lambda note: note.onset):
        struck = list(group)
        down, still = [note.pitch for note in struck], []
        for k in sorted(held, key=lambda k: (result[k] not in firm, -result[k].onset)):
            note = result[k]
            if note.onset + note.duration <= onset:
                continue
            if note.pitch not in down and can_hold([*down, note.pitch]):
                down.append(note.pitch)
                still.append(k)
            else:
                result[k] = note._replace(duration=onset - note.onset)
        held = [*still, *range(len(result), len(result) + len(struck))]
        result += struck
    return result


def even_chords(notes: Sequence[Note]) -> list[Note]:
    """Notes struck together get one length, so that they share a stem."""
    groups = [list(group) for _, group in groupby(notes, key=lambda note: note.onset)]
    return [note._replace(duration=max(n.duration for n in group)) for group in groups for note in group]


def _within(pitches: Sequence[int], fixed: list[int], around: list[int], stretch: int, skill: Skill) -> list[int]:
    """As many of the pitches, in order, as one hand can strike with `fixed`, and get to from `around`."""
    taken: list[int] = []
    for pitch in pitches:
        near = all(abs(pitch - other) <= stretch for other in around)
        if near and one_hand([*fixed, *taken, pitch], skill.reach, skill.fingers):
            taken.append(pitch)
    return taken


def split_hands(
    accompaniment: Sequence[Note], tune: Sequence[Note], bass: Collection[Note], analysis: Analysis, skill: Skill
) -> tuple[list[Note], list[Note]]:
    """The right hand, which has the tune, and the left, which has the bass. What neither can reach is left out."""
    passage = analysis.passage
    ticks, basses = passage.edges[-1] + PAD, {note[:2] for note in bass}
    lows = [note for note in accompaniment if note[:2] in basses]
    sung, low = pitch_by_tick(tune, ticks), pitch_by_tick(lows, ticks)
    hands: tuple[list[Note], list[Note]] = ([], [])
    last: list[tuple[int, list[int]]] = [(-PAD, []), (-PAD, [])]  # each hand's latest attack
    for onset, group in groupby(in_order(accompaniment), key=lambda note: note.onset):
        b = passage.bar_at(onset)
        struck = {note.pitch: note for note in group if note.pitch != sung[onset] and note[:2] not in basses}
        pitches, moment = list(struck), analysis.ticks(0.2, b)
        fixed = [[int(line[onset])] if line[onset] else [] for line in (sung, low)]
        stretches, arounds = [], []
        for (then, where), line in zip(last, (sung, low)):
            seconds = (onset - then) * analysis.tick_seconds[b]
            stretches.append(min(WIDEST_LEAP, skill.reach + int(24 * seconds)) if seconds < 1 else 128)
            arounds.append(
                where + [int(pitch) for pitch in set(line[max(0, onset - moment) : onset + moment]) if pitch]
            )

        options = []
        for k in range(len(pitches) + 1):
            right = _within(pitches[:k], fixed[0], arounds[0], stretches[0], skill)
            left = _within(pitches[k:][::-1], fixed[1], arounds[1], stretches[1], skill)
            crossed = bool(right and fixed[1] and right[-1] <= fixed[1][0]) or bool(
                left and fixed[0] and left[-1] >= fixed[0][0]
            )
            # A right hand that is busy with the tune leaves a lone note to the left.
            awkward = sum(max(0, MIDDLE - p) + 2 * len(fixed[0]) for p in right) + sum(max(0, p - MIDDLE) for p in left)
            options.append((100 * crossed - 30 * len(right + left) + awkward, right, left))
        for hand, chosen in enumerate(min(options)[1:]):
            hands[hand].extend(struck[pitch] for pitch in chosen)
            if chosen:
                last[hand] = onset, chosen

    def finished(own: list[Note], line: Sequence[Note]) -> list[Note]:
        own = tidy(even_chords(in_order(own)), passage)
        return release([*line, *own], set(line), lambda down: one_hand(down, skill.reach, skill.fingers))

    return finished(hands[0], tune), finished(hands[1], tidy(lows, passage))
