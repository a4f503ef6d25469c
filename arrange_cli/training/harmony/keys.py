"""Teaching the network keys: from people's labels, and from how unlabelled songs end."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from arrange_cli.analysis.keys import KEYS
from arrange_cli.analysis.pitch_classes import NO_PITCH, Sixteenths, last_bass, texture_planes
from arrange_cli.music.keys import key_at, key_on, scale, tonic
from arrange_cli.music.metre import QUARTER
from arrange_cli.training.harmony.fitting import UNKNOWN, Design, Excerpt, Weights, first_of, fit, surprise
from arrange_cli.training.harmony.songs import Study

DESIGN = Design(width=28, narrow=4, reaches=(1, 2, 4, 8), outputs=2)
BARS = 40  # of an excerpt
STRETCH = 16  # bars over which a song is checked for being in its closing key
STRAY = 0.05  # the share of its notes that may be outside that key, beyond those outside the best signature
GROUND = 0.3  # or, in a blues or a modal song, the share of the time for which the bass is on its keynote
LIFTS = (1, 1, 2, 2, 3, 4, 6, 8, 9, 10, 11)  # semitones by which an excerpt is made to change key
_SCALES = np.array([[pc in scale(key) for pc in range(12)] for key in KEYS], np.float32)


def labelled_keys(study: Study) -> np.ndarray:
    """For each bar, its key's index in KEYS."""
    keys = [key_at(study.keys, tick) for tick in study.bar_edges[:-1]]
    return np.array([2 * tonic(key) + key.minor for key in keys])


def closing_keys(study: Study) -> np.ndarray | None:
    """The key of the last bass note, in the stretches that bear it out. None where the song has no firm ending."""
    notes = study.notes
    _, pitch, duration = last_bass(notes)
    if study.source == "lakh" and duration < 2 * QUARTER:  # it may fade out on any chord
        return None
    keynote = int(pitch) % 12
    laid = Sixteenths(notes, study.bar_edges)
    lowest = laid.lowest()[:, None]
    cuts = laid.firsts[: max(1, len(laid.firsts) - STRETCH // 2) : STRETCH]
    sounding = np.add.reduceat(laid.total().clip(max=2), cuts)
    basses = np.add.reduceat(1.0 * ((lowest % 12 == np.arange(12)) & (lowest < NO_PITCH)), cuts)
    sounding /= sounding.sum(1, keepdims=True).clip(1)
    thirds = sounding[:, (keynote + 3) % 12] - sounding[:, (keynote + 4) % 12]
    minor = bool(thirds[len(thirds) // 2 :].sum() > 0)
    index = KEYS.index(key_on(keynote, minor))
    fits = sounding @ _SCALES.T
    grounded = (basses[:, keynote] > GROUND * basses.sum(1)) & (study.source == "lakh")
    borne_out = ((fits[:, index] >= fits.max(1) - STRAY) | grounded) & ((thirds > 0) == minor)
    if not borne_out.any() or (basses[borne_out].sum(0) > basses[borne_out, keynote].sum()).sum() > 1:
        return None
    stretches = np.minimum(np.arange(len(laid.firsts)) // STRETCH, len(cuts) - 1)
    return np.where(borne_out[stretches], index, UNKNOWN)


def _excerpt(study: Study, targets: np.ndarray, rng: np.random.Generator) -> Excerpt:
    """Some bars in a register of their own: at times few, at times of the tune alone, at times changing key."""
    count = BARS if rng.random() < 0.85 else int(rng.integers(4, 17))
    first = first_of(count, len(targets), rng)
    edges, targets = study.bar_edges[first : first + count + 1], targets[first : first + count]
    tune_bars = np.count_nonzero(np.histogram(study.tune[:, 0], edges)[0])
    notes = study.tune.copy() if rng.random() < 0.2 and 2 * tune_bars > len(edges) else study.notes
    shifts = np.full(len(targets), rng.integers(-5, 6))
    for _ in range(rng.choice(3, p=(0.7, 0.2, 0.1))):
        shifts[rng.integers(len(shifts)) :] += (rng.choice(LIFTS) + 6) % 12 - 6
    notes[:, 1] = (notes[:, 1] + shifts[np.searchsorted(edges[1:-1], notes[:, 0], "right")]).clip(1, NO_PITCH - 1)
    return texture_planes(notes, edges), np.where(targets == UNKNOWN, UNKNOWN, (targets + 2 * shifts) % len(KEYS))


def train_keys(labelled: Sequence[Study], others: Sequence[Study], steps: int) -> Weights:
    rng = np.random.default_rng(0)
    known = [(study, labelled_keys(study)) for study in labelled if study.keys]
    guessed = [(study, keys) for study in others if (keys := closing_keys(study)) is not None]

    def draw() -> Excerpt:
        pool = guessed if guessed and rng.random() < 0.55 else known
        return _excerpt(*pool[rng.integers(len(pool))], rng)

    return fit(DESIGN, draw, surprise, steps, batch=12)
