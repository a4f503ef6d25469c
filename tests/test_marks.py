"""What notes, parts and pieces carry, as it is written and engraved."""

import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from fractions import Fraction
from itertools import accumulate, pairwise
from typing import get_args
from xml.etree import ElementTree

import pytest
import verovio
from hypothesis import given, settings
from hypothesis import strategies as st
from scores import line, pianist, player, score
from test_exact_time import sounded
from test_notation import by_bar, names, rhythm, symbols, texts, written

from arrange_cli.errors import ArrangeError
from arrange_cli.files.musicxml.writer import musicxml_text
from arrange_cli.files.notation.layout import lay_out
from arrange_cli.files.read import parse_song
from arrange_cli.files.render import engraving
from arrange_cli.files.render.engraving import engrave
from arrange_cli.files.write import write_song
from arrange_cli.music.chord_names import chord_name
from arrange_cli.music.exact_bars import bar_lines, on_bar_lines
from arrange_cli.music.metre import Metre
from arrange_cli.music.passage import nearest_tick, snapped
from arrange_cli.music.song import Bar, Chord, Hairpin, Key, Lyric, Mark, Note, NoteMark, Slur, Tempo, Track, exact


def carried(root, path):
    """For each written note or rest, the tags or types found under it."""
    return [" ".join(each.get("type", each.tag) for each in note.iterfind(path)) for note in root.iter("note")]


def drawn(page, kind):
    return [
        "".join(group.itertext()).rstrip() for group in ElementTree.fromstring(page).iterfind(f".//*[@class='{kind}']")
    ]


@pytest.mark.parametrize(
    ("instrument", "fifths", "spellings", "expected"),
    [
        ("flute", 0, [-4, 8, 13, -9, -7], "Ab4 G#4 F##4 Bbb4 Cb5"),
        ("clarinet", 0, [-4, 8, 13, -9], "Bb4 A#4 A4 Cb5"),
        ("alto sax", 2, [10], "F##5"),
        ("alto sax", 5, [5, 10, 11], "Ab5 G5 D5"),  # B major is written in A flat, not in G sharp
        ("guitar", 0, [-6], "Gb4"),
    ],
)
def test_a_notes_own_spelling_is_kept_and_transposed(instrument, fifths, spellings, expected):
    notes = [Note(12 * k, 60 + 7 * name % 12, 12, spelling=name) for k, name in enumerate(spellings)]
    assert names(written(score(player(instrument, notes), fifths=fifths))) == expected


def test_a_spelling_of_another_pitch_is_passed_over():
    assert names(written(score(player("flute", [Note(0, 62, 48, spelling=6)])))) == "D4"


def test_tied_notes_show_the_attack_first_and_the_release_last():
    root = written(score(player("flute", [Note(0, 72, 96, marks=("accent", "staccato", "trill", "fermata"))])))
    assert carried(root, "notations/articulations/*") == ["accent", "staccato"]
    assert carried(root, "notations/ornaments/*") == ["trill-mark start", "stop"]
    assert carried(root, "notations/fermata") == ["", "upright"]


@pytest.mark.parametrize("mark", get_args(NoteMark))
def test_every_mark_is_engraved(mark):
    classes = {"fermata": "fermata", "breath": "breath", "trill": "trill", "turn": "turn", "tremolo": "bTrem"}
    classes |= {"mordent": "mordent", "inverted-mordent": "mordent", "arpeggio": "arpeg", "pizzicato": "dir"}
    (page,) = engrave(lay_out(score(player("violin", [Note(0, pitch, 24, marks=(mark,)) for pitch in (69, 62)]))))
    assert len(drawn(page, classes.get(mark, "artic"))) == 1


def test_pizzicato_lasts_until_arco():
    notes = [Note(48 * k, 60, 48, marks=("pizzicato",) if k in (1, 2) else ()) for k in range(5)]
    assert by_bar(written(score(player("cello", notes))), "words") == {2: ["pizz."], 4: ["arco"]}
    assert texts(written(score(player("flute", notes))), "words") == []


