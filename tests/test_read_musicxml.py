import io
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from building import music, musicxml
from building import xml_attributes as attributes
from building import xml_note as note
from written import BACK, TIE_BACK, TIE_ON, degree, direction, read, symbol

from arrange_cli.errors import ArrangeError
from arrange_cli.files.midi.writer import midi_bytes
from arrange_cli.files.read import parse_song, read_song
from arrange_cli.music.song import Bar, Chord, Key, Lyric, Mark, Tempo

PLAIN = musicxml(("<part-name>Flute</part-name>", [attributes() + note("C5", 24)]))


def zipped(members):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


def test_voices_chords_ties_tuplets_and_grace_notes():
    song = read(
        attributes()
        + note("B4", 0, before="<grace/>")
        + note("C5", 4)
        + note("D5", 4)
        + note("E5", 4)
        + note("F#5", 12, TIE_ON)
        + "<backup><duration>24</duration></backup><forward><duration>8</duration></forward>"
        + note("C3", 16)
        + note("G3", 16, before="<chord/>"),
        note("F#5", 6, TIE_BACK) + note("A5", 6, before="<cue/>") + note("r", 12),
    )
    assert music(song) == [(0, [(0, 72, 4), (4, 74, 4), (8, 76, 4), (8, 55, 16), (8, 48, 16), (12, 78, 18)])]


def test_transposing_instruments_sound_at_concert_pitch():
    def transpose(semitones, octaves=0):
        return f"<transpose><chromatic>{semitones}</chromatic><octave-change>{octaves}</octave-change></transpose>"

    song = read(
        attributes(fifths=2, extra=transpose(-2, -1)) + note("D5", 24),
        attributes(fifths=3, extra=transpose(-9)) + note("A5", 24),
        described="<part-name>Tenor Sax</part-name>",
    )
    assert (music(song), song.keys) == ([(66, [(0, 60, 24), (24, 72, 24)])], [Key(0, 0)])


def test_a_pickup_and_the_bar_that_a_repeat_splits():
    song = read(attributes(3) + note("G4", 12), note("C5", 36), note("D5", 24) + BACK)
    assert song.bars == [Bar(0, 12, 3, 4), *(Bar(12 + 36 * k, 36, 3, 4) for k in range(4))]
    assert read(attributes(3) + note("G4", 12), note("C5", 36), metre="2/4").bars[:2] == [
        Bar(0, 12, 2, 4),
        Bar(12, 24, 2, 4),
    ]


def test_parts_stay_together_when_one_measure_is_underfull():
    parts = [("", [attributes() + note(name, length), note(name, 24)]) for name, length in (("C5", 12), ("C3", 24))]
    song = parse_song(musicxml(*parts), "score.xml")
    assert [track.notes[1].onset for track in song.tracks] == [24, 24]


def test_words_dynamics_tempo_and_marks():
    def verses(*words):
        return "".join(
            f'<lyric number="{k + 1}"><syllabic>{"begin" if "-" in word else "end"}</syllabic>'
            f"<text>{word.strip('-')}</text></lyric>"
            for k, word in enumerate(words)
        )

    dotted = "<metronome><beat-unit>quarter</beat-unit><beat-unit-dot/><per-minute>60</per-minute></metronome>"
    song = read(
        attributes(fifths=-1)
        + direction(dotted)
        + direction("<dynamics><p/></dynamics>")
        + direction("<rehearsal>A</rehearsal>")
        + note("C5", 24, verses("Morn-", "Night")),
        '<sound tempo="50" dynamics="100"/>' + note("D5", 24, verses("ing", "falls")) + BACK,
        head="<work><work-title>Two Bars</work-title></work>",
    )
    assert song.lyrics == [Lyric(0, "Morn", True), Lyric(24, "ing"), Lyric(48, "Night"), Lyric(72, "falls")]
    assert song.tempos == [Tempo(0, 90), Tempo(24, 50), Tempo(48, 90), Tempo(72, 50)]
    assert [each.velocity for each in song.tracks[0].notes] == [49, 90, 49, 90]
    assert (song.title, song.marks, song.keys) == ("Two Bars", [Mark(0, "A"), Mark(48, "A")], [Key(0, -1)])
    again = parse_song(midi_bytes(song), "out.mid")
    for kept in ("bars", "title", "tempos", "keys", "lyrics", "marks"):
        assert getattr(again, kept) == getattr(song, kept)
    assert [each[:4] for each in again.tracks[0].notes] == [each[:4] for each in song.tracks[0].notes]


def test_chord_symbols():
    song = read(
        attributes()
        + symbol("A", "minor-seventh", "<bass><bass-step>G</bass-step></bass>")
        + symbol("D", "dominant", degree(9, -1, "add") + degree(5, 1, "alter") + "<offset>12</offset>")
        + note("C5", 24),
        note("C5", 12) + symbol("C", "none") + note("C5", 12),
        symbol("G", "suspended-fourth", degree(7, 0, "add")) + note("C5", 24),
    )
    assert song.chords == [
        Chord(0, 12, 9, (0, 3, 7, 10), 7),
        Chord(12, 24, 2, (0, 4, 8, 10, 1), 2),
        Chord(48, 24, 7, (0, 5, 7, 10), 7),
    ]


