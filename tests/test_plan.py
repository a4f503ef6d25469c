"""The plan: writing it, reading it, and what each edit does."""

import re
from dataclasses import replace
from pathlib import Path
from statistics import mean

import pytest
from checks import faults, part
from conftest import ROOT
from engines import EchoEngine, WildEngine
from hypothesis import given, settings
from hypothesis import strategies as st

from arrange_cli import ArrangeError, Assignment, Job, read_plan
from arrange_cli.files.read import read_song
from arrange_cli.music.chord_names import chord_name
from arrange_cli.music.chord_parsing import parse_chord
from arrange_cli.music.song import Key
from arrange_cli.styles import textures

SONG = read_song(ROOT / "examples/song.mid")
BAND = "flute,trumpet,violin,cello,piano,bass,drums"


def ticks(section):
    first, last = map(int, section.bars.split("-"))
    return range(48 * (first - 1), 48 * last)


def notes_in(piece, span, name=None):
    return {
        (t.name, *n[:4])
        for t in piece.tracks
        for n in t.notes
        if span.start <= n.onset < span.stop
        if name in (None, t.name)
    }


def arranged(plan, engine=None):
    return Job(SONG, plan=plan).run([1], engine or EchoEngine())[0].song


def edited(plan, name, players=None, **fields):
    sections = [
        replace(each, players=each.players | (players or {}), **fields) if each.name == name else each
        for each in plan.sections
    ]
    return replace(plan, sections=sections)


@pytest.fixture(scope="module")
def quartet():
    return Job(SONG, ensemble="string-quartet").plan


@pytest.fixture(scope="module")
def band():
    plan = Job(SONG, BAND).plan
    return plan, arranged(plan)


@pytest.mark.parametrize(
    "job",
    [
        "orchestrate waltz.mid -i oboe,viola,viola,cello,drums --lead oboe --difficulty hard --transpose -2",
        "piano waltz.mid --creativity 0.9 --keep 0",
        "drums waltz.mid --intensity 0.8 --pickup 0",
    ],
)
def test_an_unedited_plan_gives_the_same_bytes(run, job):
    assert run(f"{job} -o first.mid -o first.musicxml -o plan.toml")[0] == 0
    for line in (job, " ".join(job.split()[:2])):
        assert run(f"{line} --plan plan.toml -o again.mid -o again.musicxml -o again.toml")[0] == 0
        for first, again in (
            ("first.mid", "again.mid"),
            ("first.musicxml", "again.musicxml"),
            ("plan.toml", "again.toml"),
        ):
            assert Path(first).read_bytes() == Path(again).read_bytes()


def test_a_plan_alone_needs_no_model_and_the_summary_shows_the_form(run, monkeypatch):
    monkeypatch.setattr("arrange_cli.cli.batch.load_engine", lambda *_: pytest.fail("the model was loaded"))
    status, out, _ = run("orchestrate waltz.mid -i flute,viola,cello -o plan.toml")
    assert status == 0
    for section in read_plan("plan.toml").sections:
        assert re.search(rf"{section.name} +{section.bars} +{section.dynamic} +flute .*cello: bass", out)


def test_a_plan_saved_by_windows_reads_the_same(quartet):
    text = quartet.to_toml()
    assert read_plan(text.replace("\n", "\r\n").encode("utf-8-sig")) == read_plan(text.encode()) == quartet


def test_names_stay_text(quartet):
    name = 'a "b" \\ é\n[[section]]'
    plan = replace(quartet, song=name)
    assert read_plan(plan.to_toml().encode()).song == name


EDITS = {
    "seed": {"players": {"violin": Assignment("harmony", "drive", seed=5), "drums": Assignment("drums", seed=2)}},
    "tune": {"players": {"cello": Assignment("melody"), "flute": Assignment("harmony"), "trumpet": Assignment("rest")}},
    "piano": {"players": {"piano": Assignment("melody and bass", "arpeggio"), "bass-guitar": Assignment("rest")}},
    "register": {
        "players": {"flute": Assignment("melody", register="low"), "bass-guitar": Assignment("bass", "pulse", "high")}
    },
    "rest": {"players": {"drums": Assignment("rest"), "piano": Assignment("rest")}},
    "feel": {"feel": "swung eighths, half-time"},
    "level": {"dynamic": "ff", "fullness": "full", "key": "A major"},
    "chords": {"chords": "Am | Am | F G | N.C. | C | C / / E7 | Bb | Asus4"},
}


@pytest.mark.parametrize("name", ["verse 1", "chorus 1", "chorus 2"])
@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_changes_its_section_and_no_other(band, name, edit):
    plan, before = band
    after = arranged(edited(plan, name, **EDITS[edit]))
    changed = [each.name for each in plan.sections if notes_in(before, ticks(each)) != notes_in(after, ticks(each))]
    assert changed == [name]
    assert faults(after) == []


