"""From a MusicXML file, plain or compressed, to the element tree of a partwise score."""

from __future__ import annotations

import io
import zipfile
import zlib
from typing import TYPE_CHECKING

from arrange_cli.errors import ArrangeError
from arrange_cli.files.limits import MOST_SCORE_BYTES, check_size

if TYPE_CHECKING:
    from lxml.etree import _Element as Element
else:
    Element = object  # lxml is loaded with the first score, so that a MIDI file does not wait for it

_LARGEST_NUMBER = 1e9
_NO_SCORES = ("META-INF", "__MACOSX")


def open_score(data: bytes) -> Element:
    root = _parse(_unpack(data) if data.startswith(b"PK") else data)
    if root.tag == "score-timewise":
        parts = {name: _append(root, "part", {"id": name}) for name in _part_names(root)}
        for measure in root.findall("measure"):
            for part in measure.findall("part"):
                _append(parts[part.get("id", "")], "measure", dict(measure.attrib)).extend(list(part))
    elif root.tag != "score-partwise":
        raise ArrangeError("not a MusicXML score")
    return root


def number(text: str | None, default: float = 0.0) -> float:
    """The value of an element or attribute, or `default` where there is none."""
    if text is None or not text.strip():
        return default
    try:
        if abs(float(text)) < _LARGEST_NUMBER:
            return float(text)
    except ValueError:
        pass
    raise ArrangeError(f"the score has {text.strip()[:20]!r} where a number belongs")


def words(text: str | None) -> str:
    return " ".join((text or "").split())


def fields(element: Element) -> dict[str, str]:
    """The text of each child by its tag. One pass is much quicker than a search for each."""
    return {child.tag: child.text or "" for child in element}


def _append(parent: Element, tag: str, attributes: dict[str, str]) -> Element:
    parent.append(parent.makeelement(tag, attributes))
    return parent[-1]


def _part_names(root: Element) -> list[str]:
    return list(dict.fromkeys(part.get("id", "") for part in root.iterfind("measure/part")))


def _parse(data: bytes) -> Element:
    from lxml import etree

    parser = etree.XMLParser(resolve_entities="internal", no_network=True, remove_comments=True, remove_pis=True)
    try:
        return etree.fromstring(data, parser)
    except etree.XMLSyntaxError as error:
        raise ArrangeError(f"not a MusicXML file, or one that is cut short ({words(error.msg)})") from error


def _unpack(data: bytes) -> bytes:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            check_size(sum(member.file_size for member in archive.infolist()), MOST_SCORE_BYTES, "unpacked, the score")
            if any(member.compress_type > zipfile.ZIP_DEFLATED for member in archive.infolist()):
                raise ArrangeError("the archive is not compressed as MusicXML requires")
            names = [name for name in archive.namelist() if name.endswith("xml") and not name.startswith(_NO_SCORES)]
            # A lone score needs no container, and some programs break theirs with a title's apostrophe.
            if len(names) != 1 and "META-INF/container.xml" in archive.namelist():
                container = _parse(_member(archive, "META-INF/container.xml"))
                names = [entry.get("full-path", "") for entry in container.iterfind(".//{*}rootfile")] + names
            if not names:
                raise ArrangeError("the archive holds no MusicXML score")
            return _member(archive, names[0])
    except (zipfile.BadZipFile, zlib.error, KeyError, EOFError, RuntimeError, ValueError, OverflowError) as error:
        raise ArrangeError("the archive is cut short or damaged") from error


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    with archive.open(name) as member:
        return member.read(MOST_SCORE_BYTES)  # its stated size may be false
