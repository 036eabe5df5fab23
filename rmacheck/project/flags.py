"""Include paths and macros, as a compiler's command line gives them."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from rmacheck.frontends.flags import CompilerFlags
from rmacheck.project.kinds import kinds_in

__all__ = ["CompilerFlags", "parse_command", "parse_definition"]

_DEFINITION = re.compile(r"([A-Za-z_]\w*(?:\([^()]*\))?)(?:=(.*))?")
_SEARCHED = ("-iquote", "-I", "-isystem", "-idirafter")  # in this order, wherever they stand
_FORCED = ("-imacros", "-include")
_FLAG = re.compile(rf"({'|'.join((*_SEARCHED, *_FORCED))}|-D|-U)(?!-pch$)(.*)", re.DOTALL)
_LONG_FORMS = {
    "--include-directory": "-I",
    "--include-directory-after": "-idirafter",
    "--include": "-include",
    "--pre-include": "-include",
    "--imacros": "-imacros",
    "--define-macro": "-D",
    "--undefine-macro": "-U",
}
_FORWARDING = ("-Xpreprocessor", "-Xclang", "-Xcompiler")


def parse_definition(text: str) -> tuple[str, str] | None:
    """The name and value in `NAME[=VALUE]`, or None if the text has another form."""
    match = _DEFINITION.fullmatch(text)
    return (match[1], "1" if match[2] is None else match[2]) if match else None


def parse_command(words: Iterable[str], folder: Path) -> CompilerFlags:
    """The flags of a command that ran in `folder`."""
    plain = list(_unwrapped(words))
    values: dict[str, list[str]] = {flag: [] for flag in (*_SEARCHED, *_FORCED)}
    defines: dict[str, str] = {}
    remaining = iter(plain)
    for flag in filter(None, map(_FLAG.fullmatch, remaining)):
        value = flag[2] or next(remaining, "")
        if flag[1] == "-U":
            defines.pop(value, None)
        elif flag[1] != "-D":
            values[flag[1]].append(value.removeprefix("="))  # as nvcc spells it
        elif definition := parse_definition(value):
            defines.update([definition])
    # A folder that is both `-I` and `-isystem` is searched as the latter.
    values["-I"] = [value for value in values["-I"] if value not in values["-isystem"]]
    folders = (os.path.abspath(folder / value) for flag in _SEARCHED for value in values[flag])
    forced = ((str(folder), name) for flag in _FORCED for name in values[flag])
    return CompilerFlags(tuple(dict.fromkeys(folders)), defines, tuple(forced), kinds_in(" ".join(plain)))


def _unwrapped(words: Iterable[str]) -> Iterator[str]:
    """The words as the preprocessor gets them, in their short forms."""
    for word in words:
        name, _, value = word.partition("=")
        if word.startswith(("-Wp,", "-WF,")):
            yield from word.split(",")[1:]
        elif name in _LONG_FORMS:
            yield _LONG_FORMS[name] + value
        elif word not in _FORWARDING:
            yield word
