"""Finding a song's melody, and splitting the song into its lead line and the rest."""

from __future__ import annotations

from bisect import bisect_right
from dataclasses import dataclass, replace
from itertools import chain, pairwise

import numpy as np

from arrange_cli.analysis.melody.doublings import without_doublings
from arrange_cli.analysis.melody.features import TopLine, describe
from arrange_cli.analysis.melody.leading import LOW, tunefulness
from arrange_cli.analysis.melody.marks import SURE, lyric_odds, mark_odds, name_odds, sixteenths
from arrange_cli.analysis.melody.network import log_odds
from arrange_cli.analysis.melody.texture import inner_tune, is_two_handed
from arrange_cli.analysis.melody.tune import Favour, LeadLine, line_of, with_interludes
from arrange_cli.errors import ArrangeError
from arrange_cli.music.metre import QUARTER
from arrange_cli.music.passage import Layer, Passage, attacks, is_pitched, merge, passage_of, snapped, sounding, without
from arrange_cli.music.song import Note, Song

ACCOMPANISTS = {*range(25), 46}  # keyboards, mallets, organs, the classical guitar and the harp
BAND_SOUNDS = {4, 5, *range(16, 19), *range(25, 40), 50, 51, 54, 62, 63, *range(80, 104)}
UNLIKELY, LIKELY = -3.0, 1.5  # log odds. Under the first, even the best track is taken for accompaniment
MELODIC = 1.25  # the mean merit from which a top line is more than the top of some chords
SYNCOPATED = 0.03  # the share of a tune's notes
HOME_FAVOUR, TOP_FAVOUR = 1.2, 0.7
UNSUNG_FAVOUR = 0.45  # in a song with no melody, riffs and hooks are the best there is


@dataclass
class _Finding:
    """`melody` keeps the lead wherever it plays. Without one, the lead goes bar by bar to whichever part leads."""

    melody: Layer | None
    home: Layer | None  # the part that has the tune most of the time
    odds: dict[Layer, float]
    is_score: bool = False


def find_melody(song: Song) -> int | None:
    """The index of the track that is the melody, or None where no track is a melody line of its own."""
    passage = passage_of(song)
    found = _find(song, passage)
    if not found.home or is_two_handed(found.home) or (not found.melody and found.home.thickness > 1.3):
        return None
    return _pitched_tracks(song)[passage.layers.index(found.home)]


def split_tune(song: Song, passage: Passage, melody: int | None = None) -> tuple[LeadLine | None, list[Layer]]:
    """The lead line of the whole song, and the other pitched parts without its notes and their doublings.

    `passage` is `passage_of(song)`, and `melody` a track's index, or None to find it. The line has one note an onset,
    at the source's pitches and lengths.
    """
    tracks = _pitched_tracks(song)
    if melody is not None and melody not in tracks:
        raise ArrangeError(f"track {melody} has no pitched notes, so it cannot be the melody")
    found = _find(song, passage)
    if melody is None and _is_chart(song, passage):
        return None, [layer for layer in passage.layers if layer.pitches]
    sung: Layer | None = None
    source = found.melody if melody is None else passage.layers[tracks.index(melody)]
    if source:
        sung, rest = _sung_line(song, passage, source, found.odds)
        tune, rest = with_interludes(passage, sung, rest, _favour(passage, _Finding(source, source, found.odds)))
    elif found.home and _is_keyboard_texture(passage):
        tune, rest = _keyboard_tune(passage)
    else:
        tune, rest = with_interludes(passage, None, passage.layers, _favour(passage, found), least=1)
    if not tune:
        return None, rest
    sung = sung and _from_first_word(song, passage, sung)
    lead = LeadLine(
        tune.program, tune.bars, melody=True, sung=sung, is_pop=_is_band(passage) or _is_syncopated(passage, tune)
    )
    return lead, without_doublings(passage, lead, rest)


def _pitched_tracks(song: Song) -> list[int]:
    """The track that each part of the song's passage was made from."""
    return [index for index, track in enumerate(song.tracks) if is_pitched(track.program)]


