from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from corpora import band_song, corpus_of, write_songs
from hypothesis import given
from hypothesis import strategies as st

from arrange_cli.files.midi.writer import midi_bytes
from arrange_cli.music.metre import Metre
from arrange_cli.music.passage import Layer, Passage, attacks, passage_of, pool
from arrange_cli.music.playing import one_drummer, two_hands
from arrange_cli.music.song import Chord
from arrange_cli.remiz import vocabulary as v
from arrange_cli.remiz.decoder import decode_bars
from arrange_cli.remiz.encoder import encode_bar
from arrange_cli.remiz.remi_plus import encode_remi_plus
from arrange_cli.training.corpus import Record
from arrange_cli.training.data.intake import record_of
from arrange_cli.training.examples.controls import roles
from arrange_cli.training.examples.drum_task import for_one_drummer, has_fill
from arrange_cli.training.examples.excerpt import Dice, Excerpt, Method
from arrange_cli.training.examples.paper_tasks import piano_spans_bar, with_tracks_deleted
from arrange_cli.training.examples.reduction import Reduction, for_two_hands
from arrange_cli.training.examples.rows import TASKS, Rows

PAPER = Method(varied=False)


def words(tokens):
    return " ".join(v.WORDS[token] for token in tokens)


def segments(task, record, method=PAPER, seed=0, ends_song=True):
    return list(TASKS[task](Excerpt(record, record.passage(), ends_song, method, Dice(seed))))


def requests(condition):
    """Each request as its words by family: {"i": "40", "role": "bass", ...}."""
    found = []
    for family, value in (v.WORDS[token].split("-") for token in condition[condition.index(v.INST) + 1 : -1]):
        if family == "i":
            found.append({})
        if found:
            found[-1][family] = value
    return found


@pytest.fixture(scope="module")
def record():
    return record_of(band_song(0), "song.mid")


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    return corpus_of(write_songs(folder / "songs", range(3)), folder / "cache")


@st.composite
def odd_records(draw):
    dice = Dice(draw(st.integers()))
    metres = [Metre.lasting(n) for n in dice.choices((1, 2, 7, 18, 36, 48, 96), k=dice.randint(1, 9))]
    programs = dice.choices((0, 0, 25, 33, 40, 73), k=dice.randint(1, 6)) + [128] * dice.chance(0.5)
    end, notes = sum(metre.length for metre in metres), []
    for program in programs:
        low, high = (35, 81) if program == 128 else sorted(dice.choices((15, 21, 50, 70, 108, 114), k=2))
        longest = 7 if program == 128 else dice.choice((1, 12, 120))
        count = dice.choice((1, 4, 60))
        events = [(dice.randrange(end), dice.randint(low, high), dice.randint(1, longest)) for _ in range(count)]
        notes.append(np.array(pool(events), np.int32))
    source = dice.choice(("files", "classical", "lieder"))
    return Record(
        "odd", source, "train", dice.choice((8, 120, 900)), 0, metres, programs, notes, dice.choice((None, 0))
    )


@pytest.mark.parametrize("task", ["band", "piano", "ensemble", "chamber", "solo-piano"])
@given(record=odd_records(), seed=st.integers())
def test_a_target_is_what_its_requests_describe(task, record, seed):
    for condition, target in segments(task, record, Method(), seed):
        (tracks,) = decode_bars(target)
        assert encode_bar((program, pool(events)) for program, events in tracks) == target
        assert [int(request["i"]) for request in requests(condition)] == [program for program, _ in tracks]
        for request, (_, events) in zip(requests(condition), tracks):
            low, high = 4 * int(request.get("lo", 0)), 4 * int(request.get("hi", 31)) + 3
            assert all(low <= pitch <= high and duration > 0 for _, pitch, duration in events)
            assert min(5, max(map(len, attacks(events)))) <= int(request.get("poly", 5))


def test_the_papers_band_has_no_durations_and_the_highest_voice_first(record):
    condition, target = segments("band", record)[0]
    assert words(condition).startswith("[BAND] s-4/4 t-7 [CONTENT] o-0 p-") and " d-" not in words(condition)
    assert words(condition).endswith("[INST] i-72 i-0 i-33 [SEP]")
    assert words(target).endswith("i-33 o-0 p-36 d-24 o-24 p-36 d-24 b-1")
    unordered = segments("band", record, Method(varied=False, voice_order=False))[0]
    assert words(unordered.condition).endswith("[INST] i-0 i-33 i-72 [SEP]")