def test_the_cello_has_verse_2(quartet, engine):
    roles = {"cello": Assignment("melody"), "violin-1": Assignment("harmony", "sustain"), "viola": Assignment("bass")}
    piece, verse = arranged(edited(quartet, "verse 2", roles), engine), ticks(quartet.section("verse 2"))
    tune = [(note.onset, note.pitch % 12) for note in SONG.tracks[0].notes if note.onset in verse]
    cello, violin = ([n for n in part(piece, name).notes if n.onset in verse] for name in ("Cello", "Violin 1"))
    # The violin keeps its upbeat to the chorus.
    assert [(note.onset, note.pitch % 12) for note in cello] == tune[: len(cello)]
    assert [(note.onset, note.pitch % 12) for note in violin[len(cello) - len(tune) :]] == tune[len(cello) :]
    assert len(cello) > 0.8 * len(tune)


def test_this_chord_is_a_minor(quartet, engine):
    bars = quartet.section("chorus 1").chords.split("|")
    piece = arranged(edited(quartet, "chorus 1", chords="|".join([bars[0], "Am", *bars[2:]])), engine)
    under = [note for track in piece.tracks[1:] for note in track.notes if 48 * 13 <= note.onset < 48 * 14]
    assert {0, 9} <= {note.pitch % 12 for note in under} <= {9, 0, 4}
    assert {note.pitch % 12 for note in part(piece, "Cello").notes if note in under} == {9}
    assert [chord_name(each, Key(0, 2)) for each in piece.chords if each.onset == 48 * 13] == ["Am"]


def test_half_time_puts_the_snare_on_three(engine):
    plan = Job(SONG, "drums").plan
    kit = arranged(edited(plan, "chorus 1", feel="half-time"), engine).tracks[0]
    for bar in range(12, 19):
        snares = {note.onset % 48 for note in kit.notes if note.onset // 48 == bar and note.pitch in (37, 38)}
        assert snares & {0, 12, 24, 36} == {24}


def test_a_section_is_swung_for_everyone(band):
    plan, _ = band
    piece, chorus = arranged(edited(plan, "chorus 1", feel="swung eighths")), ticks(plan.section("chorus 1"))
    places = {note[1] % 12 for note in notes_in(piece, chorus)}
    assert 8 in places
    assert not places & {3, 6, 9}


def test_dynamic_register_and_key(quartet):
    verse = ticks(quartet.section("verse 1"))

    def level(plan, field):
        return mean(note[field] for note in notes_in(arranged(plan), verse, "Violin 1"))

    assert level(edited(quartet, "verse 1", dynamic="ff"), 4) > level(edited(quartet, "verse 1", dynamic="p"), 4) + 50
    high, low = (edited(quartet, "verse 1", {"violin-1": Assignment("melody", "", each)}) for each in ("high", "low"))
    assert level(high, 2) > level(low, 2) + 10
    assert arranged(edited(quartet, "verse 1", key="Bm")).keys == [(0, 2, False), (192, 2, True), (576, 2, False)]


@pytest.mark.parametrize(
    ("texture", "places"),
    [("pulse", {0, 12, 24, 36}), ("offbeats", {6, 18, 30, 42}), ("arpeggio", set(range(0, 48, 6)))],
)
def test_a_pattern_keeps_its_rhythm(quartet, engine, texture, places):
    piece = arranged(edited(quartet, "chorus 1", {"viola": Assignment("harmony", texture)}), engine)
    onsets = [note[1] for note in notes_in(piece, ticks(quartet.section("chorus 1")), "Viola")]
    assert {onset % 48 for onset in onsets} == places
    assert len(onsets) > 0.8 * 8 * len(places)


def test_a_player_is_added_from_the_second_chorus(quartet):
    plan = edited(
        replace(quartet, players=["horn", *quartet.players]), "chorus 2", {"horn": Assignment("harmony", "sustain")}
    )
    horn = part(arranged(plan), "Horn").notes
    assert horn
    assert all(note.onset in ticks(plan.section("chorus 2")) for note in horn)


def test_a_return_costs_the_model_little(quartet):
    assert quartet.section("chorus 2").repeats == "chorus 1"
    following, afresh = EchoEngine(), EchoEngine()
    arranged(quartet, following)
    arranged(edited(quartet, "chorus 2", repeats=""), afresh)
    assert len(following.fed) < 0.85 * len(afresh.fed)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            'texture = "drive"',
            'texture = "drvie"',
            r"section '[a-z 12]+': viola: there is no texture 'drvie'; did you mean 'drive'",
        ),
        ('role = "bass"', 'role = "base"', r"section 'intro': cello: .*did you mean 'bass'"),
        ("cello    =", "celo =", r"section 'intro': there is no player 'celo'; did you mean 'cello'"),
        ("dynamic =", "dynamics =", r"section 'intro': .*did you mean 'dynamic'"),
        ("register =", "regster =", r"section 'intro': violin-1: .*did you mean 'register'"),
        ('feel = "straight"', 'feel = "half time, swung eights"', r"section 'intro': .*did you mean 'swung eighths'"),
        ('repeats = "chorus 1"', 'repeats = "chorus1x"', r"section 'chorus 2': repeats: .*did you mean 'chorus 1'"),
        ('chords = "D |', 'chords = "H7 |', r"section 'intro': bar 1: 'H7' is not a chord"),
        ('chords = "D |', 'chords = "D G A |', r"bar 1: 3 chords cannot share 4 beats"),
        ('chords = "D |', 'chords = "', r"section 'intro': the chords fill 3 bars, and the section has 4"),
        ('bars = "5-12"', 'bars = "6-12"', r"section 'verse 1': .*next is bar 5"),
        ('bars = "37-40"', 'bars = "37-38"', r"no section has bars 39-40"),
        ('key = "D major"', 'key = "D lydian"', r"section 'intro': 'D lydian' is not a key"),
        ('"viola", ', '"violla", ', r"players: unknown instrument 'violla'; did you mean 'viola'"),
        ('role = "bass"', 'role = "melody and bass"', r"cello: only a keyboard"),
        ("seed = 0", 'seed = "x"', r"violin-1: seed must be a whole number"),
        ('name = "intro"', "name = intro", r"not valid TOML: .*line \d+"),
        ("format = 1", "format = 2", r"plan format 2; upgrade"),
        ("format = 1", "format = 1\ntranspose = 3", r"another key"),
        ("difficulty =", "dificulty =", r"did you mean 'difficulty'"),
    ],
)
def test_a_mistake_gets_one_line_that_names_the_place(run, quartet, old, new, message):
    Path("plan.toml").write_text(quartet.to_toml().replace(old, new, 1))
    status, _, errors = run(["orchestrate", str(ROOT / "examples/song.mid"), "--plan", "plan.toml"])
    assert (status, errors.count("\n")) == (1, 1)
    assert re.search(f"^error: plan.toml: .*{message}", errors)


