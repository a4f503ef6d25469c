"""Tempo and feel as people type them: "Andante", "rit.", "q. = 56", "Medium Swing"."""

from __future__ import annotations

import re

from arrange_cli.files.musicxml.notes import dotted
from arrange_cli.music.metre import EIGHTH, QUARTER, SIXTEENTH, WHOLE, Metre
from arrange_cli.music.song import FeelName

_LONGEST = 60  # characters; a longer text is a footnote
# A note value as a letter of a music font, in words, in Unicode, and as SMuFL's characters and names.
_UNITS = {
    WHOLE: r"w|whole|semibreve|\U0001d15d|[\ueca2\ue1d2]|(?:met)?noteWhole",
    2 * QUARTER: r"h|half|minim|\U0001d157\U0001d165|[\ueca3\ueca4\ue1d3\ue1d4]|(?:met)?noteHalfUp",
    QUARTER: r"q|quarter|crotchet|♩|\U0001d158\U0001d165|[\ueca5\ueca6\ue1d5\ue1d6]|(?:met)?noteQuarterUp",
    EIGHTH: r"e|eighth|quaver|♪|\U0001d158\U0001d165\U0001d16e|[\ueca7\ueca8\ue1d7\ue1d8]|(?:met)?note8thUp",
    SIXTEENTH: r"x|sixteenth|\U0001d158\U0001d165\U0001d16f|[\ueca9\uecaa\ue1d9\ue1da]|(?:met)?note16thUp",
}
_UNIT = "|".join(f"(?P<ticks{ticks}>{names})" for ticks, names in _UNITS.items())
_DOT = r"[.·•k\uecb7\ue1e7\U0001d16d]|(?:met)?augmentationDot"
_RATE = r"(?:(?:circa|approx|about|env|ca|c)\.? ?|~ ?)?(?P<rate>[0-9]{2,3}(?:\.[0-9]+)?)(?![0-9])(?: ?[-–] ?[0-9]+)?"
_TYPED = [
    re.compile(pattern, re.I)
    for pattern in (
        rf"(?P<dotted>dotted[ -])?(?:(?<![a-z])|(?=[^a-z]|met|note))(?:{_UNIT})(?: note)? ?(?P<dot>{_DOT})?"
        rf" ?[=≈] ?{_RATE}(?: ?bpm)?",
        rf"{_RATE} ?bpm\b",
        rf"(?:\b(?:(?-i:M\.? ?M\.?)|m\.?m\.?(?= ?=)|tempo|bpm) ?[=:]?|(?:^|(?<=[(\[])|(?<=[a-z]{{4}})) ?[=≈]) ?{_RATE}",
    )
]
# Beats a minute, for a score that gives only the word.
_PACES = {
    "grave": 44, "largo": 50, "lento": 54, "lent": 54, "larghetto": 60, "adagio": 64, "adagietto": 70,
    "langsam": 64, "slow": 68, "slowly": 68, "ballad": 70, "andante": 80, "andantino": 88, "maestoso": 84,
    "moderato": 100, "modéré": 96, "mässig": 96, "mäßig": 96, "moderate": 104, "moderately": 104, "allegretto": 108,
    "medium": 120, "allegro": 128, "lebhaft": 132, "lively": 132, "geschwind": 132, "animé": 126, "vif": 144,
    "schnell": 144, "fast": 152, "vivace": 152, "vivo": 152, "presto": 176, "prestissimo": 196,
}  # fmt: skip
_PACE = re.compile(rf"\b({'|'.join(_PACES)})\b")
_CHANGE = re.compile(
    r"\b(tempo|rit|riten\w*|ritard\w*|rall|rallent\w*|accel\w*|string(?=\.)|stringendo|allarg\w*|rubato|mosso|moto"
    r"|animato|animando|stretto|largamente|c[ée]dez|retenu|ralenti\w*|pressez|mouvement|mouvt|langsamer|schneller"
    r"|rasch\w*|bewegt\w*|zeitma(ss|ß)|zurückhaltend|slower|faster|slowing|freely|brightly|briskly)\b"
)
_LEFT_OF_A_MARK = r"\([^()]*(?:[\ue000-\uf8ff]|[0-9]{2})[^()]*\)|[\ue000-\uf8ff]|\bM\. ?M\.|\b(?:about|circa|ca)\W*$"
_HEDGED = re.compile(r"\b(non troppo|non tanto|nicht zu|not too|pas trop|poco|etwas|più|piu|meno|rather)\b")
_SIXTEENTHS = r"16(?:th)?'?s?|sixteenths?|semiquavers?"
# What may follow the word in a marking, so that "straight mute" and "Swing low" are none.
_OF_A_FEEL = (
    rf"(?=\W*$|\s*[^\w\s]|\W+(?:[0-9]|{_SIXTEENTHS}|eighths?|quavers?|feel|groove|beat|rhythm|time|tempo|style"
    r"|ballad|blues|waltz|rock|funk|jazz|it|the|on|again|throughout)(?![a-z]))"
)
_STRAIGHT = re.compile(
    rf"\b(?:(?:no|not|non|don't|end|without)\W+sw[iu]ng|swing\W+off|even\W+(?:8|eighth|quaver|{_SIXTEENTHS})"
    rf"|straight(?!\W+ahead){_OF_A_FEEL})"
)
_SWING = re.compile(rf"\b(?:swing(?:ing)?|swung|shuffled?){_OF_A_FEEL}")
_PAIR = r"♫|♬|♪ ?♪|ee|iq|\ue1f0\ue1f2|\ue1f0\ue1f4|\ueca7 ?\ueca7"
_EQUATION = re.compile(rf"(?<![a-z])({_PAIR}) ?= ?([^=)]+)|= ?(?:{_PAIR})(?!\w)")


