"""What a score prints besides the notes: key signatures, rehearsal marks and words."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from arrange_cli.analysis.analyze import Analysis
from arrange_cli.music.changes import changes_only
from arrange_cli.music.metre import QUARTER
from arrange_cli.music.passage import GridNote
from arrange_cli.music.song import Key, Lyric, Mark
from arrange_cli.planning.designs import Design

_LATER_PART = re.compile(r"[\d ][b-z]$")
_PHRASE = 8  # bars


def key_signatures(analysis: Analysis, designs: Sequence[Design]) -> list[Key]:
    """A section that is planned in the key that was heard also keeps any change of key inside it."""
    keys = []
    for design in designs:
        start, end = analysis.passage.edges[design.bars.start], analysis.passage.edges[design.bars.stop]
        keys.append(design.key._replace(onset=start))
        if design.key == analysis.key_at(start):
            keys += [key for key in analysis.keys if start < key.onset < end]
    return changes_only(keys)


def rehearsal_marks(analysis: Analysis, designs: Sequence[Design]) -> list[Mark]:
    """The sections' names. "Verse 1b" needs no mark a few bars into verse 1, nor does a song's only section."""
    marked: list[Design] = []
    for design in designs:
        goes_on = marked and _LATER_PART.search(design.name)
        if not (goes_on and design.bars.start - marked[-1].bars.start < _PHRASE):
            marked.append(design)
    marks = [Mark(analysis.passage.edges[each.bars.start], each.name[:1].upper() + each.name[1:]) for each in marked]
    return marks if len(marks) > 1 else []


def sung_words(lyrics: Sequence[Lyric], tune: Sequence[GridNote]) -> list[Lyric]:
    """Each syllable on the note that starts with it, or within an eighth of it."""
    onsets, words = np.array([note.onset for note in tune]), dict[int, Lyric]()
    for lyric in lyrics if tune else ():
        onset = int(onsets[np.abs(onsets - float(lyric.onset)).argmin()])
        if abs(onset - float(lyric.onset)) <= QUARTER // 2:
            before = words.get(onset)
            text = before.text + " " * (not before.continues) + lyric.text if before else lyric.text
            words[onset] = Lyric(onset, text, lyric.continues)
    return list(words.values())
