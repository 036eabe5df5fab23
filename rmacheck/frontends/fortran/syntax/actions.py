"""Executable statements, as typed trees."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple, TypeAlias

from rmacheck.frontends.fortran.syntax.expressions import (
    Argument,
    Node,
    Reference,
    Unreadable,
    argument,
    parse,
    parse_arguments,
)
from rmacheck.frontends.fortran.syntax.outline import ENTRY
from rmacheck.frontends.fortran.syntax.statements import OPENMP
from rmacheck.frontends.fortran.syntax.text import ASSIGNMENT, KEYWORD_ARGUMENT, Form, first_form, split, squeezed


class Assignment(NamedTuple):
    target: Argument
    source: Argument
    is_pointer: bool


class Call(NamedTuple):
    reference: Reference
    labels: tuple[int, ...]  # of its alternate returns


class Head(NamedTuple):
    """A keyword with at most one expression, and the statement that it governs in a form like `if (x) call y`."""

    keyword: str  # in lower case, without blanks
    subject: Argument | None = None
    action: Action | None = None


class Loop(NamedTuple):
    keyword: str  # `do`, `concurrent` or `forall`
    label: int | None
    counters: tuple[tuple[Argument, tuple[Node, ...]], ...]  # each with its bounds
    condition: Argument | None
    action: Action | None = None


class Listing(NamedTuple):
    """`case`, `allocate`, `read` and the others that have lists."""

    keyword: str
    items: tuple[Argument, ...]
    controls: tuple[Argument, ...] = ()
    type_spec: str = ""

    def control(self, keyword: str, position: int | None = None) -> Argument | None:
        return next(
            (x for at, x in enumerate(self.controls) if x.keyword == keyword or (not x.keyword and at == position)),
            None,
        )


class Association(NamedTuple):
    keyword: str  # `associate` or `select`
    selectors: tuple[tuple[str, Node], ...]  # each with the name that stands for it


class Named(NamedTuple):
    """A keyword with a word: a construct's name or kind, the type of a guard, or a directive."""

    keyword: str
    word: str


class GoTo(NamedTuple):
    labels: tuple[int, ...]
    selector: Argument | None = None
    is_by_sign: bool = False


Action: TypeAlias = Assignment | Call | Head | Loop | Listing | Association | Named | GoTo | Unreadable


@lru_cache(maxsize=1 << 16)
def parse_action(text: str) -> Action:
    found = first_form(_FORMS, text)
    return (found and found[0](*found[1])) or Unreadable(text)


def _labels(text: str) -> tuple[int, ...]:
    return tuple(map(int, split(text)))


def _call(text: str) -> Call | None:
    if not isinstance(node := parse(text), Reference):
        return None
    *owners, last = node.parts
    listed = last.lists[0] if last.lists else ()
    labels = {each: int(star[1]) for each in listed if each.text[:1] in "*&" and (star := _RETURN(each.text))}
    if labels:
        node = replace(node, parts=(*owners, replace(last, lists=(tuple(x for x in listed if x not in labels),))))
    return Call(node, tuple(labels.values()))


def _head(keyword: str, subject: str = "", action: str = "") -> Head:
    return Head(squeezed(keyword), argument(subject) if subject else None, parse_action(action) if action else None)


def _do(label: str, condition: str, counter: str, bounds: str) -> Loop:
    counters = ((argument(counter), tuple(map(parse, split(bounds)))),) if counter else ()
    return Loop("do", int(label) if label else None, counters, argument(condition) if condition else None)


def _nest(label: str, keyword: str, header: str, action: str = "") -> Loop:
    items = [(item, KEYWORD_ARGUMENT(item)) for item in split("".join(split(header, "::")[-1:]))]
    counters = tuple((argument(index[1]), tuple(map(parse, split(index[2], ":")))) for _, index in items if index)
    mask = next((argument(item) for item, index in items if not index), None)
    return Loop(
        keyword.lower(), int(label) if label else None, counters, mask, parse_action(action) if action else None
    )


def _allocation(keyword: str, text: str) -> Listing:
    *type_spec, listed = split(text, "::") or [""]
    given = parse_arguments(listed)
    objects, options = (tuple(each for each in given if bool(each.keyword) == side) for side in (False, True))
    return Listing(keyword.lower(), objects, options, "".join(type_spec[:1]))


def _transfer(keyword: str, controls: str, items: str) -> Listing:
    return Listing(squeezed(keyword), parse_arguments(items.lstrip(", ")), parse_arguments(controls))


def _association(keyword: str, text: str) -> Association:
    pairs = (split(each, "=>") or [""] for each in split(text) or [""])
    return Association(keyword.lower(), tuple((pair[0].lower(), parse(pair[-1])) for pair in pairs))


def _named(keyword: str, word: str = "") -> Named:
    return Named(squeezed(keyword), word.lower())


_RETURN = Form(r"[*&] (\d{1,5})")
_LABEL = r"\d{1,5}"
_LABELS = Form(rf"{_LABEL}(?: , {_LABEL})*")
_FORMS: list[tuple[Form, Callable[..., Action | None]]] = [
    (ASSIGNMENT, lambda target, sign, source: Assignment(argument(target), argument(source), sign == "=>")),
    (Form("call (.+)"), _call),
    (Form(r"(end) (if|do|select|associate|where|forall)\b.*"), _named),
    (Form("(if) <> then"), _head),
    (Form(rf"if <> ({_LABEL} , {_LABEL} , {_LABEL})"), lambda value, to: GoTo(_labels(to), argument(value), True)),
    (Form("(if|where) <> (.*)"), _head),
    (Form("(select case) <>"), _head),
    (Form("(else if) <> then.*"), _head),
    (Form("(else where) (?:<>)?.*"), _head),
    (Form(r"(else)(?:\s+\w+)?"), _head),
    (Form(rf"do ({_LABEL})? ,? (?:while <>|(\w+) =(.*))?"), _do),
    (Form(rf"do ({_LABEL})? ,? (concurrent) <>.*"), _nest),
    (Form("()(forall) <> (.*)"), _nest),
    (Form(r"(exit|cycle)\b (\w*)"), _named),
    (Form("(associate|select) (?:type|rank)? <>"), _association),
    (Form("(case) ()<>.*"), _transfer),
    (Form("(?:case|class|rank) (default).*"), _head),
    (Form(r"(type|class|rank) (?:is)? <> \w*"), _named),
    (Form("(allocate|deallocate|nullify) <>"), _allocation),
    (Form("(read|write|open|close|inquire|rewind|backspace|end file|flush|wait) <>(.*)"), _transfer),
    (Form(r"(print|read)\b([^,]*)(.*)"), lambda keyword, form, items: _transfer(keyword, f"*,{form}", items)),
    (Form(rf"go to ({_LABEL})"), lambda label: GoTo(_labels(label))),
    (Form("go to <> ,?(.+)"), lambda to, value: GoTo(_labels(to), argument(value)) if _LABELS(to) else None),
    (Form(r"((?:error )?stop|return)\b(.*)"), _head),
    (ENTRY, lambda *_: Head("entry")),
    (Form("(block)"), _head),
    (Form(f"({OPENMP}) (.*)"), _named),
    (Form(r"(?:continue|pause|rewind|backspace|end file|flush)\b.*"), lambda: Head("continue")),
    (Form(r"(?:sync|critical|end critical)\b.*"), lambda: Head("sync")),
]
