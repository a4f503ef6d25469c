"""Writing some bars, or some players, again."""

from pathlib import Path

import pytest
from building import SONG, TRIADS, chunks, conductor, control, events_of, meta, midi, part
from checks import faults
from conftest import ROOT
from engines import EchoEngine

from arrange_cli import ArrangeError, Assignment, Job
from arrange_cli.files.read import read_parts, read_song

EXAMPLE = ROOT / "examples/song.mid"


def made(song, instruments=None, engine=None, seed=1, **settings):
    return Job(song, instruments, **settings).run([seed], engine or EchoEngine())[0]


def notes(arrangement, name=None, bars=range(999)):
    tracks = [track for track in arrangement.song.tracks if name in (None, track.name)]
    return {(track.name, *note[:4]) for track in tracks for note in track.notes if note.onset // 48 + 1 in bars}


@pytest.fixture(scope="module")
def band(engine):
    return made(EXAMPLE, "trumpet,piano,bass,drums", engine)


@pytest.mark.parametrize(
    "job", ["orchestrate waltz.mid -e string-quartet", "piano waltz.mid --transpose 2", "drums waltz.mid"]
)
def test_only_its_bars_change(run, job):
    run(f"{job} --seed 1 -o old.mid")
    assert run(f"{job.split(' -e')[0]} --seed 2 --redo 5-8,12 --from old.mid -o new.mid")[::2] == (0, "")
    song = read_song(Path("waltz.mid"))
    ticks = {tick for b in (5, 6, 7, 8, 12) for tick in range(song.bars[b].start, song.bars[b].end)}
    old, new = ({(t.name, n) for t in read_parts(Path(name), song) for n in t.notes} for name in ("old.mid", "new.mid"))
    assert old != new
    assert {note.onset for _, note in old ^ new} <= ticks


@pytest.mark.parametrize("naming", [{"only": "bass"}, {"instruments": "bass"}])
def test_one_player_is_written_again_in_its_own_role(band, engine, naming):
    again = made(EXAMPLE, engine=engine, seed=2, redo="13-16", earlier=band, **naming)
    changed = notes(band) ^ notes(again)
    assert {(name, 12 <= onset // 48 < 16) for name, onset, *_ in changed} == {("Bass Guitar", True)}
    old, new = (
        {onset: pitch for _, onset, pitch, *_ in notes(each, "Bass Guitar", range(13, 17))} for each in (band, again)
    )
    assert all((new[tick] - old[tick]) % 12 == 0 for tick in range(48 * 12, 48 * 16, 48))
    assert old != new
    assert faults(again.song) == []


def test_drums_that_are_written_again_are_new(band, engine):
    again = made(EXAMPLE, engine=engine, redo="Chorus 1", only="drums", earlier=band)
    old, new = (
        [{note[1:3] for note in notes(each, "Drums", [bar])} for bar in range(13, 21)] for each in (band, again)
    )
    assert all(before != after for before, after in zip(old, new))
    assert all({(48 * bar + 12, 38), (48 * bar + 36, 38)} <= hits for bar, hits in enumerate(new[:-1], 12))
    assert {onset // 48 + 1 for _, onset, *_ in notes(band) ^ notes(again)} == set(range(13, 21))


def test_a_name_without_its_number_means_every_such_section(band):
    again = made(EXAMPLE, redo="verse, 40", only="piano", earlier=band)
    bars = {onset // 48 + 1 for _, onset, *_ in notes(band) ^ notes(again)}
    assert {5, 12, 21, 28} <= bars <= {*range(5, 13), *range(21, 29), 40}
    with pytest.raises(ArrangeError, match="no section 'choras 1'; did you mean 'chorus 1'"):
        made(EXAMPLE, redo="choras 1", earlier=band)
    with pytest.raises(ArrangeError, match="1 to 40"):
        made(EXAMPLE, redo="99", earlier=band)


def test_roles_are_heard_from_the_earlier_notes():
    plan = Job(EXAMPLE, ensemble="string-quartet").plan
    roles = {"violin-1": "harmony", "violin-2": "rest", "viola": "bass", "cello": "melody"}
    plan.section("verse 2").players = {label: Assignment(role) for label, role in roles.items()}
    first = made(EXAMPLE, plan=plan)
    again = made(EXAMPLE, redo="verse 2", earlier=first)
    assert {label: job.role for label, job in again.plan.section("verse 2").players.items()} == roles
    assert {note[:4] for note in notes(again, "Cello")} == {note[:4] for note in notes(first, "Cello")}


def test_a_player_who_has_only_the_tune_gets_a_warning(run):
    run("orchestrate waltz.mid -i flute,viola,cello -o old.mid")
    assert "nothing has changed" in run("orchestrate waltz.mid --redo 5-8 --only flute --from old.mid")[2]


def with_bends_and_controllers():
    tune = [*chunks()[1], control(0, 1, 40, 500), (700, bytes([0xE0, 0, 80])), control(0, 11, 90, 900)]
    # Off the grid, so that writing the track from its notes would show.
    return [conductor(), [(tick + 7 * (tick > 0), event) for tick, event in tune], *chunks()[2:]]


def in_one_chunk(tracks):
    events = [event for track in tracks for event in track if event[1][:2] != b"\xff\3"]
    return midi([[meta(3, b"A song"), *events]], kind=0)


def on_channel(data, channel):
    return sorted(
        event for track in events_of(data) for event in track if event[1][0] < 0xF0 and event[1][0] & 15 == channel
    )


@pytest.mark.parametrize("transpose", [0, 3])
@pytest.mark.parametrize("saved", [midi, in_one_chunk])
def test_a_kept_track_stays_event_for_event(saved, transpose):
    song = saved(with_bends_and_controllers())
    first = made(song, "viola,cello", keep=0, transpose=transpose)
    again = made(song, keep=0, transpose=transpose, redo=6, earlier=first.to_bytes(), seed=2)
    moved = [(t, bytes([e[0], e[1] + transpose, e[2]]) if e[0] < 0xA0 else e) for t, e in on_channel(song, 0)]
    assert on_channel(first.to_bytes(), 0) == on_channel(again.to_bytes(), 0) == moved


def test_a_kept_track_that_would_leave_the_range_is_refused():
    high = midi([conductor(), part("Bells", 9, [(k, 1, 104 + k) for k in range(8)], 0), chunks()[2]])
    with pytest.raises(ArrangeError, match="track 0 cannot be kept and moved by 24"):
        made(high, "cello", keep=0, transpose=24)
    flute = made(high, "flute,cello", melody=0, transpose=24).song.tracks[0]
    assert [note.pitch % 12 for note in flute.notes[:8]] == [(104 + k) % 12 for k in range(8)]


def test_a_lead_doubles_a_kept_tune():
    violin = made(midi(chunks()), "violin,cello", keep="Tune", lead="violin").song.tracks[1]
    assert [(note.onset, note.pitch % 12) for note in violin.notes] == [
        (12 * at, p % 12) for at, _, p in SONG["Tune"][1]
    ]


@pytest.mark.parametrize("instruments", ["flute,viola,cello", "piano"])
def test_another_song_on_the_same_chords_is_refused(instruments):
    rhythm = [(0, 1, 2), (1, 1, 1), (2, 0.5, 0), (2.5, 1.5, 2)]
    tune = [(4 * b + at, length, triad[k] + 24) for b, triad in enumerate(TRIADS) for at, length, k in rhythm]
    other = made(midi(chunks(SONG | {"Tune": (73, tune)})), instruments)
    with pytest.raises(ArrangeError, match="does not have this song's melody"):
        made(midi(chunks()), redo=3, earlier=other)


@pytest.mark.parametrize("tonic", range(60, 72))
def test_a_short_tune_for_one_player_is_known_again(tonic):
    song = midi(
        [conductor(), part("", 73, [(k, 1, tonic + step) for k, step in enumerate([7, 7, 9, 7, 5, 4, 2, 7])], 0)]
    )
    first = made(song, "oboe")
    assert notes(made(song, redo=1, earlier=first)) == notes(first)


def test_other_options_are_asked_for(run):
    run("piano waltz.mid --transpose 2 -o old.mid")
    assert "2 semitones higher; repeat the --transpose" in run("piano waltz.mid --redo 5 --from old.mid")[2]
    run("orchestrate waltz.mid -i clarinet,cello --keep clarinet -o kept.mid")
    assert "--keep" in run("orchestrate waltz.mid -i clarinet,cello --redo 5 --from kept.mid")[2]
    assert run("orchestrate waltz.mid --keep 0 --redo 5 --from kept.mid -o again.mid")[0] == 0
    assert "no player 'oboe'" in run("orchestrate waltz.mid -i oboe --redo 5 --from old.mid")[2]


def test_an_edited_plan_is_remembered(engine):
    plan = Job(EXAMPLE, ensemble="string-quartet").plan
    verse = plan.section("verse 2")
    verse.name, verse.feel, verse.chords = "Solo", "swung eighths", " | ".join(["Cm"] * 8)
    again = made(EXAMPLE, plan=plan).to_bytes()
    for seed in (1, 2):
        again = made(EXAMPLE, redo="solo", only="viola", earlier=again, engine=engine, seed=seed)
        viola = notes(again, "Viola", range(21, 29))
        assert {onset % 12 for _, onset, *_ in viola} <= {0, 4, 8}
        assert sum(pitch % 12 in (0, 3, 7) for _, _, pitch, *_ in viola) > 0.8 * len(viola) > 0


def test_a_backing_with_no_melody_is_known_again():
    plan = Job(ROOT / "examples/lead-sheet.musicxml", "flute,viola,cello").plan
    for section in plan.sections:
        section.upbeat, section.players["flute"] = "", Assignment("rest")
    first = made(ROOT / "examples/lead-sheet.musicxml", plan=plan)
    assert notes(made(ROOT / "examples/lead-sheet.musicxml", redo=2, earlier=first, seed=2)) != notes(first)


def test_a_kept_track_with_most_of_the_tune_is_known_again():
    first = made(EXAMPLE, "flute,cello", keep="Vocal")
    assert made(EXAMPLE, keep="Vocal", redo=6, earlier=first).song.tracks[0].name == "Vocal"
    for other in ({"keep": "Piano"}, {"instruments": "drums", "with_song": True}):
        with pytest.raises(ArrangeError, match="keeps other source tracks"):
            made(EXAMPLE, redo=6, earlier=first, **other)


@pytest.mark.parametrize(("instruments", "keep"), [("cello", "Piano"), ("drums", "all")])
def test_tracks_that_two_songs_share_do_not_make_them_one(instruments, keep):
    tune = [(start, length, pitch + (2, 5, -3)[k % 3]) for k, (start, length, pitch) in enumerate(SONG["Tune"][1])]
    other = made(midi(chunks(SONG | {"Tune": (73, tune)})), instruments, keep=keep)
    with pytest.raises(ArrangeError, match="does not have this song's melody"):
        made(midi(chunks()), instruments, keep=keep, redo=3, earlier=other)
