"""From an expression's tree to its value."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial, reduce

from rmacheck.api import constants
from rmacheck.api.spellings import find_call
from rmacheck.frontends.fortran.lowering import accesses, calls, designators, tables, types
from rmacheck.frontends.fortran.lowering.actuals import Actual
from rmacheck.frontends.fortran.lowering.arithmetic import (
    ONE,
    UNKNOWN,
    ZERO,
    add,
    binary,
    convert,
    integer,
    multiply,
    product,
    trip_count,
    unary,
)
from rmacheck.frontends.fortran.lowering.context import Context
from rmacheck.frontends.fortran.lowering.types import Base, FortranType
from rmacheck.frontends.fortran.lowering.values import MAX_ITEMS, Place, Value, array_of, elementwise
from rmacheck.frontends.fortran.names.declarations import Symbol
from rmacheck.frontends.fortran.names.provided import MPI_F08_MODULES, Provided
from rmacheck.frontends.fortran.syntax.expressions import (
    Constructor,
    ImpliedDo,
    Literal,
    Node,
    Operation,
    Reference,
    Unreadable,
)
from rmacheck.frontends.fortran.syntax.text import words
from rmacheck.ir.expressions import COMPARISONS, DOUBLE, LONG, Constant, Expression, Load, Type, walk
from rmacheck.ir.instructions import Opaque
from rmacheck.ir.operators import rounded

_OPERATORS = {
    **{name: name for name in ("+", "-", "*", "/", "**", "==", "<", "<=", ">", ">=")},
    "/=": "!=",
    ".eq.": "==",
    ".ne.": "!=",
    ".lt.": "<",
    ".le.": "<=",
    ".gt.": ">",
    ".ge.": ">=",
    ".and.": "and",
    ".or.": "or",
    ".eqv.": "==",
    ".neqv.": "!=",
    ".xor.": "!=",
}
_HANDLE_TYPES = {
    f"mpi_{name.lower()}": replace(types.ANY_HANDLE, name=f"mpi_{kind.lower()}")
    for kind, handles in constants.HANDLES.items()
    for name in handles
}
# A build that widens default integers may or may not link with an MPI that was built so.
_OF_DEFAULT_INTEGERS = frozenset({"mpi_integer", "mpi_2integer", "mpi_logical", "mpi_integer_kind"})


def evaluate(context: Context, node: Node) -> Value:
    match node:
        case Literal():
            return _literal(context, node)
        case Reference():
            return _value(context, operand(context, node))
        case Operation(name, operands):
            given = [operand(context, each) for each in operands]
            defined = _defined_operation(context, name, operands, given)
            return defined or of_default_kind(
                context, _operation(context, name, [_value(context, each) for each in given])
            )
        case Constructor(items, type_spec):
            value = _concatenation(context, items)
            return (
                converted(value, context.program.declared.named_type(context.scope, type_spec)) if type_spec else value
            )
        case ImpliedDo():
            return _implied_do(context, node)
        case Unreadable(text):
            not_understood(context, text)
    return Value(is_rank_known=False)


def _value(context: Context, source: Place | Value) -> Value:
    value = accesses.value_of(context, source)
    # MPI_BOTTOM and its kin are variables, of which only the address has a meaning.
    return Value(UNKNOWN, value.type) if integer(value.expression) in constants.POINTERS.values() else value


def operand(context: Context, node: Node, *, is_variable: bool = False) -> Place | Value:
    """The place that an expression names, which is not read yet, or else its value."""
    if not isinstance(node, Reference):
        return evaluate(context, node)
    place = designators.designate(context, node, is_variable=is_variable)
    return place or _named_constant(context, node) or calls.call(context, node)


def scalar(context: Context, node: Node) -> Expression:
    return evaluate(context, node).expression


def discard(context: Context, *values: Value) -> None:
    """Keep the reads of values that are not needed."""
    for value in values:
        if any(isinstance(part, Load) and part.text for part in walk(value.expression)):
            context.hold(value.expression)


def not_understood(context: Context, text: str, *, may_call_mpi: bool = False) -> None:
    """The text may do anything to the variables that it names."""
    names = sorted(words(text))
    may_call_mpi |= any(find_call(name, ignore_case=True) for name in names) or any(
        name in context.program.reach.to_rma for name in names
    )
    reason = "statement not understood"
    context.emit(Opaque(context.location, reason, tuple(_named_storage(context, names)), may_call_mpi))


def _named_storage(context: Context, names: Iterable[str]) -> Iterator[Expression]:
    for name in names:
        if name in context.associations or isinstance(context.resolver.find(context.scope, name), Symbol):
            place = designators.designate_text(context, name)
            if place and not (place.symbol and place.symbol.has("parameter")):
                yield place.descriptor or place.address


def converted(value: Value, target: FortranType) -> Value:
    """The value as assignment would store it."""
    source = value.type
    if target.base is Base.CHARACTER and isinstance(text := getattr(value.expression, "value", None), str):
        return replace(value, expression=Constant(text[: target.kind].rstrip()), type=target)
    if Base.COMPLEX in (source.base, target.base) and value.expression != ZERO:
        return Value(value.expression if source.base is target.base else UNKNOWN, target, value.extents)
    is_narrowed = source.base is target.base in (Base.INTEGER, Base.REAL) and (source.kind or 0) > (target.kind or 16)
    if is_narrowed or {source.base, target.base} == {Base.INTEGER, Base.REAL}:
        return elementwise(partial(convert, target=arithmetic_type(target)), target, value)
    return value if source is target else replace(value, type=target)


def of_default_kind(context: Context, value: Value) -> Value:
    """The types `INTEGER` and `LOGICAL` stand for the default ones, which a build may widen."""
    is_default = value.type is types.INTEGER or value.type is types.LOGICAL
    return replace(value, type=context.program.declared.default_type(value.type.base)) if is_default else value


def arithmetic_type(own: FortranType) -> Type:
    if (own.base is Base.INTEGER and own.kind) or (own.base is Base.REAL and own.kind == 4):
        return own.ir
    return DOUBLE if own.base in (Base.REAL, Base.COMPLEX) else LONG


def combined(context: Context, name: str, left: Value, right: Value) -> Value:
    """The result of one of the IR's binary operators."""
    common = types.common_type(left.type, right.type)
    if common.base is Base.REAL and name != "**":
        left, right = converted(left, common), converted(right, common)
    result = types.LOGICAL if name in COMPARISONS or name in ("and", "or") else common
    value = elementwise(partial(binary, name, kind=arithmetic_type(common)), result, left, right)
    return tables.mapped(context, name, value, left, right) if value.extents else value


