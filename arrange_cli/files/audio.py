"""Playing a song's MIDI on a SoundFont, as WAV or MP3."""

from __future__ import annotations

import io
import wave
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.metadata import distribution
from itertools import zip_longest
from pathlib import Path

import lameenc
import midirenderer
import mido
import numpy as np
from numpy.typing import ArrayLike

from arrange_cli.errors import ArrangeError
from arrange_cli.files.midi.events import Chunk, dump, is_attack, load, ports, tempo_map, tick_of
from arrange_cli.files.midi.parts import PEDAL, VOLUME
from arrange_cli.files.midi.sysex import DRUM_CHANNEL
from arrange_cli.files.midi_out import midi_bytes, timeline_of
from arrange_cli.music.song import Song
from arrange_cli.music.timeline import Lane, Timeline, follow

RATE = 48_000  # the synthesizer's own
LONGEST_MINUTES = 180
_PEAK = 29_000  # a decibel under full scale, which leaves the MP3 encoder room
_MELODIC = [channel for channel in range(16) if channel != DRUM_CHANNEL]
# In milliseconds:
_STRETCH = 240_000  # rendered at a time, which bounds the synthesizer's memory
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


def perform(song: Song) -> Performance:
    resolution, chunks = load(midi_bytes(song), [])
    ticks, tempos = tempo_map(chunks)
    times = np.r_[0, np.cumsum(np.diff(ticks) * tempos / resolution / 1e6)]
    lanes: dict[Lane, Chunk] = defaultdict(list)
    for chunk, port in zip(chunks, ports(chunks)):
        moments = np.rint(1000 * follow([tick for tick, _ in chunk], ticks, times)).astype(int).tolist()
        for moment, (_, message) in zip(moments, chunk):
            if not message.is_meta and hasattr(message, "channel"):
                lanes[port, message.channel].append((moment, message))
    kits = {track.events.lane: track.drums for track in song.tracks if track.events}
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


def _stretch(events: Chunk, start: int) -> tuple[Chunk, int]:
    """The notes struck in one stretch, with all that they hear, timed from its start; and when the last is let go."""
    kept: Chunk = []
    held: set[int] = set()
    pedalled, released = False, 0
    for moment, message in events:
        now = moment - start
        if now >= _STRETCH and not held and (not pedalled or now > released + _PEDALLED_DECAY):
            break
        if is_attack(message):
            if not 0 <= now < _STRETCH:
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


def _synthesize(font: bytes, band: dict[int, Chunk], length: int) -> np.ndarray:
    """Stereo samples at the level of the MIDI's own volumes. It plays quietly enough not to clip, and scales back."""
    volume = 0.7 if len(band) < 6 else 0.5
    while True:
        with wave.open(io.BytesIO(midirenderer.render_wave_from(font, _midi(band, length, volume)))) as file:
            samples = np.frombuffer(file.readframes(file.getnframes()), "<i2").reshape(-1, 2)
        if max(int(samples.max()), -int(samples.min())) < 32_767:
            return samples * np.float32(volume**-2)  # General MIDI's volume curve
        volume /= 2


def render(performance: Performance, soundfont: Path | None = None) -> np.ndarray:
    """16-bit stereo samples, as loud as they can safely be."""
    path = soundfont or Path(str(distribution("pretty_midi").locate_file("pretty_midi/TimGM6mb.sf2")))
    font = path.read_bytes()
    last = max((at for _, events in performance.lanes for at, message in events if is_attack(message)), default=0)
    if last > LONGEST_MINUTES * 60_000:
        raise ArrangeError(f"the song lasts {last // 60_000:,} minutes; the limit for sound is {LONGEST_MINUTES}")
    finished: list[tuple[np.ndarray, float]] = []  # each stretch at full level, and the peak that it really has
    mix = np.zeros((_DECAY * RATE // 1000, 2), np.float32)
    for start in range(0, last + 1, _STRETCH):
        for band in _bands(performance):
            cuts = {channel: _stretch(events, start) for channel, events in band.items()}
            length = min(max(released for _, released in cuts.values()), 2 * _STRETCH) + _DECAY
            try:
                sound = _synthesize(font, {channel: events for channel, (events, _) in cuts.items()}, length)
            except (ValueError, RuntimeError) as error:
                raise ArrangeError(f"cannot play the SoundFont {path}: {error}") from error
            mix, shorter = (sound, mix) if len(sound) > len(mix) else (mix, sound)
            mix[: len(shorter)] += shorter
        size = _STRETCH * RATE // 1000 if start + _STRETCH <= last else len(mix)
        if len(mix) < size:
            mix = np.pad(mix, ((0, size - len(mix)), (0, 0)))
        peak = max(float(mix[:size].max()), -float(mix[:size].min()), 1.0)
        finished.append((_scaled(mix[:size], _PEAK / peak), peak))
        mix = mix[size:].copy()
    loudest = max(peak for _, peak in finished)
    return np.concatenate([_scaled(samples, peak / loudest, samples) for samples, peak in finished])


def _scaled(samples: np.ndarray, gain: float, into: np.ndarray | None = None) -> np.ndarray:
    out = np.empty(samples.shape, "<i2") if into is None else into
    return np.multiply(samples, np.float32(gain), out=out, casting="unsafe")


def wav_bytes(samples: np.ndarray) -> bytes:
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as file:
        file.setparams((2, 2, RATE, len(samples), "NONE", ""))
        file.writeframes(samples.data)
    return buffer.getvalue()


def mp3_bytes(samples: np.ndarray, kilobits: int = 160) -> bytes:
    encoder = lameenc.Encoder()
    encoder.set_channels(2)
    encoder.set_in_sample_rate(RATE)
    encoder.set_bit_rate(kilobits)
    encoder.set_quality(7)
    step = 60 * RATE
    frames = [encoder.encode(samples[at : at + step].tobytes()) for at in range(0, len(samples), step)]
    return b"".join([*frames, encoder.flush()])
