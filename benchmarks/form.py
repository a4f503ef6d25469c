"""How many of the section starts that files state are found when their markers and repeat signs are taken out.

    python benchmarks/form.py FILE...

Files that state none count only towards the share of bars that echo earlier ones.
"""

from __future__ import annotations

import argparse
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from statistics import mean

from arrange_cli.analysis.analyze import analyze
from arrange_cli.analysis.boundaries import BarLines
from arrange_cli.analysis.markers import kind_of, section_markers
from arrange_cli.files.read import read_song


def main(paths: list[Path]) -> None:
    results: dict[str, list[float]] = defaultdict(list)
    for path in paths:
        song = read_song(path)
        analysis = analyze(replace(song, marks=[], repeats=[]))
        lines, sections = BarLines.of(song, analysis.passage), analysis.sections
        starts, kinds = {each.first for each in sections}, [each.kind for each in sections for _ in each.bars]
        markers = section_markers(song, lines)
        repeats = {lines.near(tick) for repeat in song.repeats for tick in (repeat.first, repeat.onset)}
        results["markers found"] += [b in starts for b in markers if b]
        results["markers named alike"] += [kinds[b] == kind_of(text) for b, text in markers.items() if kind_of(text)]
        results["repeats found"] += [b in starts for b in repeats if b]
        results["bars echoed"] += [each.echo is not None for each in sections for _ in each.bars]
        results["echoes from a section's start"] += [each.echo in starts for each in sections if each.echo is not None]
        results["bars a section"] += [len(each.bars) for each in sections]
    for name, values in results.items():
        if values:
            print(f"{name}: {mean(values):.2f} of {len(values)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", type=Path, nargs="+")
    main(parser.parse_args().files)
