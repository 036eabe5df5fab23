"""Finds what a name means in a scope, reading other files when they are first needed."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import TypeAlias

from rmacheck.frontends.flags import CompilerFlags, likest
from rmacheck.frontends.fortran.names.declarations import Declarations, Generic, Symbol
from rmacheck.frontends.fortran.names.provided import KNOWN_MODULES, MPI_PREFIXES, Provided, provides
from rmacheck.frontends.fortran.source.files import Files
from rmacheck.frontends.fortran.syntax.outline import PROCEDURES, Scope, ScopeKind, outline
from rmacheck.frontends.sources import UnreadableError

Entity: TypeAlias = Symbol | Scope | Generic | Provided


class Resolver:
    """Sees the project under one set of macros, beneath each file's own. Of several commands, it takes the likest."""

    def __init__(self, files: Files, defines: Mapping[str, str], model: CompilerFlags) -> None:
        self.files = files
        self._defines, self._model = defines, model
        self._outlines: dict[str, Scope] = {}
        self._declarations: dict[Scope, Declarations] = {}
        self._modules: dict[tuple[str, str], Scope | None] = {}
        self._found: dict[tuple[Scope, str, bool], Entity | None] = {}
        self._unseen: dict[Scope, bool] = {}
        self._hosts: dict[Scope, list[Scope]] = {}
        self._externals: dict[tuple[str, str], Scope | None] = {}

    def outline(self, path: str) -> Scope:
        """A file that is past a limit is empty, and is listed as skipped."""
        try:
            return self._outline(path)
        except UnreadableError as error:
            self.files.fail(path, str(error))
            return self._outlines.setdefault(path, outline(path, ()))

    def try_outline(self, path: str) -> Scope | None:
        with suppress(UnreadableError):
            return self._outline(path)
        return None

    def has_read(self, path: str) -> bool:
        return path in self._outlines

    def _outline(self, path: str) -> Scope:
        if path not in self._outlines:
            flags = likest(self.files.flags(path), self._model)
            self._outlines[path] = outline(path, self.files.statements(path, flags, self._defines))
        return self._outlines[path]

    def declarations(self, scope: Scope) -> Declarations:
        scope = scope.entered or scope
        if scope not in self._declarations:
            if scope.kind is ScopeKind.SEPARATE:
                self._complete_from_interface(scope)
            self._declarations[scope] = Declarations(scope)
        return self._declarations[scope]

    def _complete_from_interface(self, scope: Scope) -> None:
        for host in self.hosts(scope.parent) if scope.parent else ():
            for body in (body for child in host.children for body in child.procedures if body.is_interface_body):
                if body.name == scope.name:
                    scope.dummies, scope.result, scope.prefix = body.dummies, body.result, body.prefix
                    scope.statements = body.statements + scope.statements
                    return

    def hosts(self, scope: Scope) -> list[Scope]:
        """The scope, and those whose names it sees."""
        if scope not in self._hosts:
            self._hosts[scope] = list(self._outwards(scope))
        return self._hosts[scope]

    def _outwards(self, scope: Scope) -> Iterator[Scope]:
        seen = set()
        current: Scope | None = scope
        while current and current.kind is not ScopeKind.FILE and current not in seen:
            seen.add(current)
            yield current
            if current.kind is not ScopeKind.SUBMODULE:
                current = current.parent
                continue
            module, _, parent = current.ancestor.partition(":")
            siblings = (each for each in self._submodules(module, current) if each.name == parent)
            current = next(siblings, None) if parent else self._module(module, current)

    def find(self, scope: Scope, name: str, *, is_type: bool = False) -> Entity | None:
        """A name that only its prefix ties to a module, such as `mpi_helper`, yields to a host's."""
        provided = None
        for host in self.hosts(scope):
            found = self._find_in(host, name, is_type)
            if isinstance(found, Provided) and found.module in KNOWN_MODULES and found.value is None:
                provided = provided or found
            elif found:
                return found
        return provided or (Provided("", name) if name.startswith(MPI_PREFIXES) else None)

    def _find_in(self, scope: Scope, name: str, is_type: bool) -> Entity | None:
        key = scope, name, is_type
        if key not in self._found:
            self._found[key] = None  # ends a cycle of modules
            own = self.declarations(scope)
            local: Entity | None = own.types.get(name)
            if not is_type and scope.kind is not ScopeKind.TYPE:
                local = own.symbols.get(name) or own.generics.get(name) or own.procedures.get(name) or local
            # `volatile :: x` or `asynchronous :: x` may add to a variable that is declared elsewhere.
            if isinstance(local, Symbol) and _only_adds_attributes(local):
                outer = self._find_used(scope, name, is_type) or (scope.parent and self.find(scope.parent, name))
                local = outer or local
            elif isinstance(local, Generic) and isinstance(used := self._find_used(scope, name, is_type), Generic):
                local = Generic(scope, extended=[local, used])
            self._found[key] = local or self._find_used(scope, name, is_type)
        return self._found[key]

    def _find_used(self, scope: Scope, name: str, is_type: bool) -> Entity | None:
        found: list[Entity] = []
        generics: list[Generic] = []
        for use in self.declarations(scope).uses:
            if name not in use.renames and (use.is_only or name in use.renames.values()):
                continue
            remote = use.renames.get(name, name)
            if (module := self._module(use.module, scope)) is None:
                if name in use.renames or provides(use.module, remote):
                    found.append(Provided(use.module, remote))
            elif self.declarations(module).is_public(remote) and (entity := self._find_in(module, remote, is_type)):
                if isinstance(entity, Generic):
                    generics += [] if entity in generics else [entity]
                elif isinstance(entity, Provided):
                    found.append(entity)
                elif not generics:
                    return entity
        if len(generics) > 1:
            return Generic(generics[0].scope, extended=generics)
        return next(iter([*generics, *found]), None)

    def variable(self, scope: Scope, name: str) -> Entity | None:
        """As `find`, but an undeclared name becomes a variable where the implicit rules surely apply."""
        if (found := self.find(scope, name)) or self.has_unseen_names(scope) or not self.implicit_type(scope, name):
            return found
        units = [host for host in self.hosts(scope) if host.kind in PROCEDURES or host.kind is ScopeKind.PROGRAM]
        owner = next((unit for unit in reversed(units) if name in unit.words), scope)
        symbol = self._found[owner, name, False] = self.declarations(owner).symbol(name)
        return symbol

    def implicit_type(self, scope: Scope, name: str) -> str:
        """Empty if there is none, or if a declaration that was not seen may give another."""
        for host in self.hosts(scope):
            own = self.declarations(host)
            if own.is_incomplete:
                return ""
            if name[0] in own.implicit_types:
                return own.implicit_types[name[0]]
            if host.is_interface_body:
                break
        return "integer" if "i" <= name[0] <= "n" else "real"

    def has_unseen_names(self, scope: Scope) -> bool:
        return any(map(self._has_unseen_names, self.hosts(scope)))

    def _has_unseen_names(self, scope: Scope) -> bool:
        if scope not in self._unseen:
            self._unseen[scope] = False  # ends a cycle of modules
            own = self.declarations(scope)
            whole = [use.module for use in own.uses if not use.is_only and use.module not in KNOWN_MODULES]
            modules = [self._module(name, scope) for name in [*whole, *filter(None, scope.ancestor.split(":")[:1])]]
            self._unseen[scope] = own.is_incomplete or any(not each or self._has_unseen_names(each) for each in modules)
        return self._unseen[scope]

    def _units(self, keywords: tuple[str, ...], name: str, user: Scope) -> Iterator[Scope]:
        for path in dict.fromkeys([user.path, *self.files.defining(keywords, name, user.path)]):
            self.files.asked[user.path].add(("file", path))
            yield from self.outline(path).children

    def _module(self, name: str, user: Scope) -> Scope | None:
        key = name, user.path
        if key not in self._modules:
            units = () if name in KNOWN_MODULES else self._units(("module",), name, user)
            self._modules[key] = next((u for u in units if u.kind is ScopeKind.MODULE and u.name == name), None)
        return self._modules[key]

    def _submodules(self, module: str, user: Scope) -> Iterator[Scope]:
        units = self._units(("submodule",), module, user)
        return (unit for unit in units if unit.kind is ScopeKind.SUBMODULE and unit.ancestor.split(":")[0] == module)

    def external(self, name: str, user: Scope) -> Scope | None:
        if (key := (name, user.path)) not in self._externals:
            self._externals[key] = self._find_external(name, user)
        return self._externals[key]

    def _find_external(self, name: str, user: Scope) -> Scope | None:
        """A file that holds another main program is not linked with this one."""
        is_program = self.files.has_program(user.path)
        for unit in self._units(("subroutine", "function", "entry"), name, user):
            is_linked = unit.path == user.path or not (is_program and self.files.has_program(unit.path))
            if unit.kind in PROCEDURES and unit.name == name and is_linked:
                return unit
        return None

    def implementation(self, procedure: Scope) -> Scope | None:
        """The procedure with the body that an interface describes."""
        if not procedure.is_interface_body:
            return procedure
        if "module" not in procedure.prefix.lower():
            return self.external(procedure.name, procedure)
        *_, module = self.hosts(procedure)
        bodies = (body for unit in self._submodules(module.name, procedure) for body in unit.procedures)
        return next((body for body in bodies if body.name == procedure.name), None)

    def specific(self, scope: Scope, name: str) -> Scope | None:
        """The procedure of this name, even where a generic has the same name."""
        found = self.find(scope, name)
        if isinstance(found, Generic | Symbol):
            hosts = (self.declarations(host).procedures for host in self.hosts(found.scope))
            found = next((procedures[name] for procedures in hosts if name in procedures), None)
        return found if isinstance(found, Scope) and found.kind in PROCEDURES else None

    def parent_type(self, definition: Scope) -> Entity | None:
        name = definition.prefix.partition("extends(")[2].partition(")")[0]
        return self.find(definition, name, is_type=True) or Provided("", name) if name else None

    def extensions(self, definition: Scope) -> list[Scope]:
        """The type, and those that extend it."""
        family = [definition]
        for member in family:
            for unit in self._units(("extends",), member.name, member):
                types = self.declarations(unit).types.values()
                family += [each for each in types if each not in family and self.parent_type(each) is member]
        return family


def _only_adds_attributes(symbol: Symbol) -> bool:
    added = symbol.attributes.keys()
    return bool(added) and not symbol.type_spec and not symbol.shape and added <= {"volatile", "asynchronous"}
