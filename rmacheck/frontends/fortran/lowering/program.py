"""A project under one set of macros, lowered as its procedures and variables are asked for."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from rmacheck.frontends.flags import Kinds
from rmacheck.frontends.fortran.lowering import procedures
from rmacheck.frontends.fortran.lowering.declared import Declared
from rmacheck.frontends.fortran.names.declarations import Symbol
from rmacheck.frontends.fortran.names.resolver import Resolver
from rmacheck.frontends.fortran.source.reach import Reach
from rmacheck.frontends.fortran.syntax.actions import Listing, parse_action
from rmacheck.frontends.fortran.syntax.expressions import Argument, Reference, Unreadable, subtrees
from rmacheck.frontends.fortran.syntax.outline import PROCEDURES, Scope, ScopeKind
from rmacheck.frontends.fortran.syntax.text import words
from rmacheck.ir.expressions import Constant, Global
from rmacheck.ir.program import Function, GlobalVariable, Variable
from rmacheck.model.memory import Storage

_MODULES = (ScopeKind.MODULE, ScopeKind.SUBMODULE)


class FortranProgram:
    def __init__(self, resolver: Resolver, reach: Reach, kinds: Kinds) -> None:
        self.resolver = resolver
        self.kinds = kinds
        self.declared = Declared(self)
        self.statement_functions: dict[tuple[Scope, str], tuple[tuple[Argument, ...], Argument]] = {}
        self.reach = reach
        self.has_common_blocks = False
        self.used: set[tuple[str, Scope]] = set()  # what the analysis of the file at hand asked about which procedure
        self._names: dict[Scope | Symbol, str] = {}
        self._named: dict[str, Scope | Symbol] = {}
        self._functions: dict[str, Function] = {}
        self._distances: dict[Scope, int | None] = {}
        self._variables: dict[str, GlobalVariable] = {}
        self._captured: dict[Scope, list[Symbol]] = {}
        self._families: dict[Scope, list[Scope]] = {}
        self._tags: dict[Scope, int] = {}

    def function(self, name: str) -> Function | None:
        if isinstance(scope := self._named.get(name), Scope) and not scope.is_interface_body:
            self.used.add(("text", scope))
            if name not in self._functions:
                self._functions[name] = procedures.lower_procedure(self, scope)
        return self._functions.get(name)

    def may_reach_rma(self, name: str) -> bool:
        if not isinstance(scope := self._named.get(name), Scope):
            return False
        self.used.add(("reach", scope))
        return self.names_rma(scope)

    def names_rma(self, scope: Scope) -> bool:
        return self.distance(scope) is not None

    def distance(self, scope: Scope) -> int | None:
        """How many calls lie between an RMA call and the nearest name or included file that the procedure uses."""
        if scope not in self._distances:
            to_rma = self.reach.to_rma
            found = [
                to_rma[path] for path in {x.lines[0].path for x in scope.statements} - {scope.path} if path in to_rma
            ]
            names = sorted(scope.words & to_rma.keys(), key=to_rma.__getitem__)
            found += islice((to_rma[name] for name in names if _uses(scope, name)), 1)
            self._distances[scope] = min(found, default=None)
        return self._distances[scope]

    def variable(self, name: str) -> GlobalVariable | None:
        symbol = self._named.get(name)
        if not isinstance(symbol, Symbol):
            return None
        if name not in self._variables:
            is_public = symbol.scope.kind in _MODULES and self.resolver.declarations(symbol.scope).is_public(symbol.key)
            self._variables[name] = GlobalVariable(
                self.variable_for(symbol, Storage.STATIC),
                procedures.lower_initializer(self, symbol),
                is_zeroed=False,
                is_constant=symbol.has("parameter"),
                is_shared=(is_public or symbol.has("common")) and not symbol.has("parameter"),
            )
        return self._variables[name]

    def name_of(self, entity: Scope | Symbol) -> str:
        """A name that nothing else in the program has."""
        if entity not in self._names:
            owner = entity.scope if isinstance(entity, Symbol) else entity.parent
            name = f"{owner.name}::{entity.name}" if owner and owner.parent else f"::{entity.name}"
            self._names[entity] = name = f"{len(self._names)}:{name}" if name in self._named else name
            self._named[name] = entity
        return self._names[entity]

    def global_for(self, symbol: Symbol) -> Global:
        """Members of a common block are the same variable if they begin at the same byte."""
        if not symbol.has("common"):
            return Global(self.name_of(symbol))
        block, sizes = self._before_in_common(symbol)
        name = f"/{block}/{sum(filter(None, sizes))}{'?' * sizes.count(None)}"
        self._named.setdefault(name, symbol)
        self.has_common_blocks = True
        return Global(name)

    def _before_in_common(self, symbol: Symbol) -> tuple[str, list[int | None]]:
        block = symbol.attributes["common"]
        members = self.resolver.declarations(symbol.scope).commons[block]
        return block, [self.declared.storage_size(each) for each in members[: members.index(symbol)]]

    def _overlays(self, symbol: Symbol) -> Iterator[tuple[str, int | None]]:
        if symbol.has("equivalence"):
            yield self.name_of(symbol.scope), None
        if symbol.has("common"):
            block, sizes = self._before_in_common(symbol)
            if None not in sizes:
                yield f"/{block}/", sum(filter(None, sizes))

    def variable_for(self, symbol: Symbol, storage: Storage = Storage.STACK) -> Variable:
        """Storage that is shared with other names may reach beyond this one, so it has no size."""
        own = self.declared.type_of(symbol)
        size = self.declared.storage_size(symbol) if symbol.is_dynamic or own.size else None
        element = None if symbol.is_dynamic else own.element
        if symbol.has("common", "equivalence"):
            return Variable(
                symbol.name, None, symbol.statement.location, element, storage, size, (*self._overlays(symbol),)
            )
        return Variable(symbol.name, size, symbol.statement.location, element, storage)

    def is_static(self, symbol: Symbol) -> bool:
        scope = symbol.scope
        if symbol.has("dummy", "result"):
            return False
        if symbol.initializer or symbol.has("save", "common") or self.resolver.declarations(scope).saves_all:
            return True
        return scope.kind in _MODULES or (scope.kind is ScopeKind.PROGRAM and bool(scope.procedures))

    def captured(self, procedure: Scope) -> list[Symbol]:
        """The variables of its host that any of the host's internal procedures may use."""
        host = procedure.parent
        if host is None or host.kind not in PROCEDURES:
            return []
        if host not in self._captured:
            declared = self.resolver.declarations(host).symbols
            names = set().union(*(internal.words for internal in host.procedures))
            names |= words(" ".join(text for name in names & declared.keys() for text in declared[name].shape))
            groups = self.resolver.declarations(host).namelists
            names.update(*(groups[name] for name in names & groups.keys()))
            found = (self.resolver.variable(host, name) for name in sorted(names & (host.words | declared.keys())))
            own = (each for each in found if isinstance(each, Symbol) and each.scope is host)
            self._captured[host] = [each for each in own if not self.is_static(each)]
        return self._captured[host]

    def family(self, definition: Scope) -> list[Scope]:
        """A derived type, and those that extend it."""
        if definition not in self._families:
            self._families[definition] = self.resolver.extensions(definition)
        return self._families[definition]

    def tag(self, definition: Scope) -> Constant:
        """The number by which an object tells its dynamic type."""
        return Constant(self._tags.setdefault(definition, len(self._tags) + 1))


def _uses(scope: Scope, name: str) -> bool:
    """A procedure may be called `allocate` or `read`, and the statements of that name still do not call it."""
    texts = (each.text for each in scope.statements if name in each.text.lower())
    for tree in (tree for text in texts for tree in subtrees(parse_action(text))):
        if isinstance(tree, Listing) and name in words(tree.type_spec):
            return True
        if isinstance(tree, Reference) and any(part.name == name for part in tree.parts):
            return True
        if isinstance(tree, Unreadable) and name in words(tree.text):  # as is a declaration
            return True
    return any(_uses(child, name) for child in scope.children if child.kind is ScopeKind.BLOCK)
