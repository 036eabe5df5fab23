"""What a function that cannot communicate may use, so that a long one need not be run."""

from __future__ import annotations

import ast
from typing import TYPE_CHECKING

from rmacheck.frontends.python.call_graph import Target, Variable
from rmacheck.frontends.python.effects import may_communicate
from rmacheck.frontends.python.mentions import Code
from rmacheck.frontends.python.modules import Module
from rmacheck.frontends.python.scopes import Scope, Scopes
from rmacheck.ir.expressions import Constant, Expression
from rmacheck.ir.instructions import Return
from rmacheck.ir.program import Function
from rmacheck.model.location import Location

if TYPE_CHECKING:
    from rmacheck.frontends.python.project import Project

_SHORT = 200  # nodes of syntax, about 25 lines, which are run as quickly as they are passed over


def lower_footprint(project: Project, scopes: Scopes, scope: Scope) -> Function | None:
    """It returns the size of all code that a call may run, the number of its functions, and its globals and classes.

    None if the function is short, or may do more than change the objects that those and its arguments lead to.
    """
    code = scopes.mentions.of[scope.node]
    reached = None if scope.free or code.has_yield else _closure(project, code)
    codes = [each for each in reached or () if isinstance(each, Code)]
    if reached is None or (size := sum(each.weight for each in codes)) <= _SHORT:
        return None
    context = project.context(Scope(ast.Module([], []), f"{scope.name}<footprint>"), scopes)
    context.builder.location = Location(scopes.module.path, 1)
    values: list[Expression] = []
    for each in reached:
        if isinstance(each, Variable) or (isinstance(each, Code) and _is_global_class(each)):
            values.append(context.intrinsic("getattr", context.intrinsic("module", each.module.key), each.name))
    parts = Constant(size), Constant(len(codes)), *values
    result = context.intrinsic("display", "tuple", " ".join("_" * len(parts)), *parts)
    context.builder.terminate(Return(context.location, result))
    return context.builder.finish(context.location, is_library=True)


def _closure(project: Project, start: Code) -> list[Target] | None:
    """A class counts with all its methods, since the caller may go on to use an object that it gets back."""
    reached: list[Target] = []
    for each in project.graph.closure([start, *filter(None, [start.owner])]):
        if isinstance(each, Module) or (isinstance(each, Code) and (each.changes_outer or may_communicate(each))):
            return None
        reached.append(each)
    return reached


def _is_global_class(code: Code) -> bool:
    return isinstance(code.node, ast.ClassDef) and code.parent is not None and code.parent.parent is None
