"""Measures how a score is written and marked, for comparing ours with people's. It shares no code with the product.

usage: craft.py SCORE...      MusicXML or .mxl; prints the median of each measure over the scores, and its quartiles

The measures describe habits. A score far outside people's range reads as a machine's; one inside it may still be poor.
"""

import sys
import zipfile
from collections import defaultdict
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import combinations, pairwise
from xml.etree import ElementTree

import numpy as np

MEASURES = {
    "slurred": "share of notes under a slur",
    "articulated": "share of notes with a staccato, accent, tenuto or the like",
    "hairpins": "hairpins, cresc. and dim. for 100 bars of one part",
    "dynamics": "dynamic marks for 100 bars of one part",
    "scraps": "rests of a sixteenth or less for 100 notes",
    "tied": "share of notes that are tied on",
    "tuplets": "share of notes in tuplets",
    "empty_start": "empty bars before the first note",
    "inner_repeats": "share of an inner line's moves that stay on one pitch",
    "inner_steps": "share that move by step",
    "inner_pitches": "distinct pitches of an inner line in four bars",
    "inner_leads": "share of four-bar stretches where a lower line has the most pitches",
    "parallels": "parallel fifths and octaves for 100 times that two lines both move, doublings left out",
    "wide": "share of beats with over an octave between the two highest lines",
    "steady": "share of a keyboard's left-hand bars in the rhythm of one of the two bars before",
    "layers": "share of a keyboard's staff-bars with two voices or more",
}
STEPS = dict(zip("CDEFGAB", (0, 2, 4, 5, 7, 9, 11)))


@dataclass
class Staff:
    keyboard: bool
    attacks: dict = field(default_factory=lambda: defaultdict(list))  # (bar, onset) -> sounding pitches
    ends: dict = field(default_factory=dict)  # (bar, onset) -> where in that bar the attack stops
    voices: dict = field(default_factory=lambda: defaultdict(set))  # bar -> voices with notes


def load(path):
    if not zipfile.is_zipfile(path):
        return ElementTree.parse(path).getroot()
    with zipfile.ZipFile(path) as box:
        name = ElementTree.fromstring(box.read("META-INF/container.xml")).find(".//rootfile").get("full-path")
        return ElementTree.fromstring(box.read(name))


def read(path):
    """The pitched staves from the top down, and counts of what is printed on them."""
    staves, count = [], defaultdict(float)
    for part in load(path).findall("part"):
        if part.find(".//pitch") is None:
            continue
        own, slurs, divisions, shift = {}, defaultdict(set), 1, 0
        keyboard, sung = int(part.findtext(".//staves", "1")) > 1, part.find(".//lyric") is not None
        for bar, measure in enumerate(part.findall("measure")):
            now = onset = Fraction(0)
            count["bars"] += measure.find(".//pitch") is not None
            for item in measure:
                if item.tag == "attributes":
                    divisions = int(item.findtext("divisions", divisions))
                    if (moved := item.find("transpose")) is not None:
                        shift = int(moved.findtext("chromatic")) + 12 * int(moved.findtext("octave-change", 0))
                length = Fraction(item.findtext("duration", "0")) / divisions
                if item.tag in ("backup", "forward"):
                    now += length if item.tag == "forward" else -length
                elif item.tag == "direction":
                    count["dynamics"] += item.find(".//dynamics") is not None
                    count["hairpins"] += sum(w.get("type") in ("crescendo", "diminuendo") for w in item.iter("wedge"))
                    count["hairpins"] += any(
                        (w.text or "").strip().startswith(("cresc", "dim", "decresc")) for w in item.iter("words")
                    )
                elif item.tag == "note":
                    first, voice = item.find("chord") is None, item.findtext("voice", "1")
                    if first:
                        onset, now = now, now + length
                    was_slurred = bool(slurs[voice])
                    for slur in item.iter("slur"):
                        for voices in slurs.values() if slur.get("type") == "stop" else ():
                            voices.discard(slur.get("number", "1"))
                    slurs[voice] |= {s.get("number", "1") for s in item.iter("slur") if s.get("type") == "start"}
                    if (pitch := item.find("pitch")) is None:
                        count["scraps"] += 0 < length <= Fraction(1, 4) and item.get("print-object") != "no"
                    if pitch is None or not length:
                        continue
                    staff = own.setdefault(item.findtext("staff", "1"), Staff(keyboard))
                    staff.voices[bar].add(voice)
                    ties = {tie.get("type") for tie in item.findall("tie")}
                    if "stop" not in ties:
                        number = 12 * int(pitch.findtext("octave")) + 12 + STEPS[pitch.findtext("step")]
                        staff.attacks[bar, onset].append(number + round(float(pitch.findtext("alter", 0))) + shift)
                        staff.ends[bar, onset] = onset + length
                        if first:
                            count["notes"] += 1
                            count["tied"] += "start" in ties
                            count["tuplets"] += item.find("time-modification") is not None
                            count["played"] += not sung
                            count["slurred"] += not sung and (was_slurred or bool(slurs[voice]))
                            count["articulated"] += not sung and any(
                                m.tag != "breath-mark" for m in item.findall(".//articulations/*")
                            )
        staves += [own[k] for k in sorted(own) if own[k].attacks]
    return staves, count


