"""Parses and evaluates the condition of an `#if`."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import NamedTuple

from rmacheck.frontends.cpp.macros import Expansion, Macros
from rmacheck.frontends.sources import UnreadableError

OPENING = ("if", "ifdef", "ifndef")
SIDES = (*OPENING, "elif", "elifdef", "elifndef", "else")

_MAX_STEPS = 2_000  # a longer condition has no known value
_TOKEN = re.compile(r"'(?:\\.|[^'\\])'|\w+|&&|\|\||<<|>>|[<>=!]=|\S")
_NUMBER = re.compile(r"(0x[\da-f]+|0b[01]+|\d+)([ul]*)", re.IGNORECASE)
_LEVELS = (",", "?", "||", "&&", "|", "^", "&", "== !=", "< <= > >=", "<< >>", "+ -", "* / %")
_PRECEDENCE = {sign: level for level, signs in enumerate(_LEVELS) for sign in signs.split()}
_COMPARISONS = {"==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le}
_COMPARISONS |= {">": operator.gt, ">=": operator.ge}
_ARITHMETIC: dict[str, Callable[[int, int], int]] = {
    "|": operator.or_,
    "^": operator.xor,
    "&": operator.and_,
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": lambda left, right: abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1),
    "%": lambda left, right: abs(left) % abs(right) * (-1 if left < 0 else 1),
}


class _Unsigned(int):
    pass


class _Name(NamedTuple):
    text: str  # `NAME(...)` for a call of a macro that is not known
    is_tested: bool = False  # by `defined`


class Condition(NamedTuple):
    """In postfix order. Its names are those that may be macros still, and None is a number that is not known."""

    steps: tuple[int | str | _Name | None, ...]

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(step.text for step in self.steps if isinstance(step, _Name)))

    def negated(self) -> Condition:
        return Condition((*self.steps, 0, "=="))

    def and_also(self, other: Condition) -> Condition:
        steps = (*self.steps, *other.steps, "&&") if self is not ALWAYS else other.steps
        return Condition(steps if len(steps) <= _MAX_STEPS else (None,))

    def value(self, defined: Mapping[str, int | None]) -> int | None:
        stack: list[int | None] = []
        for step in self.steps:
            if isinstance(step, _Name):
                stack.append(int(step.text in defined) if step.is_tested else defined.get(step.text, 0))
            elif not isinstance(step, str):
                stack.append(step)
            elif step == "?":
                test, *arms = stack[-3:]
                chosen = None if test is None else arms[not test]
                stack[-3:] = [None if chosen is None else _wrapped(chosen, *arms)]
            else:
                stack[-2:] = [_apply(step, *stack[-2:])]
        return stack[0]


ALWAYS = Condition((1,))


def read(keyword: str, argument: str, macros: Macros) -> Condition:
    """The condition of one of `SIDES`. One that cannot be read has no known value."""
    if keyword == "else":
        return ALWAYS
    if keyword.endswith("def"):
        argument = f"{'!' * keyword.endswith('ndef')}defined {''.join(argument.split()[:1])}"
    try:
        steps = _parse(Expansion(argument, macros).text)
    except (ValueError, IndexError, RecursionError, UnreadableError):
        return Condition((None,))
    return Condition(
        tuple(
            int(step.is_tested and macros[step.text] is not None)
            if isinstance(step, _Name) and step.text in macros
            else step
            for step in steps
        )
    )


@lru_cache(maxsize=1 << 12)
def _parse(text: str) -> list[int | str | _Name]:
    words = ["", *reversed(_TOKEN.findall(text))]
    steps: list[int | str | _Name] = []

    def expect(word: str) -> None:
        if words.pop() != word:
            raise ValueError(text)

    def expression(lowest: int) -> None:
        operand(words.pop())
        while (level := _PRECEDENCE.get(sign := words[-1], -1)) >= lowest:
            words.pop()
            if sign == "?":
                expression(0)
                expect(":")
            expression(level + (sign != "?"))
            steps.append(sign)

    def operand(word: str) -> None:
        if word == "(":
            expression(0)
            expect(")")
        elif word in ("+", "-", "~", "!"):
            steps.append(-1 if word == "~" else 0)
            operand(words.pop())
            steps.append({"~": "^", "!": "=="}.get(word, word))
        elif word == "defined":
            is_enclosed = words[-1] == "(" and words.pop()
            steps.append(_Name(words.pop(), is_tested=True))
            if is_enclosed:
                expect(")")
        elif word.isidentifier():
            depth = int(words[-1] == "(" and words.pop() == "(")
            steps.append(_Name(f"{word}(...)") if depth else {"true": 1, "false": 0}.get(word, _Name(word)))
            while depth:
                depth += {"(": 1, ")": -1}.get(words.pop(), 0)
        elif number := _NUMBER.fullmatch(word):
            value = int(number[1], 8 if number[1].isdecimal() and word.startswith("0") else 0)
            steps.append(_Unsigned(value) if "u" in number[2].lower() or value >> 63 else value)
        elif len(word) == 3 and word.startswith("'"):
            steps.append(ord(word[1]))
        else:
            raise ValueError(text)

    expression(0)
    expect("")
    return steps


def _apply(sign: str, left: int | None, right: int | None) -> int | None:
    if sign in ("&&", "||"):
        truths, decisive = [None if each is None else bool(each) for each in (left, right)], sign == "||"
        return int(decisive) if decisive in truths else None if None in truths else int(not decisive)
    if left is None or right is None or (sign in "/%" and right == 0):
        return None
    if sign == ",":
        return right
    if sign in ("<<", ">>"):
        count = max(-64, min(right if sign == "<<" else -right, 64))
        return _wrapped(left << count if count > 0 else left >> -count, left)
    left, right = _wrapped(left, left, right), _wrapped(right, left, right)
    if sign in _COMPARISONS:
        return int(_COMPARISONS[sign](left, right))
    return _wrapped(_ARITHMETIC[sign](left, right), left)


def _wrapped(value: int, *operands: int | None) -> int:
    """In 64 bits, and unsigned if one of the operands is."""
    if _Unsigned in map(type, operands):
        return _Unsigned(value % (1 << 64))
    return (value + (1 << 63)) % (1 << 64) - (1 << 63)
