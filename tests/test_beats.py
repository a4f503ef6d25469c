import math
import random
from dataclasses import replace

import pytest
from building import SONG, TRIADS, chunks, events_of, expected, metre, midi, music, part, read, tempo

from arrange_cli.errors import ArrangeError
from arrange_cli.files.midi.writer import midi_bytes
from arrange_cli.files.read import parse_song, read_song
from arrange_cli.music.song import Bar

WALTZ = {
    "Tune": (73, [(3 * b + at, n, t[k] + 24) for b, t in enumerate(TRIADS * 2) for at, n, k in ((0, 2, 2), (2, 1, 1))]),
    "Piano": (0, [(3 * b + at, 1, p + 12) for b, t in enumerate(TRIADS * 2) for at in (1, 2) for p in t]),
    "Bass": (32, [(3 * b, 1, t[0] - 12) for b, t in enumerate(TRIADS * 2)]),
}
UNPLUGGED = {name: SONG[name] for name in ("Tune", "Piano")}


def led_in(song, quarters):
    late = {name: (p, [(at + quarters, n, key) for at, n, key in notes]) for name, (p, notes) in song.items()}
    late["Tune"][1].append((0, quarters, 69))
    return late


def recorded(song, bpm, sway=0.0, silence=1.3):
    """As a program saves a performance: at 120 bpm in 4/4, whatever was played."""

    def at(quarters):
        return round(960 * (silence + 60 / bpm * (quarters + 4 * sway * math.sin(quarters / 4))))

    return [[tempo(120), metre(4, 4)], *chunks(song, at=at)[1:]]


def attacks(song):
    return [[note[:2] for note in notes] for _, notes in music(song)]


def stated(data):
    return [event for chunk in events_of(data) for event in chunk if event[1][:2] in (b"\xff\x51", b"\xff\x58")]


@pytest.mark.parametrize(("song", "beats"), [(SONG, 4), (UNPLUGGED, 4), (WALTZ, 3)])
@pytest.mark.parametrize("quarters", [0.5, 1, 1.5, 2])
@pytest.mark.parametrize("marked", [True, False])
def test_pickups(song, beats, quarters, marked):
    short = [metre(round(2 * quarters), 8), metre(beats, 4, round(480 * quarters))]
    found = read([[tempo(100), *(short if marked else [metre(beats, 4)])], *chunks(led_in(song, quarters))[1:]])
    assert found.bars[:2] == [Bar(0, 12 * quarters, beats, 4), Bar(12 * quarters, 12 * beats, beats, 4)]
    assert music(found) == expected(led_in(song, quarters))
    assert bool(found.warnings) != marked


def test_the_user_has_the_last_word():
    tracks = chunks(led_in(SONG, 1))
    assert read(tracks, pickup=0).bars[0] == Bar(0, 48)
    assert read(tracks, pickup=2).bars[:2] == [Bar(0, 24), Bar(24, 48)]
    corrected = read(tracks, pickup=1, metre="6/8")
    assert corrected.bars[:2] == [Bar(0, 12, 6, 8), Bar(12, 36, 6, 8)]
    assert parse_song(midi_bytes(corrected), "again.mid").bars == corrected.bars


def test_a_pickup_counts_from_the_first_note():
    padded = chunks(led_in(SONG, 1), at=lambda quarters: round(480 * (quarters + 3)))
    assert read(padded, pickup=1).bars == read(padded).bars


@pytest.mark.parametrize(
    "options", [{"pickup": 4}, {"pickup": -1}, {"pickup": math.nan}, {"metre": "3/5"}, {"metre": "0/4"}]
)
def test_impossible_corrections(options):
    with pytest.raises(ArrangeError, match=next(iter(options))):
        read(chunks(), **options)


@pytest.mark.parametrize("signatures", [[], [metre(1, 4)]])
def test_a_waltz_without_a_metre(signatures):
    song = read([[tempo(140), *signatures], *chunks(WALTZ)[1:]])
    assert (song.bars, music(song)) == ([Bar(36 * k, 36, 3, 4) for k in range(16)], expected(WALTZ))


@pytest.mark.parametrize(
    ("song", "bpm", "sway", "silence"),
    [
        *((SONG, bpm, 0.05, 1.3) for bpm in (66, 84, 112, 120, 150)),
        *((SONG, bpm, 0, 0) for bpm in (80, 90, 100, 119, 160)),
        (UNPLUGGED, 92, 0.08, 0),
        (WALTZ, 104, 0.05, 0.4),
        (WALTZ, 132, 0.05, 0.4),
        (led_in(SONG, 1), 96, 0.05, 2),
        (led_in(SONG, 0.5), 96, 0.05, 0),
    ],
)
def test_a_false_tempo_gets_its_beats_found(song, bpm, sway, silence):
    found = read(recorded(song, bpm, sway, silence))
    assert attacks(found) == [[note[:2] for note in notes] for _, notes in expected(song)]
    assert found.bars[-1].end == max(onset + length for _, notes in expected(song) for onset, _, length in notes)
    assert {bar.length for bar in found.bars[1:]} == {36 if song is WALTZ else 48}
    assert found.bpm == pytest.approx(bpm, rel=0.04)
    assert "do not follow" in found.warnings[0]


def test_an_output_lines_up_with_a_recording():
    source = midi(recorded(SONG, 84, 0.05))
    song = parse_song(source, "song.mid")
    output = midi_bytes(replace(song, tracks=[replace(song.tracks[0], events=None)]))
    before, after = ([t for t, e in events_of(data)[1] if e[0] == 0x90] for data in (source, output))
    assert after == pytest.approx(before, abs=5)
    assert stated(output) == stated(source)


@pytest.mark.parametrize("late", [0.17, 0.45, 1.6, 2.92, 2.5])
def test_a_true_tempo_off_the_grid_is_shifted(late):
    song = read(chunks(at=lambda quarters: round(480 * (quarters + late))))
    first = song.tracks[0].notes[0].onset
    assert first in [bar.start for bar in song.bars]
    assert (music(song), song.bpm) == (expected(late=first / 12), 100)
    assert song.timeline.to_ticks(first) == pytest.approx(480 * late, abs=1)


@pytest.mark.parametrize(("spread", "drag"), [(15, 0), (15, 30), (45, 0)])
def test_playing_to_a_click_keeps_the_file_s_bars(spread, drag):
    chance = random.Random(1)
    song = read(chunks(at=lambda quarters: max(0, round(480 * quarters + drag + chance.uniform(-spread, spread)))))
    assert attacks(song) == [[note[:2] for note in notes] for _, notes in expected()]
    assert (song.bars[:8], song.warnings) == ([Bar(48 * k, 48) for k in range(8)], [])


def test_syncopation_moves_no_bar_line():
    pushed = part("", 0, [(max(at - 0.5, 0), 4, pitch) for at, _, pitch in SONG["Piano"][1]], 1)
    tracks = chunks()
    assert read([*tracks[:2], pushed, *tracks[3:]]).bars[0] == Bar(0, 48)


@pytest.mark.parametrize("name", ["lakh-002", "lakh-035", "lakh-067", "lakh-099", "lakh-121", "classical-003"])
def test_loose_and_syncopated_songs_keep_their_own_grid(shared, name):
    song = read_song(shared / "songs" / f"{name}.mid")
    assert (song.timeline.grid, song.warnings) == ([0, 12], [])
