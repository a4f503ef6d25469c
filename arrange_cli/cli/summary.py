"""What is printed after a song is arranged: its form, and its parts."""

from __future__ import annotations

from collections import defaultdict
from pathlib import Path

from arrange_cli.cli.messages import counted, say, show_table
from arrange_cli.music.keys import pitch_name
from arrange_cli.music.song import Piece
from arrange_cli.planning.plan import Plan, SectionPlan


def summarize(path: Path, bars: int, plan: Plan | None, piece: Piece | None) -> None:
    say(f"{path.name}: {counted(bars, 'bar')}")
    if plan:
        show_table(("section", "bars", "", "melody", "the others"), map(_section_row, plan.sections))
    if piece:
        if plan:
            say("")
        show_table(None, _part_rows(piece))


def _section_row(section: SectionPlan) -> tuple[str, ...]:
    doing = defaultdict(list)
    for label, job in section.players.items():
        if job.has_bass:
            doing["bass" if job.texture in ("", "follow", "voice") else f"bass, {job.texture}"].append(label)
        elif job.role != "melody":
            doing[job.texture or job.role].append(label)
    melody = ", ".join(label for label, job in section.players.items() if job.has_melody)
    others = "; ".join(f"{', '.join(labels)}: {what}" for what, labels in doing.items())
    return section.name, section.bars, section.dynamic, melody or "-", others


def _part_rows(piece: Piece) -> list[tuple[str, ...]]:
    rows: list[tuple[str, ...]] = []
    for part in piece.parts:
        pitches = [note.pitch for note in part.notes]
        span = f"{pitch_name(min(pitches))} to {pitch_name(max(pitches))}" if pitches and not part.drums else ""
        rows.append((part.name, counted(len(pitches), "note"), span))
    if kept := len(piece.tracks) - len(rows):
        rows.append((counted(kept, "source track"), "kept", ""))
    return rows
