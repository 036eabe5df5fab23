"""The value of an expression."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from rmacheck.analysis.uses import tested_loads
from rmacheck.interpreter import arithmetic
from rmacheck.interpreter.values import Callee, GroupSize, Overflowed, Pointer, Value
from rmacheck.ir import expressions as ex
from rmacheck.ir.expressions import Category
from rmacheck.ir.operators import OPERATORS, rounded
from rmacheck.model.numbers import Affine

if TYPE_CHECKING:
    from rmacheck.interpreter.rank import Rank

_ALWAYS_FITS = 1 << 31
_SIGN_MATTERS = frozenset({">>", "/", "%", "<", "<=", ">", ">=", "==", "!="})


def evaluate(rank: Rank, expression: ex.Expression) -> Value:
    return _EVALUATORS[type(expression)](rank, expression)


def _temp(rank: Rank, temp: ex.Temp) -> Value:
    value = rank.frame.temps.get(temp.index)
    return rank.symbols.forgotten() if value is None else value


def _member(rank: Rank, member: ex.Member) -> Value:
    base = rank.heap.pointer(evaluate(rank, member.base))
    return rank.symbols.fresh() if base is None else rank.heap.member(base, member.name, member.size)


def _load(rank: Rank, load: ex.Load) -> Value:
    loaded = load.type
    # Most loads read a local's one cell.
    if type(load.address) is ex.Local and (block := rank.frame.locals[load.address.index]) and not block.is_watched:
        cell = block.contents.cells.get(0)
        is_whole = cell is not None and cell[0] == loaded.size and loaded.category is not Category.AGGREGATE
        if cell and is_whole and not rank.strand.team:
            if type(value := cell[1]) is not Affine:
                return value
            if not block.aliases and not block.members:
                if loaded.category is Category.POINTER:
                    rank.heap.pointer(value)
                return _from_caller(rank, value, load) if rank.world.is_client else value
    address = evaluate(rank, load.address)
    at = address if type(address) is Pointer else rank.heap.pointer(address)
    if at is None:
        return _character(rank, address, load.type)
    if load.text and (at.block.is_watched or at.block.aliases or rank.strand.team):
        is_poll, is_tested = id(load) in rank.frame.flow.polls, id(load) in tested_loads(rank.frame.function)
        rank.access(at, loaded.least_size, False, load.text, load.location, is_poll=is_poll, steers=is_tested or None)
    if loaded.category is Category.AGGREGATE:
        return rank.heap.read(at, loaded.size)
    is_dynamic = loaded.category is Category.DYNAMIC
    if is_dynamic and at.block.members:  # the copy has them too
        rank.heap.mislay(map(Pointer, at.block.members.values()))
    held = at.block.contents.cells.get(at.offset) if is_dynamic and isinstance(at.offset, int) else None
    value = rank.heap.load(at, held[0] if held else loaded.size)
    if type(value) is Affine and loaded.category is Category.POINTER:
        rank.heap.pointer(value)  # so that, in a sum of unknowns, this one is known to be the address
    return _from_caller(rank, value, load) if rank.world.is_client else value


def _from_caller(rank: Rank, value: Value, load: ex.Load) -> Value:
    is_number = load.type.category in (Category.INTEGER, Category.UNSIGNED)
    return rank.world.inputs.take_from_caller(rank, value, load.text) if is_number else value


def _character(rank: Rank, address: Value, loaded: ex.Type) -> Value:
    if isinstance(address, str) and loaded.size == 1:
        return address.encode(errors="replace")[0] if address else 0
    return rank.symbols.fresh()


def _binary(rank: Rank, binary: ex.Binary) -> Value:
    first, second, name = binary.left, binary.right, binary.operator
    left = _EVALUATORS[type(first)](rank, first)
    right = second.value if type(second) is ex.Constant else _EVALUATORS[type(second)](rank, second)
    category = binary.type.category
    if type(left) is Pointer and type(right) is int and name == "+":
        return Pointer(left.block, left.offset + right, left.cut_at)
    result: Value
    if category is Category.UNSIGNED and name in _SIGN_MATTERS:
        left, right = (arithmetic.wrapped(x, binary.type) if isinstance(x, int) and x < 0 else x for x in (left, right))
    if type(left) is int and type(right) is int and name in arithmetic.TOTAL:
        result = OPERATORS[name](left, right)
    elif category is Category.FLOAT and rank.summary is not None and Affine in (type(left), type(right)):
        return rank.symbols.fresh()  # no guess is made here, so naming the result would gain nothing
    else:
        if GroupSize in (type(left), type(right)) and ex.Constant in (type(binary.left), type(binary.right)):
            rank.world.inputs.note_comparison(name, left, right)
        result = arithmetic.binary(rank.symbols, name, left, right, is_float=category is Category.FLOAT)
        if type(result) is float and category is Category.FLOAT:
            return rounded(result, binary.type.size)
    if not isinstance(result, int) or 0 <= result < _ALWAYS_FITS:
        return result
    if -_ALWAYS_FITS <= result < 0:  # as in a conversion, it keeps its sign in a type as wide as an address
        return (
            arithmetic.wrapped(result, binary.type)
            if category is Category.UNSIGNED and binary.type.size < 8
            else result
        )
    if result.bit_length() > arithmetic.MOST_BITS:
        return rank.symbols.fresh()
    if (
        category not in (Category.INTEGER, Category.UNSIGNED)
        or (kept := arithmetic.wrapped(result, binary.type)) == result
    ):
        return result
    return Overflowed(kept, rank.site())


_EVALUATORS: dict[type, Callable[[Rank, Any], Value]] = {
    ex.Constant: lambda rank, constant: constant.value,
    ex.Unknown: lambda rank, _: rank.symbols.forgotten(),
    ex.Temp: _temp,
    ex.Local: lambda rank, local: Pointer(rank.frame.locals[local.index] or rank.local(local.index)),
    ex.Global: lambda rank, variable: Pointer(rank.global_block(variable.name)),
    ex.FunctionName: lambda rank, function: Callee(function.name),
    ex.Member: _member,
    ex.Load: _load,
    ex.Unary: lambda rank, unary: arithmetic.unary(rank.symbols, unary.operator, evaluate(rank, unary.operand)),
    ex.Binary: _binary,
    ex.Convert: lambda rank, cast: arithmetic.convert(rank.symbols, evaluate(rank, cast.operand), cast.type, rank.site),
}
