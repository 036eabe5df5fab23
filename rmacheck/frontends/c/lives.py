"""Runs a class that owns a window through its life: construct, create the window, destroy."""

from __future__ import annotations

from rmacheck.api.calls import CALLS
from rmacheck.api.signature import Kind as CallKind
from rmacheck.frontends.c.linking import CProgram
from rmacheck.frontends.c.lowering.context import Context
from rmacheck.frontends.c.symbols import Symbols
from rmacheck.frontends.c.syntax.kinds import Kind
from rmacheck.frontends.c.syntax.nodes import Node
from rmacheck.ir.expressions import Unknown
from rmacheck.ir.instructions import MpiCall
from rmacheck.ir.program import Function


def life_of(destructor: Node, symbols: Symbols, program: CProgram) -> Function | None:
    """None unless the destructor frees a window, and the class leaves no doubt about how to get there.

    The life is located at the destructor, and so is not run where a program has reached that.
    """

    def calls_in(method: Node) -> set[str]:
        function = program.function(symbols.function_name(method))
        steps = (step for block in function.blocks for step in block.instructions) if function else ()
        return {step.name for step in steps if isinstance(step, MpiCall)}

    owner = destructor.owner
    if owner is None or "Win_free" not in calls_in(destructor):
        return None
    methods = [each for each in symbols.classes.methods(owner) if each.owner is not None]
    creators = [each for each in methods if any(CALLS[name].kind is CallKind.WINDOW_CREATE for name in calls_in(each))]
    if len(creators) != 1:
        return None
    stages = [creators[0], destructor]
    if creators[0].kind != Kind.CONSTRUCTOR:
        constructors = [each for each in methods if each.kind == Kind.CONSTRUCTOR]
        if not constructors or creators[0].type.result.is_object:
            return None
        stages.insert(0, constructors[0])

    def emit_body(context: Context) -> None:
        this = context.declare(owner.name, owner.type)
        for stage in stages:
            arguments = (Unknown() for _ in stage.arguments)
            context.builder.call(context.location, symbols.function_name(stage), this, *arguments)

    return program.function(symbols.generate(f"the life of {owner.name}", destructor, emit_body))