def test_track_deletion_is_poisson_and_spares_the_highest():
    layers, dice = [Layer(k, [[(0, 90 - k, 12)]]) for k in range(9)], Dice(0)
    draws = [with_tracks_deleted(layers, dice) for _ in range(3000)]
    gone = [9 - len(kept) for kept in draws]
    assert all(kept[0] is layers[0] and len(kept) > 1 for kept in draws)
    assert (np.mean(gone), np.var(gone)) == pytest.approx((2, 2), abs=0.15)


@pytest.mark.parametrize(("top", "spans"), [(59, True), (58, False)])
def test_the_piano_must_span_two_fifths_of_the_bar(top, spans):
    layers = [Layer(73, [[(0, 89, 12)]]), Layer(0, [[(0, top, 12), (0, 40, 12)]])]
    assert piano_spans_bar(Passage([Metre(4, 4)], 120, layers), 0) is spans


def test_drums_come_four_bars_at_a_time_and_see_the_next_bar_until_the_end(record):
    found = segments("drums", record)
    assert [v.BAR + 4 in condition for condition, _ in found] == [True, True, True, False]
    assert words(found[0].target).startswith("bar-0 dens-2 fill-0 i-128 o-0 p-170 v-4 p-164 v-6 o-12")
    assert all(target.count(v.BAR_END) == 4 for _, target in found)
    assert segments("drums", record, ends_song=False) == found[:3]


def test_a_fill_is_new_snare_or_tom_hits():
    groove = [(0, 36, 6), (12, 38, 6), (36, 38, 6)]
    kit = Layer(128, [groove, groove, [*groove, (42, 47, 6), (45, 43, 6)], groove])
    assert [has_fill(kit, b) for b in range(4)] == [False, False, True, False]


def test_one_drummer_keeps_the_kick_snare_and_crash():
    (bar,) = for_one_drummer(Layer(128, [[(0, key, 5) for key in (70, 49, 42, 38, 36, 35)]])).bars
    assert [key for _, key, _ in bar] == [49, 38, 36] and one_drummer([49, 38, 36])


@given(st.sets(st.integers(21, 108), min_size=1, max_size=12), st.integers(60, 90))
def test_two_hands_reach_the_accompaniment_under_the_tune(pitches, tune):
    (bar,) = for_two_hands(Layer(0, [pool((0, pitch, 12) for pitch in pitches)]), Layer(0, [[(0, tune, 12)]])).bars
    kept = [pitch for _, pitch, _ in bar]
    assert two_hands([tune, *kept]) and all(pitch < tune for pitch in kept)
    assert min(pitches) in kept or min(pitches) >= tune - 1


def test_a_reduction_has_the_songs_bass_and_completes_its_chords():
    passage = passage_of(band_song(0))
    tune, _, bass = passage.layers
    reduction = Reduction(passage, tune, passage.layers[1:], Dice(0))
    voices = reduction.lines(tune, [(40, (55, 84)), (41, (48, 76)), (42, (36, 67))])
    assert voices[0].height > voices[1].height > voices[2].height
    assert [pitch % 12 for pitch in voices[2].pitches] == [pitch % 12 for pitch in bass.pitches]
    for b, bar in enumerate(passage.layers[1].bars):
        triad = [pitch % 12 for _, pitch, _ in bar[1:4]]
        assert triad[1] in {event[1] % 12 for voice in (tune, *voices) for event in voice.bars[b]}  # the third
        assert {event[1] % 12 for voice in voices for event in voice.bars[b]} <= set(triad)


