import os
import shutil
import subprocess
from fractions import Fraction
from xml.etree import ElementTree

import mido
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scores import line, pianist, player, score

from arrange_cli.files.musicxml.writer import musicxml_text
from arrange_cli.files.notation.layout import lay_out
from arrange_cli.files.read import parse_song, read_song
from arrange_cli.files.write import write_song
from arrange_cli.music.instruments import all_instruments
from arrange_cli.music.song import Bar, Chord, Key, Lyric, Mark, Note, Tempo, Track

TICKS = {"breve": 96, "whole": 48, "half": 24, "quarter": 12, "eighth": 6, "16th": 3, "32nd": 1.5, "64th": 0.75}


def written(song, part=None, **options):
    laid_out = lay_out(song, **options)
    return ElementTree.fromstring(musicxml_text(laid_out, None if part is None else laid_out.parts[part]))


def texts(root, path):
    return [element.text for element in root.iterfind(f".//{path}")]


def by_bar(root, path):
    return {int(bar.get("number")): found for bar in root.iter("measure") if (found := texts(bar, path))}


def rhythm(root):
    """Values as their denominators: r is a rest, t a triplet and ~ a tie."""
    marks = {"dot": ".", "time-modification": "t", "tie[@type='start']": "~"}
    return " ".join(
        "r" * (note.find("rest") is not None)
        + str(round(48 / TICKS[note.findtext("type")]))
        + "".join(mark for path, mark in marks.items() if note.find(path) is not None)
        for note in root.iterfind(".//note[type]")
        if note.find("chord") is None
    )


def names(root):
    signs = {None: "", "1": "#", "-1": "b", "2": "##", "-2": "bb"}
    return " ".join(p.findtext("step") + signs[p.findtext("alter")] + p.findtext("octave") for p in root.iter("pitch"))


def heard(song):
    return sorted({(n.onset, n.pitch, 0 if t.drums else n.duration) for t in song.tracks for n in t.notes})


@pytest.mark.parametrize(
    ("metre", "durations", "pitches", "expected"),
    [
        ((4, 4), [18, 18, 12], 72, "4. 8~ 4 4"),
        ((4, 4), [12, 24, 12], 72, "4 2 4"),
        ((4, 4), [6, 12, 12, 12, 6], 72, "8 4 8~ 8 4 8"),
        ((4, 4), [9, 9, 6, 24], 72, "8. 16~ 8 8 2"),
        ((4, 4), [12, 24, 12], [72, 0, 72], "4 r4 r4 4"),
        ((4, 4), [6], 72, "8 r8 r4 r2"),
        ((4, 4), [8, 4, 12, 8, 8, 8], 72, "4t 8t 4 4t 4t 4t"),
        ((2, 4), [8, 16], 72, "4t 8t~ 4"),
        ((2, 4), [6, 2, 2, 2, 4, 8], [72, 72, 72, 72, 72, 0], "8 16t 16t 16t 8t r4t"),
        ((3, 4), [18, 18], 72, "4. 8~ 4"),
        ((3, 4), [12], 72, "4 r4 r4"),
        ((6, 8), [12, 12, 12], 72, "4 8~ 8 4"),
        ((6, 8), [6], 72, "8 r8 r8 r4."),
        ((9, 8), [54], 72, "2.~ 4."),
        ((5, 4), [60], 72, "2.~ 2"),
    ],
)
def test_values_show_the_beat(metre, durations, pitches, expected):
    assert rhythm(written(score(player("flute", line(durations, pitches)), metre=metre))) == expected


@pytest.mark.parametrize(
    ("metre", "durations", "groups"),
    [
        ((4, 4), [6] * 8, [4, 4]),
        ((4, 4), [6, 3, 3, 6, 6, 4, 4, 4, 9, 3], [3, 2, 3, 2]),
        ((3, 4), [6] * 6, [2, 2, 2]),
        ((6, 8), [6] * 6, [3, 3]),
        ((7, 8), [6] * 7, [2, 2, 3]),
        ((12, 8), [6] * 12, [3, 3, 3, 3]),
    ],
)
def test_beams_follow_the_metre(metre, durations, groups):
    beams = texts(written(score(player("flute", line(durations, 72)), metre=metre)), "beam[@number='1']")
    assert beams == [word for size in groups for word in ["begin", *["continue"] * (size - 2), "end"]]


