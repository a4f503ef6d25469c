"""A score's own knowledge: exact time, spelling, marks, tempo and feel."""

from fractions import Fraction

import pytest
from building import xml_attributes as attributes
from building import xml_note as note
from written import (
    BACK,
    TIE_BACK,
    TIE_ON,
    backup,
    direction,
    notations,
    read,
    read_parts,
    symbol,
    text,
    timed,
    tuplet,
)

from arrange_cli.music.song import Bar, Feel, Hairpin, Key, Mark, Slur


def divided(divisions, *metre):
    return attributes(*metre).replace(">12<", f">{divisions}<")


def onsets(song):
    return [each.onset for each in song.tracks[0].notes]


@pytest.mark.parametrize(
    ("divisions", "durations", "printed"),
    [
        (8, [1] * 8, "<type>32nd</type>"),
        (16, [1] * 16, ""),
        (5, [1] * 5, tuplet("16th", 5, 4)),
        (256, [85, 85, 86], tuplet("eighth", 3, 2)),
        (256, [85, 85, 86], ""),
        (256, [36] * 6 + [40], tuplet("16th", 7, 4)),
        (480, [69] * 7, tuplet("16th", 7, 4)),
        (480, [44] * 11, tuplet("32nd", 11, 8)),
        (4, [1, 1, 2], tuplet("eighth", 3, 2)),
    ],
)
def test_a_beat_is_divided_exactly(divisions, durations, printed):
    run = "".join(note("C5", each, printed) for each in durations) + note("D5", divisions)
    under = backup(sum(durations) + divisions) + note("C3", 2 * divisions, "<voice>2</voice>")
    song = read(divided(divisions) + run + under, note("E5", 2 * divisions))
    step = Fraction(12, len(durations))
    assert [each for each in timed(song) if each[1] == 72] == [(k * step, 72, step) for k in range(len(durations))]
    assert [each for each in timed(song) if each[1] != 72] == [(0, 48, 24), (12, 74, 12), (24, 76, 24)]
    assert all(type(time) is int for each in timed(song) for time in each if time % 1 == 0)


def test_a_pickup_shorter_than_a_sixteenth_ends_on_the_bar_line():
    song = read(divided(8) + note("G4", 1), note("C5", 16))
    assert (timed(song), song.bars[1]) == ([(Fraction(1, 2), 67, Fraction(3, 2)), (2, 72, 24)], Bar(2, 24, 2, 4))


def test_bars_that_are_no_whole_number_of_ticks():
    song = read(divided(8, 13, 32) + note("C5", 13), *[note("C5", 13)] * 3)
    assert onsets(song) == [0, Fraction(39, 2), 39, Fraction(117, 2)]
    assert {(bar.start, bar.metre) for bar in song.bars} >= {(start, (13, 32)) for start in (0, 19, 39, 58)}


def transposing(diatonic, chromatic):
    return f"<transpose><diatonic>{diatonic}</diatonic><chromatic>{chromatic}</chromatic></transpose>"


def test_spelling_is_that_of_the_sounding_note():
    clarinet = [attributes(fifths=2, extra=transposing(-1, -2)) + note("G#4", 12) + note("C5", 12)]
    horn = [attributes(extra=transposing(-5, -9)) + note("C5", 24)]
    song = read_parts(horn, clarinet, [attributes() + note("A#4", 24)])
    assert [[each.spelling for each in track.notes] for track in song.tracks] == [[-3], [6, -2], [10]]
    assert song.keys == [Key(0, 0)]


def test_a_part_in_the_enharmonic_key_is_spelled_as_the_others_are():
    saxophone = [attributes(fifths=-4, extra=transposing(-5, -9)) + note("C5", 24)]
    song = read_parts(saxophone, [attributes(fifths=5) + note("D#4", 24)])
    assert [track.notes[0].spelling for track in song.tracks] == [9, 9]


