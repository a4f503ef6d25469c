import io
import shutil
import subprocess
import wave
import zipfile
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from scores import line, pianist, player, score
from test_tuning import UP_TWO, tuned

from arrange_cli.errors import ArrangeError
from arrange_cli.files.midi.events import is_attack
from arrange_cli.files.notation.layout import lay_out
from arrange_cli.files.read import read_song
from arrange_cli.files.render import audio
from arrange_cli.files.render.engraving import engrave
from arrange_cli.files.write import check_output, write_song
from arrange_cli.music.song import Chord, Key, Lyric, Mark, Note, Tempo

MARKUP = '</script><img src=x onerror="alert(1)">'
TYPST = '#panic("x") $a$ *b*'


def duo(name="Violin 1"):
    tune = player("violin", line([12] * 16, [69, 71, 72, 74] * 4), name, lyrics=[Lyric(0, "<b>&amp;")])
    return score(tune, *pianist(line([48], 64, 144), line([48], 48, 144)), marks=[Mark(48, "A")])


@pytest.mark.parametrize("extension", [".mid", ".MusicXML", ".xml", ".mxl", ".pdf", ".wav", ".mp3", ".html"])
def test_the_same_song_gives_the_same_bytes(tmp_path, extension):
    paths = [tmp_path / f"{name}{extension}" for name in ("one", "two")]
    for path in paths:
        assert write_song(duo(), duo(), path) == [path]
    assert paths[0].read_bytes() == paths[1].read_bytes() != b""
    assert sorted(tmp_path.iterdir()) == paths


def test_an_mxl_is_the_musicxml_packed(tmp_path):
    for name in ("a.mxl", "a.musicxml"):
        write_song(duo(), duo(), tmp_path / name)
    with zipfile.ZipFile(tmp_path / "a.mxl") as archive:
        assert archive.namelist()[0] == "mimetype"
        assert archive.read("score.musicxml") == (tmp_path / "a.musicxml").read_bytes()


@pytest.mark.parametrize(
    ("name", "cause"),
    [("a.docx", "must end in"), ("a", "must end in"), ("no/a.mid", "no folder"), ("folder.pdf", "is a folder")],
)
def test_an_output_that_cannot_be_written_is_refused(tmp_path, name, cause):
    (tmp_path / "folder.pdf").mkdir()
    with pytest.raises(ArrangeError, match=cause):
        check_output(tmp_path / name)


def test_a_missing_extra_names_its_install_command(tmp_path, monkeypatch):
    monkeypatch.setattr("arrange_cli.errors.find_spec", lambda module: None)
    for name, extra in (("a.pdf", "pdf"), ("a.mp3", "audio"), ("a.html", "audio")):
        with pytest.raises(ArrangeError, match=rf"pip install .*\[{extra}\]"):
            check_output(tmp_path / name)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (None, "cannot read"),
        (b"MThd" * 9, "not a SoundFont"),
        (b"RIFF\xff\xff\0\0sfbk", "cut short"),
        (b"RIFF\x1c\0\0\0sfbkLIST\x10\0\0\0INFOifil\4\0\0\0\3\0\1\0", "compressed"),
        (b"RIFF\x08\0\0\0sfbkjunk", "cannot play"),
    ],
)
def test_a_bad_soundfont_gets_one_line_and_spoils_nothing(tmp_path, data, cause):
    font, out = tmp_path / "font.sf2", tmp_path / "a.wav"
    out.write_bytes(b"earlier")
    if data:
        font.write_bytes(data)
    with pytest.raises(ArrangeError, match=cause) as caught:
        write_song(duo(), duo(), out, soundfont=font)
    assert "\n" not in str(caught.value)
    assert out.read_bytes() == b"earlier"


def test_parts_replace_only_their_own_unchanged_selves(tmp_path):
    def write(song):
        return [path.name for path in write_song(song, song, tmp_path / "a.pdf", parts=True)]

    (tmp_path / "a-piano.pdf").write_bytes(b"mine")
    assert write(duo()) == write(replace(duo(), title="New")) == ["a.pdf", "a-violin-1.pdf", "a-piano (2).pdf"]
    annotated = (tmp_path / "a-violin-1.pdf").read_bytes() + b"bowings"
    (tmp_path / "a-violin-1.pdf").write_bytes(annotated)
    assert write(duo())[1] == "a-violin-1 (2).pdf"
    assert [(tmp_path / name).read_bytes() for name in ("a-piano.pdf", "a-violin-1.pdf")] == [b"mine", annotated]


def test_part_names_are_safe_and_distinct(tmp_path):
    song = score(*(player("flute", line([48], 72), name) for name in ("../Up: <1>", "..\\up 1", "???", "é" * 300)))
    paths = write_song(song, song, tmp_path / "a.pdf", parts=True)
    assert [path.stem for path in paths] == ["a", "a-up-1", "a-up-1 (2)", "a-part", "a-" + "é" * 40]
    assert sorted(tmp_path.iterdir()) == sorted(paths)


def test_an_engraved_part_keeps_marks_over_its_rests():
    laid_out = lay_out(duo())
    (page,) = engrave(laid_out, laid_out.parts[1])
    assert page.count('class="multiRest"') == 1
    assert ">A<" in page and "♩" in page and "Leipzig" not in page


def test_an_added_tone_is_engraved_once():
    (page,) = engrave(lay_out(score(player("guitar", line([48], 60)), chords=[Chord(0, 48, 0, (0, 4, 7, 2), 0)])))
    assert ">Cadd9\xa0" in page and page.count("add9") == 1


