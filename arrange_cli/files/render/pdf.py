"""The engraved pages as a PDF, with the title, the player and page numbers."""

from __future__ import annotations

from functools import cache
from pathlib import Path
from threading import Lock

import typst

from arrange_cli.errors import ArrangeError
from arrange_cli.files.notation.layout import Layout, ScorePart, printable
from arrange_cli.files.render.engraving import engrave

_TEMPLATE = Path(__file__).with_name("templates") / "pages.typ"
_ONE_AT_A_TIME = Lock()  # the compiler holds its inputs


@cache
def _compiler() -> typst.Compiler:
    return typst.Compiler(_TEMPLATE, root=_TEMPLATE.parent)


def pdf_bytes(score: Layout, only: ScorePart | None = None) -> bytes:
    # Typst carries Libertinus, so the pages look the same everywhere. System fonts supply other scripts.
    pages = [page.replace("Times, serif", "Libertinus Serif", 1) for page in engrave(score, only)]
    player = only or (score.parts[0] if len(score.parts) == 1 else None)
    inputs = {
        "title": score.title,
        "composer": score.composer,
        "player": printable(player.player.label) if player else "Score",
        "pages": str(len(pages)),
        **{str(number): page for number, page in enumerate(pages)},
    }
    try:
        with _ONE_AT_A_TIME:
            pdf = _compiler().compile(format="pdf", sys_inputs=inputs, pdf_tags=False)
    except typst.TypstError as error:
        raise ArrangeError(f"cannot make the PDF: {printable(str(error))}") from error
    assert isinstance(pdf, bytes)
    return pdf
