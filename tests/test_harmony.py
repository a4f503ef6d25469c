"""Keys and chords, heard in songs that the tests build."""

import random

import pytest

from arrange_cli.analysis.chords import recognize
from arrange_cli.analysis.harmonizing import harmonize
from arrange_cli.analysis.keys import find_keys, song_key
from arrange_cli.music.instruments import DRUMS
from arrange_cli.music.keys import key_name, scale
from arrange_cli.music.metre import Metre
from arrange_cli.music.passage import in_order, passage_of
from arrange_cli.music.song import Bar, Key, Note, Song, Track, without_overlaps
from arrange_cli.music.timeline import Timeline

BAR = 48
STEPS = {"C": 0, "D": 2, "E": 4, "F": 5, "G": 7, "A": 9, "B": 11}
KINDS = {
    "": (0, 4, 7), "m": (0, 3, 7), "dim": (0, 3, 6), "aug": (0, 4, 8), "sus4": (0, 5, 7), "sus2": (0, 2, 7),
    "7": (0, 4, 7, 10), "maj7": (0, 4, 7, 11), "m7": (0, 3, 7, 10), "m7b5": (0, 3, 6, 10), "dim7": (0, 3, 6, 9),
    "6": (0, 4, 7, 9), "m6": (0, 3, 7, 9), "7sus4": (0, 5, 7, 10), "add9": (0, 4, 7, 14),
    "9": (0, 4, 7, 10, 14), "m9": (0, 3, 7, 10, 14), "maj9": (0, 4, 7, 11, 14), "7b9": (0, 4, 7, 10, 13),
}  # fmt: skip
MAJOR_VERSE = "C Am F G C F G C "
MINOR_VERSE = "Am Dm E Am F Dm E7 Am "


def pitch_class(text):
    """The note that the text starts with, and the rest of it."""
    alter = {"#": 1, "b": -1}.get(text[1:2], 0)
    return (STEPS[text[0]] + alter) % 12, text[1 + abs(alter) :]


def chart(text, shift=0):
    """(root, intervals, bass) for each symbol."""
    found = []
    for symbol in text.split():
        name, _, bass = symbol.partition("/")
        root, kind = pitch_class(name)
        found.append(((root + shift) % 12, KINDS[kind], (pitch_class(bass or name)[0] + shift) % 12))
    return found