def test_graces_lead_to_their_note_and_share_the_bars_accidentals():
    notes = [Note(0, 67, 12, graces=(-1,)), Note(12, 65, 12), Note(24, 72, 48, graces=(2, 0, -1))]
    root = written(score(player("flute", notes)))
    assert names(root) == "F#4 G4 F4 D5 C5 B4 C5 C5"
    assert carried(root, "grace")[:8] == ["grace", "", "", "grace", "grace", "grace", "", ""]
    assert texts(root, "accidental") == ["sharp", "natural"]


def test_string_and_fret():
    root = written(score(player("guitar", [Note(0, 64, 96, string=2, fret=5), Note(96, 64, 48, string=1, fret=0)])))
    assert texts(root, "technical/*") == ["2", "5", "1", "0"]


def test_a_slur_ends_with_its_last_notes_tie_and_stays_in_its_hand():
    right, left = pianist(line([24, 12, 60], [72, 74, 76]), line([24, 24, 48], [48, 50, 52]))
    root = written(score(replace(right, slurs=[Slur(0, 36), Slur(5, 24)]), replace(left, slurs=[Slur(0, 24)])))
    assert carried(root, "notations/slur") == ["start", "", "", "start", "stop", "stop", ""]
    assert [slur.get("number") for slur in root.iter("slur")] == ["2", "1", "1", "2"]


def test_a_kept_track_brings_its_slurs_and_hairpins():
    hairpins = [Hairpin(0, 48, True), Hairpin(6, 48, True), Hairpin(72, 500, False)]
    piece = score(Track("Flute", 73, line([24] * 4, 72), slurs=[Slur(0, 48)], hairpins=hairpins))
    wedges = [[wedge.get("type") for wedge in bar.iter("wedge")] for bar in written(piece).iter("measure")]
    assert wedges == [["crescendo", "stop"], ["diminuendo", "stop"]]
    (page,) = engrave(lay_out(piece))
    assert (len(drawn(page, "hairpin")), len(drawn(page, "slur"))) == (2, 1)


def test_a_kept_slur_follows_its_notes_to_the_other_staff():
    root = written(score(Track("Singstimme Voice", 0, line([12] * 4, [36, 48, 72, 84]), slurs=[Slur(0, 36)])))
    assert texts(root, "note/notations/slur/../../staff") == ["1", "2"]
    assert texts(root, "part-abbreviation") == ["Singstimme"]


def test_a_fermata_is_in_every_part():
    tune = [*line([48 * 3 + 24], 72), Note(168, 74, 24, marks=("fermata",)), Note(192, 72, 144)]
    band = {"violin": line([12] * 16, 67), "cello": line([156], 48), "oboe": [], "drums": line([48] * 4, 49)}
    piece = score(player("flute", tune), *(player(name, notes) for name, notes in band.items()), *pianist([], []))
    for number, staves in enumerate([1, 1, 1, 1, 1, 2]):
        assert by_bar(written(piece, number), "fermata") == {4: [None] * staves}
    assert carried(written(piece, 1), ".//fermata").index("upright") == 15
    oboe = written(piece, 3)
    assert (rhythm(oboe), by_bar(oboe, "multiple-rest")) == ("r2 r2", {1: ["3"], 5: ["3"]})


def test_fermatas_of_unlike_lengths_are_one_pause():
    long, short = Note(48, 72, 48, marks=("fermata",)), Note(48, 60, 24, marks=("fermata",))
    root = written(score(player("flute", [long]), player("viola", [short]), player("tuba", [])))
    assert [len(part.findall(".//fermata")) for part in root.iter("part")] == [1, 1, 1]
    rest = written(score(player("flute", [long]), player("tuba", [])), 1).findall(".//note")[-1]
    assert rest.find("rest").get("measure") == "yes" and rest.find(".//fermata") is not None


