"""The elements that `where`, the mask of an intrinsic or a vector subscript chooses."""

from __future__ import annotations

from dataclasses import replace

from rmacheck.frontends.fortran.lowering import accesses, branches, expressions, intrinsics, tables
from rmacheck.frontends.fortran.lowering.arithmetic import UNKNOWN, ZERO, product, unary
from rmacheck.frontends.fortran.lowering.context import Construct, Context
from rmacheck.frontends.fortran.lowering.inquiries import INQUIRIES
from rmacheck.frontends.fortran.lowering.types import LOGICAL
from rmacheck.frontends.fortran.lowering.values import Place, Value
from rmacheck.frontends.fortran.syntax.expressions import Argument, Node, Operation, Reference, parse
from rmacheck.ir.expressions import Binary, Constant, Convert, Expression, Load, Unary
from rmacheck.model.memory import Storage

NOTHING = Value(ZERO, LOGICAL)


def where(context: Context, condition: Argument | None) -> None:
    outer = context.mask

    def close() -> None:
        context.mask = outer

    context.constructs.append(Construct("where", close, selector=outer))
    elsewhere(context, condition)


def elsewhere(context: Context, condition: Argument | None) -> None:
    """The construct's selector is the mask of the elements that no side has taken yet."""
    construct = branches.innermost(context, "where")
    context.mask = construct.selector if isinstance(construct.selector, Value) else None
    construct.subject = condition.text if condition and not context.mask else ""
    if condition:
        context.mask, construct.selector = split(context, expressions.evaluate(context, condition.node), context.mask)
    construct.sides.append((context.mask, set()))


def completes_array(context: Context, place: Place, *, is_store: bool) -> bool:
    """Note an access. It is one of all elements if every side of an outermost `where` makes it, whatever the masks."""
    wheres = [each for each in context.constructs if each.keyword == "where"]
    if len(wheres) != 1 or not (sides := wheres[0].sides) or sides[-1][0] is not context.mask or place.is_blurred:
        return False
    sides[-1][1].add((place.text, is_store))
    return context.mask is wheres[0].selector and all((place.text, is_store) in made for _, made in sides)


def may_choose_any(context: Context, array: Argument) -> bool:
    """Whether `where` tests the array's own unknown values. Any other mask may be what keeps the ranks apart."""
    if context.mask is None or context.mask.table or not (condition := context.constructs[-1].subject):
        return False
    return _reads(parse(condition), array.text.lower().replace(" ", ""))


def _reads(node: Node, text: str) -> bool:
    match node:
        case Operation(operands=operands):
            return any(_reads(each, text) for each in operands)
        case Reference(parts=[only]) if only.lists and intrinsics.is_intrinsic(only.name):
            return only.name not in INQUIRIES and any(_reads(each.node, text) for each in only.lists[0])
    return isinstance(node, Reference) and node.text.lower().replace(" ", "") == text


def split(context: Context, condition: Value, within: Value | None) -> tuple[Value, Value]:
    """The masks of the elements for which the condition holds now, and of the others."""
    if not tables.is_followed(condition) or (within and not within.table):
        expressions.discard(context, condition)
        return Value(), Value()
    flags = accesses.materialize(context, replace(condition, extents=(product(condition.extents),)), Storage.STACK)
    chosen = Value(UNKNOWN, flags.type, flags.extents, table=flags)
    others = expressions.combined(context, "==", chosen, NOTHING)
    if within and not condition.extents:
        return Value(), Value()
    if within:
        chosen, others = (expressions.combined(context, "and", within, each) for each in (chosen, others))
    return chosen, others


def read_one_side(context: Context, if_true: Value, if_false: Value, mask: Value) -> list[Value]:
    """The operands of a scalar `merge`, whose loads have been made only where the mask chooses them."""
    sides = [if_true, if_false]
    if any(each.extents for each in (*sides, mask)):
        return sides
    for at, condition in enumerate((mask.expression, unary("not", mask.expression))):
        if (unread := _without_accesses(sides[at].expression)) != sides[at].expression:
            with context.when(condition):
                expressions.discard(context, sides[at])
            sides[at] = replace(sides[at], expression=unread)
    return sides


def _without_accesses(value: Expression) -> Expression:
    match value:
        case Load():
            return Load(_without_accesses(value.address), value.type)
        case Binary():
            return replace(value, left=_without_accesses(value.left), right=_without_accesses(value.right))
        case Unary() | Convert():
            return replace(value, operand=_without_accesses(value.operand))
    return value


def access_chosen(context: Context, place: Place, *, is_store: bool) -> None:
    """Where a run does not know the elements either, it notes that accesses go unseen."""
    mask = context.mask if place.dimensions else None
    if mask is NOTHING:
        return
    if place.is_gathered:
        what = "a vector subscript chooses its elements"
    elif mask:
        what = "a mask chooses its elements"
    else:
        what = "an equivalence, a substring or a part of unknown size chooses its bytes"
    head = place.address, Constant(what), Constant(int(is_store))
    is_exact = place.type.size and place.text and (place.picks or not place.is_blurred)
    if not is_exact or (mask and not mask.table) or not all(tables.is_followed(each.indices) for each in place.picks):
        context.call("rmacheck.unseen_access", *head)
        return
    axes: list[tuple[Expression, ...]] = [(ZERO, ZERO, each.extent, ZERO, each.stride) for each in place.dimensions]
    for axis, indices, among in place.picks:
        axes[axis] = (*_table(tables.stored(context, indices)), among.lower, among.stride)
    flags = _table(mask.table) if mask and mask.table else (ZERO, ZERO, ZERO)
    described = (part for axis in axes for part in axis)
    context.call("fortran.access_chosen", *head, Constant(place.text), place.type.stride, *flags, *described)


def _table(place: Place) -> tuple[Expression, Expression, Expression]:
    return place.address, place.type.stride, product(place.extents)
