"""Sections, their returns and their names, and the riff."""

import random
import re

import pytest
from lines import ALBERTI, ANSWER, BASS, CHORDS, REST, TUNE, notes, song_of, track

from arrange_cli.analysis.analyze import bar_loudness
from arrange_cli.analysis.form import find_sections
from arrange_cli.analysis.melody.finder import split_tune
from arrange_cli.analysis.riff import find_riff
from arrange_cli.music.passage import passage_of
from arrange_cli.music.song import Bar, Feel, Key, Lyric, Mark, Note, Repeat, Song

BAR = 48
RIFF = "E4:3 G4 A4:2 r G4 " + "r E4:2 D4 E4:4 "
# Eight bars each of the singer, the chords, the bass and the strings.
VERSE = (TUNE + ANSWER, CHORDS * 2, BASS * 2, REST * 2)
CHORUS = (
    "A5:4 F5:2 A5:2  B5:4 G5:2 B5:2  A5:2 A5:2 F5:2 A5:2  G5:6 r:2 " * 2,
    "A3+C4+F4:2 " * 4 + "B3+D4+G4:2 " * 4 + "A3+D4+F4:2 " * 4 + "B3+E4+G4:2 " * 4,
    "F2:8 G2:8 D2:8 E2:8 " * 2,
    "F5:8 D5:8 F5:8 E5:8 " * 2,
)
CHORUS = (CHORUS[0], CHORUS[1] * 2, *CHORUS[2:])
BRIDGE = ("B4:4 E4:4  A4:4 E4:4  F4:4 D4:4  B4:6 r:2 " * 2, "E3+A3+B3:8 " * 8, "A1:8 " * 8, REST * 2)
LINK = (REST, CHORDS, BASS, REST)
POP = (LINK, VERSE, CHORUS, VERSE, CHORUS, BRIDGE, CHORUS, LINK)
POP_NAMES = ["intro", "verse 1", "chorus 1", "verse 2", "chorus 2", "bridge", "chorus 3", "ending"]


def band(*sections, extra=(), **fields):
    parts = [notes("".join(texts)) for texts in zip(*sections)]
    named = zip((53, 4, 33, 48), parts, ("Melody", "", "", ""))
    return song_of(*(track(program, part, name=name) for program, part, name in named if part), *extra, **fields)


def form(song, keys=None):
    passage = passage_of(song)
    return find_sections(song, passage, *split_tune(song, passage), bar_loudness(song, passage), keys or [Key(0, 0)])


def names(song):
    return [section.name for section in form(song)]


def test_a_pop_song_s_sections_are_named_and_its_returns_echo_their_models():
    sections = form(band(*POP))
    assert [section.name for section in sections] == POP_NAMES
    assert [section.first for section in sections] == [0, 4, 12, 20, 28, 36, 44, 52]
    assert [section.echo for section in sections[1:-1]] == [None, None, 4, 12, None, 12]
    assert [section.sung for section in sections] == [False, *[True] * 6, False]


def test_one_changed_note_makes_a_return_a_varied_one():
    varied = (VERSE[0].replace("G5:3", "A5:3"), *VERSE[1:])
    sections = form(band(LINK, VERSE, CHORUS, varied, CHORUS))
    assert [(section.echo, section.exact) for section in sections[3:]] == [(4, False), (12, True)]


@pytest.mark.parametrize("keys", [[Key(0, 0)], [Key(0, 0), Key(44 * BAR, 2)]])
def test_a_chorus_in_another_key_is_a_chorus_and_no_echo(keys):
    song = band(*POP[:-1])
    for each in song.tracks:
        each.notes[:] = [note._replace(pitch=note.pitch + 2 * (note.onset >= 44 * BAR)) for note in each.notes]
    sections = form(song, keys)
    assert (sections[-1].first, sections[-1].name, sections[-1].echo) == (44, "chorus 3", None)
    assert sections[-1].label == sections[2].label


def test_a_change_of_key_or_feel_starts_a_section():
    song = band(*POP, feels=[Feel(0, "straight"), Feel(23 * BAR, "swung eighths")])
    assert {7, 23} <= {section.first for section in form(song, [Key(0, 0), Key(7 * BAR, 1)])}


def test_words_that_return_make_the_chorus():
    song = band(LINK, CHORUS, VERSE, CHORUS, VERSE)
    rng = random.Random(0)
    for note in song.tracks[0].notes:
        place = (note.onset - 4 * BAR) % (16 * BAR)
        song.lyrics.append(
            Lyric(note.onset, "".join((random.Random(place) if place >= 8 * BAR else rng).choices("abcde", k=4)))
        )
    assert names(song) == ["intro", "verse 1", "chorus 1", "verse 2", "chorus 2"]


