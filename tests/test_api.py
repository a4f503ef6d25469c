"""The library: what goes in, what comes out, and the paper's method."""

import io
import logging
from pathlib import Path

import numpy as np
import pretty_midi
import pytest
from building import chunks, midi
from conftest import ROOT
from engines import EchoEngine, WildEngine

import arrange_cli
from arrange_cli import ArrangeError, Job
from arrange_cli.generation.costs import Choice, drums, pitch, rhythm
from arrange_cli.remiz import vocabulary as v
from arrange_cli.styles import cost_weights

WALTZ, SHEET, SMALL = ROOT / "examples/waltz.mid", ROOT / "examples/lead-sheet.musicxml", midi(chunks())


def made(song, instruments="flute,cello", engine=None, seed=1, **settings):
    return Job(song, instruments, **settings).run([seed], engine or EchoEngine())[0]


def music(arrangement):
    return [[note[:3] for note in track.notes] for track in arrangement.song.tracks]


@pytest.mark.parametrize("path", [WALTZ, SHEET])
def test_a_song_is_a_path_bytes_or_a_file_object(path):
    with path.open("rb") as file:
        forms = [str(path), path.read_bytes(), io.BytesIO(path.read_bytes()), file]
        assert [music(made(form)) for form in forms] == [music(made(path))] * 4


def test_pretty_midi_goes_in_and_comes_out():
    arrangement = made(pretty_midi.PrettyMIDI(io.BytesIO(SMALL)))
    assert music(arrangement) == music(made(SMALL))
    counts = [(each.name, len(each.notes)) for each in arrangement.to_pretty_midi().instruments]
    assert counts == [(part.name, len(part.notes)) for part in arrangement.song.tracks]


def test_an_arrangement_is_a_song(tmp_path):
    (tmp_path / "song.mid").write_bytes(SMALL)
    duet = made(tmp_path / "song.mid")
    trio = made(duet, "drums", with_song=True)
    assert [track.name for track in trio.song.tracks] == ["Flute", "Cello", "Drums"]
    with pytest.raises(ArrangeError, match="never overwritten"):
        trio.save(tmp_path / "song.mid")


def test_a_file_object_gets_what_a_path_gets(tmp_path):
    arrangement = made(SMALL)
    for extension in ("mid", "musicxml", "toml"):
        arrangement.save(unnamed := io.BytesIO(), format=extension)
        with (tmp_path / f"opened.{extension}").open("wb") as named:
            arrangement.save(named)
        (path,) = arrangement.save(tmp_path / f"song.{extension}")
        assert unnamed.getvalue() == Path(named.name).read_bytes() == path.read_bytes()


@pytest.mark.parametrize(
    ("keep", "instruments", "names"),
    [
        ("all", "flute", ["Tune", "Piano", "Bass", "Drums", "Flute"]),
        ("all", "drums", ["Tune", "Piano", "Bass", "Drums"]),
        ("0-1,drums", "cello", ["Tune", "Piano", "Drums", "Cello"]),
        (np.arange(1, 3), "flute", ["Piano", "Bass", "Flute"]),
    ],
)
def test_keep_takes_all_and_ranges(keep, instruments, names):
    assert [track.name for track in made(SMALL, instruments, keep=keep).song.tracks] == names


@pytest.mark.parametrize(
    "call",
    [
        lambda: arrange_cli.piano(7),
        lambda: arrange_cli.piano(None),
        lambda: arrange_cli.piano("a\0.mid"),
        lambda: arrange_cli.piano(io.StringIO("MThd")),
        lambda: arrange_cli.piano(SMALL, creativity="high"),
        lambda: arrange_cli.piano(SMALL, transpose=1.5),
        lambda: arrange_cli.piano(SMALL, seed="one"),
        lambda: arrange_cli.piano(SMALL, keep=[0.5]),
        lambda: arrange_cli.piano(SMALL, dificulty="easy"),
        lambda: arrange_cli.piano(SMALL, metre=(3, 4)),
        lambda: arrange_cli.piano(SMALL, weights=3),
        lambda: arrange_cli.piano(SMALL, plan={}),
        lambda: arrange_cli.piano(SMALL, plan=arrange_cli.Plan("", ["piano"], ["verse"])),
        lambda: arrange_cli.piano(SMALL, costs={"leap": "no"}),
        lambda: arrange_cli.piano(SMALL, costs={"laep": 0}),
        lambda: arrange_cli.orchestrate(SMALL, [None]),
        lambda: arrange_cli.orchestrate(SMALL, ensemble=4),
        lambda: arrange_cli.analyze(SMALL, pickup="1"),
        lambda: arrange_cli.detokenize(b"b-1"),
        lambda: Job(SMALL, "piano").run(1),
        lambda: Job(SMALL, "piano").run([1], "cpu"),
        lambda: Job(SMALL, "piano").run([1], progress=3),
        lambda: arrange_cli.load_engine(3),
        lambda: arrange_cli.piano(SMALL, ensemble="satb"),
        lambda: arrange_cli.drums(SMALL, solo="no"),
        lambda: arrange_cli.Options(transpose="a"),
        lambda: arrange_cli.read_plan("format = 1\n"),
        lambda: made(SMALL).save("a\0.mid"),
        lambda: made(SMALL).save(3),
        lambda: made(SMALL).save(io.StringIO()),
        lambda: made(SMALL).save(io.BytesIO(), format="doc"),
    ],
)
def test_a_wrong_type_is_one_line(call):
    with pytest.raises(ArrangeError, match=r"^[^\n]+$"):
        call()


