"""The costs of when a note is struck, and of how long it lasts."""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from arrange_cli.generation.costs import Choice
from arrange_cli.generation.costs.pitch import left_hand_top
from arrange_cli.generation.masks import LENGTHS, Masks
from arrange_cli.generation.sketch import CHORD_TONE, PASSING_TONE
from arrange_cli.generation.turn import Turn
from arrange_cli.music.metre import EIGHTH, QUARTER, SIXTEENTH, WHOLE
from arrange_cli.music.passage import LONGEST_NOTE
from arrange_cli.music.ticks import flagged, leading_run
from arrange_cli.music.voice_leading import AGAINST_TUNE

STRIKING = Choice[Turn]()  # by tick of the bar, for striking there; a planned bass note pays none of these
PASSING = Choice[Turn]()  # by tick of the bar, for letting it pass where a stroke is allowed
WAITING = Choice[Turn]()  # by tick as the next attack, and lastly for no more, after what has been played
LENGTH = Choice[Turn]()  # for 1 to 120 ticks, of a note at an onset and a pitch

_USUAL_GAP = (WHOLE, 2 * QUARTER, QUARTER, 8, EIGHTH, SIXTEENTH)  # ticks between attacks at each density
_BUSY, _RUNNING = 3, 4  # densities
_OFF_EIGHTHS = 3  # against an attack on an offbeat eighth
_MOST_CUT = 16  # ticks by which a chord tone may be let go early before it costs no more
_UNDER_TUNE_CLASH = 0.3


def _follows(turn: Turn) -> bool:
    return turn.rhythm == "source" and turn.kind != "bass"


@STRIKING.cost(_follows)
def off_the_source(turn: Turn) -> np.ndarray:
    weakness = np.where(turn.ticks % turn.beat, np.where(turn.ticks % EIGHTH, _OFF_EIGHTHS, 1), 0)
    return np.asarray(weakness * ~turn.sketch.struck[: turn.length])


@STRIKING.cost(lambda turn: _follows(turn) and turn.brief.dens < _BUSY)
def odd_sixteenth(turn: Turn) -> np.ndarray:
    return np.asarray(turn.ticks % EIGHTH == SIXTEENTH)


@STRIKING.cost(lambda turn: _follows(turn) and turn.events)
def new_stroke(turn: Turn) -> np.ndarray:
    return np.asarray(~(turn.habit | turn.sketch.changes[: turn.length]))


@STRIKING.cost(lambda turn: turn.kind == "bass")
def extra_bass_note(turn: Turn) -> np.ndarray:
    return np.ones(turn.length)


@PASSING.cost(lambda turn: _follows(turn) and turn.events)
def dropped_stroke(turn: Turn) -> np.ndarray:
    return np.asarray(turn.habit & turn.sketch.struck[: turn.length])


@PASSING.cost(lambda turn: turn.rhythm != "source" or turn.brief.strokes)
def missed_stroke(turn: Turn) -> np.ndarray:
    return flagged(turn.brief.strokes or range(turn.length), turn.length)


