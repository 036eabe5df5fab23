"""Expands macros, as the C standard says or in the traditional way of Fortran compilers. `//` is no comment."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple, TypeAlias

from rmacheck.frontends.sources import UnreadableError

MAX_EXPANSIONS = 5_000  # in one line
MAX_LINE_LENGTH = 200_000

_DEFINITION = re.compile(r"\s*(\w+)(?:\(([^)]*)\))?(.*)", re.DOTALL)
_PLAIN = r""""(?:\\.|[^"\\])*+"|'[^']*'|\w+|\s+|[^\w\s"'(),#/]+|."""
_TOKEN = re.compile(_PLAIN)
_IN_BODY = re.compile(rf"(\s*##\s*|/\*\*/)|(#\s*\w+|{_PLAIN})")
_WORD = re.compile(r"\w+")
_WORDS_ONLY = bytes(byte if byte < 128 and _WORD.match(chr(byte)) else ord(" ") for byte in range(256))


class UnfinishedCallError(Exception):
    """A macro's arguments go on in the next line."""


class Macro(NamedTuple):
    body: str
    parameters: tuple[str, ...] | None = None  # the last ends in `...` if it takes the rest
    written_at: tuple[tuple[str, int], ...] = ()


Macros: TypeAlias = Mapping[str, Macro | None]  # None for a name that is known to be undefined
_Token: TypeAlias = tuple[str, frozenset[str]]  # with the macros that it came from, which it cannot call again


def names_in(text: str) -> list[str]:
    """With numbers."""
    return text.encode("ascii", "replace").translate(_WORDS_ONLY).decode().split()


@lru_cache(maxsize=1 << 14)  # most files of a project include the same headers
def define(text: str, written_at: tuple[tuple[str, int], ...] = ()) -> dict[str, Macro]:
    """The macro that `#define text` makes, if any."""
    if not (match := _DEFINITION.match(text)):
        return {}
    parameters = None if match[2] is None else tuple("".join(match[2].split()).split(","))
    return {match[1]: Macro(match[3].strip(), parameters, written_at)}


def defined_by(defines: Mapping[str, str]) -> dict[str, Macro]:
    """The macros of `-D`."""
    return {name: macro for head, body in defines.items() for name, macro in define(f"{head} {body}").items()}


class Expansion:
    """Of one line. In the traditional way, arguments go unexpanded into the body, and into its strings too."""

    def __init__(self, text: str, macros: Macros, *, is_traditional: bool = False, may_continue: bool = False) -> None:
        self.used: list[Macro] = []
        self._macros, self._is_traditional, self._may_continue = macros, is_traditional, may_continue
        is_plain = macros.keys().isdisjoint(names_in(text))
        self.text = text if is_plain else _joined(self._rescan(_tokens(text, frozenset())))

    def _rescan(self, tokens: list[_Token]) -> list[_Token]:
        done: list[_Token] = []
        pending, is_tested = tokens[::-1], False
        while pending:
            name, hidden = token = pending.pop()
            macro = None if name in hidden or is_tested else self._macros.get(name)
            is_tested = name == "defined" or (is_tested and not name.isidentifier())
            values: dict[str, list[_Token]] = {}
            if macro is not None and macro.parameters is not None:
                if (call := self._take_arguments(macro.parameters, pending)) is None:
                    macro = None
                else:
                    values, hidden = call[0], hidden & call[1]
            if macro is None:
                done.append(token)
                continue
            self.used.append(macro)
            pending += reversed(self._substitute(macro.body, values, hidden | {name}))
            if len(self.used) > MAX_EXPANSIONS or len(done) + len(pending) > MAX_LINE_LENGTH:
                raise UnreadableError(f"the macro {name} expands without end")
        return done

    def _take_arguments(
        self, parameters: tuple[str, ...], pending: list[_Token]
    ) -> tuple[dict[str, list[_Token]], frozenset[str]] | None:
        """By their parameters, with the macros that the closing parenthesis came from."""
        arguments: list[list[_Token]] = []
        depth = 0
        for at in reversed(range(len(pending))):
            word, hidden = pending[at]
            if not depth and word != "(" and not word.isspace():
                return None
            depth += (word == "(") - (word == ")")
            takes_rest = len(arguments) == len(parameters) and parameters[-1].endswith("...")
            if depth == 1 and (word == "(" or (word == "," and not takes_rest)):
                arguments.append([])
            elif depth:
                arguments[-1].append(pending[at])
            elif word == ")":
                del pending[at:]
                names = ("__VA_ARGS__" if each == "..." else each.removesuffix("...") for each in parameters)
                return dict(zip(names, map(_stripped, arguments + [[]] * len(parameters)), strict=False)), hidden
        if depth and self._may_continue:
            raise UnfinishedCallError
        return None

    def _substitute(self, body: str, values: Mapping[str, list[_Token]], hidden: frozenset[str]) -> list[_Token]:
        made: list[_Token] = []
        words = _body_words(body)
        for at, word in enumerate(words):
            is_pasted = at > 0 and not words[at - 1]
            if word in values:
                tokens = values[word]
                if not self._is_traditional:
                    is_raw = is_pasted or words[at + 1 : at + 2] == ("",)
                    tokens = [(text, old | hidden) for text, old in (tokens if is_raw else self._rescan(tokens))]
            elif not word:
                continue
            elif word[0] == "#" and (quoted := values.get(word[1:].strip())) is not None:
                tokens = [('"{}"'.format(re.sub(r'["\\]', r"\\\g<0>", _joined(quoted))), hidden)]
            elif word[0] in "'\"" and self._is_traditional and values:
                tokens = [(_WORD.sub(lambda x: _joined(values[x[0]]) if x[0] in values else x[0], word), hidden)]
            else:
                tokens = _tokens(word, hidden) if word[0] == "#" else [(word, hidden)]
            if is_pasted and made:
                left = made.pop()[0]
                if tokens or left != ",":  # GNU's `, ## __VA_ARGS__` drops the comma
                    tokens = _tokens((left + _joined(tokens[:1]))[:MAX_LINE_LENGTH], hidden) + tokens[1:]
            made += tokens or [("", hidden)]
        return [token for token in made if token[0]]


@lru_cache(maxsize=1 << 12)
def _body_words(body: str) -> tuple[str, ...]:
    """An empty one stands for `##`."""
    return tuple(word for _, word in _IN_BODY.findall(body))


def _tokens(text: str, hidden: frozenset[str]) -> list[_Token]:
    return [(word, hidden) for word in _TOKEN.findall(text)]


def _joined(tokens: list[_Token]) -> str:
    return "".join([text for text, _ in tokens])


def _stripped(tokens: list[_Token]) -> list[_Token]:
    kept = [at for at, (text, _) in enumerate(tokens) if not text.isspace()]
    return tokens[kept[0] : kept[-1] + 1] if kept else []
