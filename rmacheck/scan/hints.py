"""Tells from the bare text that a project holds no RMA call, which spares a scan every front end's import."""

from __future__ import annotations

import re
from collections.abc import Sequence

from rmacheck.api.dialects import OWN_HEADER
from rmacheck.frontends.sources import UnreadableError, may_hold, read_source
from rmacheck.scan.languages import languages_of
from rmacheck.scan.options import ScanOptions

# All are for text in lower case. The call table would be exact, but takes longer to load than such a scan.
CALL = r"mpi_(?:win_|notify_|fetch_and|compare_and|r?(?:put|get|(?:get_)?accumulate)(?:_notify)?(?:_c)?\b)"
# Includes lead into files of any suffix, which need not be among the project's. A macro may paste a name.
_FROM_ELSEWHERE = {
    "Fortran": r"""[#$@]:|include[ \t]*['"<](?!mpif\.h)""",
    "C": r"""include[ \t]*["<][^">\n]*\.(?!h\w*[">])\w+[">]|mpi_\w*\s*##|""" + OWN_HEADER,
}
_ON_WINDOW = r"\bwin\.(?:create|allocate)|win\w*\.(?:r?put|r?get|lock|unlock|flush|fence|r?accumulate)\w*\s*\("


def may_hold_rma(paths: Sequence[str], options: ScanOptions) -> bool:
    """Also true if one of the `paths` cannot be read, since the report must say so."""
    scanned = [(path, language) for path in paths for language in languages_of(path, options)]
    languages = {language for _, language in scanned}
    around = ((path, each) for path in options.context for each in languages_of(path, options) if each in languages)
    return any(_hints(*each, if_unreadable=True) for each in scanned) or any(
        _hints(*each, if_unreadable=False) for each in around
    )


def shows_rma(path: str) -> bool:
    """Whether a file that no front end could read seems to make RMA calls, or cannot even be opened."""
    return may_hold(path, rf"{CALL}\w*\s*\(|{_ON_WINDOW}")


def _hints(path: str, language: str, *, if_unreadable: bool) -> bool:
    try:
        text = read_source(path)
    except UnreadableError:
        return if_unreadable
    if language == "Python":
        from rmacheck.frontends.python.sites import MAY_HOLD_CALL

        return MAY_HOLD_CALL.search(text) is not None
    return any(re.search(pattern, text.lower()) for pattern in (CALL, _FROM_ELSEWHERE[language]))
