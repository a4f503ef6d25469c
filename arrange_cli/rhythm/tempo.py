"""Finding the tempo of music that does not follow its file's: a few are tracked, and the likeliest is kept."""

from __future__ import annotations

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from arrange_cli.music.metre import COMMON_TIME, EIGHTH, QUARTER, SIXTEENTH, Metre
from arrange_cli.music.timeline import follow
from arrange_cli.rhythm import beats
from arrange_cli.rhythm.accents import PlayedNotes, accents
from arrange_cli.rhythm.bars import check_length
from arrange_cli.rhythm.networks import bar_odds, beat_odds

_MOST_TEMPOS = 3  # that are tried, besides the file's
_NEAR_TEMPO, _TRUST_TEMPO = 0.06, 3.0  # a heard tempo so near the file's gains these log odds
_SLOW_BPM, _TOO_SLOW = 66, 7.0  # and one that is slower loses these an octave: a waltz is not counted in bars
ROOM = 2  # bars by which a tracked grid starts ahead of the file
FEWEST_ATTACKS = 12  # with fewer, there is no pulse to hear


class HeardBeats(NamedTuple):
    """Beats that were tracked, and what is heard on the grid that they make."""

    grid: np.ndarray
    times: np.ndarray
    bpm: float
    line_odds: np.ndarray
    tempo_odds: float

    @property
    def on_file_grid(self) -> bool:
        """Nearly all the beats are among the file's eighths."""
        return bool(np.mean(np.abs(beats.off_grid(self.times, EIGHTH)) < SIXTEENTH / 2) > 0.8)


def hear_beats(played: PlayedNotes, bpm: float, metre: Metre | None, *, tempo_told: bool) -> HeardBeats | None:
    """The beats at the likeliest of a few tempos. `bpm` is the file's, which is often nearly right if it was told."""
    scale = 60 * beats.A_SECOND / QUARTER / bpm
    check_length(int(scale * played.start.max() / (8 * QUARTER)))
    heard = accents(played.retimed(lambda times: scale * times))
    if len(heard.time) < FEWEST_ATTACKS:
        return None
    attacks = beats.Attacks(heard.time, beat_odds(heard))
    beat = metre.beat if metre else QUARTER
    periods = beats.beat_periods(attacks)[:_MOST_TEMPOS]
    if tempo_told and 30 <= bpm * QUARTER / beat <= 300:
        periods.insert(0, scale * beat)
    tried: list[HeardBeats] = []
    for period in periods:
        times = beats.track_beats(attacks, period) / scale
        if len(times) < 4:
            continue
        grid = beat * (np.arange(len(times)) + round(times[0] / beat)) + ROOM * (metre or COMMON_TIME).length
        tempo = float(bpm * beat / np.median(np.diff(times)))
        line_odds, tempo_odds = bar_odds(accents(played.retimed(partial(follow, xs=times, ys=grid))), tempo)
        tempo_odds -= _TOO_SLOW * max(math.log2(_SLOW_BPM / tempo), 0)
        confirmed = tempo_told and is_near(tempo, bpm)
        tried.append(HeardBeats(grid, times, tempo, line_odds, tempo_odds + _TRUST_TEMPO * confirmed))
        if confirmed and tempo_odds > 0:
            break
    return max(tried, key=lambda each: each.tempo_odds, default=None)


def is_near(heard_bpm: float, bpm: float) -> bool:
    return abs(math.log(heard_bpm / bpm)) < _NEAR_TEMPO