def test_what_the_melody_track_plays_before_the_first_word_is_not_sung():
    song = band(VERSE, VERSE, CHORUS, VERSE, CHORUS)
    song.lyrics = [Lyric(note.onset, "la") for note in song.tracks[0].notes if note.onset >= 8 * BAR]
    assert [(section.name, section.sung) for section in form(song)[:2]] == [("intro", False), ("verse 1", True)]


def test_markers_name_their_sections_and_credits_name_nothing():
    texts = {0: "(c) 1997 A. Sequencer", 4: "1st Strophe", 12: "REFRAIN", 20: "Rap, slow", 28: "27", 36: "x" * 40}
    song = band(*POP, marks=[Mark(b * BAR, text) for b, text in texts.items()])
    assert names(song)[:3] == ["intro", "verse", "chorus 1"]
    assert names(song)[3:] == ["Rap slow", "chorus 2", "bridge", "chorus 3", "ending"]


def test_markers_on_every_bar_are_no_sections():
    assert names(band(*POP, marks=[Mark(b * BAR, "Am7") for b in range(56)])) == POP_NAMES


def piano(*sections):
    return [track(0, notes("".join(tune for tune, _ in sections)), notes("".join(under for _, under in sections)))]


FIRST, SECOND = (TUNE + ANSWER, ALBERTI * 2), (CHORUS[0], "F2:2 A3+C4:2 " * 16)


def test_a_piano_piece_has_letters():
    assert names(song_of(*piano(FIRST, SECOND, FIRST))) == ["A", "B", "A2"]


def test_a_return_is_cut_from_the_new_strain_before_it():
    third = (BRIDGE[0], "A2:2 E3+A3:2 " * 16)
    sections = form(song_of(*piano(SECOND, FIRST, third, FIRST)))
    assert [(section.name, section.echo) for section in sections] == [("A", None), ("B", None), ("C", None), ("B2", 8)]


def test_a_pickup_belongs_to_the_section_that_it_leads_into():
    (played,) = piano(("G4:2 ", "r:2 "), FIRST, SECOND, FIRST)
    bars = [Bar(0, 12), *(Bar(12 + b * BAR, BAR) for b in range(24))]
    assert [(section.first, section.echo) for section in form(Song([played], bars))] == [(0, None), (9, None), (17, 1)]


def test_sections_start_on_the_song_s_own_bar_lines():
    song = Song(piano(FIRST, SECOND, FIRST), [Bar(b * 3 * BAR, 3 * BAR, 12, 4) for b in range(8)])
    edges = passage_of(song).edges
    assert len(edges) == 17 and len(form(song)) > 1
    assert all(edges[section.first] % (3 * BAR) == 0 for section in form(song))


def test_a_score_s_repeat_is_a_section_and_an_echo():
    six = (TUNE + "D5:8 C5:8 ", ALBERTI + "G2:8 C3:8 ")
    sections = form(song_of(*piano(six, six, SECOND), repeats=[Repeat(6 * BAR, 12 * BAR, 0)]))
    assert [(section.first, section.echo, section.exact) for section in sections[:2]] == [
        (0, None, False),
        (6, 0, True),
    ]


@pytest.mark.parametrize("seed", range(30))
def test_any_song_is_covered_by_sections_with_usable_names(seed):
    rng = random.Random(seed)
    count = rng.choice([1, 2, 3, 9, 40, 300])
    lines = [[Note(rng.randrange(count * BAR), rng.randint(40, 80), 6) for _ in range(4 * count)] for _ in range(2)]
    texts = ["A", "a", "A2", "verse", "Verse 1b", "1-8", "12", "x,y", "\x1b[2J", "", "B b", "B", "-"]
    marks = sorted(Mark(rng.randrange(count * BAR), rng.choice(texts)) for _ in range(rng.randint(0, 12)))
    song = song_of(
        track(53, lines[0], name=rng.choice(["Melody", ""])), track(rng.choice([0, 33]), lines[1]), marks=marks
    )
    sections = form(song)
    assert [b for section in sections for b in section.bars] == list(range(len(song.bars)))
    assert len({section.name.casefold() for section in sections}) == len(sections)
    for section in sections:
        assert section.name.isprintable() and "," not in section.name and not re.fullmatch(r"[\d\s-]*", section.name)
        assert section.echo is None or 0 <= section.echo <= section.first - len(section.bars)


def riff_of(song):
    passage = passage_of(song)
    return find_riff(song, passage, split_tune(song, passage)[0], form(song))


def test_the_riff_is_the_figure_that_the_introduction_repeats():
    guitar = track(29, notes(RIFF * 6 + REST * 2 + RIFF * 4 + REST * 6 + RIFF * 2))
    riff = riff_of(band(*POP, extra=[guitar]))
    assert (riff.track, riff.bars, riff.starts[:3]) == (4, range(2), [0, 2, 4])
    assert riff.line.pitches == [note.pitch for note in notes(RIFF)]


def test_chords_broken_or_not_are_no_riff():
    assert riff_of(band(*POP, extra=[track(25, notes(ALBERTI * 14, 12))])) is None