def test_a_chord_of_five_tones_is_voiced_from_its_own():
    passage = passage_of(band_song(0, bars=1))
    ninth = Layer(0, [[(0, pitch, 48) for pitch in (74, 70, 67, 64, 48)]])
    reduction = Reduction(replace(passage, layers=[ninth]), None, [ninth], Dice(0))
    reduction.chords = [Chord(0, 48, 0, (0, 4, 7, 10, 14), 0)]
    voices = reduction.lines(None, [(40, (55, 84)), (40, (55, 84)), (41, (48, 76)), (42, (36, 67))])
    assert {pitch % 12 for voice in voices for pitch in voice.pitches} in ({0, 4, 10, 7}, {0, 4, 10, 2})


def test_only_arrangings_tasks_see_a_thinned_content():
    song = band_song(0)
    piano = song.tracks[1]
    song.tracks.insert(2, replace(piano, program=48, notes=[n._replace(pitch=n.pitch + 24) for n in piano.notes]))
    record = record_of(song, "doubled.mid")

    def doubles_on_beat_two(condition):
        struck = words(condition).partition("[GIVEN]")[0].partition(" o-12 ")[2].partition(" o-")[0]
        classes = [int(word[2:]) % 12 for word in struck.split() if word.startswith("p-")]
        return len(classes) - len(set(classes)) > 1

    def first_conditions(task, method):
        return [found[0].condition for seed in range(12) if (found := segments(task, record, method, seed))]

    assert not any(map(doubles_on_beat_two, first_conditions("solo-piano", Method())))
    assert {(v.POLY + 2 in each, doubles_on_beat_two(each)) for each in first_conditions("drums", Method())} >= {
        (True, False),
        (False, True),
    }
    assert all(map(doubles_on_beat_two, first_conditions("piano", PAPER) + first_conditions("drums", PAPER)))


def test_roles():
    passage = passage_of(band_song(0))
    tune, _, bass = passage.layers
    thirds = Layer(41, [[(0, bar[1][1] - 3 - (bar[1][1] - bar[2][1] == 4), 48)] for bar in passage.layers[1].bars])
    found = roles(passage, [tune], [tune.moved(-12), thirds, bass])
    assert [set(each) for each in found] == [{"double"}, {"inner"}, {"bass"}]


def test_remi_plus_by_hand():
    layers = [Layer(73, [[(0, 72, 12), (12, 74, 12)]]), Layer(33, [[(0, 36, 24)]])]
    (bar,) = encode_remi_plus(Passage([Metre(2, 4)], 120, layers, Layer(128, [[(0, 42, 5)]])))
    assert words(bar) == "s-2/4 t-8 o-0 i-73 p-72 d-12 o-0 i-33 p-36 d-24 o-0 i-128 p-170 v-5 o-12 i-73 p-74 d-12 b-1"


@pytest.mark.parametrize("task", sorted(set(TASKS) - {"plain"}))
def test_only_targets_are_scored(corpus, task):
    tokens, scored = Rows(corpus, {task: 1}, Method(), 1024).row("seed")
    in_target = False
    for token, flag in zip(tokens, scored):
        in_target &= token not in (v.BOS, v.BAND, v.PIANO, v.DRUM_TASK)
        assert flag == in_target
        in_target |= token == v.SEP
    assert tokens[0] == v.BOS and scored.any() and v.PAD not in tokens


def test_a_row_depends_on_its_seed_alone(corpus):
    first, second = (Rows(corpus, dict.fromkeys(TASKS, 1), Method(), 256) for _ in range(2))
    assert not np.array_equal(first.row("a"), first.row("b"))
    np.testing.assert_array_equal(first.row("c"), second.row("c"))


def test_without_history_every_segment_opens_a_context(corpus):
    def before_segments(method):
        tokens = Rows(corpus, {"band": 1}, method, 2048).row("seed")[0]
        return Counter(tokens[:-1][tokens[1:] == v.BAND].tolist())

    assert set(before_segments(Method(history=False))) == {v.BOS}
    assert before_segments(Method())[v.BAR_END] > 0


def test_tasks_that_the_songs_cannot_teach_are_left_out(tmp_path):
    song = band_song(0)
    del song.tracks[1:]
    (tmp_path / "tune.mid").write_bytes(midi_bytes(song))
    rows = Rows(corpus_of(tmp_path / "tune.mid", tmp_path / "cache"), dict.fromkeys(TASKS, 1), Method(), 256)
    assert list(rows.shares) == ["plain", "band"]
