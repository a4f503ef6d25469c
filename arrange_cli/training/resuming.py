"""Taking up a stopped run with its own songs, whatever this release's reader makes of them."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from arrange_cli.training import run
from arrange_cli.training.data.lookalikes import near_copies
from arrange_cli.training.data.prepare import every_song, indexes_beside
from arrange_cli.training.data.sources import Entry, digest
from arrange_cli.training.data.store import Corpus
from arrange_cli.training.presets import Settings

UNCHECKED = "Release 0.1.0 kept no list of this run's files, so these songs are taken to be its own."


def take_up(
    folder: Path, settings: Settings, entries: Sequence[Entry], corpus: Corpus, say: Callable[[str], None]
) -> tuple[Settings, Corpus]:
    """The settings and the songs of the run in `folder`, or of a new one. Another run there is refused."""
    settings = settings.for_corpus(digest(entries), int(corpus.split("train").table["notes"].sum()))
    stored = run.stored_run(folder)
    if stored is None:
        return settings, corpus
    if settings.epochs and stored.settings.get("epochs"):  # the steps were estimated from the number of notes
        settings = replace(settings, steps=stored.settings["steps"])
    if stored.format_version == 1:
        run.check_folder(folder, settings)
        own = _songs_of_format_1(stored.settings["data"], corpus, say)
    else:
        settings = replace(settings, data=digest(entries, stored.suffixes))
        own = songs_of_run(folder, entries, corpus)
    if own is None:
        raise run.another_run(folder, "other songs")
    return settings, own


def songs_of_run(folder: Path, entries: Sequence[Entry], corpus: Corpus) -> Corpus | None:
    """The songs in the order and splits that the run began with. None if it has no roster of these files."""
    stored = run.stored_run(folder)
    if stored is None or stored.format_version == 1 or stored.settings["data"] != digest(entries, stored.suffixes):
        return None
    return every_song(corpus).as_listed(run.load_roster(folder))


def _songs_of_format_1(data: str, corpus: Corpus, say: Callable[[str], None]) -> Corpus | None:
    """None for plainly other songs.

    `data` is a digest of the notes as 0.1.0 read them, so a mismatch proves nothing, unless no reader had a part in
    it. But that release's cache, if it is still there, has the table that the digest was made from.
    """
    if _notes_digest(corpus.table) == data:
        return corpus
    if corpus.table["packed"].all():
        return None
    earlier = next((table for table in indexes_beside(corpus) if _notes_digest(table) == data), None)
    if earlier is None:
        say(UNCHECKED)
        return corpus
    if _share_present(earlier, every_song(corpus).table) < 0.5:
        return None
    table, splits = corpus.table.copy(), dict(zip(earlier["title"].tolist(), earlier["split"].tolist()))
    for row in table:
        if not row["packed"]:
            row["split"] = splits.get(row["title"], row["split"])
    return replace(corpus, table=table)


def _notes_digest(table: np.ndarray) -> str:
    return hashlib.sha256(table["identity"].tobytes() + table["split"].tobytes()).hexdigest()[:16]


def _share_present(earlier: np.ndarray, songs: np.ndarray) -> float:
    """Of the earlier songs, by title or by melodic runs. One that had no title cannot be shown to be missing."""
    titled = np.isin(earlier["title"], songs["title"])
    alike = near_copies(np.concatenate([songs["sketch"], earlier["sketch"]]))[len(songs) :]
    untitled = earlier["title"] == earlier["identity"]
    return float(np.mean(titled | alike | untitled))