@pytest.mark.parametrize(
    ("song", "settings", "message"),
    [
        (SONG, {"instruments": "flute"}, "is for violin-1"),
        (SONG, {"transpose": 2}, "another --transpose"),
        (SONG, {"lead": "cello"}, "cello never has the melody"),
        (ROOT / "examples/waltz.mid", {}, "bars"),
    ],
)
def test_a_plan_is_not_bent_to_another_request(quartet, song, settings, message):
    with pytest.raises(ArrangeError, match=message):
        Job(song, plan=quartet, **settings)


@given(st.integers(0, 11), st.sets(st.integers(1, 11), min_size=1, max_size=5), st.integers(0, 11), st.integers(-6, 6))
@settings(max_examples=400)
def test_every_chord_that_is_named_can_be_read(root, tones, bass, fifths):
    name = chord_name(parse_chord("C")._replace(root=root, intervals=(0, *sorted(tones)), bass=bass), Key(0, fifths))
    chord = parse_chord(name)
    assert (chord.root, chord.bass) == (root, bass)


@pytest.mark.parametrize(
    ("name", "tones"),
    [
        ("Am", "A C E"),
        ("B♭Δ7", "Bb D F A"),
        ("F#ø", "F# A C E"),
        ("Ddim7", "D F Ab B"),
        ("G7sus4", "G C D F"),
        ("E-7(b9)", "E G B D F"),
        ("C6/9", "C E G A D"),
        ("Cm(maj7)", "C Eb G B"),
        ("D5", "D A"),
    ],
)
def test_chord_names(name, tones):
    assert parse_chord(name).tones == [parse_chord(tone).root for tone in tones.split()]


@settings(max_examples=25)
@given(st.data())
def test_any_plan_is_playable_whatever_the_model_wants(band, data):
    plan = band[0]
    pitched = [name for name, each in textures().items() if not each.for_drums and each.rhythm != "voice"]
    jobs = st.builds(
        Assignment,
        st.sampled_from(["melody", "harmony", "bass", "rest"]),
        st.sampled_from(["", *pitched]),
        st.sampled_from(["low", "middle", "high"]),
    )
    for section in plan.sections[1:3]:
        players = {label: data.draw(jobs) for label in plan.players if label != "drums"}
        feel = data.draw(st.sampled_from(["straight", "half-time", "swung sixteenths"]))
        plan = edited(plan, section.name, players, feel=feel, upbeat=data.draw(st.sampled_from(["", *players])))
    assert faults(arranged(plan, WildEngine(0))) == []


def test_everyone_may_rest_in_a_section(band):
    plan = edited(band[0], "intro", dict.fromkeys(band[0].players, Assignment("rest")))
    assert not notes_in(arranged(plan), ticks(plan.section("intro")))


@pytest.mark.parametrize("instruments", ["piano", "flute,viola,cello"])
def test_fullness_sets_how_much_is_played(engine, instruments):
    plan = Job(SONG, instruments).plan
    span = ticks(plan.section("chorus 1"))
    thin, full = (
        notes_in(arranged(edited(plan, "chorus 1", fullness=each), engine), span) for each in ("thin", "full")
    )
    assert len(full) > 1.1 * len(thin)
