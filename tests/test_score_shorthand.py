"""What a score abbreviates, shows twice or gets wrong."""

import pytest
from building import xml_attributes as attributes
from building import xml_note as note
from written import backup, notations, read, read_parts, symbol, timed, tuplet

from arrange_cli.analysis.analyze import analyze
from arrange_cli.music.instruments import DRUMS

LOWER, CROSS = "<staff>2</staff>", "<notehead>x</notehead>"
TUNING = "".join(
    f'<staff-tuning line="{line}"><tuning-step>{name[0]}</tuning-step><tuning-octave>{name[1]}</tuning-octave>'
    "</staff-tuning>"
    for line, name in enumerate(["E2", "A2", "D3", "G3", "B3", "E4"], 1)
)


def tab(staff, tuned=False):
    details = f'<staff-details number="{staff}">{TUNING}</staff-details>' if tuned else ""
    return f'<clef number="{staff}"><sign>TAB</sign></clef>{details}'


def fretted(string, fret):
    return notations(f"<technical><string>{string}</string><fret>{fret}</fret></technical>")


def transpose(semitones, staff=""):
    return f"<transpose {staff and f'number={staff!r}'}><chromatic>{semitones}</chromatic></transpose>"


def style(sign, staff=""):
    return f"<attributes><measure-style {staff and f'number={staff!r}'}>{sign}</measure-style></attributes>"


def frets(song):
    return [[(each.pitch, each.string, each.fret) for each in track.notes] for track in song.tracks]


@pytest.mark.parametrize(
    ("layout", "on_staff", "in_tab"),
    [
        (transpose(-12, "1"), "D5", "D4"),
        (transpose(-12), "D5", "D4"),
        (transpose(-12), "D5", "D5"),
        ("", "D4", "D4"),
        ("", "D5", "D4"),
    ],
)
def test_tablature_under_a_staff_is_the_same_line(layout, on_staff, in_tab):
    both = note(on_staff, 24) + backup(24) + note(in_tab, 24, LOWER + fretted(2, 3))
    assert frets(read(attributes(extra=tab(2) + layout) + both)) == [[(62, 2, 3)]]


def test_tablature_as_a_part_of_its_own():
    staff, tablature = [attributes() + note("D5", 24)], [attributes(extra=tab(1)) + note("D4", 24, fretted(2, 3))]
    assert frets(read_parts(staff, tablature)) == [[(62, 2, 3)]]
    assert frets(read_parts([attributes() + note("A4", 24)], tablature)) == [[(69, None, None)], [(62, 2, 3)]]
    alone = attributes(extra=tab(1, tuned=True) + transpose(-12)) + note("D4", 24, fretted(2, 3))
    assert frets(read(alone)) == [[(62, 2, 3)]]


def test_each_staff_has_its_own_transposition():
    both = note("D5", 24) + backup(24) + note("E3", 24, LOWER)
    song = read(
        attributes(extra=transpose(-2, "1") + transpose(0, "2")) + both,
        attributes(extra=transpose(3, "2")) + both,
        attributes(extra=transpose(1)) + both,
    )
    assert [each.pitch for each in song.tracks[0].notes] == [72, 52, 72, 55, 75, 53]


def test_muted_notes_have_no_pitch():
    assert timed(read(attributes() + note("E3", 12, CROSS) + note("G3", 12))) == [(12, 55, 12)]
    both = note("E3", 12) + note("G3", 12) + backup(24) + note("E3", 12, CROSS + LOWER) + note("G3", 12, LOWER)
    assert timed(read(attributes(extra=tab(2)) + both)) == [(12, 55, 12)]
    kit = read(attributes(extra="<clef><sign>percussion</sign></clef>") + note("G5", 24, CROSS))
    assert (kit.tracks[0].program, timed(kit)) == (DRUMS, [(0, 42, 24)])


