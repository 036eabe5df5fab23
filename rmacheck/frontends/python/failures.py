"""Leads the errors of Python's own operations to the handlers that wait for them."""

from __future__ import annotations

import ast

from rmacheck.frontends.python.context import Context, Handlers
from rmacheck.frontends.python.syntax import last_name
from rmacheck.ir.expressions import Expression

_LOOKUP = frozenset({"KeyError", "IndexError", "LookupError"})
_DIVISION = frozenset({"ZeroDivisionError", "ArithmeticError"})
_OF_CALLS = {
    **dict.fromkeys(("pop", "popleft"), _LOOKUP),
    **dict.fromkeys(("float", "index", "int"), frozenset({"ValueError"})),
    "get_nowait": frozenset({"Empty"}),
    "next": frozenset({"StopIteration"}),
    "remove": _LOOKUP | {"ValueError"},
}
_ALL = _DIVISION.union(*_OF_CALLS.values())


def expected_by(node: ast.Try | ast.TryStar) -> frozenset[str]:
    """A handler for everything counts only around one simple statement. Around more, it is a last resort."""
    parts = (part for each in node.handlers for part in ast.walk(each.type or ast.Name("Exception")))
    names = frozenset(map(last_name, parts))
    is_test = len(node.body) == 1 and not hasattr(node.body[0], "body")
    return _ALL if is_test and names & {"Exception", "BaseException"} else names


def _expects(context: Context, errors: frozenset[str]) -> bool:
    return any(isinstance(each, Handlers) and each.expected & errors for each in context.enclosing)


def is_tried(context: Context, call: ast.Call) -> bool:
    errors = _OF_CALLS.get(last_name(call.func))
    return errors is not None and _expects(context, errors)


def throw_if_raised(context: Context, result: Expression) -> None:
    with context.when(context.intrinsic("has_raised", result)):
        context.throw(result)


def throw_if_missing(context: Context, owner: Expression, index: Expression) -> None:
    """Under a handler for that, a subscript serves to test for a key."""
    if _expects(context, _LOOKUP):
        throw_if_raised(context, context.intrinsic("lookup_error", owner, index))


def throw_if_by_zero(context: Context, operator: str, left: Expression, right: Expression) -> None:
    if operator in ("/", "//", "%") and _expects(context, _DIVISION):
        with context.when(context.intrinsic("divides_by_zero", left, right), "the division fails"):
            context.throw(context.load_name("ZeroDivisionError"))
