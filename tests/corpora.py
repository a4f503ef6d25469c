"""Small band songs, all different and all in one style, and corpora of them."""

import random

from arrange_cli.files.midi.writer import midi_bytes
from arrange_cli.music.song import Bar, Note, Song, Track
from arrange_cli.training.data.prepare import prepare
from arrange_cli.training.data.sources import find_entries

SCALE = [pitch for pitch in range(24, 100) if pitch % 12 in (0, 2, 4, 5, 7, 9, 11)]
RHYTHMS = [(0, 12, 24, 36), (0, 18, 24, 36), (0, 6, 12, 24, 30, 36), (0, 12, 18, 24), (0, 6, 12, 18, 24, 36)]


def band_song(seed, bars=16, key=0):
    dice = random.Random(seed)
    tune, piano, bass, kit = [], [], [], []
    for b in range(bars):
        start, root = 48 * b, 0 if b % 4 in (0, 3) else dice.choice((1, 3, 4, 5))
        onsets = dice.choice(RHYTHMS)
        for onset, end in zip(onsets, (*onsets[1:], 48)):
            tune.append(Note(start + onset, SCALE[28 + root + dice.choice((0, 1, 2, 4))] + key, end - onset))
        for beat in range(4):
            degrees = (18, 16, 14) if beat % 2 else (7,)
            piano += [Note(start + 12 * beat, SCALE[7 + root + degree] + key, 12) for degree in degrees]
            kit += [Note(start + 12 * beat, 42, 3, 70), Note(start + 12 * beat, 38 if beat % 2 else 36, 3, 100)]
        bass += [Note(start + onset, SCALE[7 + root] + key, 24) for onset in (0, 24)]
    tracks = [Track("Melody", 73, tune), Track("Piano", 0, piano), Track("Bass", 33, bass), Track("Drums", 128, kit)]
    return Song(tracks, [Bar(48 * b, 48) for b in range(bars)], 100)


def song_bytes(seed, **how):
    return midi_bytes(band_song(seed, **how))


def write_songs(folder, seeds):
    folder.mkdir(parents=True, exist_ok=True)
    for seed in seeds:
        (folder / f"song {seed}.mid").write_bytes(song_bytes(seed))
    return folder


def corpus_of(place, cache, workers=1):
    return prepare(find_entries([place]), cache, workers)


def names(corpus):
    return sorted(corpus.record(k).name.rpartition("/")[2] for k in range(len(corpus)))