@pytest.mark.parametrize("first", [0, 1])
def test_each_staff_is_engraved_with_its_own_key_change(first):
    band = [player(name, line([48] * 2, 60)) for name in ("drums", "clarinet", "flute")][first:]
    (page,) = engrave(lay_out(score(*band, keys=[Key(0, 0), Key(48, 1)])))
    last_bar = ElementTree.fromstring(page).findall(".//{*}g[@class='measure']")[-1]
    sharps = [len(staff.findall(".//*[@class='keyAccid']")) for staff in last_bar.findall("*[@class='staff']")]
    assert sharps == [0, 3, 1][first:]


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs Poppler")
def test_a_pdf_prints_markup_as_text(tmp_path):
    song = replace(duo("<i>#x</i>"), title=TYPST)
    for path in write_song(song, song, tmp_path / "a.pdf", parts=True)[:2]:
        done = subprocess.run(["pdftotext", path, "-"], capture_output=True, text=True, check=True)
        assert all(text in done.stdout for text in (TYPST, "<i>#x</i>", "<b>&amp;"))
        assert not done.stderr


def sound(song):
    with wave.open(io.BytesIO(audio.wav_bytes(audio.render(audio.perform(song))))) as file:
        assert (file.getnchannels(), file.getframerate()) == (2, audio.RATE)
        return np.frombuffer(file.readframes(file.getnframes()), "<i2").reshape(-1, 2).astype(float)


def between(samples, start, end):
    return samples[int(start * audio.RATE) : int(end * audio.RATE)].mean(1)


def strongest_pitch(samples):
    hertz = np.abs(np.fft.rfft(samples)).argmax() * audio.RATE / len(samples)
    return round(69 + 12 * np.log2(hertz / 440))


def test_twenty_players_each_sound_their_own_note():
    samples = sound(score(*(player("recorder", line([12], 72 + k, 12 * k)) for k in range(20))))
    assert [strongest_pitch(between(samples, k / 2 + 0.2, k / 2 + 0.45)) for k in range(20)] == list(range(72, 92))


def test_a_loud_band_does_not_clip():
    chord = [Note(0, pitch, 24, 127) for pitch in (48, 55, 60, 64, 67, 72)]
    samples = sound(score(*(player("trumpet", chord) for _ in range(24))))
    peak = np.abs(samples).max()
    assert 25_000 < peak < 32_000
    assert (np.abs(samples) > 0.99 * peak).sum() < 50


def test_sound_follows_the_tempo_and_holds_long_and_pedalled_notes():
    tracks = [
        player("recorder", line([12], 84, 276)),
        player("organ", line([12], 60, 96), pedal=[(96, 180)], pan=0),
    ]
    samples = sound(score(*tracks, tempos=[Tempo(0, 120), Tempo(48, 60)]))
    loudness = [between(samples, at, at + 0.3).std() for at in (5.6, 6.1, 12.5, 20.6, 21.1)]
    assert [level > 300 for level in loudness] == [False, True, True, False, True]
    assert len(samples) > 23 * audio.RATE


def test_a_kept_track_sounds_under_its_files_key_shift():
    played = [
        [message.note for _, events in audio.perform(song).lanes for _, message in events if is_attack(message)]
        for song in (tuned(), tuned(*UP_TWO["GS master"]))
    ]
    assert max(played[1]) == max(played[0]) + 2


def test_a_silent_arrangement_is_silence():
    assert not sound(score(player("flute", []))).any()


def test_kept_tracks_sound_at_the_times_of_their_notes():
    song = read_song(Path(__file__).parent.parent / "examples" / "song.mid")
    kit = next(track for track in song.tracks if track.drums)
    performance = audio.perform(replace(song, tracks=[kit]))
    ((drums, events),) = performance.lanes
    attacks = [at / 1000 for at, message in events if message.type == "note_on" and message.velocity]
    assert drums
    assert np.allclose(performance.seconds([note.onset for note in kit.notes]), attacks, atol=0.05)


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_the_page_plays_offline_and_shows_markup_as_text(tmp_path):
    from playwright.sync_api import sync_playwright

    song = replace(duo(MARKUP), title=MARKUP, marks=[Mark(48, MARKUP)])
    (path,) = write_song(song, song, tmp_path / "a.html")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--mute-audio"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
        page = browser.new_page()
        problems, requests = [], []
        for event in ("pageerror", "console", "dialog"):
            page.on(event, lambda problem: problems.append(problem))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(path.as_uri())

        def rolls():
            return page.evaluate("[...document.querySelectorAll('canvas')].map((canvas) => canvas.toDataURL())")

        assert page.title() == page.inner_text("h1") == page.inner_text("#source li") == MARKUP
        assert MARKUP in page.text_content("#score") and "<b>&amp;" in page.text_content("#score")
        assert page.locator("img").count() == 0
        before = rolls()
        page.keyboard.press("Space")
        page.wait_for_function("() => document.querySelector('audio').currentTime > 0.3")
        page.keyboard.press("Space")
        assert all(one != other for one, other in zip(before, rolls(), strict=True))
        page.locator("#score .measure").nth(2).dispatch_event("click")
        page.locator("#score .measure").nth(2).and_(page.locator(".playing")).wait_for(state="attached")
        assert page.evaluate("document.querySelector('audio').currentTime") == pytest.approx(4, abs=0.01)
        assert page.evaluate("document.querySelector('audio').duration") == pytest.approx(10, abs=0.2)
        browser.close()
    assert not problems
    assert all(url.startswith(("file:", "blob:")) for url in requests)
