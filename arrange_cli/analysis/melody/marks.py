"""What a file itself says about its melody: the names of its tracks, and the timing of its lyrics."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable

from arrange_cli.analysis.piano_roll import STEP
from arrange_cli.music.passage import snapped
from arrange_cli.music.song import Song, Track

# English, German, Dutch, the Romance and Nordic languages, Polish, Russian, Japanese, Chinese and Korean.
_MELODY = re.compile(r"melod|\b(mel|tune|cantus)\b|мелод|メロ|旋律|멜로디")
_SINGER = re.compile(
    r"vo[ck]al|wokal|gesang|singstimme|zang|leadvo[cx]|\b(singer|cant(o|ante)|chant(eur|euse)?)\b"
    r"|\b(voc|vox|voice|voce|voz|voix|stimme|sang)\b|вокал|голос|ボーカル|ヴォーカル|主唱|人声|歌|보컬"
)
_LEADING = re.compile(r"\b(lead|main|solo|sopran\w*|theme|thema|tema)\b")
_BACKING = re.compile(
    r"back|\b(bg|bk|bv|bck)|\bb voc|harmon(y|ies|ie|ia)\b|\bharm\b|counter|\bcontr[oae] ?(cant|chant|melod)|gegen"
    r"|echo|delay|\bchords?\b|accomp|begleit|second|\b2 ?nd|コーラス|ハモ|サブ|副旋律|伴奏|和声"
)
_FURTHER = re.compile(r"\b([2-9]|ii|iii|iv)\W*$|\b(cho(r|rus|ir|eurs?)|cor[oi]s?|koor)\b")
# General MIDI's own names say what a track sounds like, not what it does.
_SOUND = re.compile(r"(syn(th)?|solo|space) ?(voice|vox)|voice ?oo|lead [1-8]|melod\w* tom|melodica|echo(es| ?drop)")
SURE = 6.0  # log odds from which a mark settles the matter


def name_odds(name: str) -> float:
    """What a track's name adds to its log odds of being the melody."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[^\d ])(?=\d)|[_.]", " ", unicodedata.normalize("NFKD", name))
    words = unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", spaced)).casefold()
    if _SOUND.search(words):
        return 0.0
    if _BACKING.search(words):
        return -SURE / 2
    odds = 3 * SURE if _MELODY.search(words) else 2 * SURE if _SINGER.search(words) else 0.0
    if _LEADING.search(words):
        return odds + 1.5
    return odds / 4 if _FURTHER.search(words) else odds


def sixteenths(onsets: Iterable[int]) -> set[int]:
    return {(onset + 1) // STEP for onset in onsets}


def lyric_odds(attacks: set[int], syllables: set[int]) -> float:
    """What it adds that a track's attacks fall with the syllables, which karaoke files may show a sixteenth off."""
    if len(syllables) < 8:
        return 0.0
    shared = max(sum(step + lag in attacks for step in syllables) for lag in (-1, 0, 1))
    return 7 * SURE * max(0.0, 2 * shared / (len(attacks) + len(syllables)) - 0.5)


def mark_odds(song: Song, track: Track) -> float:
    """What the name and the lyrics add together. From `SURE` up, the file marks the track as its melody."""
    syllables = sixteenths(round(lyric.onset) for lyric in song.lyrics)
    return name_odds(track.name) + lyric_odds(sixteenths(note.onset for note in snapped(track.notes)), syllables)
