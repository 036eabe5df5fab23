"""`if`, `select`, `associate` and the statements that jump."""

from __future__ import annotations

from dataclasses import replace

from rmacheck.frontends.fortran.lowering import accesses, expressions, lifetimes
from rmacheck.frontends.fortran.lowering.arithmetic import ONE, UNKNOWN, any_of, binary, integer
from rmacheck.frontends.fortran.lowering.context import Construct, Context
from rmacheck.frontends.fortran.lowering.descriptors import of_any_rank
from rmacheck.frontends.fortran.lowering.values import Dimension, Gaps, Place, Value
from rmacheck.frontends.fortran.syntax.actions import Association, GoTo, Listing
from rmacheck.frontends.fortran.syntax.expressions import Argument, Node
from rmacheck.ir.expressions import DYNAMIC, Constant, Expression, Load
from rmacheck.model.memory import Storage

_MAX_RANK = 15


class MisplacedError(Exception):
    """The statement belongs to no construct that is open."""


def innermost(context: Context, keyword: str) -> Construct:
    """Constructs that were left open inside it are closed."""
    if not any(construct.keyword == keyword for construct in context.constructs):
        raise MisplacedError
    while context.constructs[-1].keyword != keyword:
        context.constructs.pop().close()
    return context.constructs[-1]


def end(context: Context, keyword: str) -> None:
    innermost(context, keyword)
    context.constructs.pop().close()


def open_choice(context: Context, keyword: str, selector: Place | Value | None = None) -> Construct:
    after, outer = context.builder.new_block(), context.associations

    def close() -> None:
        _next_side(context, construct)
        context.jump(after if construct.default is None else construct.default)
        context.builder.current, context.associations = after, outer

    construct = Construct(keyword, close, context.statement.construct_name, after, selector=selector)
    context.constructs.append(construct)
    context.associations = outer.new_child()
    return construct


def _next_side(context: Context, construct: Construct) -> None:
    """End the side that is being lowered, and go on where its test failed."""
    if construct.next_test is not None and construct.after is not None:
        context.jump(construct.after)
        context.builder.current = construct.next_test
    construct.next_test = context.builder.new_block()


def _test(context: Context, construct: Construct, condition: Expression, text: str) -> None:
    assert construct.next_test is not None
    context.leave_unless(condition, construct.next_test, text)


def else_if(context: Context, condition: Argument | None) -> None:
    _next_side(context, construct := innermost(context, "if"))
    if condition:
        _test(context, construct, expressions.scalar(context, condition.node), condition.text)


def select_case(context: Context, selector: Argument) -> None:
    value = Value(context.hold(expressions.scalar(context, selector.node)))
    open_choice(context, "select", value).subject = selector.text


def case(context: Context, ranges: Listing) -> None:
    _next_side(context, construct := innermost(context, "select"))
    selector = construct.selector.expression if isinstance(construct.selector, Value) else UNKNOWN

    def compare(operator: str, bound: Node | None) -> Expression:
        return binary(operator, selector, expressions.scalar(context, bound)) if bound else ONE

    tests = [
        binary("and", compare(">=", each.triplet[0]), compare("<=", each.triplet[1]))
        if each.triplet
        else compare("==", each.node)
        for each in ranges.items
    ]
    _test(context, construct, any_of(tests), f"{construct.subject} == {', '.join(x.text for x in ranges.items)}")


def case_default(context: Context) -> None:
    _next_side(context, construct := innermost(context, "select"))
    assert construct.next_test is not None
    context.jump(construct.next_test)
    construct.default = context.builder.current
    if isinstance(construct.selector, Place):
        context.associations[construct.subject] = construct.selector


def type_guard(context: Context, keyword: str, type_spec: str) -> None:
    _next_side(context, construct := innermost(context, "select"))
    selector = construct.selector
    condition: Expression = UNKNOWN
    if isinstance(selector, Place) and keyword == "rank":
        rank = integer(context.program.declared.constant(context.scope, type_spec).expression)
        actual, dimensions = of_any_rank(selector.descriptor or UNKNOWN, min(1 if rank is None else rank, _MAX_RANK))
        condition = UNKNOWN if rank is None else binary("==", actual, Constant(rank))
        selector = replace(selector, dimensions=tuple(dimensions), descriptor=None)
        selector.gaps = selector.gaps if dimensions else Gaps.NONE
    elif isinstance(selector, Place):
        guard = context.program.declared.named_type(context.scope, type_spec)
        selector = replace(selector, type=replace(guard, is_polymorphic=keyword == "class"))
        if guard.layout and not selector.dimensions:
            family = context.program.family(guard.layout.definition)[: None if keyword == "class" else 1]
            tag = Load(lifetimes.type_tag(selector.address, guard), DYNAMIC)
            condition = any_of(binary("==", tag, context.program.tag(each)) for each in family)
    _test(context, construct, condition, f"{construct.subject} is of {keyword} {type_spec}")
    if selector:
        context.associations[construct.subject] = selector


def associate(context: Context, statement: Association) -> None:
    """Also `select type` and `select rank`."""
    places = {name: _associated(context, name, node) for name, node in statement.selectors}
    construct = open_choice(context, statement.keyword)
    if statement.keyword == "select":
        construct.subject, construct.selector = places.popitem()
    context.associations.update(places)


def _associated(context: Context, name: str, node: Node) -> Place:
    selector = expressions.operand(context, node)
    if isinstance(selector, Value):
        selector = accesses.materialize(context, selector, Storage.STACK, name)
    dimensions = tuple(Dimension(*map(context.hold, dimension)) for dimension in selector.dimensions)
    fixed = replace(selector, address=context.hold(selector.address), dimensions=dimensions, symbol=None)
    return fixed if selector.is_of_any_rank else replace(fixed, descriptor=None)


def leave(context: Context, keyword: str, name: str) -> None:
    """`exit` or `cycle`."""
    for construct in reversed(context.constructs):
        if construct.name == name if name else construct.keyword == "do":
            target = construct.after if keyword == "exit" else construct.next_test
            if target is not None:
                context.jump(target)
                return
    raise MisplacedError


def go_to(context: Context, statement: GoTo) -> None:
    selector, is_by_sign = statement.selector, statement.is_by_sign
    if selector:
        value = context.hold(expressions.scalar(context, selector.node))
        tests = [("<", 0), ("==", 0)] if is_by_sign else [("==", at + 1) for at in range(len(statement.labels))]
        for label, (operator, number) in zip(statement.labels, tests, strict=False):
            with context.when(binary(operator, value, Constant(number)), f"{selector.text} {operator} {number}"):
                context.jump(context.labelled(label))
    if is_by_sign or not selector:
        context.jump(context.labelled(statement.labels[-1]))
