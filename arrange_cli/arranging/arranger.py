"""From a song to its arrangements: analyze, plan, write, finish."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import count

from arrange_cli.arranging.analysis import Analysis, analyze
from arrange_cli.arranging.casting import Player, seat_players
from arrange_cli.arranging.drum_plan import plan_drums
from arrange_cli.arranging.drumming import DrumTake
from arrange_cli.arranging.dynamics import pans, with_dynamics
from arrange_cli.arranging.finishing import finish
from arrange_cli.arranging.markings import key_signatures, rehearsal_marks, sung_words
from arrange_cli.arranging.options import Options
from arrange_cli.arranging.planner import plan_piece
from arrange_cli.arranging.redoing import Redo
from arrange_cli.arranging.writing import Take
from arrange_cli.errors import ArrangeError
from arrange_cli.model.decoding import Writer, run_writers
from arrange_cli.model.engine import Engine
from arrange_cli.music.instruments import DRUMS, Instrument
from arrange_cli.music.keys import transpose_key
from arrange_cli.music.parts import Part, is_pitched
from arrange_cli.music.song import Song, Track

Progress = Callable[[int, int], None]  # bars written, and bars in all


def transposed(song: Song, by: int) -> Song:
    """A moved track no longer matches its file's events, so it is written from its notes."""

    def moved(track: Track) -> Track:
        notes = [note._replace(pitch=note.pitch + by) for note in track.notes if 0 <= note.pitch + by < 128]
        return replace(track, notes=notes, events=None) if is_pitched(track.program) else track

    if not by:
        return song
    return replace(
        song,
        tracks=[moved(track) for track in song.tracks],
        keys=[transpose_key(key, by) for key in song.keys],
        chords=[chord._replace(root=(chord.root + by) % 12, bass=(chord.bass + by) % 12) for chord in song.chords],
        transposed=by,
    )


class Arranger:
    """A song and a request, checked and planned. Only `write` needs the model."""

    def __init__(self, song: Song, instruments: Sequence[Instrument], options: Options, redo: Redo | None) -> None:
        self.song = song = transposed(song, options.transpose)
        self.options, self.redo = options, redo
        melody = None if options.melody is None else song.find_track(options.melody)
        if melody is not None and not is_pitched(song.tracks[melody].program):
            raise ArrangeError(f"track {options.melody!r} is percussion, and cannot be the melody")
        self.kept = [song.tracks[k] for k in song.find_tracks(options.keep)]
        self.players = seat_players(instruments, options)
        self.kit = next((player for player in self.players if player.instrument.program == DRUMS), None)
        if self.kit and any(track.drums for track in self.kept):
            raise ArrangeError("either keep the song's drums or ask for new ones, not both")
        if redo:
            redo.check(song, [player.name for player in self.players])
        self.analysis = analyze(song, melody)
        pitched = [player for player in self.players if player is not self.kit]
        around = [track for track in self.kept if is_pitched(track.program)]
        self.plan = plan_piece(self.analysis, pitched, around, options) if pitched else None
        self.drum_plan = (
            plan_drums(self.analysis, options.intensity, options.skill.quick_gap - 0.02) if self.kit else None
        )

    def write(self, engine: Engine, seeds: Sequence[int], progress: Progress | None = None) -> list[Song]:
        """One arrangement for each seed. They share the engine's batches, and each is what its seed gives alone."""
        passage, redo = self.analysis.passage, self.redo
        settled = {b for b, start in enumerate(passage.edges[:-1]) if redo and not redo.covers(start)}
        sections = [section for section in self.analysis.sections if not settled.issuperset(section.bars)]
        total = sum(len(section.bars) for section in sections) * len(seeds) * (bool(self.plan) + bool(self.kit))
        done = count(1)

        def bar_done() -> None:
            if progress:
                progress(next(done), total)

        earlier = {player: redo.played(player.name, passage) for player in self.players} if redo else {}
        takes = [Take(self.plan, engine, seed, bar_done, earlier, settled) if self.plan else None for seed in seeds]
        drum_takes: list[DrumTake | None] = [None] * len(seeds)
        if self.drum_plan and self.kit:
            hits, heat = {b: earlier[self.kit][b] for b in settled}, self.options.temperature
            drum_takes = [DrumTake(self.drum_plan, engine, seed, heat, bar_done, hits) for seed in seeds]

        writers: list[Writer[None]] = []
        after: dict[int, list[int]] = {}
        for take in (each for each in (*takes, *drum_takes) if each):
            # Sections that wait for none go first, the longest of them foremost, so that the threads end together.
            order = sorted(sections, key=lambda section: (bool(take.needs(section)), -len(section.bars)))
            index = {section: len(writers) + k for k, section in enumerate(order)}
            after |= {index[section]: [index[s] for s in take.needs(section) if s in index] for section in order}
            writers += [take.write(section) for section in order]
        run_writers(engine, writers, after)
        return [self._assemble(take, drum_take) for take, drum_take in zip(takes, drum_takes)]

    def _assemble(self, take: Take | None, drum_take: DrumTake | None) -> Song:
        song, analysis, tracks = self.song, self.analysis, []
        pitched = [player for player in self.players if player is not self.kit]
        places = dict(zip(pitched, pans(len(pitched))))
        for player in self.players:
            if player is self.kit and drum_take:
                tracks.append(Track(player.name, DRUMS, drum_take.notes(), instrument=player.instrument, role="drums"))
            elif take:
                tracks += [replace(track, pan=places[player]) for track in _parts(take, player, song, analysis)]
        tracks = [*self.kept, *tracks]
        return replace(
            song,
            tracks=self.redo.splice(tracks) if self.redo else tracks,
            keys=key_signatures(song, analysis),
            marks=rehearsal_marks(song, analysis),
            chords=analysis.chords,
        )


def _parts(take: Take, player: Player, song: Song, analysis: Analysis) -> list[Track]:
    bars = [take.bars.get(b, {}).get(player, []) for b in range(len(analysis.passage.metres))]
    tune = take.plan.tunes.get(player, [])
    words = sung_words(song.lyrics, tune) if player.instrument.family == "voice" else []
    return [
        replace(track, notes=with_dynamics(track.notes, {note[:2] for note in tune}, analysis), lyrics=words)
        for track in finish(take.plan, player, analysis.passage.notes_of(Part(0, bars)))
    ]
