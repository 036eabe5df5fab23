"""The parts of the functions that start an analysis."""

from __future__ import annotations

import ast
from collections.abc import Mapping

from rmacheck.frontends.python.call_graph import methods_of
from rmacheck.frontends.python.context import Context
from rmacheck.frontends.python.mentions import Code
from rmacheck.frontends.python.project import Project
from rmacheck.frontends.python.scopes import Scope, Scopes
from rmacheck.frontends.python.syntax import Definition, decorators_of
from rmacheck.ir.expressions import Expression
from rmacheck.ir.instructions import Return
from rmacheck.ir.program import Function


class Harness:
    """What the scripts, tests and classes of one module have in common."""

    def __init__(self, project: Project, scopes: Scopes) -> None:
        self.project, self.scopes = project, scopes
        self.module, self.top, self.graph = scopes.module, scopes.mentions.top, project.graph
        self.effects = project.effects(scopes.module)
        self.classes = [code for code in scopes.mentions.of.values() if isinstance(code.node, ast.ClassDef)]

    def begin(self, mode: str, node: ast.AST, title: str) -> Context:
        context = self.project.context(Scope(ast.Module([], []), f"{self.module.key}:{title}"), self.scopes)
        context.location = context.builder.location = self.module.location(node)
        context.intrinsic("begin", mode, self.module.key)
        return context

    def class_value(self, context: Context, cls: Code) -> Expression:
        assert isinstance(cls.node, ast.ClassDef)
        outermost = cls
        while outermost.owner:
            outermost = outermost.owner
        if outermost.parent is self.top:
            context.load_name(outermost.name)  # which defines it, if that was deferred
        self.scopes.around(cls)
        return context.intrinsic("class_named", self.scopes.class_names[cls.node])

    def methods(self, cls: Code) -> dict[str, Code]:
        """With those that it inherits."""
        found = [pair for each in reversed(self.graph.lineage(cls)) for pair in methods_of(each)]
        self.project.used.update(method.outermost for _, method in found if method.calls)
        return {name: method for name, method in found if isinstance(method.node, Definition)}

    def reaches_rma(self, roots: list[Code], instance_of: Code | None = None) -> bool:
        """The modules that run on import count too: they may have registered code to be called later."""
        started = self.project.deferral.started_with(self.module)
        tops = [self.project.mentions(each).top for each in started if each is not self.module]
        return self.graph.reaches_rma([*roots, *tops], instance_of)

    def through_self(self, function: Code, siblings: Mapping[str, Code]) -> list[Code]:
        """The function, and the methods of its class that it calls however indirectly."""
        reached = [function]
        for each in reached:
            receiver = each.node.args.args[:1] if isinstance(each.node, Definition) and each.owner else []
            names = {path[1] for path in each.paths for first in receiver if path[0] == first.arg and path[1:]}
            reached += [siblings[name] for name in sorted(names & siblings.keys()) if siblings[name] not in reached]
        return reached


def invoke(context: Context, owner: Expression, name: str, given: Mapping[str, Expression] | None = None) -> Expression:
    """Call a method if there is one, or with no name the owner. Other arguments that it requires are unknown."""
    given = given or {}
    return context.intrinsic("invoke", owner, name, " ".join(given), *given.values())


def required(function: Code) -> list[str]:
    """Its parameters without a default, but for `self`."""
    assert isinstance(function.node, Definition)
    given = function.node.args
    names = [each.arg for each in (*given.posonlyargs, *given.args)][: -len(given.defaults) or None]
    names += (each.arg for each, default in zip(given.kwonlyargs, given.kw_defaults, strict=True) if not default)
    return names[bool(function.owner) and "staticmethod" not in decorators_of(function.node) :]


def finish(context: Context, subject: ast.AST, result: Expression | None = None) -> Function:
    """It spans the lines of its subject, whose calls it is there to reach."""
    context.builder.terminate(Return(context.location._replace(line=getattr(subject, "end_lineno", 1)), result))
    return context.builder.finish(context.location, is_library=True)