def _literal(context: Context, literal: Literal) -> Value:
    if isinstance(literal.value, str):
        return Value(Constant(literal.value.rstrip()), FortranType(Base.CHARACTER, len(literal.value) or None))
    base = {bool: Base.LOGICAL, int: Base.INTEGER, float: Base.REAL}[type(literal.value)]
    declared = context.program.declared
    own = FortranType(base, declared.kind(context.scope, literal.kind)) if literal.kind else declared.default_type(base)
    return Value(Constant(rounded(literal.value, own.kind or 0) if base is Base.REAL else int(literal.value)), own)


def _named_constant(context: Context, reference: Reference) -> Value | None:
    first = reference.parts[0]
    if first.lists:
        return None
    if isinstance(associated := context.associated(first.name), Value):
        return associated if len(reference.parts) == 1 else Value()
    entity = context.resolver.find(context.scope, first.name)
    if isinstance(entity, Provided) and entity.name == "mpi_subarrays_supported":
        return Value(context.call("rmacheck.subarrays_supported"), types.LOGICAL)
    if isinstance(entity, Provided) and entity.value is not None:
        own = types.C_POINTER if entity.name.startswith("c_null") else context.program.declared.integer
        if len(reference.parts) == 1 and (handle := _HANDLE_TYPES.get(entity.name.removeprefix("fo"))):
            own = handle if entity.module in MPI_F08_MODULES else own if entity.module == "mpi" else types.ANY_HANDLE
        is_in_doubt = context.program.kinds.integer != 4 and entity.name in _OF_DEFAULT_INTEGERS
        return Value(UNKNOWN if is_in_doubt else Constant(entity.value), own)
    if len(reference.parts) > 1:
        return None
    if isinstance(entity, Symbol) and entity.has("parameter"):
        return context.program.declared.parameter(entity)
    return Value(calls.procedure_value(context, first.name), types.C_POINTER)