def test_marks():
    staccato = notations("<articulations><staccato/></articulations>")
    song = read(
        attributes()
        + note("C5", 12, staccato + notations("<ornaments><trill-mark/></ornaments>"))
        + note("G4", 12, before="<chord/>")
        + direction("<dynamics><sfz/></dynamics>")
        + note("D5", 12, TIE_ON),
        note("D5", 12, TIE_BACK + staccato + notations("<fermata/>")) + text("pizz.") + note("E5", 12),
        note("F5", 12) + text("arco") + note("G5", 12),
    )
    assert [each.marks for each in song.tracks[0].notes] == [
        ("staccato", "trill"),
        ("staccato",),
        ("accent", "staccato", "fermata"),
        ("pizzicato",),
        ("pizzicato",),
        (),
    ]


def slur(kind):
    return notations(f'<slur type="{kind}"/>')


def test_grace_notes_give_their_note_their_syllable():
    sung = slur("start") + "<lyric><text>Ah</text></lyric>"
    graces = note("D5", 0, sung, "<grace/>") + note("B4", 0, before="<grace/>")
    song = read(attributes() + note("G4", 12) + graces + note("C5", 12, slur("stop")))
    assert [each.graces for each in song.tracks[0].notes] == [(), (2, -1)]
    assert ([each[:2] for each in song.lyrics], song.tracks[0].slurs) == ([(12, "Ah")], [])


def test_slurs_and_hairpins_follow_the_repeats():
    def wedge(kind):
        return direction(f'<wedge type="{kind}"/>')

    lower = "<voice>5</voice><staff>2</staff>"
    song = read(
        attributes() + wedge("crescendo") + note("C5", 12, slur("start")) + note("D5", 12),
        note("E5", 12, slur("start") + slur("stop"))
        + wedge("stop")
        + wedge("diminuendo")
        + note("F5", 12, slur("stop"))
        + wedge("stop")
        + backup(24)
        + note("C3", 6, lower + slur("start"))
        + note("G3", 18, lower + slur("stop"))
        + BACK,
    )
    assert song.tracks[0].slurs == [Slur(0, 24), Slur(24, 36), Slur(48, 72), Slur(72, 84)]
    swell = [Hairpin(0, 36, True), Hairpin(36, 48, False), Hairpin(48, 84, True), Hairpin(84, 96, False)]
    assert song.tracks[0].hairpins == swell


def test_a_crescendo_in_words_lasts_until_the_next_dynamic():
    bar = note("C5", 24)
    song = read(attributes() + bar, text("poco cresc.") + bar, bar, direction("<dynamics><f/></dynamics>") + bar)
    assert song.tracks[0].hairpins == [Hairpin(24, 72, True)]


def test_no_chord_in_words():
    song = read(attributes() + symbol("C", "major") + note("C5", 12) + text("N.C.") + note("D5", 12))
    assert [each[:2] for each in song.chords] == [(0, 12)]


def test_a_broken_chord_that_is_tied_into_a_later_one():
    song = read(attributes() + note("C4", 6, TIE_ON) + note("E4", 6) + note("C4", 12, TIE_BACK))
    assert timed(song) == [(0, 60, 24), (6, 64, 6)]


def test_title_and_composer():
    def credited(title, composer):
        head = f'<movement-title>{title}</movement-title><identification><creator type="composer">{composer}</creator>'
        song = read(attributes() + note("C5", 24), head=f"{head}</identification>")
        return song.title, song.composer

    assert credited("Air", " J. S.  Bach") == ("Air", "J. S. Bach")
    assert credited("Untitled score", "Composer / arranger") == ("score", "")


@pytest.mark.parametrize(
    ("typed", "metre", "bpm", "said"),
    [
        ("q. = 56", (6, 8), 84, None),
        ("Allegro (h = c. 70)", (2, 2), 140, "Allegro"),
        ("e=132", (3, 8), 66, None),
        ("Gently ♩ = 72-76", (3, 4), 72, "Gently"),
        ("𝅗𝅥. = 60", (3, 4), 180, None),
        ("Più mosso (</words><words>\ueca5\uecb7</words><words> = 60)", (6, 8), 90, "Più mosso"),
        ("</words><symbol>metNoteHalfUp</symbol><words> = 50", (4, 4), 100, None),
        ("dotted quarter = 40", (9, 8), 60, None),
        ("Andante = 76", (4, 4), 76, "Andante"),
        ("M.M. 60", (12, 8), 90, None),
        ("96 BPM", (4, 4), 96, None),
        ("Andante", (4, 4), 80, "Andante"),
        ("A = 440", (4, 4), 120, None),
        ("cut mm. 235-300", (4, 4), 120, None),
        ("dolce", (4, 4), 120, None),
    ],
)
def test_a_tempo_typed_as_text(typed, metre, bpm, said):
    song = read(attributes(*metre) + text(typed) + note("C5", 12))
    assert (song.bpm, song.tempo_words) == (bpm, [Mark(0, said)] if said else [])


