"""Sorts a file's statements into nested scopes, without reading more of them than that takes."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property

from rmacheck.frontends.fortran.source.preprocessor import UNSEEN_INCLUDE
from rmacheck.frontends.fortran.syntax.statements import OPENMP, Statement
from rmacheck.frontends.fortran.syntax.text import TYPE_SPEC, Form, split, squeezed, words


class ScopeKind(Enum):
    FILE = "file"
    PROGRAM = "program"
    MODULE = "module"
    SUBMODULE = "submodule"
    SUBROUTINE = "subroutine"
    FUNCTION = "function"
    SEPARATE = "procedure"  # `module procedure`, whose arguments are declared by its interface
    INTERFACE = "interface"
    TYPE = "type"
    BLOCK = "block"
    BLOCK_DATA = "blockdata"

    __hash__ = object.__hash__  # that of `Enum` is written in Python


PROCEDURES = frozenset({ScopeKind.SUBROUTINE, ScopeKind.FUNCTION, ScopeKind.SEPARATE})
_UNITS = PROCEDURES | {ScopeKind.PROGRAM, ScopeKind.MODULE, ScopeKind.SUBMODULE, ScopeKind.BLOCK_DATA}


@dataclass(eq=False)
class Scope:
    kind: ScopeKind
    name: str  # in lower case
    head: Statement
    parent: Scope | None = None
    dummies: list[str] = field(default_factory=list)
    prefix: str = ""  # a procedure's type and attributes, or a type's attributes
    result: str = ""
    ancestor: str = ""  # a submodule's module or submodule
    statements: list[Statement] = field(default_factory=list)
    children: list[Scope] = field(default_factory=list)
    end: Statement | None = None
    has_alternate_returns: bool = False
    entries: list[Scope] = field(default_factory=list)  # those that its `entry` statements define
    entered: Scope | None = None  # of such an entry, the procedure whose code and variables it shares

    @property
    def is_interface_body(self) -> bool:
        return self.parent is not None and self.parent.kind is ScopeKind.INTERFACE

    @property
    def procedures(self) -> list[Scope]:
        return [child for child in self.children if child.kind in PROCEDURES]

    @property
    def outermost(self) -> Scope:
        """Of an internal procedure or an entry, the procedure in whose text it stands."""
        host = self.entered or self.parent
        return host.outermost if host and host.kind in PROCEDURES else self

    @cached_property
    def path(self) -> str:
        """The file that is compiled, which may include the one where the scope is written."""
        return self.parent.path if self.parent else self.name

    @cached_property
    def words(self) -> set[str]:
        """The names in its statements and in those of its blocks."""
        own = words("\n".join(statement.text for statement in self.statements))
        return own.union(*(child.words for child in self.children if child.kind is ScopeKind.BLOCK))


_NESTING_WORDS = ("end", "module", "submodule", "program", "block", "type", "abstract", "interface")
_CONSTRUCT_ENDS = frozenset({"end if", "endif", "end do", "enddo", "end select"})
_END = Form(r"end (?:(program|module|submodule|subroutine|function|procedure|interface|type|block data|block)\b[^=]*)?")
_PROCEDURE = Form(
    rf"((?:(?:{TYPE_SPEC}|pure|impure|elemental|recursive|non_recursive|module|attributes \(~*\)) )*)"
    r"(subroutine|function)\s+([\w$]+) (?:<>)?((?: (?:result|bind) \(~*\))*)"
)
ENTRY = Form(r"entry\s+([\w$]+) (?:<>)?((?: (?:result|bind) \(~*\))*)")
_RESULT = Form(".*result <>.*")
_UNIT = Form(r"(program|module|block data)(?:\s+([\w$]+))?")
_SUBMODULE = Form(r"submodule <> (\w+)")
_SEPARATE = Form(r"module procedure\s+(\w+)")
_INTERFACE = Form(r"(?:abstract )?interface\b (\w* (?:\(~*\))?)")
_TYPE = Form(r"type\b(?! is \() (?:(,.*)?::)? (\w+) (?:\(~*\))?")


def outline(path: str, statements: Iterable[Statement]) -> Scope:
    current = file = Scope(ScopeKind.FILE, path, Statement("", []))
    for statement in statements:
        text = statement.text.lower()
        may_nest = text.startswith(_NESTING_WORDS) or "subroutine" in text or "function" in text
        may_nest = may_nest and text not in _CONSTRUCT_ENDS
        if may_nest and (end := _END(statement.text)):
            current = _close(current, squeezed(end[1]), statement)
        elif may_nest and (scope := _open(statement, current)):
            if scope.kind is ScopeKind.BLOCK:
                current.statements.append(statement)
            current = _nest(scope, current)
        elif current is not file:
            current.statements.append(statement)
            if text.startswith("entry") and current.kind in PROCEDURES:
                _add_entry(current, statement)
        elif not statement.text.startswith((UNSEEN_INCLUDE, OPENMP, "?", "use mpi")):
            current = _nest(Scope(ScopeKind.PROGRAM, "main", statement, statements=[statement]), file)
    return file


def _add_entry(procedure: Scope, statement: Statement) -> None:
    if procedure.parent and (head := ENTRY(statement.text)):
        name, result = head[1].lower(), _RESULT(head[3])
        entry = Scope(procedure.kind, name, statement, dummies=split(head[2].lower()), entered=procedure)
        entry.statements = procedure.statements
        if procedure.result:
            entry.result = result[1].lower() if result else name
        procedure.entries.append(_nest(entry, procedure.parent))


def _nest(scope: Scope, parent: Scope) -> Scope:
    scope.parent = parent
    parent.children.append(scope)
    return scope


def _close(current: Scope, keyword: str, statement: Statement) -> Scope:
    """Scopes that were left open inside end too. An `end` that matches nothing is ignored."""
    scope = current
    while scope.parent:
        if scope.kind.value == keyword if keyword else scope.kind in _UNITS:
            scope.end = statement
            return scope.parent
        scope = scope.parent
    return current


def _open(statement: Statement, current: Scope) -> Scope | None:
    text = statement.text
    if head := _PROCEDURE(text):
        name, result = head[3].lower(), _RESULT(head[5])
        scope = Scope(ScopeKind(head[2].lower()), name, statement, dummies=split(head[4].lower()), prefix=head[1])
        scope.has_alternate_returns = "*" in scope.dummies
        scope.dummies = [dummy for dummy in scope.dummies if dummy != "*"]
        if scope.kind is ScopeKind.FUNCTION:
            scope.result = result[1].lower() if result else name
        return scope
    if current.kind is ScopeKind.INTERFACE:
        return None
    if head := _UNIT(text):
        return Scope(ScopeKind(squeezed(head[1])), head[2].lower(), statement)
    if head := _SUBMODULE(text):
        return Scope(ScopeKind.SUBMODULE, head[2].lower(), statement, ancestor=squeezed(head[1]))
    if head := _SEPARATE(text):
        return Scope(ScopeKind.SEPARATE, head[1].lower(), statement)
    if head := _INTERFACE(text):
        return Scope(ScopeKind.INTERFACE, squeezed(head[1]), statement)
    if head := _TYPE(text):
        return Scope(ScopeKind.TYPE, head[2].lower(), statement, prefix=squeezed(head[1]))
    return Scope(ScopeKind.BLOCK, "", statement) if text.lower() == "block" else None
