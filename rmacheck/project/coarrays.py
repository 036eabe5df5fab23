"""Tells the user of coarrays, whose communication a scan does not follow, what does."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from rmacheck.frontends.sources import UnreadableError, read_source
from rmacheck.report.text import shown_path
from rmacheck.scan.languages import language_of

_COARRAY = re.compile(r"(?m)^(?![c*]\s)[^!'\"\n]*?(?:\bsync (?:all|images)\b|\bcodimension\b|\[[:, ]*\*\])")


def coarray_notices(paths: Sequence[str]) -> Iterator[str]:
    for path in (path for path in paths if language_of(path) == "Fortran"):
        with suppress(UnreadableError):
            text = read_source(path).lower()
            if any(word in text for word in ("sync ", "codimension", "*]")) and _COARRAY.search(text):
                yield (
                    f"{shown_path(path)} uses coarrays, which a scan does not check; "
                    "where they run on MPI, as with OpenCoarrays, `rmacheck trace` does"
                )
                return
