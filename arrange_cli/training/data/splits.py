"""Splitting a corpus by song, so that nothing like a held-out song is trained on."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable

import numpy as np

from arrange_cli.training.data.lookalikes import Prints, like_held_out, near_copies

MOST_VERSIONS = 30  # a name that more files share, such as score.mid, is no title


def split_songs(table: np.ndarray, prints: Callable[[], Iterable[Prints]]) -> tuple[np.ndarray, Counter[str]]:
    """The rows that stay, each with its split and weight, and how many left and why. Given splits are kept."""
    if table["packed"].all():  # a packed corpus was cleaned when it was packed
        return table, Counter()
    table = table.copy()
    versions = _versions(table["title"])
    nameless = (versions > MOST_VERSIONS) | (versions == len(table))
    table["title"][nameless] = table["identity"][nameless]

    held, open_ = np.isin(table["split"], (b"validation", b"test")), table["split"] == b""
    order = np.lexsort((table["identity"], open_, ~held))  # of two copies, a held-out one stays
    copies = np.zeros(len(table), bool)
    copies[order] = near_copies(table["sketch"][order])
    copies &= ~held
    table["split"][open_ & ~copies] = _draw_splits(table["title"][open_ & ~copies])

    training = (table["split"] == b"train") & ~copies
    held = ~training & ~copies
    alike = like_held_out(prints, held, training) | held
    leaked = training & np.isin(table["title"], table["title"][alike])
    if open_.all() and (leaked == training).all():  # a few songs, all alike: none can be held out
        table["split"], leaked[:] = b"train", False
    kept = table[~copies & ~leaked]
    loose = ~kept["packed"]
    kept["weight"][loose] = _versions(kept["title"][loose]) ** -0.5
    # An order that depends on the songs alone gives the same run wherever they lie.
    kept = kept[kept["identity"].argsort(kind="stable")]
    return kept, +Counter({"near-copies": int(copies.sum()), "like a held-out song": int(leaked.sum())})


def _versions(titles: np.ndarray) -> np.ndarray:
    _, groups, counts = np.unique(titles, return_inverse=True, return_counts=True)
    return counts[groups]


def _draw_splits(titles: np.ndarray) -> np.ndarray:
    """By the titles' hashes: 1% for testing, and for validation 1%, or a tenth (1 to 20 titles) of a small corpus."""
    distinct, ranks = np.unique(titles, return_inverse=True)
    testing = len(distinct) // 100
    validating = max(testing, min(20, len(distinct) // 10), len(distinct) > 1)
    return np.select([ranks < validating, ranks < validating + testing], [b"validation", b"test"], b"train")