def song_of(tracks, bar=BAR, **fields):
    end = max(note.onset + note.duration for track in tracks for note in track.notes)
    return Song(tracks, [Bar(start, bar, bar // 12) for start in range(0, end, bar)], **fields)


def band(chords, figure=lambda tones: [(0, tone, 24) for tone in tones] + [(24, tone, 24) for tone in tones], **fields):
    """A bar for each chord: a held bass, and a keyboard that plays the figure."""
    bass, keys = [], []
    for b, (root, intervals, lowest) in enumerate(chords):
        tones = sorted(55 + (root + interval - 55) % 12 for interval in intervals)
        bass.append(Note(b * BAR, 36 + lowest, BAR))
        keys += [Note(b * BAR + onset, pitch, duration) for onset, pitch, duration in figure(tones)]
    return song_of([Track("", 0, in_order(keys)), Track("", 33, bass)], **fields)


def as_midi(song):
    song.timeline = object.__new__(Timeline)  # only a MIDI file has one
    return song


def keys_of(song):
    return [(key.onset // BAR, key_name(key)) for key in find_keys(song, passage_of(song))]


@pytest.mark.parametrize(
    ("first", "second", "names"),
    [(2, 4, ["D major", "E major"]), (5, 6, ["F major", "Gb major"]), (4, 6, ["E major", "F# major"])],
)
@pytest.mark.parametrize("verses", [1, 2])
def test_a_key_change_is_found_at_its_bar_and_spelled_like_its_neighbour(first, second, names, verses):
    song = band(chart(MAJOR_VERSE * verses, first) + chart(MAJOR_VERSE * verses, second))
    assert keys_of(song) == [(0, names[0]), (8 * verses, names[1])]


@pytest.mark.parametrize("shift", range(12))
def test_major_and_minor_are_told_apart_in_every_key(shift):
    major, minor = (song_key(band(chart(verse, shift))) for verse in (MAJOR_VERSE, MINOR_VERSE))
    assert (major.minor, minor.minor) == (False, True)
    assert 7 * major.fifths % 12 == 7 * minor.fifths % 12 == shift


def test_a_visit_to_the_dominant_or_a_borrowed_chord_changes_no_signature():
    song = band(chart(MAJOR_VERSE * 2 + "G Em Am D7 G D7 G G7 " + "C Fm Ab Bb C F G C " + MAJOR_VERSE))
    assert keys_of(song) == [(0, "C major")]


def test_a_blues_is_in_the_key_of_its_first_chord():
    assert keys_of(band(chart("A7 A7 A7 A7 D7 D7 A7 A7 E7 D7 A7 A7 " * 2))) == [(0, "A major")]


def test_a_score_keeps_its_signatures_and_its_modes_are_heard():
    stated = [Key(0, 0), Key(8 * BAR, 7), Key(16 * BAR, 1)]
    song = band(chart(MINOR_VERSE) + chart(MAJOR_VERSE, 1) + chart(MAJOR_VERSE, 7), keys=stated)
    assert keys_of(song) == [(0, "A minor"), (8, "C# major"), (16, "G major")]


@pytest.mark.parametrize("fifths", [0, -3, 5])
def test_a_midi_signature_that_the_notes_deny_is_ignored(fifths):
    assert keys_of(as_midi(band(chart(MAJOR_VERSE * 2, 4), keys=[Key(0, fifths)]))) == [(0, "E major")]


def test_a_midi_signature_gives_the_spelling_and_does_not_hide_a_later_change():
    song = as_midi(band(chart(MAJOR_VERSE * 2, 6) + chart(MAJOR_VERSE * 2, 7), keys=[Key(0, 6)]))
    assert keys_of(song) == [(0, "F# major"), (16, "G major")]


def test_the_home_key_is_the_one_that_lasts():
    assert key_name(song_key(band(chart(MAJOR_VERSE) + chart(MAJOR_VERSE * 3, 3)))) == "Eb major"


def chords_of(song, keys=True):
    passage = passage_of(song)
    return recognize(passage, passage.layers, None, find_keys(song, passage) if keys else ())


def names(chords):
    return [chord[2:] for chord in chords]


def broken(tones):
    return [(onset, tones[k % len(tones)], 6) for k, onset in enumerate(range(0, BAR, 6))]


@pytest.mark.parametrize(
    "text",
    [
        "C C6 Am7 Dm7 Bm7b5 E7 Am Fm6 Cmaj7 C#dim7 Dm7 G7sus4 G7 C",
        "C Caug F Fm C Gsus4 G Csus2 C Bdim C",
        "Cmaj9 Am9 Dm9 G9 Cadd9 E7b9 Am",
        "C G/B Am Am/G F C/E Dm7 F/G C D/F# G G7/F C/E C/G G C",
    ],
)
@pytest.mark.parametrize(("shift", "keys"), [(0, True), (3, False), (8, True)])
@pytest.mark.parametrize("drums", [False, True])
def test_chords_that_are_plainly_played_have_their_chart_names(text, shift, keys, drums):
    song = band(chart(text, shift))
    if drums:
        song.tracks.append(Track("", DRUMS, [Note(onset, 42, 3) for onset in range(0, song.bars[-1].end, 12)]))
    assert names(chords_of(song, keys)) == chart(text, shift)


def test_broken_chords_are_heard_whole():
    played = chart("C Am F G7 C Em Dm G C")
    assert names(chords_of(band(played, broken))) == played


@pytest.mark.parametrize("walk", [(0, 0, 7, 7), (0, 7, 0, 7), (0, 2, 4, 7), (0, 4, 7, 9), (0, 0, 0, -1)])
def test_a_moving_bass_makes_no_slash_chords(walk):
    played = chart("C F C G C F G C")
    song = band(played)
    song.tracks[1].notes = [
        Note(b * BAR + 12 * beat, 36 + root + step, 12)
        for b, (root, _, _) in enumerate(played)
        for beat, step in enumerate(walk)
    ]
    assert names(chords_of(song)) == played


def test_a_bass_that_steps_to_the_next_root_makes_no_chord_of_its_own():
    played = chart("C Em F Am G Em Am F")
    song = band(played, broken)
    roots = [36 + root for root, _, _ in played]
    steps = [38, 43, 43, 47, 41, 43, 43, 38]
    song.tracks[1].notes = [
        note
        for b, (root, step) in enumerate(zip(roots, steps))
        for note in (Note(b * BAR, root, 36), Note(b * BAR + 36, step, 12))
    ]
    assert names(chords_of(song)) == played


def test_chords_stop_at_bar_lines_and_leave_silent_bars_empty():
    song = band(chart("C C F G C"))
    for track in song.tracks:
        track.notes = [note for note in track.notes if note.onset // BAR != 2]
    assert [chord[:2] for chord in chords_of(song)] == [(b * BAR, BAR) for b in (0, 1, 3, 4)]


LULLABY = "C C G G A A G2 F F E E D D C2 G G F F E E D2 G G F F E E D2 C C G G A A G2 F F E E D D C2 "


def tune(text, shift=0, start=0):
    """Notes by name and quarters, in the octave over middle C."""
    notes = []
    for word in text.split():
        pitch, quarters = pitch_class(word)
        notes.append(Note(start, 60 + pitch + shift, 12 * int(quarters or 1)))
        start += notes[-1].duration
    return notes


def harmonized(notes, bar=BAR):
    song = song_of([Track("", 73, notes)], bar)
    passage = passage_of(song)
    return harmonize(passage, passage.layers[0], find_keys(song, passage))


def chord_at(chords, tick):
    return next(chord for chord in chords if chord.onset <= tick < chord.onset + chord.duration)


def test_a_plain_tune_starts_at_home_and_has_its_cadences():
    chords = harmonized(tune(LULLABY))
    assert chords[0][2:] == chords[-1][2:] == chart("C")[0]
    assert [chord_at(chords, 12 * beat).root for beat in (13, 14, 22, 45, 46)] == [7, 0, 7, 7, 0]


def test_a_minor_tune_closes_through_its_major_dominant():
    chords = harmonized(tune("C D Eb F G2 G2 Ab G F Eb D4 C D Eb F G2 Ab2 G F Eb D C4"))
    assert [(chord.root, chord.intervals[:3]) for chord in chords[-2:]] == [(7, KINDS[""]), (0, KINDS["m"])]


def test_a_tune_that_moves_up_a_semitone_is_harmonized_in_each_key():
    chords = harmonized(tune(LULLABY, 5) + tune(LULLABY, 6, 12 * BAR))
    for chord in chords:
        assert set(chord.tones) <= scale(Key(0, -1 if chord.onset < 12 * BAR else -6))


@pytest.mark.parametrize("seed", range(12))
def test_no_chord_grates_against_a_strong_note(seed):
    rng, bar = random.Random(seed), (36, 48)[seed % 2]
    notes, onset = [], 0
    while onset < 12 * bar:
        pitch = rng.choice([60, 62, 64, 65, 67, 69, 71, 72, rng.randrange(60, 72)])
        notes.append(Note(onset, pitch, rng.choice([12, 12, 24, 36])))
        onset += notes[-1].duration
    chords = harmonized(notes, bar)
    for note in notes:
        if 2 * (note.onset % bar) in (0, bar) or note.duration >= 24:
            apart = {(note.pitch - tone) % 12 for tone in chord_at(chords, note.onset).tones}
            assert 0 in apart or not apart & {1, 11}


def test_a_single_note_gets_a_chord_that_holds_it():
    (chord,) = harmonized(tune("D4"))
    assert 2 in chord.tones


def test_a_song_of_drums_alone_is_in_c_major():
    assert song_key(song_of([Track("", DRUMS, [Note(0, 36, 3)])])) == Key(0, 0)


@pytest.mark.parametrize("seed", range(40))
def test_any_notes_in_any_bars_give_keys_at_bar_lines_and_chords_within_bars(seed):
    rng, bars = random.Random(seed), []
    for _ in range(rng.choice([1, 2, 9, 30])):
        metre = Metre(*rng.choice([(4, 4), (3, 4), (6, 8), (7, 8), (5, 16), (1, 4), (12, 4), (2, 2)]))
        bars.append(Bar(bars[-1].end if bars else 0, rng.choice([metre.length, rng.randint(1, metre.length)]), *metre))
    end = bars[-1].end
    onsets = [rng.randrange(end) for _ in range(rng.choice([1, 3, 200]))]
    notes = [Note(onset, rng.randrange(128), rng.randint(1, min(99, end - onset))) for onset in onsets]
    stated = [Key(onset, rng.randint(-7, 7)) for onset in sorted(rng.choices(range(end), k=rng.randrange(4)))]
    song = Song([Track("", 0, without_overlaps(notes))], bars, keys=stated)
    passage = passage_of(as_midi(song) if seed % 2 else song)
    keys = find_keys(song, passage)
    lines = [key.onset for key in keys]
    assert lines[0] == 0 and lines == sorted({song.bar_line(line) for line in lines})
    for chords in (recognize(passage, passage.layers, None, keys), harmonize(passage, passage.layers[0], keys)):
        assert chords and all(a.onset + a.duration <= b.onset for a, b in zip(chords, chords[1:]))
        for chord in chords:
            assert {type(number) for number in (*chord[:3], *chord.intervals, chord.bass)} == {int}
            assert song.bar_line(chord.onset) == song.bar_line(chord.onset + chord.duration - 1)
