"""The costs of a note's pitch, and of ending a chord."""

from __future__ import annotations

from functools import cache

import numpy as np

from arrange_cli.generation.costs import Choice
from arrange_cli.generation.turn import Turn
from arrange_cli.music.metre import QUARTER
from arrange_cli.music.voice_leading import AGAINST_PLAYER, AGAINST_TUNE, CLASSES, FOLD, LEAP, PITCHES

PITCH = Choice[Turn]()  # by pitch, as the next and lower note of the attack at an onset
CHORD_END = Choice[Turn]()  # for adding no more notes to that attack

_AT_ONSET = 0.7  # the share of a note's fit that is judged where it is struck
_TUNE_DOUBLED, _MOST_DOUBLED = 0.8, 1.3  # against doubling one other player
_FIRST_NOTE, _IN_HASTE, _SUNG = 0.7, 1.4, 3  # factors of a leap: from the aim, within a beat, and for a singer
_THIRDS_AND_SIXTHS = (3, 4, 8, 9)
_RECENT = slice(-6, -2)
_HEED = {"bass": 1.0, "inner": 0.5, "held": 0.2}  # how far a player of chords minds the other players
_CLEAR_FROM, _LEFT_HAND_TOP, _MARGIN = 48, 65, 2
_ON_BEAT, _OFF_BEAT, _FURTHER_TONE = 1, 0.5, 0.25


def _line(turn: Turn) -> bool:
    return turn.kind == "line"


def _chords(turn: Turn) -> bool:
    return turn.kind == "chords"


def _harmony(turn: Turn) -> bool:
    return turn.kind != "bass"


def _only(pitches: int | list[int] | slice, amount: float = 1) -> np.ndarray:
    amounts = np.zeros(128)
    amounts[pitches] = amount
    return amounts


@PITCH.cost()
def discomfort(turn: Turn, onset: int) -> np.ndarray:
    return _outside(*turn.brief.player.instrument.comfort)


@cache
def _outside(low: int, high: int) -> np.ndarray:
    return np.asarray(np.maximum(0, np.maximum(low - PITCHES, PITCHES - high)))


@PITCH.cost(_harmony)
def off_the_chord(turn: Turn, onset: int) -> np.ndarray:
    fit = turn.sketch.fit[turn.likely_ticks(onset)]
    return np.asarray((_AT_ONSET * fit[0] + (1 - _AT_ONSET) / len(fit) * fit.sum(0))[CLASSES])