NOTE = st.tuples(st.integers(0, 150), st.integers(48, 72), st.integers(1, 60)).map(lambda fields: Note(*fields))
NOTES = st.lists(NOTE, min_size=1, max_size=25)
METRES = st.sampled_from([(4, 4), (3, 4), (2, 2), (6, 8), (7, 8), (5, 4), (12, 8), (11, 16), (1, 4), (4, 2), (13, 8)])


@given(NOTES, METRES, st.sampled_from([0, 3, 6, 9]), st.integers(-7, 7))
def test_any_notes_are_written_exactly(notes, metre, pickup, fifths):
    song = score(player("clarinet", notes), player("drums", notes), metre=metre, pickup=pickup, fifths=fifths)
    text = musicxml_text(lay_out(song))
    assert heard(parse_song(text.encode(), "a.musicxml")) == heard(song)
    for note in ElementTree.fromstring(text).iterfind(".//note[type]"):
        dot, triplet = (note.find(tag) is not None for tag in ("dot", "time-modification"))
        assert TICKS[note.findtext("type")] * (2 + dot) / (2 + triplet) == int(note.findtext("duration"))


def test_every_instrument_reads_back_at_sounding_pitch():
    for instrument in all_instruments():
        song = score(player(instrument.name, line([12, 12], list(instrument.range))), fifths=4)
        back = parse_song(musicxml_text(lay_out(song)).encode(), "a.musicxml")
        assert (heard(back), back.tracks[0].program) == (heard(song), instrument.program)


@pytest.mark.parametrize("name", ["lakh-001.mid", "classical-002.mid", "lieder-002.mxl"])
def test_a_real_song_reads_back(shared, tmp_path, name):
    song = read_song(shared / "songs" / name)
    write_song(song, song, tmp_path / "out.mxl")
    assert heard(read_song(tmp_path / "out.mxl")) == heard(song)


@pytest.mark.parametrize(
    ("instrument", "label", "note", "fifths", "clef"),
    [
        ("clarinet", "Clarinet in B♭", "C4", "0", "G2"),
        ("horn", "Horn in F", "F4", "-1", "G2"),
        ("alto sax", "Alto Sax in E♭", "G4", "1", "G2"),
        ("tenor sax", "Tenor Sax in B♭", "C5", "0", "G2"),
        ("viola", "Viola", "Bb3", "-2", "C3"),
        ("guitar", "Guitar", "Bb3", "-2", "G2-1"),
    ],
)
def test_written_pitch(instrument, label, note, fifths, clef):
    root = written(score(player(instrument, line([48], 58)), fifths=-2))
    assert (texts(root, "part-name"), names(root), texts(root, "fifths")) == ([label], note, [fifths])
    assert "".join(texts(root, "clef/*")) == clef


def test_clefs_change_for_a_passage_and_not_for_a_note():
    cello = line([12] * 48, [43] * 7 + [67] + [43] * 8 + [64, 67, 69, 67] * 4 + [43] * 16)
    assert by_bar(written(score(player("cello", cello))), "clef/sign") == {1: ["F"], 5: ["C"], 9: ["F"]}
    hands = pianist(line([48] * 4, [72, 72, 48, 50]), line([192], 36))
    assert by_bar(written(score(*hands)), "clef[@number='1']/sign") == {1: ["G"], 3: ["F"]}


def test_spelling_follows_key_chord_and_line():
    def spelled(pitches, **fields):
        return names(written(score(player("flute", line([12] * len(pitches), pitches)), **fields)))

    assert spelled([61, 66, 70], fifths=-5) == "Db4 Gb4 Bb4"
    assert spelled([65, 66], keys=[Key(0, 3, True)]) == "E#4 F#4"
    assert spelled([62, 63, 64, 63, 62]) == "D4 D#4 E4 Eb4 D4"
    assert spelled([68], chords=[Chord(0, 48, 5, (0, 3, 7), 5)]) == "Ab4"
    assert spelled([68], chords=[Chord(0, 48, 4, (0, 4, 7), 4)]) == "G#4"
    assert spelled([71], fifths=-6) == "Cb5"


def test_accidentals_last_a_bar_and_lapse_with_a_reminder():
    root = written(score(player("flute", line([12, 12, 36, 12, 24, 48, 48], [66, 66, 66, 66, 69, 65, 65]))))
    assert by_bar(root, "accidental") == {1: ["sharp"], 2: ["sharp"], 3: ["natural"]}


