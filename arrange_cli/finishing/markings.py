"""What a score prints besides the notes: key signatures, rehearsal marks and words."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from arrange_cli.analysis.analyze import Analysis
from arrange_cli.music.metre import QUARTER
from arrange_cli.music.passage import GridNote
from arrange_cli.music.song import Lyric, Mark, Song


def rehearsal_marks(song: Song, analysis: Analysis) -> list[Mark]:
    """The file's own markers where they name the sections, and otherwise letters."""
    passage, sections = analysis.passage, analysis.sections
    named = {passage.bar_at(mark.onset + QUARTER): mark.text for mark in song.marks}
    if len(named) > 1 and named.keys() <= {0, 1, *(section.first for section in sections)}:
        return [Mark(song.bar_line(passage.edges[b]), text) for b, text in named.items()]
    starts = dict.fromkeys(song.bar_line(passage.edges[section.first]) for section in sections[1:])
    return [Mark(start, chr(ord("A") + k % 26) + str(k // 26 + 1) * (k >= 26)) for k, start in enumerate(starts)]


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