def _find(song: Song, passage: Passage) -> _Finding:
    tracks = {layer: song.tracks[k] for layer, k in zip(passage.layers, _pitched_tracks(song)) if layer.pitches}
    if not tracks:
        return _Finding(None, None, {})
    layers, lines = list(tracks), [_top_line(track.notes) for track in tracks.values()]
    marks = np.array([mark_odds(song, track) for track in tracks.values()])
    learned = log_odds(describe([layer.program for layer in layers], lines, np.array(passage.edges), song.bpm))
    odds = dict(zip(layers, (learned + marks).tolist()))
    if _is_score(passage, layers):
        # The network knows songs, whose singer is seldom the highest player. In a score the tune is on top.
        ranks = [layer.height + 24 * layer.activity - 4 * min(layer.thickness, 3) for layer in layers]
        names = np.array([name_odds(track.name) for track in tracks.values()])
        home = layers[np.argmax(ranks + 2 * names + 128 * (marks >= SURE))]
        if marks.max() >= SURE or (len(layers) == 1 and home.thickness < 1.1 and not is_two_handed(home)):
            return _Finding(home, home, odds)
        return _Finding(None, home if _is_melodic(passage, home) else None, odds, is_score=True)
    best = max(odds, key=odds.__getitem__)
    if odds[best] > UNLIKELY and (odds[best] > LIKELY or _is_melodic(passage, best)):
        return _Finding(best, best, odds)
    return _Finding(None, None, odds)


def _top_line(notes: list[Note]) -> TopLine:
    rows = np.fromiter(chain.from_iterable(note[:3] for note in snapped(notes)), int).reshape(-1, 3)
    return TopLine.of(rows)


def _is_band(passage: Passage) -> bool:
    has_kit = passage.drums is not None and passage.drums.activity > 0.4
    return has_kit or any(layer.program in BAND_SOUNDS for layer in passage.layers)


def _is_syncopated(passage: Passage, tune: Layer) -> bool:
    """Whether the tune often comes in ahead of a beat, as a pop singer does."""
    early = 0
    for bar, following, metre in zip(tune.bars, tune.bars[1:], passage.metres):
        onsets = [event[0] for event in bar] + [metre.length + event[0] for event in following[:1]]
        early += sum(0 < -onset % metre.beat < after - onset for onset, after in pairwise(onsets))
    return early > SYNCOPATED * len(tune.pitches)


def _is_score(passage: Passage, layers: list[Layer]) -> bool:
    """Whether it is music for a keyboard, a choir or an ensemble, and not a band or a soloist with accompaniment."""
    if len(layers) == 1:
        return True
    if _is_band(passage):
        return False
    soloists = [layer for layer in layers if layer.program not in ACCOMPANISTS]
    if soloists:
        return len(soloists) > 2 or len(soloists) == len(layers)
    return not (any(layer.thickness < 1.1 for layer in layers) and any(is_two_handed(layer) for layer in layers))


def _is_chart(song: Song, passage: Passage) -> bool:
    """Whether the notes only spell out the song's chord symbols, in block chords over a bass."""
    upper = [layer for layer in passage.layers if layer.thickness >= 2 or layer.height >= LOW]
    if not song.chords or song.lyrics or not upper or any(layer.thickness < 2 for layer in upper):
        return False
    notes = [note for layer in passage.layers for note in passage.notes_of(layer)]
    onsets = [chord.onset for chord in song.chords]
    chords = [song.chords[max(0, bisect_right(onsets, note.onset) - 1)] for note in notes]
    return all(note.pitch % 12 in (chord.bass, *chord.tones) for note, chord in zip(notes, chords))


def _is_keyboard_texture(passage: Passage) -> bool:
    """Whether it is a pianist's two hands, in one track or in two, with more than a line in either."""
    layers = [layer for layer in passage.layers if layer.pitches]
    is_keyboard = all(layer.program in ACCOMPANISTS for layer in layers)
    return len(layers) == 1 or (len(layers) == 2 and is_keyboard and max(each.thickness for each in layers) > 1)


