"""Include paths and macros, as a compiler's command line gives them."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

_DEFINITION = re.compile(r"([A-Za-z_]\w*(?:\([^()]*\))?)(?:=(.*))?")
_FLAG = re.compile(r"(-I|-iquote|-D|-U)(.*)")


def parse_definition(text: str) -> tuple[str, str] | None:
    """The name and value in `NAME[=VALUE]`, or None if the text has another form."""
    match = _DEFINITION.fullmatch(text)
    return (match[1], "1" if match[2] is None else match[2]) if match else None


class CompilerFlags(NamedTuple):
    include_dirs: tuple[str, ...] = ()  # absolute
    defines: Mapping[str, str] = MappingProxyType({})

    @classmethod
    def from_command(cls, words: Iterable[str], folder: Path) -> CompilerFlags:
        """The flags of a command that ran in `folder`."""
        include_dirs: list[str] = []
        defines: dict[str, str] = {}
        remaining = iter(words)
        for flag in filter(None, map(_FLAG.fullmatch, remaining)):
            value = flag[2] or next(remaining, "")
            if flag[1] == "-U":
                defines.pop(value, None)
            elif flag[1] != "-D":
                include_dirs.append(os.path.abspath(folder / value))
            elif definition := parse_definition(value):
                defines.update([definition])
        return cls(tuple(include_dirs), defines)

    def over(self, weaker: CompilerFlags) -> CompilerFlags:
        """Both sets of flags, with these searched first and winning where they differ."""
        include_dirs = tuple(dict.fromkeys(self.include_dirs + weaker.include_dirs))
        return CompilerFlags(include_dirs, {**weaker.defines, **self.defines})
