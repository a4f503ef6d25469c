"""Making the song's bass a line that its player can play."""

from __future__ import annotations

from bisect import bisect_left, bisect_right, insort
from collections import Counter
from collections.abc import Sequence
from statistics import median

import numpy as np

from arrange_cli.analysis.analyze import Analysis
from arrange_cli.music.metre import EIGHTH, QUARTER, WHOLE
from arrange_cli.music.octaves import OCTAVES, place
from arrange_cli.music.passage import GridNote, Passage
from arrange_cli.music.song import Time
from arrange_cli.music.ticks import PAD, leading_run, pitch_by_tick
from arrange_cli.planning.options import Skill
from arrange_cli.planning.players import Player
from arrange_cli.rhythm.lengths import as_one_voice
from arrange_cli.rhythm.swing import moved, offbeats
from arrange_cli.styles import Texture

_CHORDS_FROM = 53  # notes from this pitch up can answer a bass note
_OOM_PAH_BEAT = 0.28  # the least seconds in which a hand gets from the bass to a chord
_LEFT_HAND, _LOWEST_KEY, _LOWEST_NOTE = (37, 60), 33, 28
_HOME, _COMPASS = 9, 24  # semitones over the lowest comfortable note: where a bass lies, and how high it goes
_CLEAR, _LOW_TUNE = 7, 19  # semitones: under the tune, and over that lowest note from which a tune leaves room
# Costs against those of music/octaves.py.
_CROWDING, _CROWDING_A_LOW_TUNE, _OVER_THE_TUNE, _MOVED = 0.8, 0.3, 70, 0.012


def playable_bass(
    analysis: Analysis, player: Player, texture: Texture, skill: Skill, figured: bool, half_time: bool
) -> list[GridNote]:
    """The bass in that texture, at a pace for the player and ending on the last chord, still at its own pitches."""
    passage, bass = analysis.passage, analysis.bass
    if player.chordal or (texture.rhythm == "source" and not texture.moves):
        bass = as_one_voice(_slowed(analysis, skill, half_time), passage)
        bass = _struck_again(bass, passage, figured and skill.pace >= 0 and not half_time)
        bass = _with_oom_pah(bass, analysis) if player.keyboard else bass
    elif texture.rhythm == "words":
        return as_one_voice(_with_the_words(analysis), passage)
    else:
        bass = _at_changes(analysis)
        bass = _in_pattern(bass, analysis, texture) if texture.pattern and not texture.moves else bass
    return as_one_voice(_ended(bass, analysis.last_chord, analysis.last_release), passage)


def placed_bass(
    analysis: Analysis, notes: list[GridNote], player: Player, tune: list[GridNote], lift: int
) -> list[GridNote]:
    """Low in the instrument's easy range, `lift` semitones higher than usual, and clear of the tune."""
    if not notes:
        return []
    low, high = _LEFT_HAND if player.keyboard else player.instrument.comfort
    ceiling = pitch_by_tick(tune, analysis.passage.edges[-1] + PAD)
    tops = [min(filter(None, ceiling[note.onset : note.onset + note.duration].tolist()), default=128) for note in notes]
    above_tune = np.array([note.pitch - top for note, top in zip(notes, tops)])[:, None] + OCTAVES
    crowding = _CROWDING if min(tops) >= low + _CLEAR else _CROWDING_A_LOW_TUNE
    costs = crowding * np.clip(above_tune + _CLEAR, 0, _CLEAR + 1) + _MOVED * abs(OCTAVES)
    if median(tops) > low + _LOW_TUNE:
        costs += _OVER_THE_TUNE * (above_tune >= 0)
    span = (max(player.span[0], _LOWEST_KEY if player.keyboard else _LOWEST_NOTE), player.span[1])
    comfort = (low, min(high, low + _COMPASS + max(lift, 0)))
    return place(notes, span, comfort, low + _HOME + lift, analysis.section_starts, costs)


def _slowed(analysis: Analysis, skill: Skill, half_time: bool) -> list[GridNote]:
    """Drop notes until the rest are far enough apart. Strong beats and low notes stay."""
    passage, line = analysis.passage, analysis.bass
    paced = {note.onset: _with_even_sixteenths(analysis, note.onset) for note in line}

    def weakness(note: GridNote) -> tuple[bool, bool, bool, int]:
        b = passage.bar_at(note.onset)
        onset = note.onset - passage.edges[b]
        return onset > 0, onset % passage.metres[b].beat > 0 and note.duration < QUARTER, onset % EIGHTH > 0, note.pitch

    def clear_of(note: GridNote, other: GridNote) -> bool:
        repeated = other.pitch == note.pitch
        least = analysis.tempos.ticks(skill.line_gap if repeated else skill.quick_gap, note.onset)
        if half_time:
            least = max(least, 2 * QUARTER if repeated else QUARTER)
        return not -least < paced[other.onset] - paced[note.onset] < least

    kept: list[GridNote] = []
    for note in sorted(line, key=weakness):
        at = bisect_left(kept, note)
        if all(clear_of(note, other) for other in kept[max(0, at - 1) : at + 1]):
            insort(kept, note)
    # A note takes over the time of those that were dropped after it.
    index, result = {note.onset: k for k, note in enumerate(line)}, []
    for note, stop in zip(kept, [index[note.onset] for note in kept[1:]] + [len(line)]):
        result.append(note._replace(duration=line[stop - 1].onset + line[stop - 1].duration - note.onset))
    return result


