"""Input and output statements, as the reads and writes of memory that they are."""

from __future__ import annotations

from rmacheck.frontends.fortran.lowering import accesses, designators, expressions
from rmacheck.frontends.fortran.lowering.arithmetic import ONE, UNKNOWN, ZERO, binary, trip_count
from rmacheck.frontends.fortran.lowering.context import Context
from rmacheck.frontends.fortran.lowering.types import INTEGER, Base
from rmacheck.frontends.fortran.lowering.values import Place, Value
from rmacheck.frontends.fortran.syntax.expressions import ImpliedDo, Node, Reference, parse_io_item
from rmacheck.frontends.fortran.syntax.text import split, with_keywords

_RESULTS = frozenset({"iostat", "iomsg", "newunit", "size"})


def receive(context: Context, place: Place) -> None:
    """Input is taken to be the same on all ranks, as it is from one file or one command line."""
    accesses.write(context, place, Value(UNKNOWN if place.dimensions else context.call("fortran.input")))


def without_controls(context: Context, keyword: str, text: str) -> None:
    """`print format, items` or `read format, items`."""
    _transfer_all(context, split(text)[1:], is_input=keyword.lower() == "read")


def with_controls(context: Context, keyword: str, controls: str, items: str) -> None:
    keyword = keyword.lower()
    plain, named = with_keywords(controls)
    _transfer_all(context, split(items.lstrip(", ")), is_input=keyword == "read")
    unit = named.get("unit") or next(iter(plain), "*")
    if keyword == "write" and unit != "*":
        place = designators.designate(context, parse_io_item(unit))
        if place and place.type.base is Base.CHARACTER:
            accesses.write(context, place, Value())
    results = [
        text
        for name, text in named.items()
        if name in _RESULTS or (keyword == "inquire" and name not in ("file", "unit"))
    ]
    if keyword == "read":
        group = (named.get("nml") or "".join(plain[1:2])).lower()
        hosts = context.resolver.hosts(context.scope)
        results += [name for host in hosts for name in context.resolver.declarations(host).namelists.get(group, ())]
    _transfer_all(context, results, is_input=True)
    if named.get("end", "").isdecimal():
        has_more = binary("==", context.call("fortran.input"), ZERO)
        context.leave_unless(has_more, context.labelled(int(named["end"])), "the input goes on")


def _transfer_all(context: Context, items: list[str], *, is_input: bool) -> None:
    for item in filter(None, items):
        _transfer(context, parse_io_item(item), is_input)


def _transfer(context: Context, item: Node, is_input: bool) -> None:
    if isinstance(item, ImpliedDo) and isinstance(item.variable, Reference):
        # The first and last iterations stand for all in output. Input may set any element.
        first, last, *step = (expressions.evaluate(context, bound).expression for bound in item.bounds)
        runs = context.surely(binary(">", trip_count(first, last, *step), ZERO))
        for index in [UNKNOWN] if is_input else [first] if step else [first, last]:
            context.associations = context.associations.new_child({item.variable.parts[0].name: Value(index, INTEGER)})
            with context.when(ONE if is_input else runs):
                for inner in item.items:
                    _transfer(context, inner, is_input)
            context.associations = context.associations.parents
    elif not is_input:
        expressions.discard(context, expressions.evaluate(context, item))
    elif place := designators.designate(context, item, is_variable=True):
        receive(context, place)