def _keyboard_tune(passage: Passage) -> tuple[Layer | None, list[Layer]]:
    layers = [layer for layer in passage.layers if layer.pitches]
    tune = inner_tune(merge(layers, layers[0].program), passage.metres)
    rest = [without(layer, tune) for layer in layers]
    return tune if tune.pitches else None, [layer for layer in rest if layer.pitches]


def _is_melodic(passage: Passage, layer: Layer) -> bool:
    if layer.thickness < 1.5:
        return True
    top = line_of(layer, passage.metres)
    merits = sorted(merit for merit, bar in zip(tunefulness(top, layer, passage.metres), top.bars) if bar)
    return bool(merits) and merits[3 * len(merits) // 4] > MELODIC


def _favour(passage: Passage, found: _Finding) -> Favour:
    if not found.is_score:
        base = 0 if found.melody else UNSUNG_FAVOUR
        return {layer: base + min(0.6, max(-0.3, 0.1 * (odds + 6))) for layer, odds in found.odds.items()}
    favour = {layer: np.full(len(layer.bars), HOME_FAVOUR * (layer is found.home)) for layer in found.odds}
    for b in range(len(passage.metres) if found.home else 0):
        playing = sounding(favour, b)
        if found.home in playing:
            favour[playing[0]][b] += -TOP_FAVOUR if _is_pedal_point(playing[0], b) else TOP_FAVOUR
        elif len(playing) > 1:  # a part left alone may be only an accompaniment, and must lead on its merits
            favour[playing[0]][b] += HOME_FAVOUR
    return favour


def _is_pedal_point(layer: Layer, b: int) -> bool:
    """Whether bar b is one of three in a row on a single pitch."""
    runs = (layer.bars[first : first + 3] for first in range(max(0, b - 2), b + 1))
    return any(len(run) == 3 and all(run) and len({event[1] for bar in run for event in bar}) == 1 for run in runs)


def _sung_line(song: Song, passage: Passage, source: Layer, odds: dict[Layer, float]) -> tuple[Layer, list[Layer]]:
    """The melody track's line with other singers in its rests, and what is left of the parts."""
    if is_two_handed(source):
        tune = inner_tune(source, passage.metres)
    else:
        tune = Layer(source.program, [[chord[0] for chord in attacks(bar)] for bar in source.bars], melody=True)
    left = {layer: [layer] for layer in odds} | {source: [without(source, tune)]}
    for singer in _other_singers(song, passage, tune, {layer: odds[layer] for layer in odds if layer is not source}):
        shared, left[singer] = with_interludes(passage, tune, [singer], {singer: HOME_FAVOUR}, least=1)
        tune = shared or tune
    return tune, [layer for layers in left.values() for layer in layers]


def _from_first_word(song: Song, passage: Passage, sung: Layer) -> Layer:
    """A melody track often plays the introduction too, which the lyrics show."""
    if 2 * len(song.lyrics) < len(sung.pitches):
        return sung
    start = song.lyrics[0].onset - 2 * QUARTER
    return replace(passage.in_bars(sung.program, (n for n in passage.notes_of(sung) if n.onset >= start)), melody=True)


def _other_singers(song: Song, passage: Passage, tune: Layer, odds: dict[Layer, float]) -> list[Layer]:
    """The parts that look like a melody too, or that have the syllables of the bars in which the tune rests."""
    unsung = sixteenths(round(lyric.onset) for lyric in song.lyrics if not tune.bars[passage.bar_at(lyric.onset)])

    def sings(layer: Layer) -> bool:
        rests = [b for b, bar in enumerate(tune.bars) if not bar and unsung]
        struck = sixteenths(passage.edges[b] + event[0] for b in rests for event in layer.bars[b])
        return lyric_odds(struck, unsung) >= SURE

    likeliest = sorted(odds, key=odds.__getitem__, reverse=True)
    return [layer for layer in likeliest if layer.thickness < 2.5 and (odds[layer] > 0 or sings(layer))]
