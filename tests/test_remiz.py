import json

import pytest
from checks import song_of
from conftest import ROOT
from hypothesis import given
from hypothesis import strategies as st

from arrange_cli.errors import ArrangeError
from arrange_cli.music.metre import Metre
from arrange_cli.music.passage import model_metres
from arrange_cli.music.song import Bar, Note, Song, Track
from arrange_cli.remiz import vocabulary as v
from arrange_cli.remiz.prompts import Request, bar_prompt, drum_prompt
from arrange_cli.remiz.text import detokenize, tokenize

METRES = [(4, 4), (3, 4), (1, 4), (8, 4), (5, 8), (6, 8), (12, 8)]


@st.composite
def songs(draw):
    bars = []
    for numerator, denominator in draw(st.lists(st.sampled_from(METRES), min_size=1, max_size=5)):
        bars.append(Bar(bars[-1].end if bars else 0, 48 * numerator // denominator, numerator, denominator))
    tracks = []
    programs = draw(st.lists(st.integers(0, 127), min_size=1, max_size=4)) + [128] * draw(st.booleans())
    for program in programs:
        places = draw(
            st.sets(st.tuples(st.integers(0, bars[-1].end - 1), st.integers(-127, 0)), min_size=1, max_size=12)
        )
        notes = [
            Note(onset, -fall, draw(st.integers(1, min(120, bars[-1].end - onset)))) for onset, fall in sorted(places)
        ]
        tracks.append(Track("", program, notes))
    return Song(tracks, bars)


def notes_of(song):
    return sorted((t.program, n.onset, n.pitch, 0 if t.drums else n.duration) for t in song.tracks for n in t.notes)


@given(songs())
def test_a_snapped_song_survives_the_round_trip(song):
    back = detokenize(tokenize(song))
    assert back.bars[: len(song.bars)] == song.bars
    assert notes_of(back) == notes_of(song)


def test_tracks_stand_highest_first_and_drums_last():
    song = song_of(("", 128, [(0, 36, 3, 100)]), ("", 33, [(0, 36, 48)]), ("", 0, [(12, 60, 6), (12, 64, 6)]), bars=1)
    assert tokenize(song) == "s-4/4 t-7 i-0 o-12 p-64 d-6 p-60 d-6 i-33 o-0 p-36 d-48 i-128 o-0 p-164 v-6 b-1\n"


@pytest.mark.parametrize(
    "text",
    [
        "",
        "s-4/4 t-8 b-1",
        "s-4/4 t-8 i-0 o-0 p-60 d-999 b-1",
        "i-0 o-0 p-60 d-6 b-1",
        "s-4/4 t-8 i-0 o-0 p-60 b-1",
        "s-4/4 t-8 i-0 o-48 p-60 d-6 b-1",
        "s-4/4 t-8 i-0 o-0 p-60 d-6",
        "s-4/4 t-8 i-0 o-0 p-60 d-6 p-64 d-6 b-1",
    ],
)
def test_malformed_tokens_are_refused(text):
    with pytest.raises(ArrangeError):
        detokenize(text)


def test_a_long_bar_is_halved_between_beats():
    assert model_metres([Bar(0, 108, 9, 4), Bar(108, 108, 18, 8)]) == [(5, 4), (4, 4), (9, 8), (9, 8)]


def test_the_prompts_match_the_golden_ids():
    assert (ROOT / "tests/golden/vocab.txt").read_text().split() == v.WORDS
    chords = [
        (0, 67, 24),
        (0, 64, 24),
        (0, 60, 24),
        (0, 36, 18),
        (18, 43, 6),
        (24, 67, 24),
        (24, 62, 24),
        (24, 59, 24),
        (24, 43, 24),
    ]
    tune, common = [(0, 76, 12), (12, 79, 12), (24, 74, 24)], Metre(4, 4)
    strings = [Request(40, "inner", (55, 79), 1), Request(42, "bass", (36, 59), 1)]
    ours = [
        bar_prompt(v.BAND, common, 120, chords + tune, map(Request, (73, 0, 33)), durations=False),
        bar_prompt(v.BAND, common, 100, chords, strings, given=[(73, tune)], keep=4),
        bar_prompt(v.PIANO, common, 72, chords, [Request(0, "bass", (33, 79), dens=2)], given=[(0, tune)], keep=3),
        drum_prompt([common] * 5, 100, [chords + tune] * 5),
    ]
    for prompt, golden in zip(ours, json.loads((ROOT / "tests/golden/golden.json").read_text()), strict=True):
        assert [v.BOS, *prompt] == golden["ids"][: golden["ids"].index(v.SEP) + 1]
