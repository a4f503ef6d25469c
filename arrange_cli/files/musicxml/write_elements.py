"""Building MusicXML's elements."""

from __future__ import annotations

from xml.etree import ElementTree
from xml.etree.ElementTree import Element


def add(parent: Element, tag: str, text: object = None, /, **attributes: object) -> Element:
    element = ElementTree.SubElement(parent, tag)
    for name, value in attributes.items():
        element.set(name.replace("_", "-"), str(value))
    if text is not None:
        element.text = str(text)
    return element


def add_record(parent: Element, tag: str, **fields: object) -> Element:
    """An element with a child for each field that is not None."""
    element = add(parent, tag)
    for name, text in fields.items():
        if text is not None:
            add(element, name.replace("_", "-"), text)
    return element
