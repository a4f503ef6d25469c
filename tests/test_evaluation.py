import math

import numpy as np
import pytest
from corpora import corpus_of, write_songs

from arrange_cli.model.loading import load_engine
from arrange_cli.model.transformer import Transformer
from arrange_cli.remiz import vocabulary as v
from arrange_cli.training.examples.excerpt import Method
from arrange_cli.training.metrics import edit_distance, score_bar
from arrange_cli.training.presets import PRESETS
from arrange_cli.training.protocol import draw_cases, score_cases
from arrange_cli.training.tokenizations import perplexity_a_note, text_size

TRUE = [(73, [(0, 76, 12), (0, 72, 12), (24, 74, 12)]), (0, [(0, 60, 48)]), (33, [(0, 36, 24), (24, 43, 24)])]
BAR = [v.ID[word] for word in ("s-4/4", "t-8", "i-0", "o-0", "p-64", "d-12", "p-60", "d-12", "b-1")]


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("evaluation")
    return corpus_of(write_songs(folder / "songs", range(2)), folder / "cache")


def test_durations_order_and_a_tick_of_timing_do_not_count():
    made = [(program, [(onset + 1, pitch, 3) for onset, pitch, _ in events]) for program, events in TRUE[::-1]]
    assert score_bar(made, TRUE) == (1, 0, 1, 1, 1)


def test_a_bar_worked_out_by_hand():
    # The piano takes two of the flute's notes, the bass has one wrong note, and a violin adds one.
    made = [(0, [(0, 76, 12), (24, 74, 12)]), (73, [(0, 72, 12)]), (40, [(12, 55, 6)]), (33, [(0, 36, 9), (24, 41, 9)])]
    scores = score_bar(made, TRUE)
    assert scores.instrument_iou == 3 / 4
    assert scores.voice_error_rate == 2 / 3  # 0 73 40 33 to 73 0 33: drop 0, change 40
    assert scores.note_f1 == 2 * 4 / (6 + 6)
    assert scores.instrument_note_f1 == 2 * 2 / (6 + 6)
    assert scores.melody_f1 == 1  # the top notes of the highest track, whichever it is


def test_the_melody_is_the_highest_tracks_top_line():
    assert score_bar([(73, [(0, 72, 12), (12, 79, 6), (24, 74, 12)])], TRUE).melody_f1 == 2 * 1 / (3 + 2)


def test_silence_scores_nothing():
    assert score_bar([], TRUE) == (0, 1, 0, 0, 0)


@pytest.mark.parametrize(("a", "b", "edits"), [("kitten", "sitting", 3), ("", "ab", 2), ("ab", "ba", 2), ("a", "a", 0)])
def test_edit_distance(a, b, edits):
    assert edit_distance(a.encode(), b.encode()) == edit_distance(b.encode(), a.encode()) == edits


def test_text_size_by_hand():
    entropy = 7 * math.log2(9) / 9 + 2 * 2 * math.log2(9 / 2) / 9  # seven tokens occur once, and d-12 twice
    assert text_size([[BAR, BAR], [BAR]]) == pytest.approx((9, 4.5, entropy))


def test_a_model_that_knows_nothing_has_the_vocabularys_perplexity_for_each_token():
    checkpoint = Transformer(PRESETS["tiny", "pretrain"].size).checkpoint()
    checkpoint.tensors["lm_head.weight"] = np.zeros_like(checkpoint.tensors["lm_head.weight"])
    assert perplexity_a_note(checkpoint, "cpu", [[BAR, BAR]]) == pytest.approx(832**4.5, rel=1e-4)


def test_a_case_has_its_true_history_unless_that_is_ablated_or_too_long(corpus):
    first, second, *_ = draw_cases(corpus, "band", 999, Method(), 2048)
    assert first.history == [] and second.history == first.target
    assert second.prompt[: len(first.prompt) + len(first.target)] == first.prompt + first.target
    for method, context in ((Method(history=False), 2048), (Method(), 3 * len(first.prompt + first.target) // 2)):
        assert [case.prompt.count(v.SEP) for case in draw_cases(corpus, "band", 999, method, context)] == [1] * 32


def test_the_shipped_weights_rebuild_a_band_better_than_repeating_does(corpus):
    engine, progress = load_engine(), []
    band = score_cases(engine, "band", draw_cases(corpus, "band", 8, Method(), 2048), progress.append)
    assert band.bars == 8 and max(progress) == 1
    assert band.model.note_f1 > 0.95 and band.model.instrument_note_f1 > 0.85 > band.repeating.instrument_note_f1
    drums = score_cases(engine, "drums", draw_cases(corpus.where([0]), "drums", 16, Method(), 2048), progress.append)
    assert drums.repeating.note_f1 == 0.75  # one groove throughout, and the first four bars have no history
    assert drums.model.note_f1 >= 0.75
