import json

import numpy as np
import pytest
import torch
from conftest import ROOT

from arrange_cli.errors import ArrangeError
from arrange_cli.model.checkpoint import load_checkpoint
from arrange_cli.model.torch_engine import TorchEngine
from arrange_cli.remiz.vocabulary import ID

BAR = [ID[word] for word in ("[BOS]", "s-4/4", "t-8", "i-0", "o-0", "p-64", "d-12", "p-60", "d-12", "o-12", "p-62")]


@pytest.fixture(scope="module")
def engine():
    return TorchEngine(load_checkpoint(), "cpu")


def test_one_batch_gives_the_golden_logits(engine):
    cases = json.loads((ROOT / "tests/golden/golden.json").read_text())
    logits = engine.run([(engine.new_cache(256), case["ids"]) for case in cases])
    for case, row in zip(cases, logits):
        assert {word: row[ID[word]] for word in case["next_logits"]} == pytest.approx(case["next_logits"], abs=0.003)


def test_feeding_in_pieces_beside_another_context_matches_the_training_pass(engine):
    with torch.no_grad():
        whole = engine.transformer(torch.tensor([BAR]))[0].numpy()
    first, second = engine.new_cache(16), engine.new_cache(16)
    np.testing.assert_allclose(engine.run([(first, BAR[:4]), (second, BAR[:7])]), whole[[3, 6]], atol=1e-3)
    np.testing.assert_allclose(engine.run([(first, BAR[4:]), (second, BAR[7:8])]), whole[[10, 7]], atol=1e-3)
    assert (first.length, second.length) == (11, 8)


def test_forgetting_moves_the_first_layers_keys_to_their_new_places(engine):
    cut, fresh = engine.new_cache(16), engine.new_cache(16)
    engine.run([(cut, BAR), (fresh, BAR[:2] + BAR[5:])])
    cut.forget(2, 5)
    np.testing.assert_allclose(cut.array[0, :, :, :8], fresh.array[0, :, :, :8], atol=1e-3)


def test_cuda_without_a_gpu_is_one_clear_line(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(ArrangeError, match="finds no GPU"):
        TorchEngine(load_checkpoint(), "cuda")
