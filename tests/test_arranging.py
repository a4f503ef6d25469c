"""The music that comes out, and how each control moves it."""

from dataclasses import replace
from functools import cache
from statistics import mean

import numpy as np
import pytest
from checks import arrange_song, faults, part, song_of, sounding, struck
from conftest import ROOT

from arrange_cli import Job
from arrange_cli.analysis.analyze import analyze
from arrange_cli.errors import ArrangeError
from arrange_cli.files.read import read_song
from arrange_cli.music.song import Feel
from arrange_cli.planning.options import SKILLS

SONG, WALTZ = read_song(ROOT / "examples/song.mid"), read_song(ROOT / "examples/waltz.mid")
TRIO, QUARTET, CHOIR = "violin,cello,flute", "violin,violin,viola,cello", "soprano,alto,tenor,bass"
VERSE, CHORUS, LAST_CHORUS = (range(48 * first, 48 * (first + 8)) for first in (4, 12, 28))
# Frère Jacques, in F.
ROUND = [65, 67, 69, 65] * 2 + [69, 70, 72, 72] * 2 + [72, 70, 69, 65] * 2 + [67, 64, 65, 65, 67, 60, 65, 65]
BARE = song_of(("", 73, [(12 * k, pitch, 12) for k, pitch in enumerate(ROUND)]))


@pytest.fixture(scope="module")
def arrange(engine):
    @cache
    def cached(name, instruments, **options):
        song = {"song": SONG, "waltz": WALTZ, "bare": BARE}[name]
        return arrange_song(song, instruments, engine, **options)

    return cached


def everything(song):
    return [note for track in song.tracks if not track.drums for note in track.notes]


def classes(notes, shift=0):
    return {(note.onset, (note.pitch + shift) % 12) for note in notes}


def height(track):
    return mean(note.pitch for note in track.notes)


def within(notes, ticks):
    return {(note.onset - ticks.start, note.pitch) for note in notes if note.onset in ticks}


@pytest.mark.parametrize("instruments", [TRIO, QUARTET, "piano"])
def test_the_tune_is_on_top_and_the_bass_below(arrange, instruments):
    arranged = arrange("song", instruments)
    notes, chords = everything(arranged), struck(everything(arranged))
    assert faults(arranged) == []
    assert all(max(chords[note.onset]) % 12 == note.pitch % 12 for note in SONG.tracks[0].notes)
    lows = [(min(sounding(notes, bar.start)), min(sounding(everything(SONG), bar.start))) for bar in SONG.bars]
    assert all((ours - theirs) % 12 == 0 for ours, theirs in lows)


@pytest.mark.parametrize("instruments", [TRIO, "piano"])
def test_a_chorus_returns_the_same_and_louder_than_the_verse(arrange, instruments):
    notes = everything(arrange("song", instruments))
    first, last = within(notes, CHORUS), within(notes, LAST_CHORUS)
    assert len(first & last) > 0.85 * len(first)
    verse, chorus = (mean(note.velocity for note in notes if note.onset in ticks) for ticks in (VERSE, CHORUS))
    assert chorus > verse + 5


def test_the_form_is_found_without_markers():
    sections = analyze(song_of(*((t.name, t.program, t.notes) for t in SONG.tracks), bars=40)).sections
    labels = {section.first: section.label for section in sections}
    assert labels[12] == labels[28] != labels[4]


def test_players_are_panned_the_tune_stands_out_and_the_end_is_held(arrange):
    arranged = arrange("song", QUARTET)
    assert len({track.pan for track in arranged.tracks}) == 4
    lead, *others = (mean(note.velocity for note in track.notes) for track in arranged.tracks)
    assert lead > max(others) + 6
    assert all(track.notes[-1].duration >= 24 for track in arranged.tracks)


def test_dynamics_follow_a_swell(engine):
    swelling = [note._replace(gain=0.4 + note.onset / 400) for note in BARE.tracks[0].notes]
    arranged = arrange_song(song_of(("", 73, swelling)), "oboe", engine)
    assert arranged.tracks[0].notes[-4].velocity > arranged.tracks[0].notes[0].velocity + 25


