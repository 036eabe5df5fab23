"""Input and output statements, as the reads and writes of memory that they are."""

from __future__ import annotations

import re
from collections.abc import Iterator

from rmacheck.frontends.fortran.lowering import accesses, designators, expressions, lifetimes, loops
from rmacheck.frontends.fortran.lowering.arithmetic import ONE, UNKNOWN, ZERO, add, binary, multiply, trip_count
from rmacheck.frontends.fortran.lowering.context import Context
from rmacheck.frontends.fortran.lowering.types import Base
from rmacheck.frontends.fortran.lowering.values import Place, Value, array_of
from rmacheck.frontends.fortran.names.declarations import Symbol
from rmacheck.frontends.fortran.syntax.actions import Listing
from rmacheck.frontends.fortran.syntax.expressions import ImpliedDo, Node, Reference
from rmacheck.ir.expressions import Constant, Expression, Global, Load

_READERS = {Base.INTEGER: "fortran.input_integer", Base.LOGICAL: "fortran.input_flag"}
_RESULTS = frozenset({"iostat", "iomsg", "newunit", "size"})
_ONE_INTEGER = re.compile(r"""['"]\(i([1-9][0-9]*)\)['"]""", re.IGNORECASE)
_UNITS = Global("unseen units")
_MAX_ITEMS_READ = 4  # one by one, as the extents of a grid are


def receive(context: Context, place: Place, unit: Expression = UNKNOWN, *, is_optional: bool = False) -> None:
    """Input is taken to be the same on all ranks, unless it is from a file whose name may differ between them."""
    addresses = place.item_addresses() or []

    def item(address: Expression) -> Expression:
        kept = Load(address, place.type.ir) if is_optional else UNKNOWN
        return context.call(_READERS.get(place.type.base, "fortran.input"), unit, kept)

    if place.type.layout and len(addresses) == 1 and not place.dimensions:
        for _, member in lifetimes.components(context, place, lambda each: not each.symbol.is_dynamic):
            receive(context, member.named(place.text), unit, is_optional=is_optional)
    elif not place.dimensions:
        accesses.write(context, place, Value(item(place.address)))
    elif place.type.is_integral and 0 < len(addresses) <= _MAX_ITEMS_READ:
        accesses.write(context, place, array_of([*map(item, addresses)], place.type))
    else:
        accesses.write(context, place, Value())


def transfer(context: Context, statement: Listing) -> None:
    keyword, given = statement.keyword, statement.control("unit", 0) or statement.control("newunit")
    unit = given.node if given and given.text != "*" else None
    source, is_text = _source(context, unit, statement) if keyword == "read" and unit else (UNKNOWN, False)
    form = given.text.replace(" ", "") if (given := statement.control("fmt", 1)) else ""
    for index, item in enumerate(each.node for each in statement.items if each.text and keyword != "inquire"):
        if not is_text:
            _transfer(context, item, source if keyword == "read" else None)
        elif place := designators.designate(context, item, is_variable=True):
            form = "" if place.dimensions or place.type.layout else form  # which takes several fields
            receive(context, place, _field(context, source, form, index))
        else:
            _transfer(context, item, _field(context, source, form := "", index))
    place = designators.designate(context, unit) if keyword == "write" and unit else None
    if place and place.type.base is Base.CHARACTER:
        accesses.write(context, place, Value())
    results = [
        each.node
        for each in statement.controls
        if each.keyword in _RESULTS or (keyword == "inquire" and each.keyword not in ("file", "unit", ""))
    ]
    for member in _group(context, statement):
        if keyword == "read":
            receive(context, member, source, is_optional=True)
        else:
            expressions.discard(context, accesses.read(context, member))
    for item in results:
        if place := designators.designate(context, item, is_variable=True):
            accesses.write(context, place, Value(context.call("fortran.input", source)))
    if keyword == "open" and unit and (file := statement.control("file")):
        context.call("fortran.move", _UNITS)
        context.call("fortran.open", expressions.scalar(context, unit), expressions.scalar(context, file.node))
    if (end := statement.control("end")) and end.text.isdecimal():
        has_more = binary("==", context.call("fortran.input", source), ZERO)
        context.leave_unless(has_more, context.labelled(int(end.text)), "the input goes on")


def _group(context: Context, statement: Listing) -> Iterator[Place]:
    """The members of the statement's namelist."""
    given = statement.control("nml", 1) if statement.keyword in ("read", "write") else None
    group = context.resolver.find(context.scope, given.text.lower()) if given else None
    if isinstance(group, Symbol):
        for member in context.resolver.declarations(group.scope).namelists.get(group.key, ()):
            if isinstance(symbol := context.resolver.variable(group.scope, member), Symbol):
                yield designators.variable(context, symbol)


def _source(context: Context, unit: Node, statement: Listing) -> tuple[Expression, bool]:
    """The unit that is read, and whether it is a string."""
    value = expressions.evaluate(context, unit)
    source, is_text = context.hold(value.expression), value.type.base is Base.CHARACTER
    if is_text:  # a string is its own name
        context.call("fortran.open", source, source)
    else:
        places = filter(None, map(statement.control, ("rec", "pos")))
        context.call("fortran.move", _UNITS, source, *(expressions.scalar(context, each.node) for each in places))
    return source, is_text


def _field(context: Context, text: Expression, form: str, index: int) -> Expression:
    width = 0 if form == "*" else int(found[1]) if (found := _ONE_INTEGER.fullmatch(form)) else -1
    return context.call("fortran.field", text, Constant(index), Constant(width))


def _transfer(context: Context, item: Node, source: Expression | None) -> None:
    """`source` is the unit that is read; None in output."""
    if isinstance(item, ImpliedDo) and isinstance(variable := item.variable, Reference):
        first, last, step = [*(context.hold(expressions.scalar(context, bound)) for bound in item.bounds), ONE][:3]

        def iteration(index: Expression) -> None:
            counter = Value(add(first, multiply(index, step)), context.program.declared.integer)
            context.associations = context.associations.new_child({variable.parts[0].name: counter})
            for inner in item.items:
                _transfer(context, inner, source)
            context.associations = context.associations.parents

        loops.repeat(context, context.hold(trip_count(first, last, step)), iteration)
    elif source is None:
        expressions.discard(context, expressions.evaluate(context, item))
    elif place := designators.designate(context, item, is_variable=True):
        receive(context, place, source)