@PITCH.cost(_harmony)
def adds_no_tone(turn: Turn, onset: int) -> np.ndarray | None:
    return turn.heard[onset // turn.beat][CLASSES] if turn.lacking(onset) else None


@PITCH.cost(_harmony)
def clash_with_tune(turn: Turn, onset: int) -> np.ndarray:
    return np.asarray((turn.near(onset)[1] + turn.sounding.tune[onset]) / 2 @ AGAINST_TUNE)


@PITCH.cost(lambda turn: turn.stale and _harmony(turn))
def stale_note(turn: Turn, onset: int) -> np.ndarray:
    return _only([pitch for at, pitch in turn.stale if at == onset])


@PITCH.cost(_line)
def doubling(turn: Turn, onset: int) -> np.ndarray:
    others, tune = turn.near(onset)
    return np.asarray(np.minimum(_MOST_DOUBLED, (others + _TUNE_DOUBLED * tune) @ FOLD)[CLASSES])


@PITCH.cost(_line)
def clash(turn: Turn, onset: int) -> np.ndarray:
    return np.asarray(turn.near(onset)[0] @ AGAINST_PLAYER)


@PITCH.cost(_line)
def crossing(turn: Turn, onset: int) -> np.ndarray:
    return np.asarray(turn.sounding.above[onset] < PITCHES)


@PITCH.cost(lambda turn: _line(turn) and turn.options.as_ordered)
def out_of_order(turn: Turn, onset: int) -> np.ndarray:
    return np.asarray(crossing(turn, onset))


@PITCH.cost(_line)
def off_aim(turn: Turn, onset: int) -> np.ndarray:
    return (PITCHES - turn.brief.aim) ** 2


@PITCH.cost(lambda turn: _line(turn) and turn.brief.at_seam)
def off_aim_at_seam(turn: Turn, onset: int) -> np.ndarray:
    return np.asarray(off_aim(turn, onset))


@PITCH.cost(lambda turn: _line(turn) and turn.brief.chord > 1)
def odd_double_stop(turn: Turn, onset: int) -> np.ndarray | None:
    chord = turn.chord(onset)
    return ~np.isin(chord[0] - PITCHES, _THIRDS_AND_SIXTHS) if chord else None


def _last_pitch(turn: Turn, onset: int) -> int | None:
    """The pitch that a line moves from; None for its first note, and for the second note of a double stop."""
    return turn.chord(turn.last_onset)[0] if turn.events and turn.last_onset != onset else None


@PITCH.cost(_line)
def leap(turn: Turn, onset: int) -> np.ndarray | None:
    if not turn.events:
        return np.asarray(_FIRST_NOTE * LEAP[round(turn.brief.aim)])
    if (last := _last_pitch(turn, onset)) is None:
        return None
    haste = _IN_HASTE if onset - turn.last_onset < QUARTER else 1
    return np.asarray(LEAP[last] * haste * (_SUNG if turn.brief.player.sings else 1))


@PITCH.cost(lambda turn: _line(turn) and turn.rhythm == "source" and not turn.brief.texture.moves)
def harping(turn: Turn, onset: int) -> np.ndarray | None:
    last = _last_pitch(turn, onset)
    return None if last is None else _only(last, sum(pitch == last for _, pitch, _ in turn.events[_RECENT]))


@PITCH.cost(lambda turn: _line(turn) and turn.brief.texture.moves)
def line_stands_still(turn: Turn, onset: int) -> np.ndarray | None:
    last = _last_pitch(turn, onset)
    return None if last is None else _only(last)


@PITCH.cost(lambda turn: turn.kind == "bass")
def leaves_the_bass(turn: Turn, onset: int) -> np.ndarray:
    return np.asarray(planned_bass(turn, onset) != PITCHES)


@PITCH.cost(lambda turn: turn.kind == "bass")
def poor_other_bass(turn: Turn, onset: int) -> np.ndarray:
    planned = planned_bass(turn, onset)
    return np.where(planned == PITCHES, 0, turn.sketch.fit[onset, CLASSES] + LEAP[planned])


def planned_bass(turn: Turn, onset: int) -> int:
    return int(turn.sketch.bass[onset]) or round(turn.brief.aim)


@PITCH.cost(_chords)
def clash_in_chord(turn: Turn, onset: int) -> np.ndarray:
    heed = _HEED["held" if turn.rhythm == "chords" and turn.brief.role != "bass" else turn.brief.role]
    return np.asarray(heed * (turn.near(onset)[0] @ AGAINST_PLAYER) + AGAINST_PLAYER[turn.chord(onset)].sum(0))


@PITCH.cost(_chords)
def doubling_in_chord(turn: Turn, onset: int) -> np.ndarray:
    others, tune = turn.near(onset)
    return np.asarray(np.minimum(1, (_only(turn.chord(onset)) + others + tune) @ FOLD)[CLASSES])


@PITCH.cost(_chords)
def mud(turn: Turn, onset: int) -> np.ndarray | None:
    return None if onset in turn.planned else PITCHES < _CLEAR_FROM


@PITCH.cost(lambda turn: turn.brief.holds_tune)
def busy_right_hand(turn: Turn, onset: int) -> np.ndarray | None:
    sketch = turn.sketch
    has_time = not sketch.tune[onset] or (sketch.chordable[onset] and sketch.bass[onset] == sketch.floor[onset])
    return None if has_time else left_hand_top(turn, onset) < PITCHES


def left_hand_top(turn: Turn, onset: int) -> int:
    """Within reach of a bass that is held, or within a leap of one that was let go."""
    sketch, skill = turn.sketch, turn.options.skill
    if sketch.bass[onset]:
        return int(sketch.bass[onset]) + skill.reach
    return min(_LEFT_HAND_TOP, (int(sketch.floor[onset]) or 128) + skill.leap - _MARGIN)


@PITCH.cost(_chords)
def figure_stands_still(turn: Turn, onset: int) -> np.ndarray | None:
    last = turn.chord(turn.last_onset)
    was_single = len(last) == 1 or (len(last) == 2 and turn.last_onset in turn.planned)
    return _only(last[0]) if was_single and turn.last_onset != onset else None


@CHORD_END.cost(_chords)
def hollow_chord(turn: Turn, onset: int) -> np.ndarray | None:
    """A broken chord has the rest of the beat in which to be completed."""
    beat_end = onset - onset % turn.beat + turn.beat
    to_come = sum(onset < stroke < beat_end for stroke in turn.brief.strokes) if onset != turn.final else 0
    if (lacking := turn.lacking(onset) - to_come) <= 0:
        return None
    return np.array([(_OFF_BEAT if onset % turn.beat else _ON_BEAT) + _FURTHER_TONE * (lacking - 1)])