def test_a_keyboard_is_one_player_with_voices_and_pedal():
    left = [*line([48], 36), *line([12] * 4, [0, 55, 52, 55])]
    root = written(score(*pianist(line([48, 48], 72), left, pedal=[(0, 47), (48, 96)])))
    assert (texts(root, "part-name"), texts(root, "staves")) == (["Piano"], ["2"])
    lower = [note for note in root.iterfind(".//note[pitch]") if note.findtext("staff") == "2"]
    assert [(note.findtext("type"), note.findtext("stem")) for note in lower] == [("quarter", "up")] * 3 + [
        ("whole", "down")
    ]
    assert [pedal.get("type") for pedal in root.iter("pedal")] == ["start", "stop"] * 2


def test_kept_tracks_get_the_staves_that_they_need():
    wide = Track("Keys", 0, [Note(0, pitch, 48) for pitch in (71, 62, 59, 43, 36)])
    root = written(score(wide, Track("", 122, line([48], 40))))
    assert texts(root, "note[pitch]/staff") == ["1", "1", "1", "2", "2", "1"]
    assert texts(root, "part-name") == ["Keys", "Effects"]
    assert texts(root, "clef/sign") == ["G", "F", "F"]


def test_drums_fill_the_beat_and_name_what_is_not_in_the_kit():
    hits = [Note(0, 36, 1), Note(0, 42, 1), Note(6, 46, 1), Note(12, 38, 90), Note(39, 56, 1)]
    root = written(score(player("drums", hits)))
    assert rhythm(root) == "8 8 4 r4 r16 8."
    assert texts(root, "display-step")[:4] == ["F", "G", "G", "C"]
    assert (texts(root, "words"), texts(root, "sign"), texts(root, "fifths")) == (["Cowbell"], ["percussion"], [])


def test_a_pickup_is_bar_zero_and_a_short_bar_gets_its_own_metre():
    bars = [Bar(0, 6), Bar(6, 48), Bar(54, 24), Bar(78, 48), Bar(126, 48)]
    root = written(score(player("flute", line([174], 72)), bars=bars))
    assert [bar.get("implicit") for bar in root.iter("measure")] == ["yes", None, None, None, None]
    assert by_bar(root, "beats") == {0: ["4"], 2: ["2"], 3: ["4"]}


def test_a_swung_pickup_is_a_whole_triplet():
    assert rhythm(written(score(player("flute", line([4, 48], 72)), pickup=4))) == "r4t 8t 1"


def test_dynamics_are_few_and_steady():
    levels = [70, 74, 71, 73, 69, 74, 96, 98, 95, 84, 97, 96]
    notes = [Note(48 * bar, 72, 48, velocity) for bar, velocity in enumerate(levels)] + [Note(48 * 20, 72, 48, 96)]
    root = written(score(player("flute", notes)))
    marks = {bar.get("number"): mark.tag for bar in root.iter("measure") for mark in bar.iterfind(".//dynamics/*")}
    assert marks == {"1": "mp", "7": "f", "21": "f"}


def test_a_loud_upbeat_takes_the_mark_of_what_follows():
    notes = [Note(36, 72, 12, 110), *(Note(48 * bar, 72, 48, 80) for bar in range(1, 5))]
    assert [mark.tag for mark in written(score(player("flute", notes))).iterfind(".//dynamics/*")] == ["mf"]


def test_a_second_voice_shows_only_the_rests_that_lead_to_its_notes():
    root = written(score(player("guitar", [Note(0, 72, 48), Note(6, 64, 12)])))
    assert [note.get("print-object") for note in root.iter("note") if note.find("rest") is not None] == [
        None,
        "no",
        "no",
    ]


@pytest.mark.parametrize(
    ("names", "brackets"), [("flute horn bassoon", 1), ("flute oboe horn tuba violin viola cello", 3)]
)
def test_brackets_join_a_chamber_group_or_each_family(names, brackets):
    root = written(score(*(player(name, line([48], 60)) for name in names.split())))
    assert texts(root, "group-symbol") == ["bracket"] * brackets


def test_only_lasting_tempos_are_printed():
    tempos = [Tempo(12 * beat, (100 if beat < 64 else 140) + (beat * 7) % 5 - 2) for beat in range(120)]
    root = written(score(player("flute", line([48] * 32, 72)), tempos=[*tempos, Tempo(48 * 30, 110)]))
    assert by_bar(root, "per-minute") == {1: ["100"], 17: ["140"]}
    assert by_bar(root, "words") == {31: ["rit."]}
    jig = written(score(player("flute", line([36], 72)), metre=(6, 8), bpm=150))
    assert (texts(jig, "per-minute"), len(texts(jig, "beat-unit-dot"))) == (["100"], 1)


