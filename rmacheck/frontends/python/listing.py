"""A module as a listing."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from rmacheck.ir.listing import UNNAMED, Line, Listing, Notation, Routine

_NOTATION = Notation(has_keyword_arguments=True, has_lists=True)
_BY_NAME = re.compile(r"attr\(([\w.]+), '(\w+)'")
_UNBOUND = re.compile(r"(\b[A-Z]\w*\.\w+\()self\b,?")
_STRING = re.compile(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\"""")


def listing_of(path: str, tree: ast.Module) -> Listing:
    listing = Listing(path, _NOTATION, [Routine()])
    _add(listing, listing.routines[0], tree, "")
    return listing


def _add(listing: Listing, routine: Routine, node: ast.AST, owner: str) -> None:
    """`owner` is the class in whose body it stands."""
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
        given, marks = node.args, {ast.unparse(each) for each in node.decorator_list}
        parameters = [each.arg for each in (*given.posonlyargs, *given.args, *given.kwonlyargs)]
        names = [node.name, *[owner] * (node.name == "__init__")]
        routine = Routine(
            names, parameters[bool(owner) and "staticmethod" not in marks :], routine if routine.names else None
        )
        routine.parameters = [*routine.parameters, *[UNNAMED] * bool(given.vararg or given.kwarg)]
        routine.is_partial = not marks <= {"staticmethod", "classmethod"}  # a decorator sees what comes and goes
        inner = list(ast.walk(node))
        shared = {name for each in inner if isinstance(each, ast.Global | ast.Nonlocal) for name in each.names}
        routine.own = {each.id for each in inner if isinstance(each, ast.Name) and type(each.ctx) is ast.Store} - shared
        listing.routines.append(routine)
        owner = ""
    elif isinstance(node, ast.stmt):
        owner = node.name if isinstance(node, ast.ClassDef) else owner
        if isinstance(node, ast.ClassDef):  # which makes no window by itself
            listing.routines.append(Routine([node.name]))
        last = (node.body[0].lineno if hasattr(node, "body") else node.end_lineno) or node.lineno
        texts = (_UNBOUND.sub(r"\1", _BY_NAME.sub(r"attr(\1.\2", each)) for each in _texts(node))
        routine.lines += (Line(_STRING.sub("0", each), node.lineno, last) for each in texts)
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.stmt | ast.ExceptHandler | ast.match_case):
            _add(listing, routine, child, owner)


def _texts(node: ast.stmt) -> Iterator[str]:
    text = ast.unparse
    match node:
        case ast.If() | ast.While() | ast.Assert():
            yield f"if ({text(node.test)})"
        case ast.For():
            yield f"{text(node.target)} = {text(node.iter)}"
        case ast.Assign(value=ast.IfExp() as choice) | ast.Return(value=ast.IfExp() as choice):
            yield f"if ({text(choice.test)})"
            for value in (choice.body, choice.orelse):
                yield from _texts(type(node)(**{**vars(node), "value": value}))
        case ast.Assign():
            yield from (f"{text(each)} = {text(node.value)}" for each in node.targets)
        case ast.AnnAssign():
            yield from [f"{text(node.target)} = {text(node.value)}"] if node.value else ()
        case ast.Delete():
            yield f"del({', '.join(map(text, node.targets))})"
        case ast.ImportFrom():
            yield from (f"{each.asname} = &{each.name}" for each in node.names if each.asname)
        case ast.Return() | ast.Expr() | ast.AugAssign():
            yield text(node)
        case _:
            yield from (text(each) for each in ast.iter_child_nodes(node) if isinstance(each, ast.expr | ast.withitem))
