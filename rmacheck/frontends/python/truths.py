"""Tells `True` and `False` from 1 and 0 where the source shows it. At run time they are the same."""

from __future__ import annotations

import ast
from collections.abc import Iterator


def is_truth(node: ast.AST | None) -> bool:
    match node:
        case ast.Constant(value=bool()) | ast.Compare() | ast.UnaryOp(op=ast.Not()):
            return True
        case ast.Call(func=ast.Name(id=name)):
            return name in ("all", "any", "bool", "hasattr", "isinstance")
        case ast.BoolOp(values=values):
            return any(map(is_truth, values))
    return False


def flags_in(scope: ast.AST) -> Iterator[str]:
    """The variables that are given one."""
    for node in ast.walk(scope):
        match node:
            case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
                if is_truth(node.value):
                    yield name
            case ast.arg(arg=name, annotation=ast.Name(id="bool")):
                yield name
            case ast.arguments():
                positional = reversed([*node.posonlyargs, *node.args])
                pairs = zip([*node.kwonlyargs, *positional], [*node.kw_defaults, *node.defaults[::-1]], strict=False)
                yield from (each.arg for each, default in pairs if is_truth(default))
