"""Questions about pieces of a syntax tree that several stages ask."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from functools import cache
from typing import TypeAlias

Definition: TypeAlias = ast.FunctionDef | ast.AsyncFunctionDef
Callable: TypeAlias = Definition | ast.Lambda

FIXTURE_DECORATORS = frozenset({"fixture", "yield_fixture"})
NAME_ERRORS = frozenset({"NameError", "UnboundLocalError"})
_LEAVES = frozenset({"ctx", "op", "ops", "id", "attr", "kind", "type_comment"})


def last_name(node: ast.AST | None) -> str:
    """`c` of `c`, `a.b.c` and `a.c[i]`; empty for any other expression."""
    while isinstance(node, ast.Subscript | ast.Starred):
        node = node.value
    if isinstance(node, ast.Attribute):
        return node.attr
    # The variable of a comprehension has a suffix that keeps it apart.
    return node.id.partition(".")[0] if isinstance(node, ast.Name) else ""


def called_name(node: ast.AST | None) -> str:
    return last_name(node.func) if isinstance(node, ast.Call) else ""


def body_of(node: Callable | ast.Module) -> list[ast.AST]:
    return [node.body] if isinstance(node, ast.Lambda) else [*node.body]


def dotted(node: ast.AST) -> tuple[str, ...]:
    """The parts of `a.b.c`; empty for any other expression."""
    parts = []
    while isinstance(node, ast.Attribute):
        parts.append(node.attr)
        node = node.value
    return (last_name(node), *reversed(parts)) if isinstance(node, ast.Name) else ()


@cache
def _inner(fields: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(name for name in fields if name not in _LEAVES)


def children(node: ast.AST) -> list[ast.AST]:
    """Like `ast.iter_child_nodes` without operators and contexts, which is quicker."""
    found: list[ast.AST] = []
    for name in _inner(node._fields):
        value = getattr(node, name, None)
        if isinstance(value, ast.AST):
            found.append(value)
        elif type(value) is list:
            found += [each for each in value if isinstance(each, ast.AST)]
    return found


def walk(node: ast.AST) -> list[ast.AST]:
    nodes = [node]
    for each in nodes:
        nodes += children(each)
    return nodes


def heading_of(node: Callable) -> list[ast.expr]:
    """What is evaluated where a function is defined."""
    return [*defaults_of(node), *(() if isinstance(node, ast.Lambda) else node.decorator_list)]


def defaults_of(node: Callable) -> list[ast.expr]:
    return [*filter(None, (*node.args.defaults, *node.args.kw_defaults))]


def applied_decorators(node: Definition | ast.ClassDef) -> list[ast.expr]:
    """Those of a test skip it or vary it, and every test is to be analysed."""
    return [] if node.name.lower().startswith("test") else node.decorator_list


def evaluated(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """All that runs when the nodes do, which leaves out the bodies of the functions that they define."""
    pending = list(nodes)[::-1]
    while pending:
        yield (node := pending.pop())
        if type(node) is not ast.Name and type(node) is not ast.Constant:
            pending += heading_of(node) if isinstance(node, Callable) else children(node)[::-1]


def is_empty(value: ast.expr | None) -> bool:
    match value:
        case ast.Constant(value=None) | ast.List(elts=[]) | ast.Dict(keys=[]) | ast.Call(func=ast.Name(), args=[]):
            return True
    return False


def parameters_of(node: Callable) -> list[ast.arg]:
    given = node.args
    return [*given.posonlyargs, *given.args, *filter(None, [given.vararg, *given.kwonlyargs, given.kwarg])]


def decorators_of(node: ast.AST) -> set[str]:
    return {last_name(each) or called_name(each) for each in getattr(node, "decorator_list", ())}


def asserts_flag(call: ast.Call, scope: ast.AST) -> bool:
    """Whether a test asserts what an MPI test gives. Other values may be set by code that is not followed."""
    if called_name(call) not in ("assertTrue", "assertFalse"):
        return False
    sources = [flag := call.args[0]]
    if isinstance(flag, ast.Name):
        assignments = (node for node in walk(scope) if isinstance(node, ast.Assign))
        sources = [node.value for node in assignments if last_name(node.targets[0]) == flag.id]
    return any(called_name(source).startswith("Test") for source in sources)


def caught_by(node: ast.Try | ast.TryStar) -> frozenset[str]:
    """The errors that its handlers name. One for everything, around a mere name or assertion, is there for that."""
    parts = (part for each in node.handlers for part in walk(each.type or ast.Name("Exception")))
    names = {"Exception" if name == "BaseException" else name for name in map(last_name, parts)}
    match node.body if "Exception" in names else ():
        case [ast.Expr(value=ast.Name()) | ast.Assign(value=ast.Name())]:
            names.add("NameError")
        case [ast.Assert()]:
            names.add("AssertionError")
    return frozenset(names)


def expects_failure(statement: ast.AST) -> bool:
    """Whether a `with` or `try` is there to see its body fail, as in a test of misuse."""
    if isinstance(statement, ast.With):
        names = [called_name(item.context_expr) for item in statement.items]
        return any(name == "raises" or name.startswith(("assertRaises", "assert_raises")) for name in names)
    if not isinstance(statement, ast.Try) or not statement.handlers:
        return False
    if any(_fails(last) for last in (*statement.body[1:][-1:], *statement.orelse)):
        return True
    handlers = [handler for handler in statement.handlers if _catches_mpi_errors(handler)]
    checks_error = any(
        isinstance(node, ast.Assert) or called_name(node).startswith("assert") for node in evaluated(handlers)
    )
    is_one_call = len(statement.body) == 1 and isinstance(statement.body[0], ast.Expr)
    return checks_error or (is_one_call and any(isinstance(handler.body[0], ast.Pass) for handler in handlers))


def _catches_mpi_errors(handler: ast.ExceptHandler) -> bool:
    named = ast.walk(handler.type) if handler.type else ()
    return any(isinstance(node, ast.Attribute) and node.attr == "Exception" for node in named)


def _fails(statement: ast.stmt) -> bool:
    match statement:
        case ast.Assert(test=ast.Constant(value=value)):
            return not value
        case ast.Expr(value=call):
            return called_name(call) == "fail"
    return isinstance(statement, ast.Raise)
