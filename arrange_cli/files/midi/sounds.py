"""What each track is played on, and which of its notes are heard for how long."""

from __future__ import annotations

from collections import defaultdict

import numpy as np

from arrange_cli.files.midi import sysex
from arrange_cli.files.midi.events import select, tick_of
from arrange_cli.files.midi.raw_tracks import (
    BANK,
    EXPRESSION,
    PEDAL,
    PROGRAM,
    VOLUME,
    Changes,
    RawTrack,
    RawTracks,
    held_spans,
    value_at,
)
from arrange_cli.files.track_names import names_a_kit, program_for_name
from arrange_cli.music.instruments import DRUMS, for_program
from arrange_cli.music.timeline import Lane

_KIT_KEYS = (35, 36, 37, 38, 39, 40, 42, 44, 46, 49, 51)  # kick, snare, hi-hat and the usual cymbals
_GM2_DRUMS, _GM2_MELODIC, _XG_KITS = 120, 121, (126, 127)
_SOUND_EFFECT = 120
_PIANO_KEYS = (21, 108)
_SWITCHES_BELOW, _SWITCHES_ABOVE = 48, 83  # samplers put them at the ends of the keyboard
_STUCK, _LAST_CHORD = 32, 8  # quarters after the last attack
LONGEST_PEDAL = 16  # quarters for which the pedal alone keeps a note sounding


def assign_programs(raw: RawTracks) -> None:
    """A track's program is the one under most of its notes; where the file gives none, its name decides."""
    standards = set()
    switches: dict[Lane, Changes] = defaultdict(list)
    for port, chunk in zip(raw.ports, raw.others):
        for tick, message in select([chunk], "sysex"):
            standards.add(sysex.reset_standard(message))
            if switch := sysex.drum_switch(message):
                switches[port, switch[0]].append((tick, switch[1]))
    # A DAW's export often leaves every track on program 0 as well as on one channel.
    unset = len({track.source.lane for track in raw.sounding}) == 1 < len(raw.sounding) and not any(
        value for track in raw.sounding for _, value in track.controls.get(PROGRAM, ())
    )
    for track in raw.sounding:
        programs = [] if unset else raw.changes(track, PROGRAM)
        bank = _prevailing(raw.changes(track, BANK), track)
        switched = sorted(switches[track.source.lane], key=tick_of)
        if _prevailing(switched, track) if switched else _is_kit(track, bank, standards, bool(programs)):
            track.program = DRUMS
        elif bank == 64 and "XG" in standards:
            track.program = _SOUND_EFFECT
        else:
            track.program = _prevailing(programs, track) if programs else program_for_name(track.name) or 0


def _prevailing(changes: Changes, track: RawTrack) -> int:
    values = value_at(changes, track.notes[:, 0], changes[0][1] if changes else 0)
    counts = np.bincount(values)
    return int(values[np.argmax(counts[values])])  # the earlier one in a tie


def _is_kit(track: RawTrack, bank: int, standards: set[str | None], has_program: bool) -> bool:
    if track.source.lane[1] == sysex.DRUM_CHANNEL:
        return bank != _GM2_MELODIC
    if bank == _GM2_DRUMS or (bank in _XG_KITS and "XG" in standards):
        return True
    on_kit_keys = np.isin(track.notes[:, 2], _KIT_KEYS).mean() > 0.8
    if bank in _XG_KITS:  # to GS, these are banks of instruments
        return bool(on_kit_keys) and "GS" not in standards
    if names_a_kit(track.name):
        return not has_program or (bool(on_kit_keys) and not any(v for _, v in track.controls.get(PROGRAM, ())))
    plays_a_beat = all(np.isin(track.notes[:, 2], keys).mean() > 0.08 for keys in (36, (38, 40), 42))
    return bool(on_kit_keys) and plays_a_beat and not has_program and program_for_name(track.name) is None


def end_stuck_notes(raw: RawTracks, resolution: int) -> None:
    """A last chord that is released long after the music stops does not make the song longer."""
    last_attack = max(track.notes[-1, 0] for track in raw.sounding)
    for track in raw.sounding:
        track.notes[track.notes[:, 1] > last_attack + _STUCK * resolution, 1] = last_attack + _LAST_CHORD * resolution


def drop_keyswitches(raw: RawTracks, resolution: int) -> list[str]:
    """Take out the notes that only choose a sampler's articulation, with a line for each track that had any."""
    warnings = []
    for index, track in enumerate(raw.sounding):
        switches = _keyswitches(track, resolution)
        if switches.any() and not switches.all():
            track.notes = track.notes[~switches]
            notes = "1 note" if switches.sum() == 1 else f"{switches.sum()} notes"
            warnings.append(f"track {index}: left out {notes} outside its instrument's range, as keyswitches")
    return warnings


def _keyswitches(track: RawTrack, resolution: int) -> np.ndarray:
    """A minority of the notes, outside the instrument's range and across a gap from the rest.

    Real parts stray there too, so the narrower the gap, the more they must look like notes not meant to be heard.
    """
    start, end, pitch, velocity = track.notes.T
    switches = np.zeros(len(pitch), bool)
    instrument = None if track.program == DRUMS else for_program(track.program)
    if instrument is None:
        return switches
    changes_sound = len({program for _, program in track.controls.get(PROGRAM, ())}) > 1
    low, high = _PIANO_KEYS if changes_sound else instrument.range
    used = np.unique(pitch).tolist()
    for below, above in zip(used, used[1:]):
        lower, upper = below < min(low - 3, _SWITCHES_BELOW), above > max(high + 3, _SWITCHES_ABOVE)
        if above - below > 3 and (lower or upper):
            group = pitch <= below if lower else pitch >= above
            gap = above - below
            unheard = (velocity[group] <= 10).all() or ((end - start)[group] <= resolution / 7).all()
            no_key = below < _PIANO_KEYS[0] if lower else above > _PIANO_KEYS[1]
            with_notes = np.isin(start[group], start[~group]).mean() > 0.8
            proven = (lower and (unheard or gap >= 24)) or (gap > 12 and (unheard or no_key or with_notes))
            if proven and group.mean() <= 0.5:
                switches |= group
    return switches


def _stuck(span: tuple[int, int], track: RawTrack, resolution: int) -> bool:
    """A pedal that stays down for bars on end, through more notes than any chord has, was never meant to."""
    if span[1] - span[0] <= LONGEST_PEDAL * resolution:
        return False
    under = (track.notes[:, 0] >= span[0]) & (track.notes[:, 0] < span[1])
    return len(set((track.notes[under, 2] % 12).tolist())) > 5


def pedalled_ends(raw: RawTracks, track: RawTrack, resolution: int) -> np.ndarray:
    """Each note's end once the sustain pedal has held it."""
    end = track.notes[:, 1]
    mates = [mate for mate in raw.lanes[track.source.lane] if len(mate.notes)]
    two_hands = len(mates) == 2 and mates[0].program == mates[1].program
    spans = held_spans(raw.changes(track, PEDAL, shared=two_hands), int(end.max()))
    spans = [span for span in spans if not _stuck(span, track, resolution)]
    if not spans:
        return end
    down, up = np.array([(-1, -1), *spans]).T
    lifted = up[np.searchsorted(down, end, "left") - 1]
    return np.maximum(end, np.minimum(lifted, track.notes[:, 0] + LONGEST_PEDAL * resolution))


def gains(raw: RawTracks, track: RawTrack) -> np.ndarray:
    starts = track.notes[:, 0]
    volume = value_at(raw.changes(track, VOLUME), starts, 100)
    return volume * value_at(raw.changes(track, EXPRESSION), starts, 127) / (100 * 127)
