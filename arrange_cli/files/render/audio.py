"""Playing a song's MIDI on a SoundFont, as WAV or MP3."""

from __future__ import annotations

import io
import subprocess
import sys
import wave
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from importlib.metadata import distribution
from itertools import zip_longest
from pathlib import Path

import lameenc
import mido
import numpy as np
from numpy.typing import ArrayLike

from arrange_cli.errors import ArrangeError
from arrange_cli.files.midi.events import Chunk, dump, is_attack, load, ports, tempo_map, tick_of
from arrange_cli.files.midi.raw_tracks import PEDAL, VOLUME
from arrange_cli.files.midi.sysex import DRUM_CHANNEL
from arrange_cli.files.midi.tuning import retuned
from arrange_cli.files.midi.writer import midi_bytes, timeline_of
from arrange_cli.music.song import Piece
from arrange_cli.music.timeline import Lane, Timeline, follow

RATE = 48_000  # the synthesizer's own
LONGEST_MINUTES = 180
_PEAK = 29_000  # a decibel under full scale, which leaves the MP3 encoder room
_MELODIC = [channel for channel in range(16) if channel != DRUM_CHANNEL]
# The synthesizer keeps the interpreter to itself while it plays, so each stretch gets a process.
_SYNTHESIZER = (
    "import sys, midirenderer; font, midi = open(sys.argv[1], 'rb').read(), sys.stdin.buffer.read(); "
    "sys.stdout.buffer.write(midirenderer.render_wave_from(font, midi))"
)
_WORKERS = 4
# In milliseconds:
_LONGEST_NOTE = 120_000
_DECAY = 2_000
_PEDALLED_DECAY = 12_000


@dataclass
class Performance:
    """A song's MIDI output in real time."""

    line: Timeline
    ticks: np.ndarray  # file ticks ...
    times: np.ndarray  # ... and their seconds
    lanes: list[tuple[bool, Chunk]]  # whether each is a kit, and its messages at milliseconds

    def seconds(self, grid: ArrayLike) -> np.ndarray:
        return follow(self.line.to_ticks(grid), self.ticks, self.times)


def perform(song: Piece) -> Performance:
    resolution, chunks = load(midi_bytes(song), [])
    chunks = retuned(chunks, resolution)  # the synthesizer passes over key shifts
    ticks, tempos = tempo_map(chunks)
    times = np.r_[0, np.cumsum(np.diff(ticks) * tempos / resolution / 1e6)]
    lanes: dict[Lane, Chunk] = defaultdict(list)
    for chunk, port in zip(chunks, ports(chunks)):
        moments = np.rint(1000 * follow([tick for tick, _ in chunk], ticks, times)).astype(int).tolist()
        for moment, (_, message) in zip(moments, chunk):
            if not message.is_meta and hasattr(message, "channel"):
                lanes[port, message.channel].append((moment, message))
    kits = {events.lane: song.tracks[k].drums for k, events in song.copied.items()}
    played = [
        (kits.get(lane, lane[1] == DRUM_CHANNEL), sorted(events, key=tick_of))
        for lane, events in lanes.items()
        if any(is_attack(message) for _, message in events)
    ]
    return Performance(timeline_of(song), ticks, times, played)


def _bands(performance: Performance) -> Iterator[dict[int, Chunk]]:
    """The lanes by channel, as many at a time as the synthesizer has channels: fifteen and a kit."""
    melodic = [events for kit, events in performance.lanes if not kit]
    groups = [melodic[first : first + len(_MELODIC)] for first in range(0, len(melodic), len(_MELODIC))]
    for group, drums in zip_longest(groups, [events for kit, events in performance.lanes if kit]):
        yield dict(zip(_MELODIC, group or ())) | ({DRUM_CHANNEL: drums} if drums else {})


def _stretch(events: Chunk, start: int, length: int) -> tuple[Chunk, int]:
    """The notes struck in one stretch, with all that they hear, timed from its start; and when the last is let go."""
    kept: Chunk = []
    held: set[int] = set()
    pedalled, released = False, 0
    for moment, message in events:
        now = moment - start
        if now >= length and not held and (not pedalled or now > released + _PEDALLED_DECAY):
            break
        if is_attack(message):
            if not 0 <= now < length:
                continue
            held.add(message.note)
            released = now
        elif message.type in ("note_on", "note_off"):
            if message.note not in held:
                continue
            held.remove(message.note)
            released = now
        elif message.is_cc(PEDAL):
            if pedalled and released:
                released = min(now, released + _PEDALLED_DECAY)
            pedalled = message.value >= 64
        kept.append((max(now, 0), message))
    return kept, released