def test_tempo_words_are_in_every_part_and_take_the_place_of_a_guessed_rit():
    words = [Mark(0, "Andante"), Mark(48 * 5 + 24, "poco rall.")]
    band = player("flute", line([48] * 8, 72)), player("oboe", [])
    piece = score(*band, tempo_words=words, tempos=[Tempo(0, 90), Tempo(48 * 6, 70)])
    for root in (written(piece), written(piece, 1)):
        assert by_bar(root, "words") == {1: ["Andante "], 6: ["poco rall."]}
    assert by_bar(written(piece, 1), "multiple-rest") == {1: ["5"], 7: ["2"]}


@pytest.mark.parametrize(
    ("tones", "suffix"),
    [
        *[((4, 7, 9), "6"), ((3, 7, 9), "m6"), ((4, 7, 9, 2), "6/9"), ((3, 7, 9, 2), "m6/9"), ((4, 7, 10, 2), "9")],
        *[((4, 7, 2), "add9"), ((3, 7, 2), "m(add9)"), ((2, 7), "sus2"), ((5, 7), "sus4"), ((5, 7, 10), "7sus4")],
        *[((5, 7, 10, 2), "9sus4"), ((3, 6, 10), "m7♭5"), ((3, 6), "dim"), ((3, 6, 9), "dim7"), ((4, 8), "aug")],
        *[((4, 7, 10, 1), "7♭9"), ((4, 7, 10, 3), "7♯9"), ((4, 6, 10), "7♭5"), ((4, 7, 11, 6), "maj7♯11")],
        *[((4, 7, 10, 1, 8), "7(♭9,♭13)"), ((4, 7, 11, 2, 9), "maj13"), ((4, 6), "(♭5)"), ((7,), "5")],
    ],
)
def test_chords_are_named_as_a_chart_names_them(tones, suffix):
    piece = score(player("guitar", line([48], 60)), chords=[Chord(0, 48, 0, (0, *tones), 0)])
    assert symbols(written(piece)) == [f"C{suffix}"]
    assert drawn(engrave(lay_out(piece))[0], "harm") == [f"C{suffix}"]
    assert set(parse_song(musicxml_text(lay_out(piece)).encode(), "a.xml").chords[0].intervals) == {0, *tones}


def test_a_slash_bass_is_spelled_by_its_chord():
    chords = [Chord(0, 48, 4, (0, 4, 7), 8), Chord(48, 48, 5, (0, 3, 7), 8), Chord(96, 48, 0, (0, 4, 7), 10)]
    (page,) = engrave(lay_out(score(player("guitar", line([48] * 3, [64, 65, 60])), chords=chords)))
    assert drawn(page, "harm") == ["E/G♯", "Fm/A♭", "C/B♭"]
    assert chord_name(Chord(0, 48, 6, (0, 3, 6, 10), 9), Key(0, 0)) == "F#m7b5/A"


def odd_bars(metres):
    lines = [exact(time) for time in accumulate((Metre(*metre).span for metre in metres), initial=0)]
    edges = pairwise(map(nearest_tick, lines))
    return lines, [Bar(start, end - start, *metre) for (start, end), metre in zip(edges, metres)]


@pytest.mark.parametrize("odd", [(13, 32), (12, 32), (7, 64), (21, 64)])
def test_a_metre_over_32_or_64_is_written_as_it_is(odd):
    lines, bars = odd_bars([odd] * 3 + [(4, 4)] * 2)
    notes = [Note(start, 72, exact(end - start)) for start, end in pairwise(lines)]
    root = written(score(player("flute", notes), bars=bars))
    assert bar_lines(bars) == lines
    assert by_bar(root, "time/*") == {1: list(map(str, odd)), 4: ["4", "4"]}
    assert sounded(root) == list(pairwise(lines))
    assert rhythm(root).endswith(" 1 1")
    back = parse_song(ElementTree.tostring(root), "a.musicxml")
    assert bar_lines(back.bars)[: len(lines)] == lines
    assert [note[:3] for note in back.tracks[0].notes] == [note[:3] for note in notes]


