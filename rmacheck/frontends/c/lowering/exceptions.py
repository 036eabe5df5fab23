"""Lowers `throw` and `try`. To a branch whose side is not known, leaving a function by a throw is a failure."""

from __future__ import annotations

from rmacheck.frontends.c.lowering import initializers, statements
from rmacheck.frontends.c.lowering.context import Context
from rmacheck.frontends.c.syntax.kinds import Kind
from rmacheck.frontends.c.syntax.nodes import Node
from rmacheck.ir.expressions import Constant, Expression, Unknown
from rmacheck.ir.instructions import Allocate, Call, Stop
from rmacheck.model.memory import Storage


def throw(context: Context, node: Node) -> Expression:
    for operand in node.operands:
        ctype, thrown = operand.type.unqualified, context.builder.new_temp()
        context.emit(Allocate(context.location, thrown, context.size_of(ctype), Storage.HEAP))
        initializers.initialize(context, thrown, ctype, operand)
        names = (Constant(each.name) for each in (ctype, *(base.type for base in context.classes.ancestors(ctype))))
        context.builder.call(context.location, "__rmacheck_throw", thrown, *(() if ctype.size is None else names))
    _unwind(context)
    return Unknown()


def _unwind(context: Context) -> None:
    if context.handlers:
        context.leave(context.handlers[-1])
    else:
        context.clean_up(0)
        owner = context.node.owner if context.node.kind == Kind.CONSTRUCTOR else None
        # Which members a constructor has to destroy again is not followed.
        is_followed = owner is None or not any(
            map(context.classes.needs_destruction, context.classes.parts(owner.type))
        )
        context.builder.terminate(Stop(context.location, is_failure=True, is_throw=is_followed))


def follow(context: Context, call: Call, function: Node | None) -> None:
    """Go on unwinding if the call that was just emitted throws."""
    throwing = context.symbols.mentions.to_throw
    is_elsewhere = function is None or function.definition is None or function.holds("CXXMethod_isVirtual")
    if (function and function.name in throwing) or (context.handlers and is_elsewhere):
        call.has_thrown = context.builder.new_temp()
        with context.only_if(call.has_thrown):
            _unwind(context)


def lower_try(context: Context, node: Node) -> None:
    guarded, *handlers = node.children
    caught, after = context.blocks(2)
    with context.target(context.handlers, caught):
        statements.statement(context, guarded)
    context.jump(after)
    context.enter(caught)
    for handler in handlers:
        variable = next((each for each in handler.children if each.kind == Kind.VARIABLE), None)
        is_caught: Expression = Constant(1)
        if variable is not None:
            wanted = (variable.type.target if variable.type.is_reference else variable.type).unqualified
            is_caught = context.builder.call(context.location, "__rmacheck_catch", Constant(wanted.name))
            context.variables[variable] = is_caught
        with context.only_if(is_caught):
            statements.body(context, handler.children[-1])
            context.jump(after)
    _unwind(context)
    context.enter(after)
