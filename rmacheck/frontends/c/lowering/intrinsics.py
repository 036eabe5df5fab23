"""Calls that become instructions: those that end the process, the compiler's built-ins, and our headers' own."""

from __future__ import annotations

from collections.abc import Sequence

from rmacheck.frontends.c.lowering import expressions, places, recovery
from rmacheck.frontends.c.lowering.arithmetic import ZERO, times
from rmacheck.frontends.c.lowering.context import Context
from rmacheck.frontends.c.lowering.elements import element_of
from rmacheck.frontends.c.syntax.nodes import Node
from rmacheck.ir.expressions import Expression, Unknown
from rmacheck.ir.instructions import Allocate, EndLife, Stop, Touch
from rmacheck.model.memory import Death, Storage


def lower(context: Context, node: Node, function: Node, arguments: Sequence[Node]) -> Expression | None:
    """None for a call that is nothing special."""
    name = function.name.removeprefix("__builtin_")
    if function.owner is not None or (function.definition is not None and not recovery.is_library(function)):
        return None
    match name, arguments:
        case ("abort" | "trap" | "unreachable" | "terminate", []) | ("__assert_fail" | "err" | "errx", [_, *_]):
            context.builder.terminate(Stop(context.at(node), is_failure=True))
        case "exit" | "_exit" | "_Exit" | "quick_exit", [status]:
            context.builder.terminate(Stop(context.at(node), is_failure=expressions.value(context, status) != ZERO))
        case "expect" | "assume_aligned", [operand, *_] if name != function.name:
            return expressions.value(context, operand)
        case "move" | "forward" | "addressof" | "as_const", [operand] if recovery.is_library(function):
            return places.place(context, operand)
        case "operator<<", [stream, written] if recovery.is_library(function):
            address = context.hold(places.place(context, stream))
            if written.type.is_object:
                expressions.discard(context, written)
            else:
                context.hold(expressions.value(context, written))
            return address
        case "alloca", [length]:
            block = context.builder.new_temp()
            context.emit(Allocate(context.at(node), block, expressions.value(context, length), Storage.STACK))
            return block
        case "__rmacheck_allocate", [count]:
            item, block = node.type.target, context.builder.new_temp()
            size = times(expressions.value(context, count), context.size_of(item))
            context.emit(Allocate(context.location, block, size, Storage.HEAP, element=element_of(item)))
            return block
        case "__rmacheck_free" | "__rmacheck_outgrow", [block_node]:
            cause = Death.FREED if name == "__rmacheck_free" else Death.REALLOCATED
            context.emit(EndLife(context.location, expressions.value(context, block_node), cause))
        case "__rmacheck_fill", [first, count, filler]:
            item = first.type.target
            size = times(expressions.value(context, count), context.size_of(item))
            fill = expressions.value(context, filler), item.ir
            context.emit(
                Touch(context.location, expressions.value(context, first), size, True, context.title, fill=fill)
            )
        case "__rmacheck_any", []:
            pass
        case _:
            return None
    return Unknown()
