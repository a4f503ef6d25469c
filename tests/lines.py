"""Short pieces spelled as text, for the tests of the tune."""

from arrange_cli.music.song import Bar, Note, Song, Track

TUNE = "E5:2 D5 C5 D5:2 E5:2  G5:3 F5 E5:4  D5:2 E5 F5 E5:2 D5 B4  C5:6 r:2 "
ANSWER = "r G4 A4 B4 C5:2 B4 A4  B4:2 C5 D5 G4:4  A4 B4 C5:2 D5 C5 B4:2  C5:4 r:4 "
CHORDS = "G3+C4+E4:8 G3+B3+E4:8 G3+B3+D4:8 G3+C4+E4:8 "
BASS = "C2:4 G2:4 E2:4 B1:4 G1:4 D2:4 C2:4 G1:4 "
ALBERTI = "C3 G3 E3 G3 " * 4 + "B2 G3 D3 G3 " * 2 + "C3 G3 E3 G3 " * 2
REST = "r:32 "  # as long as each of the above: four bars


def notes(text, shift=0, delay=0):
    """Words like `C4+E4:2`, a chord of two eighths; `r` is a rest."""
    found, at = [], delay
    for word in text.split():
        names, _, eighths = word.partition(":")
        length = 6 * int(eighths or 1)
        pitches = ["C D EF G A B".index(name[0]) + 12 * int(name[1]) + 12 for name in names.split("+") if name != "r"]
        found += [Note(at, pitch + shift, length) for pitch in pitches]
        at += length
    return found


def track(program, *voices, name=""):
    heard = {(note.onset, -note.pitch): note for voice in voices for note in voice}
    return Track(name, program, [heard[key] for key in sorted(heard)])


def song_of(*tracks, **fields):
    end = max(note.onset + note.duration for each in tracks for note in each.notes)
    return Song(list(tracks), [Bar(start, 48) for start in range(0, end, 48)], **fields)


def struck(some_notes):
    return {(note.onset, note.pitch) for note in some_notes}
