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


@pytest.mark.parametrize("name", ["lakh-002", "lakh-067", "lakh-099", "lakh-121", "classical-003"])
def test_loose_and_syncopated_songs_keep_their_own_grid(shared, name):
    song = read_song(shared / "songs" / f"{name}.mid")
    assert (song.timeline.grid, song.warnings) == ([0, 12], [])


def twice(song):
    return {
        name: (p, [(at + 32 * k, n, key) for k in (0, 1) for at, n, key in notes]) for name, (p, notes) in song.items()
    }


def played(song, late=0.0, stretch=1.0):
    """To a click, in a file that starts `late` and whose tempo is off by `stretch`."""
    chance = random.Random(2)
    return chunks(song, at=lambda quarters: max(0, round(480 * (stretch * quarters + late) + chance.uniform(-12, 12))))


@pytest.mark.parametrize("late", [0.25, 0.5, 1, 2, 3])
@pytest.mark.parametrize("misplaced", [[], [metre(1, 4, 1920), metre(4, 4, 2400)]])
def test_bar_lines_that_miss_the_music_are_moved_with_a_warning(late, misplaced):
    late += 5 if misplaced else 4
    song = read([[tempo(100), metre(4, 4), *misplaced], *played(twice(SONG), late)[1:]])
    assert attacks(song) == [[note[:2] for note in notes] for _, notes in expected(twice(SONG))]
    assert (song.bars[:16], song.bpm) == ([Bar(48 * k, 48) for k in range(16)], 100)
    assert "bar lines" in song.warnings[0]


def with_half_a_bar(song):
    """Twice through, two beats, and twice again."""
    return {
        name: (
            p,
            [
                *notes,
                *((64 + at, min(n, 2), key) for at, n, key in notes if at < 2),
                *((66 + at, n, key) for at, n, key in notes),
            ],
        )
        for name, (p, notes) in twice(song).items()
    }


def test_an_unstated_half_bar_is_found_only_in_a_played_file():
    song = with_half_a_bar(SONG)
    found = read(played(song))
    assert [bar.length for bar in found.bars[:33]].count(24) == 1
    assert 66 * 12 + 4 * 48 in [bar.start for bar in found.bars]
    assert {bar.length for bar in read(chunks(song)).bars} == {48}
    assert {bar.length for bar in read(played(song), metre="4/4").bars[1:]} == {48}


@pytest.mark.parametrize("stretch", [0.97, 1.005, 1.03])
def test_a_tempo_that_is_nearly_right_keeps_its_level(stretch):
    song = read([[tempo(184), metre(4, 4)], *played(twice(SONG), 0.4, stretch)[1:]])
    assert attacks(song) == [[note[:2] for note in notes] for _, notes in expected(twice(SONG))]
    assert song.bpm == pytest.approx(184 / stretch, rel=0.015)


@pytest.mark.parametrize("pickup", [0, 1, 2.5])
@pytest.mark.parametrize(("given", "length"), [("4/4", 48), ("3/4", 36), ("6/8", 36)])
def test_the_user_has_the_last_word_over_a_recording(pickup, given, length):
    song = read(recorded(with_half_a_bar(SONG), 96, 0.05), pickup=pickup, metre=given)
    assert (song.pickup, song.tracks[0].notes[0].onset) == (12 * pickup, 0)
    assert {(bar.length, str(bar.metre)) for bar in song.bars[1:]} == {(length, given)}


@pytest.mark.parametrize("late", [0.17, 0.45, 1, 1.25, 2.5, 6.92])
@pytest.mark.parametrize("pickup", [0, 1, 1.5])
def test_the_user_s_pickup_wins_wherever_the_file_starts(late, pickup):
    song = led_in(SONG, pickup) if pickup else SONG
    found = read(chunks(song, at=lambda quarters: round(480 * (quarters + late))), pickup=pickup)
    assert (found.pickup, music(found)) == (12 * pickup, expected(song))
