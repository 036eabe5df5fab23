"""The code of a Jupyter notebook, as one Python text."""

from __future__ import annotations

import json
import re

_STRING = r'"(?:[^"\\]|\\.)*+"'
_SOURCE = re.compile(rf'"source"\s*:\s*(\[(?:\s*{_STRING}\s*,?)*+|{_STRING})|{_STRING}')
_MAGIC = re.compile(r"^([ \t]*)(?:\w+ *= *)?[%!].*", re.MULTILINE)
_OF_PYTHON = re.compile(r"%%(?:px|time|timeit|capture|prun|python3?|(?:write)?file\b.*\.py)\b")


def code_of(notebook: str) -> str:
    """Each line keeps the number that it has in the file, as Jupyter saves it. Raises `ValueError`."""
    try:
        cells = json.loads(notebook)["cells"]
        sources = [(cell["cell_type"], cell["source"], "".join(cell["source"])) for cell in cells]
    except (KeyError, TypeError, RecursionError, ValueError) as error:
        raise ValueError("the file is no notebook of format 4") from error
    starts = (found.start(1) for found in _SOURCE.finditer(notebook) if found[1])
    lines: list[str] = []
    line = offset = 0
    for (kind, source, text), start in zip(sources, starts, strict=False):
        line, offset = line + notebook.count("\n", offset, start), start
        if kind == "code" and (not text.startswith("%%") or _OF_PYTHON.match(text)):
            lines += [""] * (line + (isinstance(source, list) and notebook[start + 1] == "\n") - len(lines))
            lines += _MAGIC.sub(r"\1pass", text).removesuffix("\n").split("\n")
        elif kind == "code" and re.search(r"(?i)mpi_win_\w+\s*\(", text):
            raise ValueError("a cell has RMA calls in another language than Python; scan the file that it writes")
    return "\n".join(lines) + "\n"
