"""Works out the Python expressions of a template by walking their syntax, so that no scanned code ever runs."""

from __future__ import annotations

import ast
import operator
import warnings
from collections.abc import Callable, Mapping
from typing import Any

MAX_LENGTH = 1_000_000  # of a string or list
MAX_BITS = 128  # of a number


class TemplateError(Exception):
    """The expression is outside the subset that is understood, or it fails."""


class Callee:
    """A function that a template may call. Nothing else is ever called."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function


_OPERATORS: dict[type[ast.AST], Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.LShift: lambda number, bits: number << min(bits, MAX_BITS),
    ast.RShift: operator.rshift,
    ast.USub: operator.neg,
    ast.Not: operator.not_,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Is: operator.is_,
    ast.IsNot: operator.is_not,
    ast.In: lambda item, items: item in items,
    ast.NotIn: lambda item, items: item not in items,
}
_FUNCTIONS = {
    **{function.__name__: Callee(function) for function in (len, str, int, bool, list, tuple, min, max, sorted)},
    "range": Callee(lambda *bounds: list(range(*bounds)[: MAX_LENGTH + 1])),
    "zip": Callee(lambda *lists: list(zip(*lists, strict=False))),
    "enumerate": Callee(lambda *arguments: list(enumerate(*arguments))),
}
# Python's parser raises the last for deep nesting.
_FAILURES = SyntaxError, ValueError, TypeError, LookupError, ArithmeticError, AttributeError, RuntimeError, MemoryError
_METHODS = frozenset(
    {"upper", "lower", "strip", "split", "join", "startswith", "endswith", "items", "keys", "values", "get", "index"}
)


def evaluate(text: str, variables: Mapping[str, Any]) -> Any:
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text.strip(), mode="eval")
        return _value(tree.body, variables)
    except _FAILURES as error:
        raise TemplateError(text) from error


def bind(names: str, value: Any) -> dict[str, Any]:
    """The variables that `names = value` sets."""
    targets = [name.strip() for name in names.strip("() ").split(",")]
    if len(targets) == 1:
        return {targets[0]: value}
    if not isinstance(value, list | tuple):
        raise TemplateError(names)
    return dict(zip(targets, value, strict=False))


def _size(value: Any) -> int:
    if isinstance(value, list | tuple):
        return sum(_size(item) if isinstance(item, str | list | tuple) else 1 for item in value) + 1
    return len(value) if isinstance(value, str) else 1


def _value(node: ast.expr, variables: Mapping[str, Any]) -> Any:
    value = _unchecked_value(node, variables)
    if _size(value) > MAX_LENGTH or (isinstance(value, int) and value.bit_length() > MAX_BITS):
        raise ValueError("too large")
    return value


def _unchecked_value(node: ast.expr, variables: Mapping[str, Any]) -> Any:
    def of(part: ast.expr | None) -> Any:
        return None if part is None else _value(part, variables)

    match node:
        case ast.Constant(value):
            return value
        case ast.Name(name):
            return variables[name] if name in variables else _FUNCTIONS[name]
        case ast.List(items) | ast.Tuple(items):
            return [of(item) for item in items]
        case ast.Dict(keys, values):
            return {of(key): of(item) for key, item in zip(keys, values, strict=True)}
        case ast.Subscript(whole, index):
            return of(whole)[of(index)]
        case ast.Slice(lower, upper, step):
            return slice(of(lower), of(upper), of(step))
        case ast.IfExp(test, body, otherwise):
            return of(body if of(test) else otherwise)
        case ast.UnaryOp(operation, operand):
            return _OPERATORS[type(operation)](of(operand))
        case ast.BinOp(left, operation, right):
            return _binary(operation, of(left), of(right))
        case ast.Compare(left, [comparison], [right]):
            return _OPERATORS[type(comparison)](of(left), of(right))
        case ast.BoolOp(operation, operands):
            return (all if isinstance(operation, ast.And) else any)(map(of, operands))
        case ast.JoinedStr(parts):
            return "".join(str(of(part.value if isinstance(part, ast.FormattedValue) else part)) for part in parts)
        case ast.ListComp(item, [ast.comprehension(target, items, tests)]):
            scopes = ({**variables, **bind(ast.unparse(target), each)} for each in of(items))
            return [_value(item, scope) for scope in scopes if all(_value(test, scope) for test in tests)]
        case ast.Call(ast.Attribute(owner, "format"), arguments, []) if isinstance(text := of(owner), str):
            # `str.format` itself can reach attributes.
            for position, argument in enumerate(str(of(argument)) for argument in arguments):
                text = text.replace("{}", argument, 1).replace(f"{{{position}}}", argument)
            return text
        case ast.Call(ast.Attribute(owner, method), arguments, []) if method in _METHODS:
            return getattr(of(owner), method)(*map(of, arguments))
        case ast.Call(function, arguments, keywords) if isinstance(callee := of(function), Callee):
            return callee.function(*map(of, arguments), **{str(each.arg): of(each.value) for each in keywords})
    raise ValueError("not supported")


def _binary(operation: ast.operator, left: Any, right: Any) -> Any:
    items, count = (right, left) if isinstance(left, int) else (left, right)
    if isinstance(operation, ast.Mult) and isinstance(items, str | list | tuple) and _size(items) * count > MAX_LENGTH:
        raise ValueError("too large")
    if isinstance(operation, ast.Mod) and isinstance(left, str):
        raise ValueError("a format can ask for any width")
    return _OPERATORS[type(operation)](left, right)