def test_lyrics_sit_under_their_notes():
    words = [Lyric(0, "Hal", True), Lyric(12, "le", True), Lyric(36, "lu", False), Lyric(72, "<you> & I\x07")]
    root = written(score(player("soprano", line([12, 24, 36, 24], 72), lyrics=words)))
    assert texts(root, "lyric/text") == ["Hal", "le", "lu", "<you> & I"]
    assert texts(root, "syllabic") == ["begin", "middle", "end", "single"]


CHORDS = [Chord(0, 48, 10, (0, 4, 7), 10), Chord(48, 48, 10, (0, 4, 7), 10), Chord(96, 48, 0, (0, 5, 7, 10), 7)]


def symbols(part):
    return [
        "".join([*texts(each, "root/*"), each.find("kind").get("text"), *texts(each, "bass/*")])
        for each in part.iter("harmony")
    ]


@pytest.mark.parametrize(
    ("band", "chords", "charted"),
    [
        ("trumpet,piano,guitar", False, [False, False, True]),
        ("trumpet,piano,drums", False, [False, True, False]),
        ("trumpet,violin", True, [True, False]),
    ],
)
def test_who_gets_chord_symbols(band, chords, charted):
    song = score(*(player(name, line([144], 60)) for name in band.split(",")), chords=CHORDS)
    assert [bool(symbols(part)) for part in written(song, chords=chords).iter("part")] == charted


def test_chord_symbols_are_transposed_and_not_repeated():
    song = score(player("guitar", line([144], 60)), player("trumpet", line([144], 60)), chords=CHORDS)
    assert symbols(written(song, 0)) == ["B-1", "C7sus4G"]
    assert symbols(written(song, 1, chords=True)) == ["C", "D7sus4A"]
    assert parse_song(musicxml_text(lay_out(song)).encode(), "a.xml").chords[-1] == CHORDS[-1]


def test_a_part_gathers_its_rests_between_rehearsal_marks():
    song = score(player("flute", line([480], 72)), player("oboe", line([48], 72, 432)), marks=[Mark(192, "A")])
    assert by_bar(written(song, 1), "multiple-rest") == {1: ["4"], 5: ["5"]}
    assert by_bar(written(song, 1), "rehearsal") == {5: ["A"]}
    assert texts(written(song), "multiple-rest") == []


@pytest.mark.skipif(not shutil.which("musescore3"), reason="needs MuseScore")
def test_musescore_opens_it_without_complaint_and_plays_the_same_notes(tmp_path):
    tune = line([8, 4, 18, 6, 8, 8, 8, 5, 1, 7, 35, 2, 2, 2, 30], [67, 68, 70, 72, 73, 74, 75, 77] * 2)
    song = score(
        player("tenor sax", tune),
        player("soprano", line([12, 48], [79, 81]), lyrics=[Lyric(0, "la", True), Lyric(12, "la")]),
        *pianist(line([4] * 30, 84), [*line([60], 36), *line([12] * 8, 48)], pedal=[(12, 60), (60, 100)]),
        player("bass guitar", line([24] * 6, 31)),
        player("drums", line([6] * 20, [42, 38] * 10)),
        pickup=12,
        chords=CHORDS,
        marks=[Mark(60, "A")],
    )
    write_song(song, song, tmp_path / "in.mxl")
    environment = {"QT_QPA_PLATFORM": "offscreen", "HOME": str(tmp_path), "XDG_RUNTIME_DIR": str(tmp_path)}
    command = ["musescore3", "-o", "out.mid", "in.mxl"]
    done = subprocess.run(command, cwd=tmp_path, env=os.environ | environment, capture_output=True, text=True)
    assert done.returncode == 0
    assert done.stderr.partition("convert <in.mxl>...")[2].split() == ["to", "<out.mid>", "...", "success!"]
    played, now = [], 0
    for message in mido.merge_tracks(mido.MidiFile(tmp_path / "out.mid").tracks):
        now += message.time
        if message.type == "note_on" and message.velocity:
            played.append((round(now / 40), message.note))
    assert sorted(played) == [note[:2] for note in heard(song)]


@pytest.mark.parametrize("metre", [(6, 8), (3, 4), (12, 8)])
def test_32nds_in_a_bar_of_three_need_no_bracket(metre):
    lengths = [12, Fraction(3, 2), 3, Fraction(3, 2), 18]
    assert written(score(player("flute", line(lengths, 72)), metre=metre)).find(".//time-modification") is None
