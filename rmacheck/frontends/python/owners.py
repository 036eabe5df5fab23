"""Reports the classes and functions that may own a window, and builds a life of one."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from dataclasses import replace
from functools import partial

from rmacheck.api.mpi4py import METHODS, WINDOW_CONSTRUCTORS
from rmacheck.frontends.python.harness import Harness, finish, invoke, required
from rmacheck.frontends.python.mentions import Code
from rmacheck.frontends.python.syntax import Definition, called_name, decorators_of, dotted, evaluated, last_name
from rmacheck.ir.clients import IS_USER, Exposure, Life, Method, Owner, Role
from rmacheck.ir.expressions import Constant
from rmacheck.ir.program import Function

_ROLES = {"__enter__": Role.ENTER, "__exit__": Role.EXIT, "__del__": Role.DESTRUCTOR}
_CONSTRUCTORS = ("__init__", "__post_init__")
_LONGEST_MAKER = 400  # nodes of syntax. On all ranks, a longer function with unknown arguments is mostly guesses
_OPENING = frozenset({"Lock", "Lock_all", "Fence", "Start"})


def owners(harness: Harness, classes: Iterable[Code]) -> Iterator[Owner]:
    for cls in classes:
        if any(each.calls for each in cls.inner):
            methods = list(_methods(harness, cls))
            yield Owner(methods, _exposure(harness, cls), partial(_build, harness, cls), can_run_on_all_ranks=True)
    for code in harness.top.inner:
        is_plain = isinstance(code.node, Definition) and not (code.node.decorator_list or code.has_yield)
        if is_plain and not code.name.startswith("test") and any(map(_creates, code.calls)):
            method = _method(harness, code.name, Role.CONSTRUCTOR, [code])
            if not method.has_inputs or code.size <= _LONGEST_MAKER:
                yield Owner([method], Exposure.OPEN, partial(_build, harness, code), can_run_on_all_ranks=True)


def _methods(harness: Harness, cls: Code) -> Iterator[Method]:
    methods = harness.methods(cls)
    constructing = [
        x for name in _CONSTRUCTORS if name in methods for x in harness.through_self(methods[name], methods)
    ]
    yield _method(harness, "", Role.CONSTRUCTOR, constructing)
    reached = {name: harness.through_self(code, methods) for name, code in methods.items()}
    helpers = {each for codes in reached.values() for each in codes[1:]}
    for name, code in methods.items():
        if name not in _CONSTRUCTORS:
            is_private = name.startswith("_") and not name.endswith("__")
            is_unbound = name == "__new__" or bool(decorators_of(code.node) & {"staticmethod", "classmethod"})
            role = _ROLES.get(name, Role.PRIVATE if is_private or is_unbound else Role.PUBLIC)
            yield replace(_method(harness, name, role, reached[name]), is_helper=code in helpers)


def _method(harness: Harness, name: str, role: Role, reached: list[Code]) -> Method:
    sites = [call for code in reached for call in code.calls]
    names = {"Free" if called_name(call) == "free" else called_name(call) for call in sites}
    calls = {METHODS["Win"][each].spec.name for each in names}
    if not calls:
        return Method(name, role, frozenset())
    first = reached[0]
    assert isinstance(first.node, Definition)
    others = (node.func for node in evaluated(first.node.body) if isinstance(node, ast.Call) and node not in sites)
    is_collective = harness.project.effects(first.module).communicates(others)
    if first.has_yield:  # what it opens stays open while its caller goes on
        calls -= {"Win_unlock", "Win_unlock_all", "Win_complete", "Win_wait"}
    has_inputs = first.name == "__post_init__" or not set(required(first)) <= set(_communicators(sites))
    return Method(name, role, frozenset(calls), is_collective, has_inputs)


def _creates(call: ast.Call) -> bool:
    return called_name(call) in WINDOW_CONSTRUCTORS


def _communicators(sites: Iterable[ast.Call]) -> Iterator[str]:
    """The names of what windows are made on."""
    for call in filter(_creates, sites):
        yield from map(last_name, (*call.args[3:4], *(each.value for each in call.keywords if each.arg == "comm")))


def _exposure(harness: Harness, cls: Code) -> Exposure:
    """Open if other code of the file opens an epoch through an attribute by which the class holds a window."""
    lineage = harness.graph.lineage(cls)
    own = {_receiver(call) for each in lineage for method in each.inner for call in method.calls}
    for code in harness.scopes.mentions.of.values():
        is_heir = code.owner is not None and cls in harness.graph.lineage(code.owner)
        for call in () if code.owner in lineage else code.calls:
            match dotted(call.func):
                case "self", _, _ if not is_heir:
                    pass
                case *_, _, attribute, method if method in _OPENING and attribute in own:
                    return Exposure.OPEN
    return Exposure.UNUSED


def _receiver(call: ast.Call) -> str:
    return last_name(call.func.value) if isinstance(call.func, ast.Attribute) else ""


def _set_by_others(harness: Harness, cls: Code, life: Life) -> set[str]:
    """The attributes that the methods which a life leaves out may assign."""
    own = {*_CONSTRUCTORS, *(each.name for each in life.methods)}
    others = [code for name, code in harness.methods(cls).items() if name not in own]
    harness.project.used.update(each.outermost for each in others)
    nodes = (node for each in others for node in ast.walk(each.node))
    return {each.attr for each in nodes if isinstance(each, ast.Attribute) and isinstance(each.ctx, ast.Store)}


def _build(harness: Harness, code: Code, life: Life) -> Function:
    title = f"<life>{code.name}" + (f".{life.use.name}" if life.use else "")
    context = harness.begin("entry" if life.is_alone else "life", code.node, title)
    if life.has_equal_inputs:
        context.intrinsic("share_inputs")
    with context.collecting() if life.end else nullcontext():
        is_class = isinstance(code.node, ast.ClassDef)
        owner = invoke(context, harness.class_value(context, code) if is_class else context.load_name(code.name), "")
        for method in life.start[1:]:
            invoke(context, owner, method.name)
        if life.use:
            context.intrinsic("move_on", owner, " ".join(sorted(_set_by_others(harness, code, life))))
            with nullcontext() if life.is_alone else context.when(context.builder.call(context.location, IS_USER)):
                invoke(context, owner, life.use.name)
        for method in life.end:
            if method.role is not Role.DESTRUCTOR:
                invoke(context, owner, method.name)
    if not is_class:
        context.intrinsic("collect", Constant(0), Constant(0))
    return finish(context, code.node, None if life.end else owner)
