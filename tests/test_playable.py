"""Whatever the song and whatever the model wants, the parts decode and can be played."""

import numpy as np
import pytest
from checks import arrange_song, faults, song_of
from conftest import ROOT
from engines import WildEngine
from hypothesis import given, settings
from hypothesis import strategies as st

from arrange_cli.files.midi.writer import midi_bytes
from arrange_cli.files.read import parse_song, read_song
from arrange_cli.music.instruments import all_instruments, ensembles
from arrange_cli.planning.options import SKILLS


@st.composite
def odd_songs(draw):
    metre, bars = (
        draw(st.sampled_from([(4, 4), (3, 4), (6, 8), (7, 8), (1, 4), (11, 4), (3, 16)])),
        draw(st.integers(1, 6)),
    )
    end, rng = bars * 48 * metre[0] // metre[1], np.random.default_rng(draw(st.integers(0, 999)))
    tracks = []
    for _ in range(draw(st.integers(1, 4))):
        step, middle, count = rng.choice([1, 3, 4, 6, 12]), rng.integers(15, 115), rng.choice([1, 8, 60])
        places = {(int(rng.integers(end) // step * step), int(middle + rng.integers(-12, 13))) for _ in range(count)}
        tracks.append(
            (
                "",
                int(rng.integers(112)),
                [(o, p, int(min(end - o, rng.choice([1, 3, 12, 50, 200])))) for o, p in places],
            )
        )
    return song_of(*tracks, bars=bars, metre=metre, bpm=draw(st.sampled_from([40, 100, 220])))


@settings(max_examples=150)
@given(
    odd_songs(),
    st.lists(st.sampled_from(all_instruments()), min_size=1, max_size=5, unique_by=lambda each: each.name),
    st.builds(
        dict,
        difficulty=st.sampled_from(list(SKILLS)),
        as_ordered=st.booleans(),
        creativity=st.sampled_from([0, 1]),
        intensity=st.sampled_from([0, 0.5, 1]),
        transpose=st.sampled_from([0, -3]),
        keep=st.sampled_from([(), (), (0,)]),
    ),
)
def test_the_masks_hold_against_any_model(song, instruments, options):
    arranged = arrange_song(song, [each.name for each in instruments], WildEngine(0), **options)
    assert faults(arranged, SKILLS[options["difficulty"]].reach) == []


@pytest.mark.parametrize("ensemble", ensembles())
def test_every_preset_is_playable_and_everyone_plays(engine, ensemble):
    song = read_song(ROOT / "examples/lead-sheet.musicxml")
    arranged = arrange_song(song, None, engine, ensemble=ensemble)
    assert faults(arranged) == []
    assert all(track.notes for track in arranged.tracks if track.hand != "left")
    back = parse_song(midi_bytes(arranged), "back.mid")
    assert [(t.name, t.program) for t in back.tracks] == [(t.name, t.program) for t in arranged.tracks if t.notes]


@pytest.mark.parametrize("instruments", ["piano", "drums", ",".join(["violin", "guitar", "piano"] * 8)])
def test_a_bar_too_dense_for_the_context_is_thinned(instruments):
    staves = [("", k, [(o, 30 + 3 * k + (o * 7 + k) % 5, 1) for o in range(192)]) for k in range(20)]
    song = song_of(*staves, bars=2, metre=(8, 4), bpm=30)
    arranged = arrange_song(song, instruments, WildEngine(0), keep="0-4")
    assert faults(arranged) == []
    assert any(track.notes for track in arranged.parts)