def test_tokens_and_the_analysis_are_public():
    tokens = arrange_cli.tokenize(SMALL)
    assert arrange_cli.tokenize(arrange_cli.detokenize(tokens)) == tokens
    heard = arrange_cli.analyze(SMALL)
    assert (heard.key, heard.feel, heard.downbeats[:2]) == ("D major", "straight", [0, 2.4])
    assert [chord.name for chord in heard.chords] == ["D", "G", "Em", "A", "D", "Bm", "A", "D", "N.C."]


def test_a_song_with_only_drums_is_inspected():
    heard = arrange_cli.analyze(midi([chunks()[0], chunks()[4]]))
    assert (heard.bars, heard.sections, heard.melody) == (8, [], None)


def test_each_cost_has_one_weight_and_can_be_switched_off():
    choices = [each for module in (pitch, rhythm, drums) for each in vars(module).values() if isinstance(each, Choice)]
    assert sorted(cost.__name__ for choice in choices for cost, _ in choice.costs) == sorted(cost_weights())

    def leaps(**costs):
        line = made(WALTZ, "flute,viola,cello", costs=costs).song.tracks[1].notes
        return sum(abs(after.pitch - before.pitch) for before, after in zip(line, line[1:])) / len(line)

    assert leaps() < 0.8 * leaps(leap=0, off_aim=0)


def test_a_choice_is_explained(caplog):
    with caplog.at_level(logging.DEBUG, "arrange_cli.choices"):
        made(SMALL, "flute,viola,cello")
    assert any(message.startswith("Viola, tick ") and "'off_aim': " in message for message in caplog.messages)


def words(tokens):
    return " ".join(v.WORDS[token] for token in tokens)


def test_the_papers_prompt_has_pooled_notes_and_the_instruments_as_typed():
    engine = EchoEngine()
    arrangement = made(SMALL, "cello,oboe,electric guitar", engine, method="paper")
    assert [part.name for part in arrangement.song.tracks] == ["Cello", "Oboe", "Electric Guitar"]
    content = "o-0 p-72 p-55 p-52 p-48 p-36 o-12 p-36 o-18 p-76 o-24 p-79 p-36 o-36 p-76 p-36"
    assert words(engine.fed[0]) == f"[BOS] [BAND] s-4/4 t-7 [CONTENT] {content} [INST] i-42 i-68 i-26 [SEP] i-42"
    made(SMALL, "piano", engine := EchoEngine(), method="paper")
    assert words(engine.fed[0]).startswith("[BOS] [PIANO] s-4/4 t-7 [CONTENT] o-0 p-72 d-18 p-55 d-48")


def test_the_papers_method_keeps_to_the_ranges_whatever_the_model_wants():
    for part in made(SMALL, "flute,tuba,drums", WildEngine(0), method="paper").song.tracks:
        low, high = (35, 81) if part.drums else part.instrument.range
        assert part.notes
        assert all(low <= note.pitch <= high and note.end <= 8 * 48 for note in part.notes)


def test_by_the_papers_method_the_model_writes_the_tune(engine):
    def written(seed, **settings):
        return music(made(SMALL, "flute,violin,cello", engine, seed, method="paper", **settings))

    tune = {(note.onset, note.pitch % 12) for note in Job(SMALL, "piano").source.tracks[0].notes}
    greedy = written(1, top_k=1)
    assert len(tune & {(onset, pitch % 12) for onset, pitch, _ in greedy[0]}) > 0.8 * len(tune)
    assert greedy == written(2, temperature=0) != written(2, temperature=2)


@pytest.mark.parametrize("command", ["orchestrate -i violin,cello", "piano", "drums"])
def test_every_command_takes_the_papers_method(run, monkeypatch, command):
    Path("small.mid").write_bytes(SMALL)
    monkeypatch.setattr("arrange_cli.cli.batch.load_engine", lambda *_: EchoEngine())
    assert run(f"{command} small.mid --method paper --temperature 0.9 --top-k 5 -o out.mid -o out.musicxml")[0] == 0
    assert "no --difficulty" in run(f"{command} small.mid --method paper --difficulty easy")[2]
