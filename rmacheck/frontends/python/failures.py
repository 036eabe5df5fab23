"""Leads the errors of Python's own operations to the handlers that wait for them.

Only code under such a handler tests for an error. So a function that is called there is lowered once more, for the
errors that its callers await.
"""

from __future__ import annotations

import ast
import builtins
from collections.abc import Sequence

from rmacheck.frontends.python.context import Context, Handlers
from rmacheck.frontends.python.syntax import NAME_ERRORS, caught_by, last_name
from rmacheck.ir.awaiting import EVERY_ERROR
from rmacheck.ir.expressions import Constant, Expression

_LOOKUP = frozenset({"KeyError", "IndexError", "LookupError"})
_DIVISION = frozenset({"ZeroDivisionError", "ArithmeticError"})
_OF_CALLS = {
    **dict.fromkeys(("pop", "popleft"), _LOOKUP),
    **dict.fromkeys(("float", "index", "int", "max", "min"), frozenset({"ValueError"})),
    "get_nowait": frozenset({"Empty"}),
    "next": frozenset({"StopIteration"}),
    "remove": _LOOKUP | {"ValueError"},
}
_ALL = _DIVISION.union(*_OF_CALLS.values())
_AWAITABLE = _ALL | NAME_ERRORS | {"AssertionError", "AttributeError", "NotImplementedError", "TypeError"}


def await_errors(context: Context, errors: Sequence[str]) -> None:
    context.is_ahead = EVERY_ERROR in errors
    context.awaited = frozenset(errors) | (_ALL | _of_module(context) if context.is_ahead else frozenset())


def _of_module(context: Context) -> frozenset[str]:
    """The errors that may be awaited where an iterator is used."""
    caught = context.scopes.mentions.caught
    return (caught | _ALL if "Exception" in caught else caught) & _AWAITABLE


def postponing(context: Context) -> Handlers | None:
    """What keeps the error of a generator expression until its use, if anything may handle it there."""
    if not (context.awaited or context.sees_exceptions or context.scopes.mentions.caught):
        return None
    errors = _of_module(context)
    return Handlers(context.builder.new_block(), context.new_variable(), errors, errors, is_except=True)


def handlers_of(context: Context, node: ast.Try | ast.TryStar, block: int) -> Handlers:
    """A handler for everything counts only around one simple statement. Around more, it is a last resort.

    So it is to the callees of a statement that communicates, which may be the whole program.
    """
    names = caught_by(node)
    expected = awaited = names & _AWAITABLE
    if len(node.body) == 1 and not hasattr(node.body[0], "body") and "Exception" in names:
        expected |= _ALL
        awaited = awaited if context.effects.communicates(node.body) else expected
    return Handlers(block, context.new_variable(), expected, awaited, is_except=True)


def _expects(context: Context, errors: frozenset[str]) -> bool:
    return _handles(context, errors) or not errors.isdisjoint(context.awaited)


def _handles(context: Context, errors: frozenset[str]) -> bool:
    return any(isinstance(each, Handlers) and each.expected & errors for each in context.enclosing)


def _awaited(context: Context) -> str:
    """What callees are to test for."""
    local = (each.awaited for each in context.enclosing if isinstance(each, Handlers))
    return " ".join(sorted(context.awaited.union(*local, [EVERY_ERROR] * context.is_ahead)))


def call(context: Context, node: ast.Call, operands: Sequence[Expression | str], texts: Sequence[str]) -> Expression:
    awaited = _awaited(context)
    if _expects(context, _OF_CALLS.get(last_name(node.func), frozenset())):
        return _checked(context, context.intrinsic("attempt_built_in", awaited, *operands, texts=texts))
    if context.sees_exceptions and context.effects.may_raise(node.func):
        return _checked(context, context.intrinsic("attempt", awaited, *operands, texts=texts))
    if node in context.window_calls:
        return context.intrinsic("call", *operands, texts=texts)
    return operation(context, "call", *operands, texts=texts)


def operation(context: Context, name: str, *operands: Expression | str, texts: Sequence[str] = ()) -> Expression:
    """An intrinsic that may run the program's code without naming it, such as a property or an operator's method."""
    awaited = _awaited(context)
    is_caught = any(isinstance(each, Handlers) and each.is_except for each in context.enclosing)
    attribute = operands[1] if name in ("getattr", "setattr") else ""
    if not awaited and not (is_caught and context.effects.may_raise_unnamed(str(attribute))):
        return context.intrinsic(name, *operands, texts=texts)
    if name == "getattr" and "AttributeError" in awaited:
        name = "require_attribute"
    catches = Constant(int(context.sees_exceptions))
    result = context.intrinsic("operate", awaited, catches, name, *operands, texts=texts)
    return _checked(context, result) if context.sees_exceptions else result


def subscript(
    context: Context, owner: Expression, index: Expression, texts: Sequence[str] = (), *, deletes: bool = False
) -> Expression:
    """Under a handler for that, it serves to test for a key."""
    if not _expects(context, _LOOKUP):
        return operation(context, "delitem" if deletes else "getitem", owner, index, texts=texts)
    operands = _awaited(context), Constant(int(deletes)), owner, index
    return _checked(context, context.intrinsic("attempt_subscript", *operands, texts=texts))


def throw_if_by_zero(context: Context, operator: str, left: Expression, right: Expression) -> None:
    if operator in ("/", "//", "%") and _expects(context, _DIVISION):
        with context.when(context.intrinsic("divides_by_zero", left, right), "the division fails"):
            _checked(context, context.intrinsic("error", "ZeroDivisionError"))


def load(context: Context, name: str) -> Expression:
    """Under a handler for that, it serves to test whether the name is bound."""
    value = context.load_name(name)
    holder = context.scope.holder_of(name)
    if _expects(context, NAME_ERRORS) and "." not in name and (holder or not hasattr(builtins, name)):
        if holder or name in context.scopes.globals or (context.class_body and name in context.class_body.assigned):
            is_unbound = context.intrinsic("is_unbound", value)
        elif name in context.scopes.mentions.probed or "*" not in context.scopes.mentions.top.bindings:
            is_unbound = context.intrinsic("may_be_undefined", name)
        else:
            return value
        with context.when(is_unbound, f"`{name}` is not defined"):
            _checked(
                context, context.intrinsic("error", "UnboundLocalError" if holder is context.scope else "NameError")
            )
    return value


def fail_assertion(context: Context) -> None:
    """With no handler that waits for it, the assertion is a limit on the program's inputs."""
    errors = frozenset({"AssertionError"})
    if _handles(context, errors):
        context.throw(context.intrinsic("error", *errors))
    elif _expects(context, errors):
        _checked(context, context.intrinsic("error", *errors))
    else:
        context.fail()


def _checked(context: Context, result: Expression) -> Expression:
    if context.awaited and not context.sees_exceptions:
        context.intrinsic("pass_error", result)  # with no branch, loops keep their shape
    else:
        with context.when(context.intrinsic("has_failed" if context.awaited else "has_raised", result)):
            context.throw(result)
    return result
