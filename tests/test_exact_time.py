"""Times between the ticks: 32nds, 64ths and any tuplet."""

from fractions import Fraction
from itertools import accumulate

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scores import line, player, score
from test_notation import rhythm, texts, written

from arrange_cli.analysis.analyze import analyze
from arrange_cli.files.midi.events import is_attack, load
from arrange_cli.files.midi.writer import midi_bytes
from arrange_cli.music.song import Note, Song, Track, exact


def even(count, ticks):
    return [exact(ticks, count)] * count


def sounded(root, slack=0):
    """(onset, end) of every note, once each value has been checked against its type, dot and tuplet."""
    notes, ties, now = [], {}, Fraction(0)
    for element in root.iterfind("part/measure/*"):
        if divisions := element.findtext("divisions"):
            tick = Fraction(12, int(divisions))
        if element.tag == "backup":
            now -= tick * int(element.findtext("duration"))
        if element.tag != "note":
            continue
        length = tick * int(element.findtext("duration"))
        if name := element.findtext("type"):
            value = {"breve": 96, "whole": 48, "half": 24, "quarter": 12, "eighth": 6}.get(name)
            ratio = Fraction(int(element.findtext("*/normal-notes", 1)), int(element.findtext("*/actual-notes", 1)))
            shown = (value or Fraction(48, int(name[:-2]))) * ratio * (2 + len(element.findall("dot"))) / 2
            assert abs(length - shown) <= slack
        if element.find("chord") is None:
            onset, now = now, now + length
        if element.find("rest") is None:
            pitch = tuple(element.find("pitch").itertext())
            began = ties.pop(pitch) if element.find("tie[@type='stop']") is not None else onset
            if element.find("tie[@type='start']") is not None:
                ties[pitch] = began
            else:
                notes.append((began, now))
    return sorted(notes)


def test_a_whole_time_is_an_int():
    assert [type(time) for time in (exact(Fraction(6, 2)), exact(12, 4), exact(12, 5))] == [int, int, Fraction]
    assert type(Note(Fraction(3, 2), 60, Fraction(3, 2)).end) is int


@pytest.mark.parametrize(
    ("metre", "durations", "expected", "ratios"),
    [
        ((1, 4), even(8, 12), "32 " * 8, []),
        ((1, 4), [*even(4, 3), 3, 6], "64 64 64 64 16 8", []),
        ((1, 4), [exact(9, 2), exact(3, 2), 6], "16. 32 8", []),
        ((1, 4), even(5, 12), "16t " * 5, ["5:4"]),
        ((1, 4), [exact(24, 5), exact(36, 5)], "8t 8.t", ["5:4"]),
        ((1, 4), even(7, 12), "16t " * 7, ["7:4"]),
        ((1, 4), even(10, 12), "32t " * 10, ["5:4", "5:4"]),
        ((1, 4), even(11, 12), "32t " * 11, ["11:8"]),
        ((1, 4), [6, *even(5, 6)], "8 " + "32t " * 5, ["5:4"]),
        ((2, 4), even(5, 24), "8t " * 5, ["5:4"]),
        ((2, 4), [*even(5, 12), *even(7, 12)], "16t " * 12, ["5:4", "7:4"]),
        ((4, 4), even(3, 48), "2t " * 3, ["3:2"]),
        ((3, 4), even(5, 36), "4t " * 5, ["5:3"]),
        ((6, 8), [*even(4, 18), *even(7, 18)], "8t " * 4 + "16t " * 7, ["4:3", "7:6"]),
    ],
)
def test_fine_values_and_tuplets(metre, durations, expected, ratios):
    root = written(score(player("flute", line(durations, 72)), metre=metre))
    assert rhythm(root) == expected.strip()
    firsts = [note for note in root.iter("note") if note.find("notations/tuplet[@type='start']") is not None]
    assert [f"{note.findtext('*/actual-notes')}:{note.findtext('*/normal-notes')}" for note in firsts] == ratios


def test_a_tuplet_has_one_beam_across_its_beats():
    root = written(score(player("flute", line(even(5, 24), 72)), metre=(2, 4)))
    assert texts(root, "beam") == ["begin", "continue", "continue", "continue", "end"]


def test_many_kinds_of_tuplet_keep_the_divisions_small():
    notes = line([length for count in range(3, 32, 2) for length in even(count, 12)], 72)
    root = written(score(player("flute", notes), metre=(2, 4)))
    assert max(map(int, texts(root, "divisions"))) < 2**16
    assert sounded(root) == [(note.onset, note.end) for note in notes]


FIGURES = st.tuples(st.integers(1, 13), st.sampled_from([6, 12, 18, 24, 36, 48]))
METRES = st.sampled_from([(4, 4), (3, 4), (6, 8), (7, 8), (5, 16), (2, 2)])


@given(st.lists(FIGURES, min_size=1, max_size=4), st.integers(0, 2**68), METRES)
def test_any_tuplets_are_written_exactly(figures, struck, metre):
    edges = list(accumulate((length for figure in figures for length in even(*figure)), initial=0))
    edges = [exact(edge) for k, edge in enumerate(edges) if k == 0 or struck >> k & 1 or edge == edges[-1]]
    notes = [Note(onset, 72, exact(end - onset)) for onset, end in zip(edges, edges[1:])]
    assert sounded(written(score(player("flute", notes), metre=metre))) == [(n.onset, n.end) for n in notes]


TIMES = st.fractions(Fraction(1, 500), 30, max_denominator=2000).map(exact)


@given(st.lists(st.tuples(TIMES, TIMES), min_size=1, max_size=8), METRES, st.sampled_from([0, 3, 9]))
def test_a_time_that_no_value_fits_moves_by_a_128th_at_most(spans, metre, pickup):
    notes = [Note(onset, 72 + k, duration) for k, (onset, duration) in enumerate(spans)]
    found = sounded(written(score(player("flute", notes), metre=metre, pickup=pickup)), slack=1e-4)
    assert len(found) == len(notes)
    for (onset, _), note in zip(found, sorted(notes)):
        assert abs(onset - note.onset) <= Fraction(3, 8)
    written(score(player("drums", notes), metre=metre, pickup=pickup))


def test_the_midi_file_and_the_analysis_take_them():
    notes = line([*even(5, 12), *even(16, 12), 24], [72, 74] * 11)
    piece = score(player("flute", notes))
    attacks = [tick for chunk in load(midi_bytes(piece), [])[1] for tick, message in chunk if is_attack(message)]
    assert attacks == [40 * note.onset for note in notes]
    assert analyze(Song([Track("Flute", 73, notes)], piece.bars)).tune
