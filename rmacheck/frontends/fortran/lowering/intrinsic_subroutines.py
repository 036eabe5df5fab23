"""Intrinsic procedures that have effects, and the routines of MPI that only Fortran has."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from rmacheck.frontends.fortran.lowering import accesses, input_output, lifetimes, mpi_calls, types
from rmacheck.frontends.fortran.lowering.actuals import Actual, by_name
from rmacheck.frontends.fortran.lowering.arithmetic import UNKNOWN, ZERO, add, multiply
from rmacheck.frontends.fortran.lowering.context import Context
from rmacheck.frontends.fortran.lowering.descriptors import describe
from rmacheck.frontends.fortran.lowering.values import Value, packed_dimensions
from rmacheck.frontends.fortran.syntax.outline import ScopeKind
from rmacheck.ir.expressions import Constant, Expression, Load
from rmacheck.ir.instructions import Stop
from rmacheck.model.memory import Death

# By name, the position of the first argument that gets an unknown value.
_WRITERS = {
    **dict.fromkeys(("random_number", "cpu_time", "system_clock", "date_and_time", "hostnm", "etime"), 0),
    **dict.fromkeys(("random_seed", "mvbits"), 0),
    **dict.fromkeys(("flush", "sleep", "system", "execute_command_line", "srand", "mpi_f_sync_reg"), 1),
}
# The same for those that give every rank the same value.
_INPUTS = {
    "get_command": 0,
    **dict.fromkeys(("get_command_argument", "getarg", "get_environment_variable", "getenv"), 1),
}


def lower(context: Context, name: str, actuals: Sequence[Actual]) -> Value | None:
    if name in ("command_argument_count", "iargc"):
        return Value(context.call("fortran.argument_count"), types.INTEGER)
    if name in _WRITERS:
        for place in filter(None, (each.place for each in actuals[_WRITERS[name] :])):
            accesses.write(context, place, Value())
    elif name in _INPUTS:
        _receive(context, actuals[: _INPUTS[name]], actuals[_INPUTS[name] :])
    elif name in ("exit", "abort"):
        is_failure = name == "abort" or any(each.value(context).expression != ZERO for each in actuals)
        stop(context, is_failure=is_failure)
    elif name in _SUBROUTINES:
        keywords, required, action = _SUBROUTINES[name]
        given = by_name(actuals, keywords.split()) or {}
        ordered = [given[keyword] for keyword in keywords.split() if keyword in given]
        if len(ordered) < required:
            return None
        action(context, *ordered)
    else:
        return None
    return Value()


def _receive(context: Context, chosen: Sequence[Actual], results: Sequence[Actual]) -> None:
    """`chosen` holds the number of an argument or the name of a variable, if one is given."""
    source = context.call("fortran.argument", *(each.value(context).expression for each in chosen))
    for place in filter(None, (each.place for each in results)):
        input_output.receive(context, place, source)


def stop(context: Context, *, is_failure: bool) -> None:
    """Programs also give up with a plain `stop`, which is normal only in the main line or after MPI_Finalize."""
    is_early = bool(context.constructs) or context.scope.kind is not ScopeKind.PROGRAM
    context.builder.terminate(Stop(context.location, is_failure or (is_early and context.last_mpi_call != "Finalize")))


def _c_f_pointer(context: Context, address: Actual, pointer: Actual, shape: Actual | None = None, *_: Actual) -> None:
    place = pointer.place
    if place is None:
        return
    rank = len(place.dimensions)
    extents: Sequence[Expression] = shape.value(context).items or () if shape else ()
    if len(extents) != rank and shape and shape.place and shape.place.dimensions:
        step = shape.place.dimensions[0].stride
        start = shape.place.address
        extents = [Load(add(start, multiply(Constant(at), step)), shape.type.ir) for at in range(rank)]
    dimensions = packed_dimensions(place.type, extents if len(extents) == rank else [UNKNOWN] * rank)
    target = address.value(context).expression
    describe(context, place.descriptor or place.address, target if place.descriptor else UNKNOWN, dimensions)
    if dimensions:
        size = multiply(dimensions[-1].extent, dimensions[-1].stride)
        context.call("rmacheck.view", target, size, Constant(pointer.text))


def _move_alloc(context: Context, source: Actual, destination: Actual, *_: Actual) -> None:
    old, new = source.place, destination.place
    if old and new and new.descriptor:
        lifetimes.deallocate(context, new, Death.REALLOCATED)
        describe(context, new.descriptor, old.address, old.dimensions[: len(new.dimensions)])
    if old and old.descriptor:
        describe(context, old.descriptor, ZERO)


def _mpi_sizeof(context: Context, variable: Actual, size: Actual, *rest: Actual) -> None:
    if size.place:
        accesses.write(context, size.place, Value(Constant(variable.type.size) if variable.type.size else UNKNOWN))
    mpi_calls.report_success(context, rest)


# By name: the keywords, how many are required, and the effect.
_SUBROUTINES: dict[str, tuple[str, int, Callable[..., None]]] = {
    "c_f_pointer": ("cptr fptr shape lower", 2, _c_f_pointer),
    "move_alloc": ("from to stat errmsg", 2, _move_alloc),
    "mpi_sizeof": ("x size ierror", 2, _mpi_sizeof),
}