def _with_even_sixteenths(analysis: Analysis, onset: int) -> Time:
    """A swung pair of sixteenths is no harder to play than an even one, though its second note is shorter."""
    b = analysis.passage.bar_at(onset)
    if analysis.feels[analysis.section_at(b)] != "swung sixteenths":
        return onset
    place_in_quarter = (onset - analysis.passage.edges[b]) % QUARTER
    return onset - place_in_quarter + moved(place_in_quarter, "swung sixteenths", "straight")


def _struck_again(notes: list[GridNote], passage: Passage, in_mid_bar: bool) -> list[GridNote]:
    """A long note is struck again at each bar line, unless it only anticipates it."""
    result = []
    for note in notes:
        onset, end = note.onset, note.onset + note.duration
        for b in range(passage.bar_at(onset), passage.bar_at(end - 1) + 1):
            start, metre = passage.edges[b], passage.metres[b]
            has_halves = in_mid_bar and metre.length >= 3 * QUARTER and metre.length % (2 * metre.beat) == 0
            for cut in (start, start + metre.length // 2) if has_halves else (start,):
                if onset + QUARTER <= cut <= end - QUARTER:
                    result.append(note._replace(onset=onset, duration=cut - onset))
                    onset = cut
        result.append(note._replace(onset=onset, duration=end - onset))
    return result


def _with_oom_pah(bass: list[GridNote], analysis: Analysis) -> list[GridNote]:
    """Where the source answers a lone bass note with chords on the next beat, the left hand lets go to play them."""
    passage, result = analysis.passage, []
    struck = Counter(n.onset for layer in analysis.rest for n in passage.notes_of(layer) if n.pitch >= _CHORDS_FROM)
    for note in bass:
        beat = passage.metres[passage.bar_at(note.onset)].beat
        answered = passage.on_beat(note.onset) and not struck[note.onset] and struck[note.onset + beat] > 1
        lets_go = answered and beat >= analysis.tempos.ticks(_OOM_PAH_BEAT, note.onset)
        result.append(note._replace(duration=min(beat, note.duration)) if lets_go else note)
    return result


def _at_changes(analysis: Analysis) -> list[GridNote]:
    """Each chord's bass for as long as the chord, and again at each bar line, where the song has a bass."""
    played = pitch_by_tick(analysis.bass, analysis.passage.edges[-1] + PAD, before=QUARTER, after=QUARTER)
    notes = [
        GridNote(chord.onset, near + (chord.bass - near + 6) % 12 - 6, chord.duration)
        for chord in analysis.chords
        if (near := int(played[chord.onset]))
    ]
    return _struck_again(notes, analysis.passage, False)


def _in_pattern(bass: list[GridNote], analysis: Analysis, texture: Texture) -> list[GridNote]:
    passage, result = analysis.passage, []
    for note in bass:
        b = passage.bar_at(note.onset)
        metre, feel = passage.metres[b], analysis.feels[analysis.section_at(b)]
        places = pattern_places(texture, offbeats(metre, feel))
        for onset in range(note.onset, note.onset + note.duration):
            if (place_in_beat := (onset - passage.edges[b]) % metre.beat) in places:
                result.append(note._replace(onset=onset, duration=metre.beat - place_in_beat))
    return result


def pattern_places(texture: Texture, between: Sequence[int]) -> list[int]:
    """The ticks into a beat at which a pattern strikes, where the offbeats are those `between`."""
    return [place for stroke in texture.pattern for place in ((0,) if stroke == "beat" else between)]


def _with_the_words(analysis: Analysis) -> list[GridNote]:
    """A singer takes each chord's bass note in the rhythm of the tune, and between phrases the plain bass."""
    ticks, tune = analysis.passage.edges[-1] + PAD, analysis.tune_notes
    pitches = pitch_by_tick(analysis.bass, ticks, 2 * QUARTER, 2 * QUARTER)
    changes = [0, *(chord.onset for chord in analysis.chords)]
    sung, phrased = pitch_by_tick(tune, ticks), pitch_by_tick(tune, ticks, QUARTER, QUARTER)
    lengths = {chord.onset: chord.duration for chord in analysis.chords if not phrased[chord.onset]}
    lengths |= {at: leading_run(sung[at : at + WHOLE] == sung[at]) for at in changes if sung[at]}
    lengths |= {note.onset: note.duration for note in tune}
    return [
        GridNote(onset, int(pitches[changes[bisect_right(changes, onset) - 1]] or pitches[onset]), lengths[onset])
        for onset in sorted(lengths)
        if pitches[onset]
    ]


def _ended(bass: list[GridNote], last_chord: int, end: int) -> list[GridNote]:
    """The bass stops moving at the last chord, and holds it."""
    before = [note for note in bass if note.onset < last_chord]
    final = [note for note in bass if note.onset + note.duration > last_chord]
    pitch = min((note.pitch for note in final if note.onset >= last_chord), default=final[0].pitch if final else 0)
    return [*before, GridNote(last_chord, pitch, end - last_chord)] if final else bass
