"""Addresses, sizes and displacements that pass through an integer too narrow for them."""

from __future__ import annotations

import re
from collections.abc import Iterator

from rmacheck.checks.registry import Fault, note, rule
from rmacheck.checks.wording import WIDEN_FIRST, quoted, text
from rmacheck.graph.event_graph import EventGraph
from rmacheck.model.events import NarrowArgument

_SUBSCRIPTS = re.compile(r"\((?:[^()]|\([^()]*\))*\)")


@rule("address-kind", NarrowArgument)
def narrow_arguments(graph: EventGraph) -> Iterator[Fault]:
    for argument in graph.events(NarrowArgument):
        call, role, width = argument.site.title, argument.role, argument.width
        name = quoted(argument, role, "the argument")
        if argument.overflowed_at:
            yield Fault(
                at=argument,
                message=f"{name}, the {role} of {call}, overflows before it is widened to an address",
                related=(note(argument.overflowed_at, "this is computed in a narrower integer"),),
                help=WIDEN_FIRST,
            )
        elif argument.cut_at:
            yield Fault(
                at=argument,
                message=f"{name}, the {role} of {call}, is an address that was cut to {width} bytes",
                label="the upper bytes of the address are lost",
                related=(note(argument.cut_at, f"the address goes into a {width}-byte integer here"),),
                help="keep the address in an MPI_Aint all the way, and send it as MPI_AINT",
            )
        else:
            yield Fault(
                at=argument,
                message=f"{name} is a {width}-byte integer, but the {role} of {call} is integer(MPI_ADDRESS_KIND)",
                label=f"{role} needs 8 bytes",
                help=_widening(argument),
                is_local=True,
            )


def _widening(argument: NarrowArgument) -> str:
    given = text(argument, argument.role)
    if not given:
        return f"pass {argument.role} as an integer(kind=MPI_ADDRESS_KIND)"
    if argument.is_literal:
        return f"write `{given.partition('_')[0]}_MPI_ADDRESS_KIND`"
    declaration = f"declare `{given}` as integer(kind=MPI_ADDRESS_KIND)"
    # A conversion suits any expression, but only a variable can take what the call returns.
    is_computed = re.search(r"[-+*/]", _SUBSCRIPTS.sub("", given))
    is_only_read = is_computed or (argument.role == "target_disp" and not given.isidentifier())
    return f"pass `int({given}, MPI_ADDRESS_KIND)`" if is_only_read else declaration
