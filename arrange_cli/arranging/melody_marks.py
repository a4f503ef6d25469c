"""What a file itself says about its melody: the names of its tracks, and the timing of its lyrics."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable

from arrange_cli.music.harmony import STEP

# English, German, Dutch, the Romance and Nordic languages, Polish, Russian, Japanese, Chinese and Korean.
_MELODY = re.compile(
    r"melod|vocal|vokal|wokal|gesang|singstimme|\bsinger|cantus|\bcant(o|ante)\b|\bchant(eur|euse)?\b|zang"
    r"|\b(mel|tune|voc|vox|voice|voce|voz|voix|stimme|sang)\b|leadvo[cx]"
    r"|мелод|вокал|голос|メロ|ボーカル|ヴォーカル|旋律|主唱|人声|歌|멜로디|보컬"
)
_LEADING = re.compile(r"\b(lead|solo|sopran\w*|theme|thema|tema)\b")
_BACKING = re.compile(
    r"back|\b(bg|bk|bv|bck)|\bb voc|harmon(y|ies|ie|ia)\b|\bharm\b|counter|\bcontr[oae] ?(cant|chant|melod)|gegen"
    r"|echo|delay|\bcho(r|rus|ir|eurs?|rds?)\b|\bcor[oi]s?\b|\bkoor|accomp|begleit|\bpad\b|\b(oo|aa)h|second|\b2 ?nd"
    r"|コーラス|ハモ|サブ|副旋律|伴奏|和声"
)
_SOUND = re.compile(r"(syn(th)?|solo|space) ?(voice|vox)|lead 6|melod\w* tom|melodica")  # General MIDI's own names
_FURTHER = re.compile(r"\b([2-9]|ii|iii|iv)\b")
SURE = 6.0  # log odds from which a mark settles the matter


def name_odds(name: str) -> float:
    """What a track's name adds to its log odds of being the melody."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=\D)(?=\d)|[_.]", " ", unicodedata.normalize("NFKD", name))
    words = unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", spaced)).casefold()
    if _BACKING.search(words):
        return -3.0
    if _MELODY.search(words) and not _SOUND.search(words):
        return SURE / 2 if _FURTHER.search(words) else 2 * SURE + 2 * bool(_LEADING.search(words))
    return 1.5 * bool(_LEADING.search(words))


def sixteenths(onsets: Iterable[int]) -> set[int]:
    return {(onset + 1) // STEP for onset in onsets}


def lyric_odds(attacks: set[int], syllables: set[int]) -> float:
    """What it adds that a track's attacks fall with the syllables, which karaoke files may show a sixteenth off."""
    if len(syllables) < 8:
        return 0.0
    shared = max(sum(step + lag in attacks for step in syllables) for lag in (-1, 0, 1))
    return 7 * SURE * max(0.0, 2 * shared / (len(attacks) + len(syllables)) - 0.5)