def top_line(staff):
    return {when: max(pitches) for when, pitches in sorted(staff.attacks.items())}


def stretches(line):
    found = defaultdict(set)
    for (bar, _), pitch in line.items():
        found[bar // 4].add(pitch)
    return found


def parallels(lines):
    wrong = moves = 0
    for upper, lower in combinations(lines, 2):
        steps = [
            (upper[a] - lower[a], upper[b] - lower[b])
            for a, b in pairwise(sorted(upper.keys() | lower.keys()))
            if all(t in line for t in (a, b) for line in (upper, lower))
            and (upper[a] - upper[b]) % 12
            and lower[a] != lower[b]
        ]
        same = [before == after and before % 12 in (0, 7) for before, after in steps]
        doubled = [
            steps[k][0] % 12 == 0 and any(same[j] for j in (k - 1, k + 1) if 0 <= j < len(same))
            for k in range(len(same))
        ]
        wrong, moves = wrong + sum(s and not d for s, d in zip(same, doubled)), moves + len(steps)
    return 100 * wrong / moves if moves else None


def wide(upper, lower):
    def on_beats(staff):
        return {
            (bar, beat): max(pitches)
            for (bar, onset), pitches in staff.attacks.items()
            for beat in range(-(-onset // 1), -(-staff.ends[bar, onset] // 1))
        }

    high, low = on_beats(upper), on_beats(lower)
    return mean([high[t] - low[t] > 12 for t in high.keys() & low.keys()])


def mean(values):
    return float(np.mean(values)) if len(values) else None


def craft(path):
    staves, count = read(path)
    notes, played, bars = max(count["notes"], 1), count["played"], max(count["bars"], 1)
    figures = {name: count[name] / played if played else None for name in ("slurred", "articulated")}
    figures |= {name: 100 * count[name] / bars for name in ("hairpins", "dynamics")}
    figures |= {
        "scraps": 100 * count["scraps"] / notes,
        "tied": count["tied"] / notes,
        "tuplets": count["tuplets"] / notes,
    }
    figures["empty_start"] = min(bar for staff in staves for bar in staff.voices)
    single = [staff for staff in staves if not staff.keyboard]
    if len(lines := [top_line(staff) for staff in single]) > 2:
        moves = [abs(b - a) for line in lines[1:-1] for a, b in pairwise(line.values())]
        spans = [stretches(line) for line in lines]
        figures |= {
            "inner_repeats": mean([move == 0 for move in moves]),
            "inner_steps": mean([0 < move < 3 for move in moves]),
            "inner_pitches": mean([len(pitches) for span in spans[1:-1] for pitches in span.values()]),
            "inner_leads": mean(
                [max(len(span.get(k, ())) for span in spans[1:-1]) > len(pitches) for k, pitches in spans[0].items()]
            ),
            "parallels": parallels(lines),
            "wide": wide(*single[:2]),
        }
    if hands := [staff for staff in staves if staff.keyboard]:
        rhythm = defaultdict(set)
        for bar, onset in hands[-1].attacks:
            rhythm[bar].add(onset)
        figures["steady"] = mean(
            [onsets in (rhythm.get(bar - 1), rhythm.get(bar - 2)) for bar, onsets in rhythm.items()]
        )
        figures["layers"] = mean([len(voices) > 1 for hand in hands for voices in hand.voices.values()])
    return figures


def quartiles(paths):
    rows = [craft(path) for path in paths]
    columns = {name: [row[name] for row in rows if row.get(name) is not None] for name in MEASURES}
    return {name: np.percentile(values, (25, 50, 75)) for name, values in columns.items() if values}


if __name__ == "__main__":
    for name, (low, middle, high) in quartiles(sys.argv[1:]).items():
        print(f"{name:14}{middle:7.3g}   ({low:.3g} to {high:.3g})".ljust(46) + MEASURES[name])