def test_a_part_on_whole_ticks_moves_to_the_true_bar_lines():
    _, bars = odd_bars([(13, 32)] * 3 + [(4, 4)])
    notes = line([6, 3, Fraction(3, 2), 9] * 3 + [12, 4, 4, 4, 24], 72)
    assert on_bar_lines(player("flute", [Note(*note) for note in snapped(notes)]), bars).notes == notes


@pytest.mark.parametrize("text", ["a_b", "_", "1. Oh", "(2) so", "1, 2", "<b>&amp;", "[quarter] = $x", "a--b~"])
def test_text_is_engraved_as_it_was_typed(text):
    singer = player("soprano", line([48, 48], 72), text, lyrics=[Lyric(0, text)])
    piece = score(singer, player("flute", []), marks=[Mark(48, text)], tempo_words=[Mark(72, text)], title=text)
    (page,) = engrave(lay_out(piece))
    assert [drawn(page, kind)[0] for kind in ("syl", "label", "reh", "dir")] == [text] * 4


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs Poppler")
def test_the_composer_is_named(tmp_path):
    piece = score(player("flute", line([48], 72)), composer="#Clara *Schumann* <i>")
    write_song(piece, piece, tmp_path / "a.pdf")
    assert piece.composer in subprocess.check_output(["pdftotext", tmp_path / "a.pdf", "-"], text=True)
    assert texts(written(piece), "creator[@type='composer']") == [piece.composer]


def test_threads_engrave_what_one_thread_does(tmp_path):
    def saved(job):
        number, extension = job
        piece = score(player("flute", line([48] * 2, 72 + number)), title=str(number), keys=[Key(0, 0), Key(48, 1)])
        (path,) = write_song(piece, piece, tmp_path / f"{number}{extension}")
        return path.read_bytes()

    jobs = [*((number, ".pdf") for number in range(6)), (6, ".html")]
    alone = list(map(saved, jobs))
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(saved, jobs)) == alone


@pytest.mark.parametrize("fault", ["fonts", "loadData", "getPageCount"])
def test_a_failed_engraving_is_not_saved(tmp_path, monkeypatch, fault):
    if fault == "fonts":
        monkeypatch.setattr(engraving, "files", lambda package: tmp_path)
    else:
        monkeypatch.setattr(verovio.toolkit, fault, lambda *arguments: 0)
    piece = score(player("flute", line([48], 72)))
    with pytest.raises(ArrangeError, match="cannot engrave"):
        write_song(piece, piece, tmp_path / "a.pdf")
    assert not list(tmp_path.iterdir())


ONSETS = st.integers(0, 40).map(lambda step: 3 * step)
MARKED = st.builds(
    Note,
    ONSETS,
    st.integers(40, 80),
    st.integers(1, 60),
    velocity=st.just(80),
    spelling=st.none() | st.integers(-30, 30),
    marks=st.lists(st.sampled_from(get_args(NoteMark)), max_size=3).map(tuple),
    graces=st.lists(st.integers(-12, 12), max_size=2).map(tuple),
    string=st.none() | st.integers(1, 6),
    fret=st.none() | st.integers(0, 12),
)


@settings(max_examples=30)
@given(st.lists(MARKED, min_size=1, max_size=20), st.lists(st.builds(Slur, ONSETS, ONSETS)), st.integers(-7, 7))
def test_any_marks_are_engraved_and_their_slurs_closed(notes, slurs, fifths):
    piece = score(*(player(name, notes, slurs=slurs) for name in ("piano", "alto sax", "drums")), fifths=fifths)
    ends = [slur.get("type") for slur in written(piece).iter("slur")]
    assert ends.count("start") == ends.count("stop")
    assert engrave(lay_out(piece))
