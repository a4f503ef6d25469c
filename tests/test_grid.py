import numpy as np
import pytest

from arrange_cli.music.metre import COMMON_TIME, Metre
from arrange_cli.music.song import Bar, Note, without_overlaps
from arrange_cli.rhythm.bars import TimeSignature, lay_bars, with_pickup
from arrange_cli.rhythm.quantizing import snap

BARS = lay_bars([TimeSignature(0, COMMON_TIME)], 4800)
STRAIGHT = [48 + 3 * k for k in range(32)]


def onsets(starts, bars=BARS):
    starts = np.array(starts, float)
    return snap(starts, starts + 1, bars)[0].tolist()


@pytest.mark.parametrize("beat", [[0, 3, 6, 9], [0, 4, 8], [0, 8], [0, 2, 4, 6, 8, 10], [0, 8, 16]])
def test_exact_rhythms_stay(beat):
    assert onsets(beat + STRAIGHT) == beat + STRAIGHT


def test_thirty_second_notes_stay_apart_and_in_their_sixteenth():
    starts = [0, 4.5, 6, 10.5, 12]
    found = onsets(starts + STRAIGHT)[:5]
    assert found == [0, 5, 6, 11, 12]
    assert np.array_equal(np.rint(np.array(found) / 3), np.rint(np.array(starts) / 3))


def test_loose_swing_is_triplets():
    true = np.array([12 * beat + offset for beat in range(100) for offset in (0, 8)])
    assert onsets(true + np.random.default_rng(0).uniform(-0.9, 0.6, len(true))) == true.tolist()


def test_loose_sixteenths_make_no_tuplets():
    chance = np.random.default_rng(0)
    true = 3 * np.flatnonzero(chance.random(1600) < 0.5)
    assert np.mean(np.array(onsets(true + chance.normal(0, 0.5, len(true)))) == true) > 0.99


def test_triplets_count_from_the_bar_line_after_an_eighth_pickup():
    starts = [0, 6, 10, 14, 18, *STRAIGHT]
    assert onsets(starts, lay_bars(with_pickup([TimeSignature(0, COMMON_TIME)], 6), 200)) == starts


@pytest.mark.parametrize(("end", "duration"), [(45.6, 48), (42, 42), (24.4, 24), (0, 3), (9, 9)])
def test_only_slight_gaps_are_closed(end, duration):
    assert snap(np.array([0.0, 48]), np.array([end, 60]), BARS)[1][0] == duration


def test_a_new_metre_cuts_a_bar_short():
    assert lay_bars([TimeSignature(0, COMMON_TIME), TimeSignature(60, Metre(3, 4))], 70) == [
        Bar(0, 48),
        Bar(48, 12),
        Bar(60, 36, 3, 4),
    ]


def test_tidy_leaves_one_note_at_a_time_on_a_pitch():
    notes = [Note(6, 60, 6), Note(0, 60, 12, 50), Note(0, 60, 3, 90), Note(0, 64, 12)]
    assert without_overlaps(notes) == [Note(0, 64, 12), Note(0, 60, 6, 90), Note(6, 60, 6)]
