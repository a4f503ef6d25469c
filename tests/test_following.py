"""An arrangement follows what was heard: the feel, exact rhythm, marks, local keys and real voices."""

from fractions import Fraction
from itertools import pairwise

import pytest
from building import TRIADS, conductor, midi, musicxml, part, xml_attributes, xml_note
from checks import arrange_song, faults, song_of
from engines import WildEngine
from written import notations, symbol, text

from arrange_cli import Job
from arrange_cli.music.song import Bar, Slur

BAND = "flute,clarinet,piano,bass,drums"


def places(piece):
    return {
        time % 12
        for track in piece.tracks
        for note in track.notes
        for time in (note.onset, note.end)
        if not track.drums or time == note.onset
    }


@pytest.mark.parametrize(("mark", "step", "allowed"), [("Swing", 6, {0, 4, 8}), ("Swing 16ths", 3, {0, 4, 6, 10})])
def test_every_part_shares_a_marked_swing(mark, step, allowed):
    names = ["C5", "D5", "E5", "G5"] * (12 // step)
    bars = [symbol(root, "major") + "".join(xml_note(name, step) for name in names) for root in "CFCG" * 2]
    sheet = musicxml(("", [xml_attributes(4) + text(mark) + bars[0], *bars[1:]]))
    assert places(arrange_song(sheet, BAND, WildEngine(0))) <= allowed


@pytest.mark.parametrize("count", [5, 7, 8, 16])
@pytest.mark.parametrize("instruments", ["violin,cello", "piano"])
def test_the_tune_keeps_its_exact_rhythm(count, instruments):
    scale = [74, 76, 78, 79, 81, 79, 78, 76]
    run = [(4 * bar + 1 + k / count, 1 / count, scale[k % 8]) for bar in range(4) for k in range(count)]
    tune = sorted([*run, *((4 * bar + at, length, 86) for bar in range(4) for at, length in ((0, 1), (2, 2)))])
    chords = [(4 * bar, 4, pitch) for bar in range(4) for pitch in TRIADS[0]]
    at = {"at": lambda quarters: round(1680 * quarters)}
    song = midi([conductor(), part("Melody", 73, tune, 0, **at), part("", 0, chords, 1, **at)], 1680)
    lead = arrange_song(song, instruments, WildEngine(0)).tracks[0]
    tops = {note.onset: note.pitch % 12 for note in reversed(lead.notes)}
    wanted = {Fraction(round(start * count) * 12, count): pitch % 12 for start, _, pitch in tune}
    assert wanted.items() <= tops.items()
    assert {onset for onset in tops if 12 <= onset % 48 < 24} == {onset for onset in wanted if 12 <= onset % 48 < 24}


def test_a_scores_marks_stay_with_the_tune_and_everyone_holds_a_fermata(engine):
    def slur(kind):
        return notations(f'<slur type="{kind}"/>')

    first = xml_note("E5", 12, slur("start")) + xml_note("D#5", 12, slur("stop"))
    second = xml_note("E5", 12, notations("<articulations><staccato/></articulations>")) + xml_note("G5", 12)
    held = xml_note("C5", 24, notations("<fermata/>"))
    bars = [xml_attributes() + symbol("C", "major") + first, second, held, xml_note("C5", 24)]
    piece = arrange_song(musicxml(("", bars)), "flute,viola,cello", engine, transpose=2)
    flute = piece.tracks[0]
    assert flute.slurs == [Slur(0, 12)]
    assert (flute.notes[1].spelling, flute.notes[2].marks) == (11, ("staccato",))  # E sharp
    assert all(any("fermata" in note.marks for note in track.notes) for track in piece.tracks)


def test_a_tune_that_changes_key_is_accompanied_in_each(engine):
    phrase = [65, 67, 69, 65, 69, 70, 72, 72, 72, 70, 69, 65, 67, 64, 65, 65] * 4
    tune = [(12 * k, pitch, 12) for k, pitch in enumerate([*phrase, *(pitch + 1 for pitch in phrase)])]
    piece = arrange_song(song_of(("", 73, tune), bars=32), "piano", engine)
    assert [key[:2] for key in piece.keys] == [(0, -1), (768, -6)]
    for moved in (0, 1):
        heard = {(n.pitch - moved) % 12 for track in piece.tracks for n in track.notes if n.onset // 768 == moved}
        assert {5, 9, 0, 4} <= heard <= {5, 7, 9, 10, 0, 2, 4}


VOICES = [
    [72, 74, 76, 77, 76, 74, 74, 72],
    [67, 67, 67, 69, 67, 69, 67, 64],
    [64, 59, 60, 60, 60, 60, 59, 55],
    [48, 43, 48, 53, 55, 53, 55, 48],
]


@pytest.mark.parametrize("tracks", [4, 1])
def test_each_player_keeps_a_real_voice_and_an_extra_one_doubles(tracks):
    lines = [[(12 * k, pitch, 12) for k, pitch in enumerate(voice * 4)] for voice in VOICES]
    staves = lines if tracks == 4 else [[note for line in lines for note in line]]
    job = Job(song_of(*(("", 52, notes) for notes in staves)), "violin,violin,viola,viola,cello")
    piece = job.run([1], WildEngine(0))[0].song
    played = [[note.pitch for note in track.notes] for track in piece.tracks]
    assert played == [VOICES[k] * 4 for k in (0, 1, 2, 2, 3)]
    assert faults(piece) == []


def test_singers_breathe_before_the_upbeat():
    lines = [[(12 * k, pitch, 12) for k, pitch in enumerate(voice * 4)] for voice in VOICES]
    song = song_of(*(("", 52, notes) for notes in lines), bpm=70)
    song.bars = [Bar(0, 12), *(Bar(12 + 48 * b, 48) for b in range(8))]
    for singer in arrange_song(song, "soprano,alto,tenor,bass", WildEngine(0)).tracks:
        after_a_breath = [after.onset for note, after in pairwise(singer.notes) if note.end < after.onset]
        assert after_a_breath
        assert all(onset % 48 == 0 for onset in after_a_breath)