def test_tempo_words_are_kept_and_a_stated_tempo_wins():
    first = direction("<words>Largo q = 50</words>", 'tempo="66"')
    song = read(
        attributes() + first + note("C5", 12) + text("poco rit.") + note("C5", 12), text("Presto") + note("C5", 24)
    )
    assert song.tempos == [(0, 66)]
    assert song.tempo_words == [Mark(0, "Largo"), Mark(12, "poco rit."), Mark(24, "Presto")]


def equation(left, right):
    def side(values):
        return "".join(f"<metronome-note><metronome-type>{each}</metronome-type></metronome-note>" for each in values)

    return direction(f"<metronome>{side(left)}<metronome-relation>equals</metronome-relation>{side(right)}</metronome>")


def played_swing(inside):
    return f"<sound><swing>{inside}</swing></sound>"


EIGHTHS, SIXTEENTHS = note("C5", 6) * 2, note("C5", 3) * 4
TWO_TO_ONE = "<first>2</first><second>1</second>"


@pytest.mark.parametrize(
    ("mark", "feel"),
    [
        *((text(each), "swung eighths") for each in ("Swing", "Medium swing q = 120", "Shuffle feel", "♫ = ♩♪")),
        *((text(each), "swung sixteenths") for each in ("Swing 16ths", "16th-note shuffle")),
        *((text(each), "straight") for each in ("Straight", "Even 8ths", "no swing", "♫ = ♫")),
        *((text(each), None) for each in ("Swing low, sweet chariot", "straight mute")),
        (played_swing(TWO_TO_ONE), "swung eighths"),
        (played_swing(TWO_TO_ONE + "<swing-type>16th</swing-type>"), "swung sixteenths"),
        (played_swing("<straight/>"), "straight"),
        (equation(["eighth"] * 2, ["quarter", "eighth"]), "swung eighths"),
        (equation(["16th"] * 2, ["eighth", "16th"]), "swung sixteenths"),
        (equation(["quarter"], ["eighth"]), None),
    ],
    ids=lambda each: str(each)[-60:],
)
def test_swing_marks(mark, feel):
    song = read(attributes() + mark + EIGHTHS + SIXTEENTHS)
    assert song.feels == ([Feel(0, feel)] if feel else [])
    swung = {"swung eighths": [0, 8, 12, 15, 18, 21], "swung sixteenths": [0, 6, 12, 16, 18, 22]}
    assert onsets(song) == swung.get(feel, [0, 6, 12, 15, 18, 21])


def test_swing_moves_pickups_ties_chords_and_words_until_it_is_ended():
    anticipation = symbol("G", "major") + note("D5", 6, TIE_ON + "<lyric><text>oh</text></lyric>")
    song = read(
        attributes() + text("Swing") + note("G4", 6),
        note("C5", 6) + anticipation + note("D5", 6, TIE_BACK) + note("E5", 6),
        note("C5", 4) * 3 + text("Straight") + EIGHTHS,
    )
    assert timed(song)[:4] == [(2, 67, 4), (6, 72, 8), (14, 74, 12), (26, 76, 4)]
    assert onsets(song)[4:] == [30, 34, 38, 42, 48]
    assert (song.chords[0].onset, song.lyrics[0].onset) == (14, 14)
    assert song.feels == [Feel(0, "swung eighths"), Feel(42, "straight")]


def test_a_repeat_returns_to_the_feel_on_the_page():
    song = read(attributes(1) + EIGHTHS, text("Swing") + EIGHTHS + BACK)
    assert onsets(song) == [0, 6, 12, 20, 24, 30, 36, 44]