@pytest.mark.parametrize(
    ("printed", "degrees", "intervals"),
    [
        ("", [(1, 0), (3, -1), (5, 0), (9, 0)], (0, 3, 7, 2)),
        ("", [(3, 0), (5, 1), (7, 0)], (0, 4, 8, 10)),
        ("", [(4, 0), (5, 0)], (0, 5, 7)),
        ("m7", [(11, 0)], (0, 3, 7, 10, 5)),
        ("maj7", [], (0, 4, 7, 11)),
        ("7sus4", [], (0, 5, 7, 10)),
    ],
)
def test_a_chord_of_another_kind_is_what_its_degrees_or_its_text_say(printed, degrees, intervals):
    harmony = symbol("F", "other", "".join(degree(*each, "add") for each in degrees))
    song = read(attributes() + harmony.replace("<kind>", f'<kind text="{printed}">') + note("C5", 24))
    assert song.chords == [Chord(0, 24, 5, intervals, 5)]


@pytest.mark.parametrize(
    ("encoding", "name"),
    [("Shift_JIS", "歌"), ("EUC-KR", "노래"), ("GB2312", "歌声"), ("Big5", "歌聲"), ("windows-1251", "Голос")],
)
def test_a_score_is_in_the_encoding_that_it_declares(encoding, name):
    score = f'<?xml version="1.0" encoding="{encoding}"?>' + PLAIN.decode().replace("Flute", name)
    assert parse_song(score.encode(encoding), "score.xml").tracks[0].name == name


def test_a_score_cannot_bring_in_another_file(tmp_path):
    (tmp_path / "private.txt").write_text("private")
    doctype = f'<!DOCTYPE score-partwise [<!ENTITY name SYSTEM "{(tmp_path / "private.txt").as_uri()}">]>'
    with pytest.raises(ArrangeError, match="not a MusicXML file"):
        parse_song(doctype.encode() + PLAIN.replace(b"Flute", b"&name;"), "score.xml")


def test_repeats_are_read_on_any_thread():
    with ThreadPoolExecutor(1) as pool:
        assert len(pool.submit(read, attributes() + note("C5", 24) + BACK).result().bars) == 2


def test_drums_by_instrument_or_by_their_place_on_the_staff():
    def hit(step, octave, extra):
        place = f"<display-step>{step}</display-step><display-octave>{octave}</display-octave>"
        return f"<note><unpitched>{place}</unpitched><duration>12</duration>{extra}</note>"

    keys = "".join(
        f'<midi-instrument id="{k}"><midi-unpitched>{k + 1}</midi-unpitched></midi-instrument>' for k in (35, 56)
    )
    named = read(
        attributes() + hit("F", 4, '<instrument id="35"/>') + hit("F", 4, '<instrument id="56"/>'), described=keys
    )
    placed = read(attributes() + hit("F", 4, "") + hit("G", 5, "<notehead>x</notehead>"))
    assert music(named) + music(placed) == [(128, [(0, 35, 12), (12, 56, 12)]), (128, [(0, 36, 12), (12, 42, 12)])]


@pytest.mark.parametrize(
    "data",
    [
        PLAIN.decode().encode("utf-16"),
        zipped({"score.xml": PLAIN}),
        zipped({"a.xml": "<a/>", "META-INF/container.xml": '<c><rootfile full-path="b/c.xml"/></c>', "b/c.xml": PLAIN}),
        zipped({"META-INF/container.xml": "<c><rootfile full-path='Li'l Liza.xml'/></c>", "Li'l Liza.xml": PLAIN}),
        PLAIN.replace(b"partwise", b"timewise")
        .replace(b'<part id="P0"><measure>', b'<measure><part id="P0">')
        .replace(b"</measure></part>", b"</part></measure>"),
    ],
    ids=["UTF-16", "archive", "container", "broken container", "timewise"],
)
def test_other_wrappings(data):
    assert music(parse_song(data, "score.MXL")) == [(73, [(0, 72, 24)])]


@pytest.mark.parametrize(
    ("data", "why"),
    [
        (b"words", "not a MusicXML file"),
        (b"<html/>", "not a MusicXML score"),
        (PLAIN[:-40], "cut short"),
        (zipped({"score.xml": PLAIN})[:-30], "cut short"),
        (zipped({"notes.txt": "x"}), "no MusicXML"),
        (zipped({"score.xml": bytes(101 * 2**20)}), "the limit is 100 MB"),
        (musicxml(("", [attributes() + note("r", 24)])), "no notes"),
        (PLAIN.replace(b">24<", b">nan<"), "where a number belongs"),
        (PLAIN.replace(b">12<", b">0<"), "divides a quarter"),
        (PLAIN.replace(b">24<", b">99999999<"), "the limit is 5,000"),
        (musicxml(("", [note("C5", 1)] * 5001)), "5,001 bars"),
        (musicxml(("", [note("C5", 1)] * 3000 + [BACK.replace("/>", ' times="99"/>')])), "the limit is 5,000"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(data, why):
    with pytest.raises(ArrangeError, match=rf"^bad\.mxl: [^\n]*{why}[^\n]*$"):
        parse_song(data, "bad.mxl")


def test_a_quartet_with_a_da_capo(shared):
    song = read_song(shared / "songs/quartets-001.mxl")
    assert ([track.program for track in song.tracks], len(song.bars)) == ([40, 40, 41, 42], 221)