def test_the_pedal_never_outlasts_a_chord(arrange):
    arranged = arrange("waltz", "piano")
    pedal = arranged.tracks[1].pedal
    assert len(pedal) > 20
    assert not [chord for chord in arranged.chords for down, up in pedal if down < chord.onset < up]


def test_roles_follow_the_instruments_unless_asked_otherwise(arrange):
    assert arrange("waltz", "cello,flute,violin").tracks == arrange("waltz", TRIO).tracks
    tune = classes(WALTZ.tracks[0].notes)
    assert tune <= classes(part(arrange("waltz", TRIO, lead="cello"), "Cello").notes)
    ordered = arrange("waltz", "viola,violin,cello", as_ordered=True).tracks
    assert [track.name for track in ordered] == ["Viola", "Violin", "Cello"]
    assert height(ordered[0]) > height(ordered[1]) > height(ordered[2])
    with pytest.raises(ArrangeError, match="no player 'tuba'"):
        arrange("waltz", TRIO, lead="tuba")


def test_one_instrument_gets_the_tune(arrange):
    assert classes(arrange("waltz", "tuba").tracks[0].notes) == classes(WALTZ.tracks[0].notes)


@pytest.mark.parametrize("instruments", [QUARTET, "piano"])
def test_a_bare_melody_is_harmonized(arrange, instruments):
    notes = everything(arrange("bare", instruments))
    assert {note.pitch % 12 for note in notes} <= {5, 7, 9, 10, 0, 2, 4}
    assert all(len({pitch % 12 for _, pitch in within(notes, range(bar.start, bar.end))}) >= 3 for bar in BARE.bars)
    assert min(sounding(notes, 380)) % 12 == 5


def test_held_chords_become_an_accompaniment(engine):
    sheet = read_song(ROOT / "examples/lead-sheet.musicxml")
    arranged = arrange_song(sheet, "piano", engine)
    assert len(struck(arranged.tracks[1].notes)) > 4 * len(sheet.bars)


def test_a_choir_sings_the_words_together(arrange):
    soprano, *others = ([word.text for word in track.lyrics] for track in arrange("song", CHOIR).tracks)
    assert soprano == [word.text for word in SONG.lyrics]
    assert all(len(words) > 0.95 * len(soprano) for words in others)


def test_difficulty(arrange):
    easy, medium, hard = (arrange("song", "piano", difficulty=level) for level in ("easy", "medium", "hard"))
    assert len(everything(easy)) < 0.85 * len(everything(medium)) < 0.85 * len(everything(hard))
    assert faults(easy, reach=9) == faults(hard, reach=14) == []


def test_creativity(arrange):
    source = classes(everything(SONG))
    shares = []
    for creativity in (0, 1):
        inner = part(arrange("song", TRIO, creativity=creativity), "Violin").notes
        shares.append(len(classes(inner) & source) / len(classes(inner)))
    assert shares[0] > shares[1] + 0.05


def test_intensity(arrange):
    kits = [arrange("song", "drums", intensity=intensity).tracks[0].notes for intensity in (0.1, 0.5, 0.9)]
    assert len(kits[0]) < len(kits[1]) < len(kits[2])
    assert np.diff([mean(note.velocity for note in kit) for kit in kits]).min() > 0


def test_transposing(arrange):
    arranged = arrange("waltz", TRIO, transpose=3)
    assert classes(WALTZ.tracks[0].notes, 3) <= classes(everything(arranged))
    assert arranged.keys[0].fifths == -2
    assert faults(arranged) == []


def test_kept_tracks_stay_and_are_not_doubled(arrange):
    kept, *written = arrange("waltz", "viola,cello", keep=("clarinet",)).tracks
    assert kept is WALTZ.tracks[0]
    for note in (note for track in written for note in track.notes):
        assert note.pitch < min(sounding(kept.notes, note.onset), default=128)