def _midi(band: dict[int, Chunk], length: int, volume: float) -> bytes:
    chunks = []
    for channel, events in band.items():
        chunk: Chunk = []
        for moment, message in [(0, mido.Message("control_change", control=VOLUME, value=100)), *events]:
            if message.is_cc(VOLUME):
                message = message.copy(value=round(message.value * volume))
            if moment < length:
                chunk.append((moment, message if message.channel == channel else message.copy(channel=channel)))
        chunks.append([*chunk, (length, mido.Message("control_change", channel=channel, control=PEDAL))])
    return dump(500, chunks)  # at the default tempo a tick is then a millisecond


def _synthesize(font: Path, band: dict[int, Chunk], length: int) -> np.ndarray:
    """Stereo samples at the level of the MIDI's own volumes. It plays quietly enough not to clip, and scales back."""
    volume = 0.7 if len(band) < 6 else 0.5
    while True:
        command = [sys.executable, "-P", "-c", _SYNTHESIZER, str(font)]
        done = subprocess.run(command, input=_midi(band, length, volume), capture_output=True)
        if done.returncode:
            cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            raise ArrangeError(f"cannot play the SoundFont {font}: {cause}")
        with wave.open(io.BytesIO(done.stdout)) as file:
            samples = np.frombuffer(file.readframes(file.getnframes()), "<i2").reshape(-1, 2)
        if _peak(samples) < 32_767:
            return samples * np.float32(volume**-2)  # General MIDI's volume curve
        volume /= 2


def _peak(samples: np.ndarray) -> float:
    return max(float(samples.max(initial=1)), -float(samples.min(initial=0)))


def _mixed(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    shorter, longer = sorted((one, other), key=len)
    longer[: len(shorter)] += shorter
    return longer


def render(performance: Performance, soundfont: Path | None = None) -> list[np.ndarray]:
    """Blocks of 16-bit stereo samples, as loud as they can safely be.

    The song is played in stretches, side by side. Each has its own notes to their ends, so the stretches add up to it.
    """
    font = soundfont or Path(str(distribution("pretty_midi").locate_file("pretty_midi/TimGM6mb.sf2")))
    last = max((at for _, events in performance.lanes for at, message in events if is_attack(message)), default=0)
    if last > LONGEST_MINUTES * 60_000:
        raise ArrangeError(f"the song lasts {last // 60_000:,} minutes; the limit for sound is {LONGEST_MINUTES}")
    step = min(max(last // _WORKERS + 1, 10_000), 60_000)
    starts = range(0, last + 1, step)

    def play(start: int) -> np.ndarray:
        mix = np.zeros(((step if start != starts[-1] else _DECAY) * RATE // 1000, 2), np.float32)
        for band in _bands(performance):
            cuts = {channel: _stretch(events, start, step) for channel, events in band.items()}
            length = min(max(released for _, released in cuts.values()), step + _LONGEST_NOTE) + _DECAY
            mix = _mixed(mix, _synthesize(font, {channel: events for channel, (events, _) in cuts.items()}, length))
        return mix

    finished = []  # each stretch in 16 bits at full level, and the peak that it really has
    ringing = np.zeros((0, 2), np.float32)
    with ThreadPoolExecutor(_WORKERS) as pool:
        for start, sound in zip(starts, pool.map(play, starts)):
            mix = _mixed(ringing, sound)
            own, ringing = np.split(mix, [step * RATE // 1000 if start != starts[-1] else len(mix)])
            finished.append((_scaled(own, _PEAK / (peak := _peak(own))), peak))
    loudest = max(peak for _, peak in finished)
    return [_scaled(samples, peak / loudest, samples) for samples, peak in finished]


def _scaled(samples: np.ndarray, gain: float, into: np.ndarray | None = None) -> np.ndarray:
    out = np.empty(samples.shape, "<i2") if into is None else into
    return np.multiply(samples, np.float32(gain), out=out, casting="unsafe")


def wav_bytes(blocks: list[np.ndarray]) -> bytes:
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as file:
        file.setparams((2, 2, RATE, 0, "NONE", ""))
        for samples in blocks:
            file.writeframes(samples.data)
    return buffer.getvalue()


def mp3_bytes(blocks: list[np.ndarray], kilobits: int = 160) -> bytes:
    encoder = lameenc.Encoder()
    encoder.set_channels(2)
    encoder.set_in_sample_rate(RATE)
    encoder.set_bit_rate(kilobits)
    encoder.set_quality(7)
    frames = [encoder.encode(samples.tobytes()) for samples in blocks]
    return b"".join([*frames, encoder.flush()])
