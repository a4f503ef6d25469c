"""Whatever the song and whatever the model wants, the parts decode and can be played."""

import numpy as np
import pytest
from checks import faults, song_of
from conftest import ROOT
from hypothesis import given, settings
from hypothesis import strategies as st

from arrange_cli.files.midi.writer import midi_bytes
from arrange_cli.files.read import parse_song, read_song
from arrange_cli.model.checkpoint import Config
from arrange_cli.model.engine import Cache
from arrange_cli.music.instruments import all_instruments, ensembles, find_ensemble, find_instruments
from arrange_cli.pipeline import Arranger
from arrange_cli.planning.options import SKILLS, Options


class WildEngine:
    """Wants every token equally little, so that only the masks stand between it and nonsense."""

    config, lanes, workers = Config(num_hidden_layers=1, num_key_value_heads=1, head_dim=2), 4, 1

    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)

    def new_cache(self, capacity):
        return Cache(self.config, capacity)

    def run(self, feeds, alone=False):
        for cache, tokens in feeds:
            cache.length += len(tokens)
            assert tokens
            assert cache.length <= cache.capacity
        return self.rng.normal(0, 6, (len(feeds), 832)).astype(np.float32)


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
        Options,
        difficulty=st.sampled_from(list(SKILLS)),
        as_ordered=st.booleans(),
        creativity=st.sampled_from([0, 1]),
        intensity=st.sampled_from([0, 0.5, 1]),
        transpose=st.sampled_from([0, -3]),
        keep=st.sampled_from([(), (), (0,)]),
    ),
)
def test_the_masks_hold_against_any_model(song, instruments, options):
    (arranged,) = Arranger(song, instruments, options, None).write(WildEngine(0), [1])
    assert faults(arranged, options.skill.reach) == []


@pytest.mark.parametrize("ensemble", ensembles())
def test_every_preset_is_playable_and_everyone_plays(engine, ensemble):
    song = read_song(ROOT / "examples/lead-sheet.musicxml")
    (arranged,) = Arranger(song, find_ensemble(ensemble), Options(), None).write(engine, [1])
    assert faults(arranged) == []
    assert all(track.notes for track in arranged.tracks if track.hand != "left")
    back = parse_song(midi_bytes(arranged), "back.mid")
    assert [(t.name, t.program) for t in back.tracks] == [(t.name, t.program) for t in arranged.tracks if t.notes]


@pytest.mark.parametrize("instruments", ["piano", "drums", ",".join(["violin", "guitar", "piano"] * 8)])
def test_a_bar_too_dense_for_the_context_is_thinned(instruments):
    staves = [("", k, [(o, 30 + 3 * k + (o * 7 + k) % 5, 1) for o in range(192)]) for k in range(20)]
    song = song_of(*staves, bars=2, metre=(8, 4), bpm=30)
    (arranged,) = Arranger(song, find_instruments(instruments), Options(keep=range(5)), None).write(WildEngine(0), [1])
    assert faults(arranged) == []
    assert any(track.notes for track in arranged.parts)