def test_drums_groove_fill_and_crash(arrange):
    hits = arrange("song", "drums").tracks[0].notes
    bars = [within(hits, range(bar.start, bar.end)) for bar in SONG.bars]
    assert all((0, 49) in bars[b] for b in (12, 28))
    assert all({(12, 38), (36, 38)} <= bars[b] for b in range(12, 19))
    assert len({frozenset(bars[b]) for b in range(13, 19)}) <= 4
    assert len([key for onset, key in bars[11] if onset >= 24 and key in (38, 41, 43, 45, 47, 48, 50)]) >= 2
    low = {note.onset for note in everything(SONG) if note.pitch < 53}
    assert mean(hit.onset in low for hit in hits if hit.pitch == 36) > 0.8
    assert len({hit.velocity for hit in hits}) > 20


def test_everyone_stops_where_the_song_stops(engine):
    gap = range(48 * 15, 48 * 17)
    tracks = [
        (t.name, t.program, [n for n in t.notes if not gap.start < n.onset + n.duration or n.onset >= gap.stop])
        for t in SONG.tracks
    ]
    arranged = arrange_song(song_of(*tracks, bars=40), "violin,cello,drums", engine)
    assert not [note for track in arranged.tracks for note in track.notes if note.onset in gap]


def test_variations_differ_and_each_is_what_its_seed_gives_alone(engine, arrange):
    first, second = (each.song for each in Job(WALTZ, TRIO).run([1, 2], engine))
    assert first.tracks == arrange("waltz", TRIO).tracks != second.tracks


def test_two_voices_are_filled_out_for_a_quartet(engine):
    duet = song_of(*((t.name, t.program, t.notes) for t in WALTZ.tracks if t.name != "Piano"), bars=33, metre=(3, 4))
    arranged = arrange_song(duet, QUARTET, engine)
    assert all(len(track.notes) > 20 for track in arranged.tracks)


@pytest.mark.parametrize("instruments", [QUARTET, "drums"])
def test_difficulty_in_other_jobs(arrange, instruments):
    counts = [sum(len(track.notes) for track in arrange("song", instruments, difficulty=d).tracks) for d in SKILLS]
    assert counts[0] < counts[1] < counts[2]


def test_a_chord_held_for_many_bars_keeps_sounding(engine):
    drone = song_of(("", 48, [(0, pitch, 384) for pitch in (48, 55, 64)]))
    arranged = arrange_song(drone, "viola,cello", engine)
    assert all(sounding(everything(arranged), tick) for tick in range(0, 384, 12))


def test_one_line_takes_a_broken_chord_and_the_others_hold_it(engine):
    piece = read_song(ROOT / "examples/piano-piece.mid")
    arranged = arrange_song(piece, QUARTET, engine)
    held, running = (
        [n for n in part(arranged, name).notes if n.onset >= 16 * 48][:-1] for name in ("Violin 2", "Viola")
    )
    assert mean(note.duration for note in held) >= 24
    assert len(running) > 4 * 7
    assert mean(a.pitch == b.pitch for a, b in zip(running, running[1:])) < 0.4


def test_a_right_hand_strikes_its_chords_with_the_tune(engine):
    tune = [(0, 76, 18), (18, 74, 6), (24, 72, 24), (48, 76, 48)]
    strummed = [(onset, pitch, 6) for onset in range(6, 96, 12) for pitch in (64, 67)]
    song = song_of(("Melody", 73, tune), ("", 25, strummed), ("", 33, [(0, 36, 48), (48, 36, 48)]), bars=2)
    right = struck(arrange_song(song, "piano", engine, melody=0).tracks[0].notes)
    assert {onset for onset in right if onset < 48} == {0, 18, 24}
    assert len(right[24]) > 1


def test_a_bass_keeps_its_swung_sixteenths_at_a_tempo_where_it_would_keep_even_ones(engine):
    figure = [(0, 36, 10), (10, 42, 2), (12, 43, 10), (22, 35, 2)]
    bass = [(24 * k + onset, pitch, length) for k in range(16) for onset, pitch, length in figure]
    tune = [(12 * k + onset, pitch, length) for k, pitch in enumerate(ROUND) for onset, length in ((0, 4), (4, 8))]
    song = replace(song_of(("Melody", 73, tune), ("", 33, bass)), bpm=108, feels=[Feel(0, "swung sixteenths")])
    cello = arrange_song(song, "violin,cello", engine).tracks[-1]
    assert classes(cello.notes) >= {(onset, pitch % 12) for onset, pitch, _ in bass if onset < 7 * 48}
