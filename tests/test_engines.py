import json
import shutil

import numpy as np
import onnx
import pytest
from conftest import ROOT

from arrange_cli.errors import ArrangeError
from arrange_cli.files.read import read_song
from arrange_cli.model.checkpoint import SHIPPED, load_checkpoint
from arrange_cli.model.decoding import run_writers
from arrange_cli.model.graphs.__main__ import usual_graphs
from arrange_cli.model.loading import load_engine
from arrange_cli.model.onnx_engine import GRAPHS, OnnxEngine
from arrange_cli.music.passage import Layer, passage_of
from arrange_cli.remiz import vocabulary as v
from arrange_cli.remiz.encoder import encode_bar
from arrange_cli.remiz.prompts import Request, bar_prompt


@pytest.fixture(scope="module")
def segments():
    passage = passage_of(read_song(ROOT / "examples/waltz.mid"))
    found = []
    for b in range(1, 5):
        parts: list[Layer] = passage.layers
        content = [event for part in parts for event in part.bars[b]]
        prompt = bar_prompt(v.BAND, passage.metres[b], 144, content, [Request(part.program) for part in parts])
        found.append(prompt + encode_bar((part.program, part.bars[b]) for part in parts))
    return found


def odds(logits):
    weights = np.exp(logits - logits.max(-1, keepdims=True))
    return weights / weights.sum(-1, keepdims=True)


def read_stepwise(engine, segments):
    """The odds along the last segment, after a history of which the first segment is forgotten."""
    cache = engine.new_cache(1024)
    engine.run([(cache, [v.BOS, *segments[0], *segments[1]])])
    cache.forget(1, 1 + len(segments[0]))
    start = segments[2].index(v.SEP)
    engine.run([(cache, segments[2][:start])])
    return odds(np.array([engine.run([(cache, [token])])[0] for token in segments[2][start:]]))


@pytest.mark.parametrize("kind", [None, "uint8"])
def test_the_two_engines_agree(segments, kind):
    fast, exact = OnnxEngine(load_checkpoint(), kind), load_engine(device="torch-cpu")
    distances = np.abs(read_stepwise(fast, segments) - read_stepwise(exact, segments)).sum(1) / 2
    assert distances.mean() < 0.01
    assert distances.max() < 0.2


def test_forgetting_is_like_never_having_read(engine, segments):
    cache, fresh = engine.new_cache(512), engine.new_cache(512)
    engine.run([(cache, [v.BOS, *segments[0], *segments[1]])])
    engine.run([(fresh, [v.BOS, *segments[1]])])
    cache.forget(1, 1 + len(segments[0]))
    assert cache.length == fresh.length
    # The first layer's keys and values depend on nothing but the token and its place.
    assert np.allclose(cache.array[0, :, :, : cache.length], fresh.array[0, :, :, : fresh.length], atol=1e-3)


def test_a_lane_does_not_depend_on_its_neighbours(engine, segments):
    alone = engine.run([(engine.new_cache(512), segments[1])])
    together = engine.run([(engine.new_cache(512), tokens) for tokens in (segments[0], segments[1], [v.BOS])])
    assert np.array_equal(alone[0], together[1])


@pytest.mark.parametrize("threads", [2, 3, 4])
def test_a_call_that_takes_every_core_gives_the_same_logits(engine, segments, monkeypatch, threads):
    monkeypatch.setattr(engine, "workers", threads)
    apart, shared = ([engine.new_cache(1024) for _ in range(2)] for _ in range(2))
    for tokens in ([v.BOS, *segments[0], *segments[1]], segments[2][:9], segments[2][9:10]):
        usual = engine.run([(cache, tokens[k:] or tokens) for k, cache in enumerate(apart)])
        quick = engine.run([(cache, tokens[k:] or tokens) for k, cache in enumerate(shared)], alone=True)
        assert np.array_equal(usual, quick)


def test_the_fast_engine_gives_the_golden_logits(engine):
    for golden in json.loads((ROOT / "tests/golden/golden.json").read_text()):
        (logits,) = engine.run([(engine.new_cache(512), golden["ids"])])
        assert {word: logits[v.ID[word]] for word in golden["next_logits"]} == pytest.approx(
            golden["next_logits"], abs=0.3
        )


def test_writers_wait_for_those_they_need_and_errors_surface(engine):
    finished = []

    def writer(name, steps):
        cache = engine.new_cache(64)
        for _ in range(steps):
            yield cache, [v.BOS]
        finished.append(name)
        return 1 // steps

    assert run_writers(engine, [writer("a", 1), writer("b", 9), writer("c", 1)], {0: [2], 2: [1]}) == [1, 0, 1]
    assert finished == ["b", "c", "a"]
    with pytest.raises(ZeroDivisionError):
        run_writers(engine, [writer("a", 0), writer("b", 1)], {1: [0]})


@pytest.mark.parametrize(
    ("name", "spoil", "cause"),
    [
        ("model.safetensors", lambda data: data[:9999], "damaged"),
        ("model.safetensors", lambda data: b"\x80\x04a pickle", "damaged"),
        ("config.json", lambda data: b"[]", "damaged"),
        ("config.json", lambda data: data.replace(b"512", b"256"), "shape"),
        ("config.json", lambda data: data.replace(b'layers": 9', b'layers": 8'), "no place for model.layers.8"),
        ("config.json", lambda data: data.replace(b'layers": 9', b'layers": 10'), "model.layers.9.* is missing"),
        ("config.json", lambda data: data.replace(b'layers": 9', b'layers": 9e9'), "does not hold 9000000000 layers"),
        ("config.json", lambda data: data.replace(b'layers": 9', b'layers": 0'), "num_hidden_layers is 0"),
        ("config.json", lambda data: data.replace(b'value_heads": 2', b'value_heads": 4'), "shape"),
        ("config.json", lambda data: data.replace(b"10000.0", b"NaN"), "rope_theta is nan"),
        ("config.json", lambda data: data.replace(b'"format_version": 1', b'"format_version": 2'), "upgrade"),
    ],
)
def test_a_damaged_checkpoint_is_refused(tmp_path, name, spoil, cause):
    folder = shutil.copytree(SHIPPED, tmp_path / "weights")
    (folder / name).write_bytes(spoil((folder / name).read_bytes()))
    with pytest.raises(ArrangeError, match=cause):
        load_checkpoint(folder)


def test_weights_may_be_a_repo_id(monkeypatch):
    asked = []

    def download(repo, allow_patterns):
        asked.append((repo, allow_patterns))
        return str(SHIPPED)

    monkeypatch.setattr("huggingface_hub.snapshot_download", download)
    assert load_checkpoint("an-owner/a-model").config.num_hidden_layers == 9
    with pytest.raises(ArrangeError, match="neither a folder"):
        load_checkpoint("./no/such/folder")
    assert asked == [("an-owner/a-model", ["config.json", "model.safetensors"])]


def test_the_shipped_graphs_are_what_the_code_builds():
    """After a change to onnx_graph.py, run: python -m arrange_cli.model.graphs"""
    for name, graph in usual_graphs().items():
        assert onnx.load_from_string((GRAPHS / name).read_bytes()) == onnx.load_from_string(graph), name
