"""Finds code with RMA calls in files whose suffix is not that of a source: templates and scripts."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import suppress

from rmacheck.api.dialects import BEFORE_MPI
from rmacheck.frontends.sources import UnreadableError, opened, plain_name, read_source
from rmacheck.model.findings import Skipped
from rmacheck.model.location import Location
from rmacheck.scan.hints import CALL
from rmacheck.scan.languages import language_of

_LARGEST = 4 << 20  # bytes; a larger file is data

# Prose, logs, copies and what tools make of a source. They are not opened.
_NO_CODE = re.compile(
    r"(?:\.(?:md|markdown|rst|txt|adoc|org|tex|texi|dox|html?|xml|json|sarif|ya?ml|toml|csv|dat|svg|[1-9]|man|log|out"
    r"|err|patch|diff|orig|rej|bak|old|save|sw.|gcov|lst|ii?|s|o|d|a|so|mod|pyc|pyi|pdf|png|jpg|h5|nc|gz|zip)|[~#])"
    r"(?:\.in)?$|^(?:readme|changes|changelog|news|notes|todo|install|faq)\b",
    re.IGNORECASE,
)
_CYTHON = (".pyx", ".pxd", ".pxi")
_SHEBANG = re.compile(rb"#!.*python")
# A placeholder or directive at the start of a line may stand for whole statements, a lock among them.
_FOR_STATEMENTS = re.compile(r"^[ \t]*(?:@\w+@|\$[{(\w]|%[(\w]|\{[{%]|<%|\[\w+\]|/\*\*begin)", re.MULTILINE)
_STATEMENT = re.compile(
    rf"\bcall[ \t]+(?P<fortran>{BEFORE_MPI}{CALL}\w*)[ \t]*[(&]"
    rf"|(?<!int )\b(?P<c>{BEFORE_MPI}{CALL}\w*)\s*\([^;]{{0,999}}\)\s*[;{{]",
    re.IGNORECASE,
)
_CYTHON_CALL = re.compile(rf"(?<!int )\b{CALL}\w*(?=\()", re.IGNORECASE)
_COMMENT = re.compile(r"/\*.*?\*/|(?://|!(?!=)|#(?!\s*define)|\bdnl\b)[^\n]*|\"[^\"\n]*\"", re.DOTALL)
_SENTENCE = re.compile(r"^(?![cC*] ).*?(?:\b[A-Za-z]+,? ){5}[A-Za-z]|^```", re.MULTILINE)

_TEMPLATE = "this file is a template that only its build can expand; scan the source that is made from it"
_IN_CYTHON = "Cython is not read; check a run of it with `rmacheck trace`"
_UNKNOWN = "no source includes this file, and its suffix is not that of a source; scan the source that is made from it"


def is_made_into_source(path: str) -> bool:
    """Judged by its name alone."""
    stem, suffix = os.path.splitext(path)
    return (suffix in _CYTHON or bool(language_of(stem))) and not _NO_CODE.search(os.path.basename(path))


def language_read_in(path: str) -> str | None:
    """For a script without a suffix, or a template with RMA calls that a front end can take as it stands."""
    with suppress(OSError, UnreadableError):
        if "." not in os.path.basename(path):
            with opened(path) as file:
                return "Python" if _SHEBANG.match(file.read(100)) else None
        if language := language_of(plain_name(path)):
            text = read_source(path)
            has_calls = any(_calls(path, text))
            # Python's parser takes no placeholder at all.
            is_plain = not _FOR_STATEMENTS.search(text) and not (language == "Python" and re.search(r"@\w+@|\$", text))
            return language if has_calls and is_plain else None
    return None


def unread_calls(path: str) -> list[Skipped]:
    """The RMA calls in a file that no front end reads."""
    is_known = is_made_into_source(path)
    try:
        if not is_known and (_NO_CODE.search(os.path.basename(path)) or os.path.getsize(path) > _LARGEST):
            return []
        text = read_source(path)
    except (OSError, UnreadableError):
        return []
    offsets = sorted(set(_calls(path, text)))
    if not offsets or (not is_known and _is_prose(text)):
        return []
    reason = _IN_CYTHON if path.endswith(_CYTHON) else _TEMPLATE
    places = (Location(path, text.count("\n", 0, at) + 1, at - text.rfind("\n", 0, at)) for at in offsets)
    return [Skipped(place, reason if is_known else _UNKNOWN) for place in places]


def _calls(path: str, text: str) -> Iterator[int]:
    is_python = path.endswith(_CYTHON) or language_of(os.path.splitext(path)[0]) == "Python"
    if not is_python and "mpi" not in text.lower():
        return
    code = _without_comments(text)
    patterns = [_CYTHON_CALL if path.endswith(_CYTHON) else _STATEMENT]
    if "mpi4py" in text or is_python:
        from rmacheck.frontends.python.sites import likely_call

        patterns.append(likely_call(text))
    found = (call for pattern in patterns for call in pattern.finditer(code))
    yield from (call.start(call.lastgroup or 0) for call in found)


def _without_comments(text: str) -> str:
    return _COMMENT.sub(lambda match: re.sub(r".", " ", match[0]), text)


def _is_prose(text: str) -> bool:
    """Code has next to no sentences outside its comments."""
    code = _without_comments(text)
    return 20 * len(_SENTENCE.findall(code)) > sum(bool(line.strip()) for line in code.split("\n"))
