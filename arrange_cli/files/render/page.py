"""One offline page: a player, the source and the arrangement as piano rolls, and the score."""

from __future__ import annotations

import json
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from html import escape
from pathlib import Path
from string import Template

import numpy as np

from arrange_cli.files.notation.layout import lay_out, printable
from arrange_cli.files.render import audio
from arrange_cli.files.render.engraving import engrave
from arrange_cli.music.song import Piece

_TEMPLATES = Path(__file__).with_name("templates")
_KILOBITS = 96


def _roll(song: Piece, performance: audio.Performance) -> list[dict[str, object]]:
    """Each track's notes as rows of start, end and pitch. Both songs lie on one grid, so one clock times them."""
    tracks = []
    for track in song.tracks:
        spans = np.reshape([(float(note.onset), float(note.end)) for note in track.notes], (-1, 2))
        seconds = performance.seconds(spans).round(3).tolist()
        notes = [[*span, note.pitch] for span, note in zip(seconds, track.notes)]
        tracks.append({"name": printable(track.name), "drums": track.drums, "notes": notes})
    return tracks


def page_text(arrangement: Piece, source: Piece, *, chords: bool = False, soundfont: Path | None = None) -> str:
    performance = audio.perform(arrangement)
    with ThreadPoolExecutor(1) as pool:  # the score is engraved while the sound is made
        encoding = pool.submit(lambda: audio.mp3_bytes(audio.render(performance, soundfont), _KILOBITS))
        score = lay_out(arrangement, chords=chords)
        pages = engrave(score)
    starts = performance.seconds([float(measure.start) for measure in score.measures]).round(3).tolist()
    data = {
        "source": _roll(source, performance),
        "arrangement": _roll(arrangement, performance),
        "bars": [[start, measure.number, printable(measure.mark)] for start, measure in zip(starts, score.measures)],
        "sound": b64encode(encoding.result()).decode(),
    }
    return Template((_TEMPLATES / "page.html").read_text(encoding="utf-8")).substitute(
        title=escape(score.title or "Arrangement"),
        composer=escape(score.composer),
        score="\n".join(f'<div class="sheet">{page}</div>' for page in pages),
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
        script=(_TEMPLATES / "page.js").read_text(encoding="utf-8"),
    )
