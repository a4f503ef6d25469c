"""What the arranger hears in a song, as plain data. `arrange inspect --json` prints it: see docs/usage.md."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from arrange_cli.analysis.analyze import Analysis, analyze
from arrange_cli.analysis.keys import home_key, song_key
from arrange_cli.analysis.melody.finder import find_melody
from arrange_cli.analysis.riff import find_riff
from arrange_cli.files.clock import seconds_at
from arrange_cli.music.chord_names import chord_name
from arrange_cli.music.keys import key_name, tonic
from arrange_cli.music.metre import QUARTER
from arrange_cli.music.passage import is_pitched
from arrange_cli.music.song import Chord, Song
from arrange_cli.planning.bar_numbers import BarNumbers
from arrange_cli.planning.chart import NO_CHORD, Chart


@dataclass
class HeardTrack:
    index: int
    name: str
    program: int
    drums: bool
    notes: int


@dataclass
class HeardChord:
    seconds: float
    name: str
    root: int | None = None  # a pitch class, as is the bass; None for no chord
    intervals: list[int] = field(default_factory=list)
    bass: int | None = None


@dataclass
class HeardKey:
    seconds: float
    name: str
    tonic: int
    minor: bool


@dataclass
class HeardSection:
    seconds: float
    name: str
    bars: str
    key: str
    feel: str
    chords: str
    repeats: str | None  # the section that it is a return of
    exact: bool  # note for note
    sung: bool  # its lead line is the song's own tune, and no stand-in


@dataclass
class HeardRiff:
    track: int
    bars: str  # where it is first played
    times: int


@dataclass
class Hearing:
    title: str
    bars: int
    key: str
    metres: list[str]
    tempo: float
    pickup: float
    melody: int | None
    tracks: list[HeardTrack]
    downbeats: list[float]
    warnings: list[str]
    # A song with only drums has none of these.
    feel: str = "straight"
    voices: int = 0
    riff: HeardRiff | None = None
    sections: list[HeardSection] = field(default_factory=list)
    keys: list[HeardKey] = field(default_factory=list)
    chords: list[HeardChord] = field(default_factory=list)


def hear(song: Song) -> Hearing:
    analysis = analyze(song) if any(is_pitched(track.program) for track in song.tracks) else None
    hearing = Hearing(
        title=song.title,
        bars=len(song.bars),
        key=key_name(home_key(analysis.keys, song.bars[-1].end) if analysis else song_key(song)),
        metres=list(dict.fromkeys(str(bar.metre) for bar in song.bars)),
        tempo=round(song.bpm, 2),
        pickup=song.pickup / QUARTER,
        melody=find_melody(song),
        tracks=[
            HeardTrack(k, track.name, 0 if track.drums else track.program, track.drums, len(track.notes))
            for k, track in enumerate(song.tracks)
        ],
        downbeats=_seconds(song, [bar.start for bar in song.bars[bool(song.pickup) :]]),
        warnings=song.warnings,
    )
    if analysis:
        bar_feels = [feel for section, feel in zip(analysis.sections, analysis.feels) for _ in section.bars]
        hearing.feel, hearing.voices = Counter(bar_feels).most_common(1)[0][0], len(analysis.voices)
        hearing.sections, hearing.chords = _sections(analysis), _chords(analysis)
        if riff := find_riff(song, analysis.passage, analysis.tune, analysis.sections):
            hearing.riff = HeardRiff(riff.track, BarNumbers(song, analysis.passage).text(riff.bars), len(riff.starts))
        times = _seconds(song, [key.onset for key in analysis.keys])
        hearing.keys = [HeardKey(at, key_name(key), tonic(key), key.minor) for at, key in zip(times, analysis.keys)]
    return hearing


def _seconds(song: Song, ticks: Sequence[int]) -> list[float]:
    return list(seconds_at(song, ticks).round(3).tolist())


def _sections(analysis: Analysis) -> list[HeardSection]:
    song, edges, found = analysis.song, analysis.passage.edges, []
    numbers, chart = BarNumbers(song, analysis.passage), Chart(song, analysis.chords)
    for section, feel, at in zip(analysis.sections, analysis.feels, _seconds(song, analysis.section_starts)):
        key = analysis.key_at(edges[section.first])
        first = next(each for each in analysis.sections if each.label == section.label)
        chords = chart.text(edges[section.first], edges[section.stop], key)
        repeats = None if first is section else first.name
        bars = numbers.text(section.bars)
        found.append(
            HeardSection(at, section.name, bars, key_name(key), feel, chords, repeats, section.exact, section.sung)
        )
    return found


def _chords(analysis: Analysis) -> list[HeardChord]:
    """An entry for each change, and for each gap."""
    starts: dict[int, Chord | None] = {0: None}
    for chord in analysis.chords:
        starts |= {chord.onset: chord, chord.onset + chord.duration: None}
    found: list[HeardChord] = []
    for at, (tick, each) in zip(_seconds(analysis.song, list(starts)), starts.items()):
        name = chord_name(each, analysis.key_at(tick)) if each else NO_CHORD
        if not found or found[-1].name != name:
            found.append(
                HeardChord(at, name, each.root, list(each.intervals), each.bass) if each else HeardChord(at, name)
            )
    return found
