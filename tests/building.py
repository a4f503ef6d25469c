"""MIDI and MusicXML files built byte by byte, and one small song to put in them.

A chunk is a list of (tick, event bytes). A note is (start, length, pitch), in quarter notes.
"""

import io

import mido

from arrange_cli.files.read import parse_song

TRIADS = [
    (50, 54, 57),
    (55, 59, 62),
    (52, 55, 59),
    (57, 61, 64),
    (50, 54, 57),
    (47, 50, 54),
    (57, 61, 64),
    (50, 54, 57),
]
RHYTHM = [(0, 1.5, 0), (1.5, 0.5, 1), (2, 1, 2), (3, 1, 1)]
SONG = {
    "Tune": (
        73,
        [(4 * b + at, length, triad[k] + 24) for b, triad in enumerate(TRIADS) for at, length, k in RHYTHM],
    ),
    "Piano": (0, [(4 * b, 4, pitch) for b, triad in enumerate(TRIADS) for pitch in triad]),
    "Bass": (33, [(4 * b + k, 1, triad[0] - 12) for b, triad in enumerate(TRIADS) for k in range(4)]),
    "Drums": (
        128,
        [(k / 2, 0.25, 42) for k in range(64)] + [(k, 0.25, 38 if k % 2 else 36) for k in range(32)],
    ),
}
CHANNELS = {"Tune": 0, "Piano": 1, "Bass": 2, "Drums": 9}
GS_RESET = bytes.fromhex("4110421240007f0041")
XG_ON = bytes.fromhex("43104c00007e00")


def number(value):
    data = [value & 127]
    while value := value >> 7:
        data.insert(0, value & 127 | 128)
    return bytes(data)


def meta(kind, data, tick=0):
    return tick, bytes([0xFF, kind]) + number(len(data)) + bytes(data)


def sysex(data, tick=0):
    return tick, b"\xf0" + number(len(data) + 1) + data + b"\xf7"


def tempo(bpm, tick=0):
    return meta(0x51, round(6e7 / bpm).to_bytes(3), tick)


def metre(numerator, denominator, tick=0):
    return meta(0x58, [numerator, denominator.bit_length() - 1, 24, 8], tick)


def control(channel, which, value, tick=0):
    return tick, bytes([0xB0 | channel, which, value])


def note_events(notes, channel, at=lambda quarters: round(480 * quarters), velocity=80):
    offs = [(at(start + length), bytes([0x80 | channel, pitch, 0])) for start, length, pitch in notes]
    return offs + [(at(start), bytes([0x90 | channel, pitch, velocity])) for start, _, pitch in notes]


def part(name, program, notes, channel, **how):
    named = [meta(3, name.encode())] if name else []
    programmed = [] if program is None else [(0, bytes([0xC0 | channel, program % 128]))]
    return named + programmed + note_events(notes, channel, **how)


def conductor():
    return [tempo(100), metre(4, 4), meta(0x59, [2, 0])]


def chunks(song=SONG, **how):
    """The conductor, then Tune, Piano, Bass and Drums."""
    return [conductor(), *(part(name, *song[name], CHANNELS[name], **how) for name in song)]


def track_bytes(chunk, end=True):
    body, now = [], 0
    for tick, event in sorted(chunk, key=lambda event: event[0]):
        body.append(number(tick - now) + event)
        now = tick
    data = b"".join(body) + b"\0\xff\x2f\0" * end
    return b"MTrk" + len(data).to_bytes(4) + data


def header(count, resolution=480, kind=1):
    return b"MThd\0\0\0\6" + kind.to_bytes(2) + count.to_bytes(2) + resolution.to_bytes(2)


def midi(tracks, resolution=480, kind=1):
    return header(len(tracks), resolution, kind) + b"".join(map(track_bytes, tracks))


def read(tracks, resolution=480, **options):
    return parse_song(midi(tracks, resolution), "song.mid", **options)


def music(song):
    """Each track's program and its (onset, pitch, duration)."""
    return [(track.program, [note[:3] for note in track.notes]) for track in song.tracks]


def on_grid(notes, late=0):
    rows = ((round(12 * (start + late)), pitch, round(12 * length)) for start, length, pitch in notes)
    return sorted(rows, key=lambda row: (row[0], -row[1]))


def expected(song=SONG, late=0):
    return [(program, on_grid(notes, late)) for program, notes in song.values()]


def events_of(data):
    """What mido reads, by chunk, as (tick, event bytes) without the ends of tracks."""
    found = []
    for track in mido.MidiFile(file=io.BytesIO(data)).tracks:
        found.append([])
        now = 0
        for message in track:
            now += message.time
            if message.type != "end_of_track":
                found[-1].append((now, bytes(message.bytes())))
    return found


def xml_note(name, duration, extra="", before=""):
    pitch = f"<pitch><step>{name[0]}</step><alter>{name.count('#')}</alter><octave>{name[-1]}</octave></pitch>"
    return f"<note>{before}{'<rest/>' if name == 'r' else pitch}<duration>{duration}</duration>{extra}</note>"


def xml_attributes(beats=2, unit=4, fifths=0, extra=""):
    return (
        f"<attributes><divisions>12</divisions><key><fifths>{fifths}</fifths></key>"
        f"<time><beats>{beats}</beats><beat-type>{unit}</beat-type></time>{extra}</attributes>"
    )


def musicxml(*parts, head=""):
    """Each part is (what describes it, its measures)."""
    listed = "".join(f'<score-part id="P{k}">{described}</score-part>' for k, (described, _) in enumerate(parts))
    bodies = "".join(
        f'<part id="P{k}">' + "".join(f"<measure>{measure}</measure>" for measure in measures) + "</part>"
        for k, (_, measures) in enumerate(parts)
    )
    return f"<score-partwise>{head}<part-list>{listed}</part-list>{bodies}</score-partwise>".encode()
