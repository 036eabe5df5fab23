"""Builds HTML and SVG as trees, so that users' text can only ever be text."""

from __future__ import annotations

from importlib.resources import files
from typing import Literal
from xml.etree.ElementTree import Element, tostring

from rmacheck.report.text import printable

__all__ = ["Element", "asset", "element", "serialize"]


def element(name: str, /, *children: Element | str | None, **attributes: object) -> Element:
    """`name` is a tag, then its classes after dots. `data_x` is `data-x`, and what is None is left out."""
    tag, *classes = name.split(".")
    attributes = {"class": " ".join(filter(None, classes)) or None, **attributes}
    given = {key.replace("_", "-"): value for key, value in attributes.items() if value is not None}
    node = Element(tag, {key: printable(str(value)) for key, value in given.items()})
    for child in children:
        if isinstance(child, Element):
            node.append(child)
        elif child and len(node):
            node[-1].tail = (node[-1].tail or "") + printable(child)
        elif child:
            node.text = (node.text or "") + printable(child)
    return node


def asset(tag: str, name: str) -> Element:
    """A style sheet or script of this package, embedded."""
    node = Element(tag)
    node.text = "\n" + (files("rmacheck.report") / "assets" / name).read_text(encoding="ascii")
    return node


def serialize(node: Element, method: Literal["html", "xml"]) -> str:
    """As ASCII, which survives any encoding of standard output."""
    text: bytes = tostring(node, "us-ascii", method)
    return text.decode("ascii") + "\n"
