"""Reports a derived type whose procedures make calls on its windows, and builds a life of one of its objects."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from rmacheck.frontends.fortran.lowering import designators, lifetimes
from rmacheck.frontends.fortran.lowering.context import Context
from rmacheck.frontends.fortran.names.declarations import Symbol
from rmacheck.frontends.fortran.syntax.outline import Scope
from rmacheck.frontends.fortran.syntax.text import squeezed, words
from rmacheck.ir.clients import Exposure, Life, Method, Owner, Role
from rmacheck.ir.instructions import MpiCall, Store
from rmacheck.ir.lives import add_arguments, stages
from rmacheck.ir.program import Function

if TYPE_CHECKING:
    from rmacheck.frontends.fortran.lowering.program import FortranProgram


def owners(program: FortranProgram, module: Scope) -> Iterator[Owner]:
    if any(program.reach.to_creation.keys() & each.words for each in module.procedures):
        for definition in program.resolver.declarations(module).types.values():
            if "abstract" not in words(definition.prefix) and (derived := _Type(program, module, definition)).windows:
                yield derived.as_owner()


class _Type:
    """Its methods are the module's procedures that take or return one object of it."""

    def __init__(self, program: FortranProgram, module: Scope, definition: Scope) -> None:
        self._program, self._module, self._definition = program, module, definition
        self._own = program.resolver.declarations(definition)
        self._objects = {each: found[0] for each in module.procedures if len(found := [*self._objects_of(each)]) == 1}
        self._calls = {each: [*self._window_calls(each)] for each in self._objects}
        self._methods: dict[Method, Scope] = {}
        self.windows = {_handle(call).partition("%")[2] for calls in self._calls.values() for call in calls}

    def as_owner(self) -> Owner:
        names = {each: self._names(each) for each in self._objects}
        callees = {each: self._named_in(each, names) for each in self._objects}
        helpers = set[Scope]().union(*callees.values())
        for procedure in self._objects:
            reached = [procedure]
            for caller in reached:
                reached += [each for each in callees[caller] if each not in reached]
            calls = frozenset(call.name for each in reached for call in self._calls[each])
            self._methods[Method(procedure.name, self._role(procedure), calls, is_helper=procedure in helpers)] = (
                procedure
            )
        by_default = Method("", Role.CONSTRUCTOR, frozenset())
        return Owner([*self._methods, by_default], self._exposure(), self._build)

    def _named_in(self, caller: Scope, names: Mapping[Scope, set[str]]) -> list[Scope]:
        used = caller.words.union(*(each.words for each in caller.procedures))
        used -= {caller.result, *self._program.resolver.declarations(caller).symbols}
        return [each for each, own in names.items() if each is not caller and own & used]

    def _objects_of(self, procedure: Scope) -> Iterator[Symbol]:
        own, name = self._program.resolver.declarations(procedure), self._definition.name
        for symbol in map(own.symbol, filter(None, (*procedure.dummies, procedure.result))):
            is_plain = not symbol.shape and not symbol.is_dynamic
            if is_plain and squeezed(symbol.type_spec).lower() in (f"type({name})", f"class({name})"):
                yield symbol

    def _window_calls(self, procedure: Scope) -> Iterator[MpiCall]:
        program = self._program
        has_rma = any(program.reach.to_rma.get(word) == 0 for word in procedure.words)
        function = program.function(program.name_of(procedure)) if has_rma else None
        for step in function.instructions() if function else ():
            if isinstance(step, MpiCall) and re.fullmatch(rf"{self._objects[procedure].key}%\w+", _handle(step)):
                yield step

    def _names(self, procedure: Scope) -> set[str]:
        """Its own, and those of its bindings and generic interfaces."""
        names = {procedure.name, *(each.key for each in self._bindings(procedure))}
        generics = (*self._own.generics.items(), *self._program.resolver.declarations(self._module).generics.items())
        names |= {name for name, generic in generics if names.intersection(generic.specifics)}
        return names - {self._definition.name}  # a constructor's interface, which every declaration would name

    def _bindings(self, procedure: Scope) -> list[Symbol]:
        bindings = (each for each in self._own.symbols.values() if each.has("procedure"))
        return [each for each in bindings if (each.initializer or each.name).lower() == procedure.name]

    def _is_private(self, member: Symbol) -> bool:
        """A bare `private` stands once for the components and once, after `contains`, for the bindings."""
        texts = [each.text.lower() for each in self._definition.statements]
        middle = texts.index("contains") if "contains" in texts else len(texts)
        part = texts[middle:] if member.has("procedure") else texts[:middle]
        return member.has("private") or ("private" in part and not member.has("public"))

    def _role(self, procedure: Scope) -> Role:
        if procedure.name in self._own.finalizers:
            return Role.DESTRUCTOR
        bindings = self._bindings(procedure)
        in_generics = {name for generic in self._own.generics.values() for name in generic.specifics}
        is_bound = any(not self._is_private(each) or each.key in in_generics for each in bindings)
        module = self._program.resolver.declarations(self._module)
        generics = (name for name, generic in module.generics.items() if procedure.name in generic.specifics)
        is_public = is_bound or any(map(module.is_public, (procedure.name, *generics)))
        if self._objects[procedure].has("result"):
            return Role.CONSTRUCTOR if is_public else Role.PRIVATE
        return Role.PUBLIC if is_public else Role.PRIVATE

    def _exposure(self) -> Exposure:
        """Open if any code in sight does more with a window's component than the methods' own MPI calls do."""
        files, reach = self._program.resolver.files, self._program.reach
        mention = re.compile(rf"%[\s&]*(?:{'|'.join(sorted(self.windows))})\b", re.IGNORECASE)
        known = sum(map(len, ({call.written_at for call in calls} for calls in self._calls.values())))
        lines = files.get(self._module.path).code.split("\n")
        if sum(len(mention.findall(line)) for line in lines if "mpi_win_null" not in line) > known:
            return Exposure.OPEN
        is_private = all(
            name in self._own.symbols and self._is_private(self._own.symbols[name]) for name in self.windows
        )
        for name in sorted(self.windows):
            files.asked[self._module.path].add(("users", name))
            for code in (files.get(path).code for path in reach.paths[name] - {self._module.path}):
                if (not is_private or "submodule" in code) and mention.search(code):
                    return Exposure.OPEN
        return Exposure.SEALED if is_private and len(self.windows) == 1 else Exposure.UNUSED

    def _build(self, life: Life) -> Function:
        """It is located at its last method, and so is not run where a program has reached that."""
        program, name = self._program, self._definition.name
        procedures = [self._methods[each] for each in life.methods if each in self._methods]
        context = Context(
            program, procedures[-1], f"a use of {name}%{life.use.name}" if life.use else f"the life of {name}"
        )
        given = add_arguments(context.builder, sum(len(each.dummies) for each in procedures))
        symbol = Symbol(name, self._module, self._definition.head, f"type({name})")
        context.addresses[symbol] = context.builder.add_local(program.variable_for(symbol))
        lifetimes.begin(context, place := designators.variable(context, symbol))
        for stage in filter(None, map(self._methods.get, stages(context.builder, life))):
            own = self._objects[stage]
            arguments = (place.address if dummy == own.key else next(given) for dummy in stage.dummies)
            result = context.call(program.name_of(stage), *arguments)
            if own.has("result"):
                context.emit(Store(context.location, place.address, result, place.type.ir))
        return context.builder.finish((procedures[-1].end or procedures[-1].head).location, is_library=True)


def _handle(call: MpiCall) -> str:
    return squeezed(call.arguments["win"].text).lower() if "win" in call.arguments else ""