@pytest.mark.parametrize("under", [note("r", 24), "", "<forward><duration>24</duration></forward>"])
def test_measure_repeats(under):
    def start(measures):
        return style(f'<measure-repeat type="start">{measures}</measure-repeat>') + under

    stop = style('<measure-repeat type="stop"/>')
    first = attributes() + note("C4", 24)
    song = read(first, start(1), under, stop + note("D4", 24), note("E4", 24), start(2), under, stop + under, first)
    assert [(onset // 24, pitch) for onset, pitch, _ in timed(song)] == [
        *enumerate([60, 60, 60, 62, 64, 62, 64]),
        (8, 60),
    ]


def test_a_measure_repeat_on_one_staff():
    sign = style('<measure-repeat type="start">1</measure-repeat>', "2")
    song = read(
        attributes() + note("C5", 24) + backup(24) + note("C3", 24, LOWER),
        sign + note("r", 24) + backup(24) + note("r", 24, LOWER),
    )
    assert timed(song) == [(0, 72, 24), (0, 48, 24), (24, 48, 24)]


@pytest.mark.parametrize(("metre", "beat"), [((3, 4), 12), ((9, 8), 18)])
def test_beat_repeats(metre, beat):
    start, stop = (style(f'<beat-repeat type="{kind}"/>') for kind in ("start", "stop"))
    song = read(
        attributes(*metre) + note("C4", 6) + note("E4", beat - 6) + start + note("r", 2 * beat),
        note("r", beat) + stop + note("r", beat) + note("G4", beat),
    )
    figure = [(k * beat + at, pitch) for k in range(4) for at, pitch in ((0, 60), (6, 64))]
    assert [each[:2] for each in timed(song)] == [*figure, (5 * beat, 67)]


def test_tremolos_are_written_out_if_measured_and_else_held_with_a_mark():
    def slashes(kind, count):
        return notations(f'<ornaments><tremolo type="{kind}">{count}</tremolo></ornaments>')

    def pair(count):
        half = tuplet("half", 2, 1)
        upper = note("G3", 12, half + slashes("stop", count)) + note("C4", 12, half, "<chord/>")
        return attributes() + note("C3", 12, half + slashes("start", count)) + upper

    assert timed(read(pair(1))) == [(0, 48, 6), (6, 60, 6), (6, 55, 6), (12, 48, 6), (18, 60, 6), (18, 55, 6)]
    fast = read(pair(3))
    assert timed(fast) == [(0, 60, 24), (0, 55, 24), (0, 48, 24)]
    assert {each.marks for each in fast.tracks[0].notes} == {("tremolo",)}
    triplet = note("C4", 12, tuplet("quarter", 3, 2) + "<dot/>" + slashes("single", 1))
    song = read(attributes() + triplet + note("D4", 12, "<type>quarter</type>" + slashes("single", 3)))
    assert timed(song) == [(0, 60, 4), (4, 60, 4), (8, 60, 4), (12, 62, 12)]


@pytest.mark.parametrize(
    "under",
    [
        note("B4", 18, "<notehead>slash</notehead>") * 2,
        note("B4", 36, "<notehead>diamond</notehead>"),
        note("C5", 36, "<notehead>diamond</notehead>"),
        note("B4", 36),
        style('<slash type="start"/>') + note("A4", 12) * 3,
        note("r", 36),
    ],
    ids=["slashes", "diamonds", "transposed diamonds", "middle line", "slash style", "rests"],
)
def test_a_chart_is_its_chords(under):
    song = read(attributes(3) + symbol("F", "minor") + under, symbol("C", "dominant") + under, under)
    heard = [{pitch % 12 for onset, pitch, _ in timed(song) if onset == bar.start} for bar in song.bars]
    assert heard == [{5, 8, 0}, {0, 4, 7, 10}, {0, 4, 7, 10}]
    assert ([track.name for track in song.tracks], [each.root for each in song.chords]) == (["Chords"], [5, 0])


def test_a_chart_has_no_tune():
    slashes = note("B4", 12, "<notehead>slash</notehead>") * 2
    bars = [attributes(4) + symbol(a, "minor") + slashes + symbol(b, "dominant") + slashes for a, b in ("EA", "DG") * 4]
    assert analyze(read(*bars)).tune is None


def test_a_tune_on_one_note_is_no_placeholder():
    song = read(attributes() + symbol("G", "major") + note("B4", 18) + note("B4", 6))
    assert timed(song) == [(0, 71, 18), (18, 71, 6)]


def line(*lengths, extra=""):
    return "".join(note(f"{'CDEFGAB'[k % 7]}5", length, extra) for k, length in enumerate(lengths))


@pytest.mark.parametrize(
    ("metre", "lengths", "onsets"),
    [
        ((4, 4), (12, 12, 12, 6, 6, 6), [0, 12, 24, 36, 40, 44]),
        ((3, 4), (6, 6, 6, 12, 12), [0, 4, 8, 12, 24]),
        ((4, 4), (6, 6, 6, 12, 6, 6, 6, 12), [0, 4, 8, 12, 24, 28, 32, 36]),
        ((4, 4), (24, 12, 12, 12), [0, 24, 32, 40]),
        ((3, 4), (12, 36), [0, 12]),
        ((6, 8), (18, 6, 12, 9), [0, 18, 22, 30]),
    ],
)
def test_an_overfull_bar_in_one_part_moves_nothing_else(metre, lengths, onsets):
    bar = 48 * metre[0] // metre[1]
    song = read_parts(
        [attributes(*metre) + line(*lengths), note("C5", bar)], [attributes(*metre) + note("C3", bar), note("C3", bar)]
    )
    assert [each[0] for each in timed(song)] == [*onsets, bar]
    assert [each.metre for each in song.bars] == [metre, metre]
    assert "too many beats in bar 1" in song.warnings[0]


def test_an_overfull_staff_or_lone_line_is_mended_too():
    piano = read(attributes() + line(12, 6, 6, 6) + backup(30) + note("C3", 24, LOWER), note("C5", 24))
    lone = read(attributes() + line(12, 6, 6, 6), note("C5", 24))
    assert [bar.length for bar in (*piano.bars, *lone.bars)] == [24] * 4


def test_a_staff_that_starts_late_after_an_overfull_one_is_put_back():
    song = read(attributes() + line(12, 6, 6, 6) + backup(24) + note("C3", 24, LOWER), note("C5", 24))
    assert [each[0] for each in timed(song)] == [0, 0, 12, 16, 20, 24]


def test_parts_and_staves_in_different_metres_share_their_bars():
    parts = read_parts([attributes(2, 4) + note("C6", 24)], [attributes(6, 8) + line(12, 6, 18)])
    times = '<time number="2"><beats>6</beats><beat-type>8</beat-type></time>'
    staves = read(attributes(extra=times) + note("C6", 24) + backup(24) + line(12, 6, 18, extra=LOWER))
    assert timed(parts, 1) == timed(staves)[1:] == [(0, 72, 8), (8, 74, 4), (12, 76, 12)]
    assert parts.bars == staves.bars == [(0, 24, 2, 4)]


def test_a_voice_in_its_own_metre_as_musescore_writes_it():
    voice = attributes(2, 4) + note("r", 18, "<type>quarter</type>") + line(6, 6, extra="<type>eighth</type>")
    song = read_parts([voice], [attributes(6, 8) + note("C4", 36) + backup(36) + note("C3", 36, LOWER)])
    assert (timed(song), song.bars) == ([(18, 72, 9), (27, 74, 9)], [(0, 36, 6, 8)])


def test_a_bar_that_is_meant_to_be_long_stays_long():
    def lengths(upper, lower):
        song = read_parts([attributes() + upper, note("C5", 24)], [attributes() + lower, note("C3", 24)])
        return [bar.length for bar in song.bars]

    assert lengths(line(12, 12, 6), note("C3", 30)) == [30, 24]
    assert lengths(line(*[6] * 10), note("C3", 24, notations("<fermata/>"))) == [60, 24]


def test_a_pitched_staff_with_a_sound_effect_for_a_program_is_pitched():
    described = "<midi-instrument><midi-program>128</midi-program></midi-instrument>"
    assert read(attributes() + note("C5", 24), described=described).tracks[0].program == 0
