"""Reports what a file offers for analysis: its script, its tests, its owners of windows, and each function alone."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from rmacheck.frontends.python.expressions import signature_of
from rmacheck.frontends.python.harness import Harness, finish
from rmacheck.frontends.python.mentions import Code
from rmacheck.frontends.python.owners import owners
from rmacheck.frontends.python.syntax import Callable, body_of, decorators_of, dotted, evaluated
from rmacheck.frontends.python.tests import Tests
from rmacheck.ir.expressions import Constant, Expression, FunctionName
from rmacheck.ir.program import Function, Unit


def make_unit(harness: Harness) -> Unit:
    unit, codes = Unit(harness.module.path), list(harness.scopes.mentions.of.values())
    tests = Tests(harness)
    if not harness.reaches_rma([*codes, *tests.shared_fixtures()]):
        return unit
    unit.has_main = _is_script(harness)
    if unit.has_main:
        unit.programs.append(_script(harness))
    else:
        unit.owners += owners(harness, [each for each in harness.classes if not tests.is_case(each)])
    unit.tests += tests.all(unit.has_main)
    entries = [code for code in codes if _is_entry(harness, code)]
    unit.entries += (_entry(harness, code) for code in sorted(entries, key=lambda x: harness.module.location(x.node)))
    return unit


def _is_script(harness: Harness) -> bool:
    is_started = ("__name__",) in harness.top.paths or not harness.project.is_imported(harness.module)
    if not (is_started and harness.reaches_rma([harness.top])):
        return False
    return harness.effects.reaches_rma([*harness.module.tree.body, *_dispatched(harness.module.tree)])


def _dispatched(module: ast.Module) -> Iterator[ast.stmt]:
    """The code of functions that a decorator gives to an object which the top level calls, such as commands."""
    called = {dotted(node.func) for node in evaluated(module.body) if isinstance(node, ast.Call)}
    for function in (each for each in module.body if isinstance(each, ast.FunctionDef)):
        paths = (dotted(each.func if isinstance(each, ast.Call) else each) for each in function.decorator_list)
        if any(len(path) > 1 and path[:-1] in called for path in paths):
            yield from function.body


def _script(harness: Harness) -> Function:
    tree = harness.module.tree
    context = harness.begin("script", tree, "<script>")
    context.location = harness.module.location(tree.body[-1])
    context.intrinsic("exit", context.none())
    return finish(context, tree.body[-1])


def _is_entry(harness: Harness, code: Code) -> bool:
    if not isinstance(code.node, Callable):
        return False
    if code.calls or code.name.startswith("test"):
        return bool(code.calls)
    return harness.effects.reaches_rma(body_of(code.node)) and harness.reaches_rma([code], code.owner)


def _entry(harness: Harness, code: Code) -> Function:
    assert isinstance(code.node, Callable)
    scope, decorators = harness.scopes.at(code), decorators_of(code.node)
    context = harness.begin("entry", code.node, f"<entry>{scope.name.partition(':')[2]}")
    first: list[Expression] = []
    if code.owner and "staticmethod" not in decorators:
        owner = harness.class_value(context, code.owner)
        first.append(owner if "classmethod" in decorators else context.intrinsic("instance_from_outside", owner))
    function = FunctionName(scope.name), signature_of(context, code.node), Constant(len(scope.free))
    return finish(context, code.node, context.intrinsic("entry", *function, *first))
