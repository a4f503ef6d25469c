"""Where chord symbols are printed."""

from __future__ import annotations

from collections.abc import Sequence

from arrange_cli.files.notation.measures import Measure, measures_under
from arrange_cli.files.notation.spelling import Names, transposition, written_key
from arrange_cli.music.chord_names import Symbol, chord_symbol
from arrange_cli.music.song import Chord, Time


def chord_symbols(
    chords: Sequence[Chord], names: Names, measures: Sequence[Measure], semitones: int, wanted: Sequence[bool]
) -> list[tuple[Time, Symbol]]:
    """Symbols for the wanted bars: at each change of chord, at rehearsal marks and after a gap."""
    symbols: list[tuple[Time, Symbol]] = []
    shown = None
    for chord in chords if any(wanted) else ():
        for index in measures_under(measures, chord.onset, chord.onset + chord.duration):
            measure = measures[index]
            onset = max(chord.onset, measure.start)
            if min(measure.end, chord.onset + chord.duration) - onset < 1:  # a bar line between the ticks
                continue
            root = names.roots[chord] + transposition(measure.key, semitones)
            symbol = chord_symbol(chord, root, written_key(measure.key, semitones)) if wanted[index] else None
            if symbol and (symbol != shown or (measure.mark and onset == measure.start)):
                symbols.append((measure.start if onset - measure.start < 1 else onset, symbol))
            shown = symbol
    return symbols
