"""Takes the text of a statement apart at its top level, outside brackets and strings."""

from __future__ import annotations

import re
import string
from collections.abc import Iterable
from functools import lru_cache
from typing import TypeVar

_Meaning = TypeVar("_Meaning")

TYPE_SPEC = (
    r"(?:(?:integer|real|complex|logical|character|byte|double precision|double complex)"
    r"(?: \* \d+| \*? \(~*\))?|(?:type|class) \(~*\))"
)

_NESTING = re.compile(r"""'[^']*'|"[^"]*"|[][()]""")
_PUNCTUATION = string.punctuation.replace("_", "").replace("$", "").encode()
_PUNCTUATION_TO_BLANKS = bytes.maketrans(_PUNCTUATION, b" " * len(_PUNCTUATION))
_STRING = re.compile(r"""'[^']*'|"[^"]*\"""")


@lru_cache(maxsize=1 << 15)
def top_level(text: str) -> str:
    """The text with `~` in place of each character inside brackets or quotes."""
    pieces, depth, done = [], 0, 0
    for token in _NESTING.finditer(text):
        start, end = token.span()
        if token[0] in "([":
            depth += 1
            if depth == 1:
                pieces.append(text[done:end])
                done = end
        elif token[0] in ")]":
            if depth == 1:
                pieces.append("~" * (start - done))
                done = start
            depth = max(depth - 1, 0)
        elif depth == 0:
            pieces += [text[done : start + 1], "~" * (end - start - 2)]
            done = end - 1
    return "".join(pieces) + text[done:]


def closing(text: str, opening: int) -> int:
    """The position of the bracket that closes the one at `opening`, or -1."""
    depth = 0
    for token in _NESTING.finditer(text, opening):
        depth += (token[0] in "([") - (token[0] in ")]")
        if depth == 0:
            return token.start()
    return -1


def split(text: str, separator: str = ",") -> list[str]:
    """The stripped parts between top-level separators. Blank text has none."""
    if separator not in text:
        return [text] if (text := text.strip()) else []
    parts, start = [], 0
    for part in top_level(text).split(separator):
        parts.append(text[start : start + len(part)].strip())
        start += len(part) + len(separator)
    return parts


def words(text: str) -> set[str]:
    """The names and numbers in a text, in lower case."""
    code = _STRING.sub("", text) if "'" in text or '"' in text else text
    return set(code.lower().encode(errors="replace").translate(_PUNCTUATION_TO_BLANKS).decode().split())


def squeezed(text: str) -> str:
    return "".join(text.lower().split())


def any_word(*choices: str) -> str:
    """A pattern for one of these at the start of a word. With `\\b` in front, the search could not skip ahead."""
    return "|".join(rf"{each}(?<!\w{each})" for each in choices)


class Form:
    """A pattern for the top level of a text, in any case. A blank allows blanks; `<>` captures in parentheses."""

    def __init__(self, pattern: str) -> None:
        self.match = re.compile(pattern.replace(" ", r"\s*").replace("<>", r"\((~*)\)"), re.IGNORECASE).fullmatch

    def __call__(self, text: str) -> list[str] | None:
        """The whole text and then each group, stripped; a group that took no part is empty."""
        match = self.match(top_level(text))
        return None if match is None else _groups(match, text)


def first_form(choices: Iterable[tuple[Form, _Meaning]], text: str) -> tuple[_Meaning, list[str]] | None:
    """What goes with the first form that the text has, and the groups."""
    top = top_level(text)
    for form, meaning in choices:
        if match := form.match(top):
            return meaning, _groups(match, text)[1:]
    return None


def _groups(match: re.Match[str], text: str) -> list[str]:
    return [text[start:end].strip() for start, end in match.regs]


KEYWORD_ARGUMENT = Form(r"(\w+) =(?![=>]) (.*)")
ASSIGNMENT = Form(r"([a-z][\w$]*(?: \(~*\)| \[~*\]| % [\w$]+)*) (=>|=(?!=))([^,]*)")


def with_keywords(text: str) -> tuple[list[str], dict[str, str]]:
    """The items of a list that have no keyword, and those that have one."""
    items = [(item, KEYWORD_ARGUMENT(item)) for item in split(text)]
    return [item for item, named in items if not named], {named[1].lower(): named[2] for _, named in items if named}
