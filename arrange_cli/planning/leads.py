"""Who has the tune, phrase by phrase, and in which octave."""

from __future__ import annotations

from collections import Counter

import numpy as np

from arrange_cli.analysis.analyze import Analysis
from arrange_cli.music.octaves import phrases, place
from arrange_cli.music.passage import GridNote
from arrange_cli.planning.casting import Cast, Player


def placed_tune(analysis: Analysis, notes: list[GridNote], player: Player) -> list[GridNote]:
    comfort = (60, 88) if player.keyboard else player.instrument.comfort
    span = (max(player.span[0], comfort[0] - 5 * player.keyboard - 1), player.span[1])
    return place(notes, span, comfort, player.tune_aim, analysis.section_starts)


def share_tune(analysis: Analysis, tune: list[GridNote], cast: Cast) -> dict[Player, list[GridNote]]:
    """Whole phrases go to the lead, or to the second player in a section that is heard only once."""
    if not cast.lead:
        return {}
    sections, passage = analysis.sections, analysis.passage
    returns, allowance = Counter(section.label for section in sections), len(passage.metres) // 4
    lent = np.zeros(len(passage.metres), bool)
    for before, section in zip(sections[1:], sections[2:-1]):
        if (
            cast.second
            and returns[section.label] == 1
            and not lent[before.first]
            and 4 <= len(section.bars) <= allowance
        ):
            lent[section.first : section.stop] = True
            allowance -= len(section.bars)
    shares: dict[Player, list[GridNote]] = {cast.lead: []}
    for phrase in phrases(tune):
        borrowed = np.mean([lent[passage.bar_at(note.onset)] for note in phrase]) > 0.5
        shares.setdefault(cast.second if cast.second and borrowed else cast.lead, []).extend(phrase)
    return {player: placed_tune(analysis, notes, player) for player, notes in shares.items()}


def in_full_sections(analysis: Analysis, notes: list[GridNote]) -> list[GridNote]:
    """The phrases that lie in the fullest sections."""
    fullest = max(section.level for section in analysis.sections)
    full = [section.level == fullest for section in analysis.sections for _ in section.bars]
    return [
        n for phrase in phrases(notes) if full[analysis.passage.bar_at(phrase[len(phrase) // 2].onset)] for n in phrase
    ]
