import pytest

from arrange_cli.errors import ArrangeError
from arrange_cli.music.instruments import all_instruments, ensembles, find_ensemble, find_instrument, find_instruments
from arrange_cli.music.playing import can_strike


def test_names_numbers_case_and_spacing():
    found = find_instruments("Violin, violin,42 , FRENCH_HORN,alto-sax,Acoustic Guitar (steel),contrabass")
    assert [each.program for each in found] == [40, 40, 42, 60, 65, 25, 43]


def test_bass_is_a_voice_among_voices():
    assert find_instruments("soprano,alto,tenor,bass")[-1].family == "voice"
    assert find_instruments("guitar,bass")[-1].family == "bass"


@pytest.mark.parametrize(
    ("wanted", "cause"),
    [
        ("violn", "did you mean 'violin'"),
        ("200", "0 to 127"),
        ("gunshot", "unpitched"),
        (",", "from 1"),
        ("drums,kit", "one drum kit"),
    ],
)
def test_bad_instruments(wanted, cause):
    with pytest.raises(ArrangeError, match=cause):
        find_instruments(wanted)


def test_the_table_is_whole():
    assert [find_instrument(program).program for program in range(112)] == list(range(112))
    assert all(len(find_ensemble(name)) >= 3 for name in ensembles())
    for each in all_instruments():
        assert each.range[0] <= each.comfort[0] <= each.comfort[1] - 12 <= each.range[1] - 12, each.name


@pytest.mark.parametrize(
    ("name", "pitches", "playable"),
    [
        ("violin", [55, 62], True),
        ("violin", [64, 72], True),
        ("violin", [55, 59], False),  # both lie on the G string
        ("cello", [36, 40], False),
        ("flute", [72, 76], False),
        ("guitar", [40, 47, 52, 56, 59, 64], True),  # open E
        ("guitar", [41, 48, 53, 57, 60, 65], True),  # barred F
        ("guitar", [40, 43, 47], False),
        ("piano", [36, 48, 64, 67, 72], True),
        ("piano", [36, 55, 76], False),
        ("drums", [36, 38, 42], True),
        ("drums", [38, 42, 49], False),
    ],
)
def test_what_one_player_can_strike(name, pitches, playable):
    assert can_strike(find_instrument(name), pitches) == playable