def _without_rate(text: str) -> str:
    for pattern in _TYPED:
        text = pattern.sub("", text)
    return text


def typed_bpm(text: str, metre: Metre) -> float:
    """Quarters a minute, or 0. A rate without a note value counts the metre's beats."""
    if len(text) > _LONGEST or not any(map(str.isdigit, text)):
        return 0
    found = next(filter(None, (pattern.search(text) for pattern in _TYPED)), None)
    if not found:
        return 0
    groups = found.groupdict()
    unit = next((ticks for ticks in _UNITS if groups.get(f"ticks{ticks}")), 0)
    beat = dotted(unit, bool(groups["dot"] or groups["dotted"])) if unit else _counted(metre)
    return float(groups["rate"]) * beat / QUARTER


def _counted(metre: Metre) -> int:
    return 2 * QUARTER if metre.denominator == 2 else metre.beat


def customary_bpm(said: str, metre: Metre) -> float:
    """The quarters a minute that words such as "Andante" suggest, or 0."""
    paces = [_PACES[word] for word in _PACE.findall(said.casefold())]
    if not paces:
        return 0
    if _HEDGED.search(said.casefold()):
        paces.append(_PACES["moderato"])
    # A longer beat is taken more slowly, though not in proportion.
    return round(sum(paces) / len(paces) * (_counted(metre) / QUARTER) ** 0.4)


def tempo_words(text: str, *, heads_a_tempo: bool) -> str:
    """The words of a text that sets or changes the tempo, without any metronome mark; "" for any other text."""
    if not text or len(text) > _LONGEST or text.startswith("*"):
        return ""
    said = re.sub(_LEFT_OF_A_MARK, "", _without_rate(text))
    said = " ".join(re.sub(r"[(\[][\W\d]*(?:[)\]]|$)", "", said).split()).strip(" ,:;-–")
    said = said if said.count("(") == said.count(")") else said.strip("() ")
    plain = said.casefold()
    if "=" in said or not re.search(r"[^\W\d]{3}", said):
        return ""
    if _PACE.search(plain) or _CHANGE.search(plain):
        return said
    return said if heads_a_tempo and not feel_named(said) else ""


def feel_named(text: str) -> FeelName | None:
    if not text or len(text) > _LONGEST:
        return None
    text = _without_rate(text).casefold()
    equation = _EQUATION.search(text)
    if _STRAIGHT.search(text) or (equation and (not equation[1] or equation[1] == equation[2].strip())):
        return "straight"
    if _SWING.search(text) or equation:
        return "swung sixteenths" if re.search(rf"\b(?:{_SIXTEENTHS})\b|♬|\ue1f4", text) else "swung eighths"
    return None
