"""Where the score starts, and which files keep their bars."""

from dataclasses import replace

import pytest
from building import SONG, TRIADS, chunks, events_of, expected, metre, midi, music, part, read, tempo

from arrange_cli.files.midi.writer import midi_bytes
from arrange_cli.files.read import parse_song
from arrange_cli.music.song import Bar


def delayed(quarters, song=SONG):
    return chunks(song, at=lambda at: round(480 * (at + quarters)))


def led_in(quarters):
    program, notes = SONG["Tune"]
    return SONG | {"Tune": (program, [(-quarters, quarters, 69), *notes])}


@pytest.mark.parametrize("bpm", [100, 120])
@pytest.mark.parametrize("count", [5, 7, 9, 10, 11, 16])
@pytest.mark.parametrize("options", [{}, {"metre": "4/4", "pickup": 0}])
def test_an_exact_file_keeps_its_bars(bpm, count, options):
    run = [(k / count, 1 / count, 60 + (0, 2, 4, 5, 7, 9, 11, 12)[k % 8]) for k in range(32 * count)]
    bass = [(4 * bar, 4, triad[0] - 12) for bar, triad in enumerate(TRIADS)]
    song = read([[tempo(bpm), metre(4, 4)], part("Run", 73, run, 0), part("Bass", 32, bass, 1)], **options)
    assert (song.bars[:8], song.bpm, song.warnings) == ([Bar(48 * k, 48) for k in range(8)], bpm, [])


@pytest.mark.parametrize("options", [{}, {"metre": "4/4"}, {"pickup": 0}])
def test_silent_bars_leave_the_score(options):
    song = read(delayed(8), **options)
    assert (song.bars, music(song), song.warnings) == ([Bar(48 * k, 48) for k in range(8)], expected(), [])


def test_a_set_up_bar_takes_its_metre_and_tempo_with_it():
    song = read([[tempo(240), metre(1, 4), metre(4, 4, 480), tempo(100, 480)], *delayed(1)[1:]])
    assert (song.bars[0], song.tempos, music(song)) == (Bar(0, 48), [(0, 100)], expected())


@pytest.mark.parametrize("quarters", [0.25, 0.5, 1, 1.5, 2, 3])
@pytest.mark.parametrize("given", [False, True])
def test_a_late_entry_is_a_pickup(quarters, given):
    song = read(delayed(8, led_in(quarters)), pickup=quarters if given else None)
    assert song.bars[:2] == [Bar(0, 12 * quarters), Bar(12 * quarters, 48)]
    assert (music(song), song.warnings) == (expected(led_in(quarters), late=quarters), [])


@pytest.mark.parametrize(("quarters", "pickup"), [(3.5, None), (1, 0)])
def test_a_first_bar_may_open_with_a_rest(quarters, pickup):
    song = read(delayed(8, led_in(quarters)), pickup=pickup)
    assert (song.bars[0], music(song)) == (Bar(0, 48), expected(led_in(quarters), late=4))


@pytest.mark.parametrize("signatures", [[metre(4, 4)], [metre(1, 4), metre(2, 4, 480), metre(4, 4, 1440)]])
@pytest.mark.parametrize("pickup", [1, 2, 3])
@pytest.mark.parametrize("silence", [3, 9])
def test_the_user_s_pickup_wins_after_any_set_up(signatures, pickup, silence):
    song = read([[tempo(100), *signatures], *delayed(silence)[1:]], pickup=pickup)
    assert (song.bars[:2], music(song)) == ([Bar(0, 12 * pickup), Bar(12 * pickup, 48)], expected())


def test_an_output_keeps_the_silence():
    source = midi(delayed(8, led_in(1)))
    song = parse_song(source, "song.mid")
    output = midi_bytes(replace(song, tracks=[replace(song.tracks[0], events=None)]))
    before, after = ([t for t, e in events_of(data)[1] if e[0] == 0x90] for data in (source, output))
    assert after == before
    assert parse_song(output, "again.mid").bars == song.bars


def counted_in(song, clicks):
    program, notes = song.get("Drums", (128, []))
    return song | {"Drums": (program, [*clicks, *notes])}


@pytest.mark.parametrize("song", [SONG, {name: SONG[name] for name in ("Tune", "Piano")}])
@pytest.mark.parametrize("beats", [(-4, -3, -2, -1), (-8, -6, -4, -3, -2, -1)])
@pytest.mark.parametrize("key", [37, 42])
def test_a_count_in_leaves_the_score(song, beats, key):
    found = read(delayed(8, counted_in(song, [(beat, 0.25, key) for beat in beats])))
    assert (len(found.bars), music(found), found.warnings) == (8, expected(song), [])


@pytest.mark.parametrize(
    "opening",
    [[(k / 2 - 4, 0.25, 42) for k in range(8)], [(k - 4, 0.25, 38 if k % 2 else 36) for k in range(4)]],
    ids=["hi-hat eighths", "kick and snare"],
)
def test_a_drum_introduction_stays(opening):
    song = counted_in(SONG, opening)
    assert music(read(delayed(8, song))) == expected(song, late=4)


def test_bars_in_thirty_seconds_do_not_drift():
    notes = [((13 * bar + at) / 8, length / 8, 60 + at) for bar in range(8) for at, length in ((0, 4), (4, 2), (6, 7))]
    song = read([[tempo(120), metre(13, 32)], part("Tune", 73, notes, 0)])
    assert ([bar.length for bar in song.bars[:8]], song.warnings) == ([19, 20] * 4, [])
