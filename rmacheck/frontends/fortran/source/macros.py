"""Expands cpp macros in the traditional way of Fortran compilers, where `//` is no comment."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

from rmacheck.frontends.fortran.syntax.text import closing, split
from rmacheck.frontends.sources import UnreadableError

MAX_EXPANSIONS = 5_000  # in one line
MAX_LINE_LENGTH = 200_000

_DEFINITION = re.compile(r"(\w+)(?:\(([^)]*)\))?(.*)")
_TOKEN = re.compile(r"""'[^']*'|"[^"]*"|\w+""")
_WORD = re.compile(r"\w+")
_WORDS_ONLY = bytes(byte if _WORD.match(chr(byte)) else ord(" ") for byte in range(256))
_PARAMETER = re.compile(r"(?<!#)(#?)\b(\w+)")
_PASTE = re.compile(r"\s*##\s*|/\*\*/")
_OPENING = re.compile(r"\s*\(")


class UnfinishedCallError(Exception):
    """A macro's arguments go on in the next line."""


@dataclass(frozen=True, slots=True)
class Macro:
    body: str
    parameters: tuple[str, ...] | None = None
    written_at: tuple[tuple[str, int], ...] = ()


def names_in(text: str) -> list[str]:
    return text.encode().translate(_WORDS_ONLY).decode().split() if text.isascii() else _WORD.findall(text)


@lru_cache(maxsize=1 << 12)  # most files of a project include the same header
def define(text: str, written_at: tuple[tuple[str, int], ...]) -> dict[str, Macro]:
    """The macro that `#define text` makes, if any."""
    if not (match := _DEFINITION.match(text)):
        return {}
    parameters = None if match[2] is None else tuple(split(match[2].replace("...", "__VA_ARGS__")))
    return {match[1]: Macro(match[3].strip(), parameters, written_at)}


def expand(text: str, macros: Mapping[str, Macro], *, may_continue: bool = False) -> tuple[str, list[Macro]]:
    """The expanded text, and the macros that went into it."""
    used: list[Macro] = []

    def rescan(text: str, active: frozenset[str]) -> str:
        if macros.keys().isdisjoint(names_in(text)):
            return text
        pieces, done = [], 0
        for token in _TOKEN.finditer(text):
            macro, end = macros.get(token[0]), token.end()
            if macro is None or token.start() < done or token[0] in active:
                continue
            body = macro.body
            if macro.parameters is not None:
                opening = _OPENING.match(text, end)
                if opening is None or (end := closing(text, opening.end() - 1) + 1) == 0:
                    if opening and may_continue and not active:
                        raise UnfinishedCallError
                    continue
                body = _substitute(macro, [rescan(each, active) for each in split(text[opening.end() : end - 1])])
            used.append(macro)
            if len(used) > MAX_EXPANSIONS or len(body) > MAX_LINE_LENGTH:
                raise UnreadableError(f"the macro {token[0]} expands without end")
            pieces += [text[done : token.start()], rescan(_pasted(body), active | {token[0]})]
            done = end
            if (start := _open_call(pieces[-1], macros)) is not None:
                pieces[-1], call = pieces[-1][:start], pieces[-1][start:]
                return "".join(pieces) + rescan(call + text[done:], active)
        return "".join(pieces) + text[done:]

    return rescan(text, frozenset()), used


def _open_call(text: str, macros: Mapping[str, Macro]) -> int | None:
    """Where a macro's call begins that the text after this one must close, as with `#define RC rc=e); CHECK(e`."""
    for token in _TOKEN.finditer(text) if "(" in text and not macros.keys().isdisjoint(names_in(text)) else ():
        if token[0] in macros and macros[token[0]].parameters is not None:
            opening = _OPENING.match(text, token.end())
            if opening and closing(text, opening.end() - 1) < 0:
                return token.start()
    return None


def _pasted(text: str, joint: str = "") -> str:
    return _PASTE.sub(joint, text) if "##" in text or "/**/" in text else text


def _substitute(macro: Macro, arguments: list[str]) -> str:
    parameters = macro.parameters or ()
    values = dict(zip(parameters, arguments + [""] * len(parameters), strict=False))
    if "__VA_ARGS__" in values:
        values["__VA_ARGS__"] = ", ".join(arguments[len(parameters) - 1 :])

    def value(match: re.Match[str]) -> str:
        if match[2] not in values:
            return match[0]
        return f'"{values[match[2]]}"' if match[1] else values[match[2]]

    return _PARAMETER.sub(value, _pasted(macro.body, "/**/"))
