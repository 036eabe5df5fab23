"""Declares the names that clang misses, because it drops each statement that uses one."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from rmacheck.api.dialects import BEFORE_MPI
from rmacheck.frontends.c.includes import OWN_HEADERS, is_own
from rmacheck.frontends.c.syntax.nodes import Position
from rmacheck.frontends.c.syntax.tree import Complaint, Tree
from rmacheck.frontends.c.syntax.types import MADE_UP_NUMBER, UNKNOWN_TYPE
from rmacheck.frontends.c.text import SourceText

_MISSING = re.compile(
    r"(use of undeclared identifier|unknown type name|no (?:member|type|template) named) '(\w+)'"
    r"(?: in namespace '([\w:]+)'| in the global namespace)?(?:; did you mean.*)?"
)
_MPI_FUNCTION = re.compile(rf"{BEFORE_MPI}MPIX?_[A-Z][a-z]\w*")
_CLASS_NAME = re.compile(r"[A-Z]+[a-z][A-Za-z0-9]*")
_REDEFINED = re.compile(r"redefinition of '(\w+)'")
_DECLARATOR = re.compile(r"[ \t]+(?:const\b|[A-Za-z_])|\s*[*&]+\s*[),>]")
_DECLARATION = re.compile(
    r"\s+(?:(?:void|int|bool|double|auto|static|inline|explicit|constexpr)\b|(?!const\b)\w+\s+\w+\s*\()"
)
_POINTER_DECLARATOR = re.compile(r"\s*[*&]+\s*\w+\s*[=;,[]")
_TEMPLATE_ARGUMENTS = re.compile(r"\s*<[\w\s:,*&<>]*>")
_DECLARED_IN_C = re.compile(r"#define (\w+)|.*?(\w+)[(;]")
_TAKES_ITERATOR = re.compile(r"\s*\([^,;]*(?:\.|->)c?begin\(")
_ALIAS = re.compile(
    r"\s*(?:\w+\s*:\s+)?(?:typedef\s([^(]+?)\b\w+\s*|(?:template\s*<.*>\s*)?using\s+\w+\s*=(.+))", re.DOTALL
)


def missing_names(errors: Iterable[Complaint]) -> Iterator[tuple[str, Position]]:
    return ((missing[2], position) for message, position in errors if (missing := _MISSING.fullmatch(message)))


@cache
def _c_declarations() -> dict[str, str]:
    lines = Path(OWN_HEADERS, "on_demand", "libc.h").read_text(encoding="utf-8").splitlines()[1:]
    return {found[1] or found[2]: line for line in lines if (found := _DECLARED_IN_C.match(line))}


@cache
def _cxx_declarations() -> dict[str, str]:
    paragraphs = Path(OWN_HEADERS, "on_demand", "std.hpp").read_text(encoding="utf-8").split("\n\n")[1:]
    return {name: each for each in paragraphs for name in each.partition("\n")[0].split()[1:]}


@cache
def _algorithms() -> frozenset[str]:
    text = Path(OWN_HEADERS, "cxx", "algorithms.hpp").read_text(encoding="utf-8")
    declared = re.findall(r"(\w+)\([IT] \*?first, |(?:SEARCH|REORDERING)\((\w+)", text)
    return frozenset(map("".join, declared))


def _standard(name: str, namespace: str | None, after: str, tree: Tree) -> Iterator[tuple[str, str]]:
    """The true declarations that a missing name may need, each under a key of its own."""
    if name == "assert":  # some header of the standard library has brought it along
        yield "assert.h", "#include <assert.h>"
    elif namespace in (None, "std") and (line := _c_declarations().get(name)):
        if line.endswith(");") and after and not after.lstrip().startswith("("):
            return  # a variable of that name
        yield line, f"#include <libc.h>\n__RMACHECK_BEGIN_C\n{line}\n__RMACHECK_END_C"
        if namespace:
            yield f"using ::{name};", f"namespace std {{ using ::{name}; }}"
    elif namespace in (None, "std") and tree.is_cxx:
        if paragraph := _cxx_declarations().get(name):
            yield paragraph, f"#include <cxx/text.hpp>\nnamespace std {{\n{paragraph}\n}}"
        # A real iterator leads the lookup into `std`, but ours may be a pointer.
        if not namespace and _TAKES_ITERATOR.match(after) and (paragraph or name in _algorithms()):
            yield f"using std::{name};", f"#include <cxx/algorithms.hpp>\nusing std::{name};"


def broken_aliases(errors: Iterable[Complaint]) -> Iterator[tuple[SourceText, int, int]]:
    """Where a `typedef` or `using` names a type with an error, which clang takes for `int`."""
    for source, offset in dict.fromkeys(position for _, position in errors):
        code = source.statements
        start, end = code.rfind(";", 0, offset) + 1, code.find(";", offset)
        if code.find("typedef", start, end) < 0 and code.find("using", start, end) < 0:
            continue
        start = max(start, *(code.rfind(each, start, offset) + 1 for each in "{}"))
        if not is_own(source) and (alias := _ALIAS.fullmatch(code, start, end)) and "{" not in alias[0]:
            yield source, *alias.span(alias.lastindex or 0)


def declare_missing(tree: Tree, declarations: dict[str, str]) -> None:
    """Add to `declarations`, by qualified name, what the way that each missing name is used suggests."""
    known, is_cxx = dict(declarations), tree.is_cxx
    in_macros: dict[str, str] = {}
    for message, (source, offset) in tree.errors:
        if (clash := _REDEFINED.match(message)) and f"::{clash[1]}" in known:
            declarations[f"::{clash[1]}"] = ""  # it was missed only because its own declaration had an error
        missing = _MISSING.fullmatch(message)
        if missing is None or is_own(source):
            continue
        complaint, name, namespace = missing.groups()
        is_pasted = name not in source.words and is_cxx
        if (key := f"{namespace or ''}::{name}") in declarations or key in in_macros:
            continue
        if not source.code.startswith(name, offset):
            source, offset = _in_a_macro(tree, name) or (source, offset)
        is_in_place = source.code.startswith(name, offset)
        before = source.code[max(offset - 200, 0) : offset].rstrip()
        after = source.code[offset + len(name) : offset + 400] if is_in_place else ""
        # What has been declared so and is still missed is another thing of that name.
        if untried := {each: text for each, text in _standard(name, namespace, after, tree) if each not in known}:
            declarations |= untried
            continue
        starts_statement = before.endswith((";", "{", "}", "::", "const", "static"))
        if name.isupper() and "type" in complaint and _DECLARATION.match(after):
            declaration = f"#define {name}"  # it stands for `inline`, an attribute or nothing
        elif is_cxx and after.lstrip().startswith("::"):
            declaration = f"namespace {name} {{}}"
        elif is_cxx and ("template" in complaint or _TEMPLATE_ARGUMENTS.match(after)):
            declaration = f"template <class... A> using {name} = typename __rmacheck_instance<A...>::type;"
        elif (
            ("type" in complaint and not after.startswith("("))
            or _DECLARATOR.match(after)
            or (starts_statement and _POINTER_DECLARATOR.match(after))
        ):
            declaration = f"typedef {UNKNOWN_TYPE} {name};"
        elif is_cxx and _MPI_FUNCTION.fullmatch(name):
            declaration = f"int {name}(...);"
        elif is_cxx and after.lstrip().startswith("("):
            declaration = f"template <class... A> {UNKNOWN_TYPE} {name}(A &&...);"
        elif is_cxx and _CLASS_NAME.fullmatch(name) and after.lstrip().startswith((",", ">")):
            declaration = f"typedef {UNKNOWN_TYPE} {name};"
        elif name.isupper():
            declaration = f"enum {{ {name} = {MADE_UP_NUMBER + len(declarations)} }};"
        elif is_cxx and not is_in_place:
            continue  # it may be a function, and clang keeps the call of an undeclared one
        else:
            declaration = f"extern {UNKNOWN_TYPE} {name};"
        if namespace and not declaration.startswith("#"):
            declaration = f"namespace {namespace} {{ {declaration} }}"
        (in_macros if is_pasted else declarations)[key] = declaration
    if declarations == known:  # what a macro misses is often only the echo of another error
        declarations |= in_macros | known


def _in_a_macro(tree: Tree, name: str) -> Position | None:
    """The first use of a name in a definition."""
    word = re.compile(rf"\b{name}\b")
    lines = ((source, line) for source in tree.files.values() if name in source.words for line in source.directives)
    uses = ((source, word.search(source.code, x.start, x.end)) for source, x in lines if x.word == "define")
    return next((Position(source, use.start()) for source, use in uses if use), None)
