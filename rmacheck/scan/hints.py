"""Tells from the bare text that a project holds no RMA call, which spares a scan every front end's import."""

from __future__ import annotations

import re
from collections.abc import Sequence

from rmacheck.frontends.sources import UnreadableError, read_source
from rmacheck.scan.languages import language_of

# Both are for text in lower case. The call table would be exact, but takes longer to load than such a scan.
_CALL = r"mpi_(?:win_|notify_|fetch_and|compare_and|r?(?:put|get|(?:get_)?accumulate)(?:_notify)?(?:_c)?\b)"
_FROM_ELSEWHERE = r"""[#$@]:|include[ \t]*['"<](?!mpif\.h)"""  # Fortran follows these into files of any suffix


def may_hold_rma(paths: Sequence[str], context: Sequence[str]) -> bool:
    """Also true if one of the `paths` cannot be read, since the report must say so."""
    languages = set(map(language_of, paths))
    return any(_hints(path, if_unreadable=True) for path in paths) or any(
        _hints(path, if_unreadable=False) for path in context if language_of(path) in languages
    )


def _hints(path: str, *, if_unreadable: bool) -> bool:
    try:
        text = read_source(path)
    except UnreadableError:
        return if_unreadable
    language = language_of(path)
    if language == "Python":
        from rmacheck.frontends.python.sites import MAY_HOLD_CALL

        return MAY_HOLD_CALL.search(text) is not None
    patterns = (_CALL, _FROM_ELSEWHERE) if language == "Fortran" else (_CALL,)
    return any(re.search(pattern, text.lower()) for pattern in patterns)
