"""Works out what declarations say: types, layouts, bounds and named constants."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from rmacheck.api import constants
from rmacheck.frontends.fortran.lowering import expressions, types
from rmacheck.frontends.fortran.lowering.arithmetic import ONE, UNKNOWN, integer, product, trip_count
from rmacheck.frontends.fortran.lowering.context import Context
from rmacheck.frontends.fortran.lowering.descriptors import descriptor_type
from rmacheck.frontends.fortran.lowering.types import Base, Component, FortranType, Layout
from rmacheck.frontends.fortran.lowering.values import Dimension, Value, packed_dimensions
from rmacheck.frontends.fortran.names.declarations import Symbol
from rmacheck.frontends.fortran.names.provided import LAYERED_PREFIXES, Provided
from rmacheck.frontends.fortran.names.resolver import Entity
from rmacheck.frontends.fortran.syntax.expressions import parse
from rmacheck.frontends.fortran.syntax.outline import Scope
from rmacheck.frontends.fortran.syntax.text import Form, split, squeezed, with_keywords
from rmacheck.ir.expressions import POINTER, Constant, Expression

if TYPE_CHECKING:
    from rmacheck.frontends.fortran.lowering.program import FortranProgram

_TYPE_SPEC = Form(r"([a-z\s]+?) (?:\* (\d+)|\*? <>)?")
_HANDLE_TYPES = {
    mpi + name.lower() for name in (*constants.HANDLES, "FILE", "SESSION") for mpi in ("mpi_", *LAYERED_PREFIXES)
}
_SYNONYMS = {"doubleprecision": "real(8)", "doublecomplex": "complex(8)", "byte": "integer(1)"}
_KINDS = (1, 2, 4, 8, 16)


class Declared:
    """Each answer is entered as unknown before it is worked out, which ends definitions that are circular."""

    def __init__(self, program: FortranProgram) -> None:
        self._program = program
        self._resolver = program.resolver
        real, whole = program.kinds
        sizes = {Base.REAL: real, Base.COMPLEX: real, Base.INTEGER: whole, Base.LOGICAL: whole}
        self._defaults = {base: FortranType(base, size, base.value) for base, size in sizes.items()}
        self.integer = self._defaults[Base.INTEGER]
        self._types: dict[Symbol, FortranType] = {}
        self._bounds: dict[Symbol, tuple[Dimension, ...]] = {}
        self._layouts: dict[Scope, Layout] = {}
        self._constants: dict[tuple[Scope, str], Value] = {}

    def constant(self, scope: Scope, text: str) -> Value:
        """What is not constant is unknown, and keeps its type."""
        if text.isdecimal() and len(text) < 10:
            return Value(Constant(int(text)), self.integer)
        if (scope, text) not in self._constants:
            self._constants[scope, text] = Value()
            value = expressions.evaluate(Context(self._program, scope), parse(text))
            if not value.is_constant:
                extents = tuple(each if isinstance(each, Constant) else UNKNOWN for each in value.extents)
                value = Value(UNKNOWN, value.type, extents)
            self._constants[scope, text] = value
        return self._constants[scope, text]

    def parameter(self, symbol: Symbol) -> Value:
        return expressions.converted(self.constant(symbol.scope, symbol.initializer), self.type_of(symbol))

    def kind(self, scope: Scope, text: str) -> int | None:
        kind = integer(self.constant(scope, text).expression)
        return kind if kind in _KINDS else None

    def default_type(self, base: Base) -> FortranType:
        return self._defaults[base]

    def type_of(self, symbol: Symbol) -> FortranType:
        if symbol not in self._types:
            self._types[symbol] = types.UNKNOWN_TYPE
            if symbol.has("procedure"):
                self._types[symbol] = types.C_POINTER
            elif spec := symbol.type_spec or self._resolver.implicit_type(symbol.scope, symbol.key):
                self._types[symbol] = self.named_type(symbol.scope, spec)
        return self._types[symbol]

    def named_type(self, scope: Scope, text: str) -> FortranType:
        spec = _TYPE_SPEC(_SYNONYMS.get(squeezed(text), text))
        keyword = squeezed(spec[1]) if spec else ""
        if spec and keyword in ("type", "class"):
            return replace(self.named_type(scope, spec[3]), is_polymorphic=keyword == "class")
        if not spec or keyword not in ("integer", "real", "complex", "logical", "character"):
            name = squeezed(text).partition("(")[0]
            return self.derived(self._resolver.find(scope, name, is_type=True) or Provided("", name))
        base, (plain, named) = Base(keyword), with_keywords(spec[3])
        if base is Base.CHARACTER:
            length = spec[2] or named.get("len") or next(iter(plain), "1")
            return FortranType(base, max(integer(self.constant(scope, length).expression) or 0, 0) or None, text)
        if spec[2]:
            return FortranType(base, int(spec[2]) // (2 if base is Base.COMPLEX else 1) or None, text.lower())
        if selector := named.get("kind") or next(iter(plain), ""):
            return FortranType(base, self.kind(scope, selector), text.lower())
        return self.default_type(base)

    def derived(self, entity: Entity) -> FortranType:
        if isinstance(entity, Scope):
            return FortranType(Base.DERIVED, name=entity.name, layout=self._layout(entity))
        name = entity.name if isinstance(entity, Provided) else ""
        if name in _HANDLE_TYPES:
            return replace(types.ANY_HANDLE, name=name.removeprefix("fo"))
        if name == "mpi_status":
            return FortranType(Base.DERIVED, 4 * constants.INTEGERS["STATUS_SIZE"], name)
        return types.C_POINTER if name in ("c_ptr", "c_funptr") else FortranType(Base.UNKNOWN, name=name)

    def _layout(self, definition: Scope) -> Layout:
        if definition in self._layouts:
            return self._layouts[definition]
        layout = self._layouts[definition] = Layout(definition, is_exact=False)
        is_exact = True
        if parent := self._resolver.parent_type(definition):
            layout.parent = self.derived(parent)
            inherited = layout.parent.layout or Layout(definition, is_exact=False)
            layout.components |= inherited.components
            layout.size, layout.alignment, is_exact = inherited.size, inherited.alignment, inherited.is_exact
        own = self._resolver.declarations(definition)
        for symbol in own.symbols.values():
            if symbol.has("procedure") and not symbol.has("pointer"):
                continue
            member_type, size = self.type_of(symbol), self.storage_size(symbol)
            is_exact &= not symbol.is_dynamic and size is not None and member_type.size is not None
            offset = None
            if size is not None:
                alignment = POINTER.size if symbol.is_dynamic else _alignment(member_type)
                offset = _round_up(layout.size, alignment)
                layout.size, layout.alignment = offset + size, max(layout.alignment, alignment)
            count = 1 if symbol.is_dynamic else integer(product(each.extent for each in self.bounds(symbol)))
            layout.components[symbol.key] = Component(symbol, member_type, offset, count)
        layout.size, layout.is_exact = _round_up(layout.size, layout.alignment), is_exact and not own.is_incomplete
        return layout

    def storage_size(self, symbol: Symbol) -> int | None:
        if symbol.is_dynamic:
            return descriptor_type(len(symbol.shape)).size
        return integer(product([self.type_of(symbol).stride, *(each.extent for each in self.bounds(symbol))]))

    def bounds(self, symbol: Symbol, evaluate: Callable[[str], Expression] | None = None) -> tuple[Dimension, ...]:
        """The declared dimensions. Without `evaluate`, only constant bounds are known."""
        if not symbol.shape or (evaluate is None and symbol in self._bounds):
            return self._bounds.get(symbol, ())

        def bound(text: str) -> Expression:
            if text in ("", "*", ".."):
                return UNKNOWN
            known = self.constant(symbol.scope, text).expression
            return evaluate(text) if evaluate and known == UNKNOWN else known

        pairs = [split(text, ":") for text in symbol.shape]
        lowers = [bound(pair[0]) if len(pair) > 1 and pair[0] else ONE for pair in pairs]
        extents = [trip_count(lower, bound("".join(pair[-1:]))) for lower, pair in zip(lowers, pairs, strict=True)]
        if symbol.has("parameter") and symbol.shape == ["*"]:
            extents = [*self.constant(symbol.scope, symbol.initializer).extents, UNKNOWN][:1]
        dimensions = packed_dimensions(self.type_of(symbol), extents, lowers)
        return dimensions if evaluate else self._bounds.setdefault(symbol, dimensions)


def _alignment(member_type: FortranType) -> int:
    if member_type.layout:
        return member_type.layout.alignment
    return {Base.CHARACTER: 1, Base.DERIVED: 4}.get(member_type.base) or member_type.kind or 1


def _round_up(size: int, alignment: int) -> int:
    return -(-size // alignment) * alignment
