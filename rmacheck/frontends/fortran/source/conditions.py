"""The value of an `#if` condition."""

from __future__ import annotations

import re
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache

from rmacheck.frontends.fortran.source.macros import Macro, expand
from rmacheck.frontends.fortran.source.template_values import TemplateError, evaluate
from rmacheck.frontends.macro_trials import DEFINED

_TOKEN = re.compile(r"(0[xX][0-9a-fA-F]+|\d+)[uUlL]*|(\w+)|&&|\|\||!(?!=)|/")
_IN_PYTHON = {"&&": " and ", "||": " or ", "!": " not ", "/": "//"}


def as_condition(keyword: str, argument: str) -> str:
    """What `#if` would say in place of `#ifdef`, `#ifndef` or `#elif`."""
    if keyword.endswith("def"):
        return f"{'!' if keyword.endswith('ndef') else ''}defined({''.join(argument.split()[:1])})"
    return argument


def holds(condition: str, macros: Mapping[str, Macro]) -> bool:
    """A condition that cannot be read is false."""
    text, _ = expand(DEFINED.sub(lambda match: str(int((match[1] or match[2]) in macros)), condition), macros)
    return _is_true(text)


@lru_cache(maxsize=1 << 12)
def _is_true(text: str) -> bool:
    with suppress(TemplateError):
        return bool(evaluate(_TOKEN.sub(_in_python, text), {}))
    return False


def _in_python(token: re.Match[str]) -> str:
    if number := token[1]:
        return f"0o{number}" if number.startswith("0") and number.isdecimal() else number
    return _IN_PYTHON.get(token[0], "0")