def _unplayed_beats(turn: Turn, needed: np.ndarray, sounds_until: int) -> np.ndarray | None:
    """For each next attack, how many of the `needed` beats pass before it with nothing of the player's."""
    return _counted(turn.length, turn.beat, needed.tobytes(), max(0, -(-sounds_until // turn.beat)))


@lru_cache(maxsize=4096)
def _counted(length: int, beat: int, needed: bytes, first: int) -> np.ndarray | None:
    if not any(needed[first:]):
        return None
    before = [*(tick // beat for tick in range(length)), len(needed)]
    return np.array([sum(needed[first:stop]) for stop in before])


def _line_ends(turn: Turn) -> int:
    return max((onset + duration for onset, _, duration in turn.events[-2:]), default=0)


@WAITING.cost(lambda turn: turn.kind != "chords")
def silence(turn: Turn) -> np.ndarray | None:
    return _unplayed_beats(turn, turn.playing, _line_ends(turn))


@WAITING.cost(lambda turn: turn.kind != "chords")
def silence_in_hollow_beat(turn: Turn) -> np.ndarray | None:
    return _unplayed_beats(turn, turn.playing & turn.hollow, _line_ends(turn))


@WAITING.cost(lambda turn: turn.kind == "chords")
def hollow_beat(turn: Turn) -> np.ndarray | None:
    return _unplayed_beats(turn, turn.playing & turn.hollow, turn.last_onset + 1)


@WAITING.cost(_follows)
def lagging(turn: Turn) -> np.ndarray | None:
    """Far slower than was asked for, where the source has had an attack meanwhile."""
    after = max(0, turn.last_onset + 1)
    too_late = max(0, turn.last_onset) + 2 * _USUAL_GAP[turn.brief.dens] + 1
    if too_late > turn.length:
        return None
    offered = after + leading_run(~turn.sketch.struck[after : turn.length])
    return np.arange(turn.length + 1) >= max(too_late, offered + 1)


@WAITING.cost(_follows)
def hurrying(turn: Turn) -> np.ndarray:
    soonest = turn.last_onset + min(_USUAL_GAP[turn.brief.dens] // 2 + 1, QUARTER)
    too_soon = np.zeros(turn.length + 1)
    too_soon[: max(0, min(soonest, turn.length))] = turn.unplanned[: max(0, soonest)]
    return too_soon


def _held(onset: int) -> slice:
    return slice(onset, onset + LONGEST_NOTE)


@LENGTH.cost()
def held_off_the_chord(turn: Turn, masks: Masks, onset: int, pitch: int) -> np.ndarray:
    return np.asarray(np.maximum(0, turn.sketch.fit[_held(onset), pitch % 12] - PASSING_TONE).cumsum())


@LENGTH.cost()
def held_through_a_stop(turn: Turn, masks: Masks, onset: int, pitch: int) -> np.ndarray:
    return np.asarray((~turn.sketch.alive[_held(onset)]).cumsum())


@LENGTH.cost(lambda turn: turn.brief.role != "bass" or turn.kind == "chords")
def held_under_the_bass(turn: Turn, masks: Masks, onset: int, pitch: int) -> np.ndarray:
    return np.asarray((turn.sketch.floor[_held(onset)] > pitch).cumsum())


@LENGTH.cost()
def held_against_the_tune(turn: Turn, masks: Masks, onset: int, pitch: int) -> np.ndarray:
    tune = turn.sketch.tune[_held(onset)]
    strain = _UNDER_TUNE_CLASH * AGAINST_TUNE[tune, pitch] + (turn.brief.under & (tune < pitch))
    return np.asarray((strain * (tune > 0)).cumsum())


@LENGTH.cost()
def clipped(turn: Turn, masks: Masks, onset: int, pitch: int) -> np.ndarray:
    return min(turn.brief.gap, EIGHTH) > LENGTHS


@LENGTH.cost(lambda turn: turn.rhythm in ("chords", "words"))
def let_go_before_next(turn: Turn, masks: Masks, onset: int, pitch: int) -> np.ndarray:
    return leading_run(~masks.strikes[onset + 1 :]) >= LENGTHS


@LENGTH.cost(lambda turn: turn.kind == "chords" and turn.rhythm != "pattern" and turn.brief.dens < _RUNNING)
def let_go_before_source(turn: Turn, masks: Masks, onset: int, pitch: int) -> np.ndarray:
    rest_of_bar = slice(onset, turn.length), pitch % 12
    lasts = leading_run(turn.sketch.classes[rest_of_bar] & (turn.sketch.fit[rest_of_bar] < CHORD_TONE))
    return np.asarray(np.clip(lasts - LENGTHS, 0, _MOST_CUT))


@LENGTH.cost(lambda turn: turn.brief.holds_tune)
def held_out_of_reach(turn: Turn, masks: Masks, onset: int, pitch: int) -> np.ndarray:
    tune, bass = turn.sketch.tune[_held(onset)], turn.sketch.bass[_held(onset)]
    apart = (pitch - bass) * (bass > 0) if pitch <= left_hand_top(turn, onset) else tune - pitch
    return np.asarray((apart > turn.options.skill.reach).cumsum())