def _defined_operation(context: Context, name: str, nodes: Iterable[Node], given: list[Place | Value]) -> Value | None:
    is_new = name.startswith(".") and name not in _OPERATORS and name != ".not."
    if not is_new and not any(each.type.layout for each in given):
        return None
    spellings = {name, *(each for each, meant in _OPERATORS.items() if meant == _OPERATORS.get(name))}
    texts = (node.text if isinstance(node, Reference) else "" for node in nodes)
    actuals = [Actual(text, "", each) for text, each in zip(texts, given, strict=True)]
    return calls.defined_operation(context, sorted(spellings), actuals)


def _operation(context: Context, name: str, operands: list[Value]) -> Value:
    bases = {each.type.base for each in operands}
    is_modelled = bases.isdisjoint((Base.DERIVED, Base.COMPLEX))
    match name, operands:
        case "()" | "+", [only]:
            return only
        case "-" | ".not.", [only] if is_modelled:
            return elementwise(partial(unary, name.strip(".")), only.type, only)
        case "//", [Value(Constant(str(left)), FortranType(kind=int(length))), Value(Constant(str(right)), second)]:
            total = length + second.kind if second.kind else None
            return Value(Constant((left.ljust(length) + right).rstrip()), FortranType(Base.CHARACTER, total))
        case "//", [Value(extents=()) as start, Value(extents=()) as rest]:
            return Value(context.call("fortran.pure", Constant(name), start.expression, rest.expression), types.STRING)
        case _, [left, right] if name in _OPERATORS and is_modelled:
            return combined(context, _OPERATORS[name], left, right)
    discard(context, *operands)
    result = reduce(types.common_type, (each.type for each in operands))
    if name == "complex":
        result = replace(result, base=Base.COMPLEX, name="")
    elif name == "//" or _OPERATORS.get(name) in COMPARISONS:
        result = types.STRING if name == "//" else types.LOGICAL
    elif name not in _OPERATORS or Base.DERIVED in bases:
        return Value(is_rank_known=False)
    return elementwise(lambda *_: UNKNOWN, result, *operands)


def _concatenation(context: Context, nodes: Iterable[Node]) -> Value:
    return _joined(context, [evaluate(context, node) for node in nodes])


def _joined(context: Context, values: list[Value]) -> Value:
    own = next((value.type for value in values if value.type.base is not Base.UNKNOWN), types.UNKNOWN_TYPE)
    if not all(value.is_rank_known for value in values):
        return Value(UNKNOWN, own, (UNKNOWN,))
    parts = [value.elements for value in values]
    items = [item for part in parts for item in part or ()]
    if None not in parts and len(items) <= MAX_ITEMS:
        return array_of(items, own)
    discard(context, *values)
    count = reduce(add, (product(value.extents) for value in values), ZERO)
    return tables.joined(context, values, count) or Value(UNKNOWN, own, (count,))


def _implied_do(context: Context, loop: ImpliedDo) -> Value:
    first, last, step = [*(evaluate(context, bound).expression for bound in loop.bounds), ONE][:3]
    count = trip_count(first, last, step)
    name = loop.variable.parts[0].name if isinstance(loop.variable, Reference) else ""
    counter = context.resolver.find(context.scope, name)
    own = context.program.declared.type_of(counter) if isinstance(counter, Symbol) else context.program.declared.integer

    def iteration(index: Expression) -> Value:
        context.associations = context.associations.new_child({name: Value(add(first, multiply(index, step)), own)})
        value = _concatenation(context, loop.items)
        context.associations = context.associations.parents
        return value

    known = integer(count)
    if known is not None and known <= MAX_ITEMS and not any(isinstance(item, ImpliedDo) for item in loop.items):
        return _joined(context, [iteration(Constant(index)) for index in range(known)])
    sample = iteration(UNKNOWN)
    if known is None and sample.type.base is Base.INTEGER and sample.type.size and sample.extents == (ONE,):
        return tables.tabulated(context, sample.type, count, iteration)
    return Value(UNKNOWN, sample.type, (multiply(count, product(sample.extents)),))
