from arrange_cli.music.metre import COMMON_TIME, Metre
from arrange_cli.music.song import Bar, Note, without_overlaps
from arrange_cli.rhythm.bars import TimeSignature, lay_bars


def test_a_new_metre_cuts_a_bar_short():
    assert lay_bars([TimeSignature(0, COMMON_TIME), TimeSignature(60, Metre(3, 4))], 70) == [
        Bar(0, 48),
        Bar(48, 12),
        Bar(60, 36, 3, 4),
    ]


def test_tidy_leaves_one_note_at_a_time_on_a_pitch():
    notes = [Note(6, 60, 6), Note(0, 60, 12, 50), Note(0, 60, 3, 90), Note(0, 64, 12)]
    assert without_overlaps(notes) == [Note(0, 64, 12), Note(0, 60, 6, 90), Note(6, 60, 6)]
