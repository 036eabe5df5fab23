"""Takes the comments out of a file's text, so that an edit to them alone is seen to change nothing."""

from __future__ import annotations

import re

from rmacheck.model.location import Extract

KEPT = "\0"  # no source holds it, and it keeps a line from being blank

_AFTER_BACKSLASH = re.compile(r"(\\[ \t]*\n)")


def continued(text: str) -> str:
    """The text with a mark on each line that a backslash joins to the one before it."""
    return _AFTER_BACKSLASH.sub(rf"\1{KEPT}", text)


def with_all_lines(path: str, text: str) -> Extract:
    """For a file whose meaning may change when a line moves."""
    return Extract(path, KEPT + text.replace("\n", f"{KEPT}\n{KEPT}"))
