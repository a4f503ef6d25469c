"""From a song to its arrangements: analyze, plan, write, finish."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import count

from arrange_cli.analysis.analyze import analyze
from arrange_cli.errors import ArrangeError
from arrange_cli.finishing.dynamics import pans, with_dynamics
from arrange_cli.finishing.finishing import finish
from arrange_cli.finishing.markings import rehearsal_marks, sung_words
from arrange_cli.finishing.redoing import Redo
from arrange_cli.generation.drumming import DrumTake
from arrange_cli.generation.writing import Take
from arrange_cli.model.decoding import Writer, run_writers
from arrange_cli.model.engine import Engine
from arrange_cli.music.instruments import DRUMS, Instrument
from arrange_cli.music.keys import transpose_key
from arrange_cli.music.passage import Layer, is_pitched
from arrange_cli.music.song import Note, Part, Piece, Song, Track
from arrange_cli.planning.casting import seat_players
from arrange_cli.planning.drum_plan import plan_drums
from arrange_cli.planning.options import Options
from arrange_cli.planning.planner import plan_piece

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
        self.drum_plan = plan_drums(self.analysis, options) if self.kit else None

    def write(self, engine: Engine, seeds: Sequence[int], progress: Progress | None = None) -> list[Piece]:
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

    def _assemble(self, take: Take | None, drum_take: DrumTake | None) -> Piece:
        song, analysis = self.song, self.analysis
        tracks: list[Track | Part] = [*_parts(take, song)] if take else []
        if drum_take and self.kit:
            tracks.append(
                Part(
                    self.kit.name, DRUMS, [Note(*note) for note in drum_take.notes()], self.kit.instrument, role="drums"
                )
            )
        tracks = [*self.kept, *tracks]
        return replace(
            song.as_piece(),
            tracks=self.redo.splice(tracks) if self.redo else tracks,
            keys=analysis.keys,
            marks=rehearsal_marks(song, analysis),
            chords=analysis.chords,
        )


def _parts(take: Take, song: Song) -> list[Part]:
    plan, passage, tracks, tunes = take.plan, take.plan.analysis.passage, [], []
    words = sung_words(song.lyrics, passage.notes_of(plan.analysis.tune)) if plan.analysis.tune else []
    for player, pan in zip(plan.cast.players, pans(len(plan.cast.players))):
        bars = [take.bars.get(b, {}).get(player, []) for b in range(len(passage.metres))]
        tune = plan.tunes.get(player, [])
        for track in finish(plan, player, passage.notes_of(Layer(0, bars))):
            sung = {note.onset for note in track.notes} if player.instrument.family == "voice" else set()
            tracks.append(replace(track, pan=pan, lyrics=[word for word in words if word.onset in sung]))
            tunes.append(tune)
    return with_dynamics(tracks, tunes, plan.analysis)
