"""Hands an MPI call to its model."""

from __future__ import annotations

from importlib import import_module
from types import GeneratorType

from rmacheck.analysis.calls import can_be_summarized
from rmacheck.api.signature import Kind
from rmacheck.interpreter.mpi import (  # noqa: F401 (importing them registers their models)
    collectives,
    communicators,
    data,
    datatypes,
    groups,
    lifecycle,
    messages,
    operations,
    requests,
    settings,
    synchronization,
    topology,
    window_queries,
    windows,
)
from rmacheck.interpreter.mpi.gaps import omit, omit_alone
from rmacheck.interpreter.mpi.invocation import MODELS, Invocation, Outputs, RejectedError
from rmacheck.interpreter.mpi.objects import Win
from rmacheck.interpreter.signals import NeedsFork
from rmacheck.interpreter.values import Steps

_STEPS_PER_CALL = 8


def perform(call: Invocation) -> Steps[Outputs]:
    """Make the call. Its events go to the rank's stream, and buffers are written."""
    world, summary = call.rank.world, call.rank.summary
    world.steps += _STEPS_PER_CALL
    if summary is not None and not can_be_summarized(call.spec):
        if summary.omitted is None and _is_nothing_alone(call):
            omit_alone(call)
            return {}
        if summary.omitted is None:
            raise NeedsFork(summary.branches)
        omit(call, summary.omitted, summary.guard)
        return {}
    if call.spec.meaning:
        import_module("rmacheck.interpreter.symmetric.models")  # other scans start faster without it
    try:
        result = MODELS[call.spec.meaning.act if call.spec.meaning else call.spec.base](call)
        outputs: Outputs | None = (yield from result) if isinstance(result, GeneratorType) else result
    except RejectedError:
        outputs = {"return": call.rank.symbols.fresh(1)}
    if call.spec.is_rma and call.written_at is not None:
        world.analysed.add(call.written_at)
        world.is_past_set_up |= not call.spec.meaning or call.spec.kind is Kind.OPERATION
        world.step_limit = world.step_limit_with_rma
    return outputs or {}


def _is_nothing_alone(call: Invocation) -> bool:
    """Whether a call that may or may not be made can be left out, as the ranks that it meets are not run."""
    rank, kind = call.rank, call.spec.kind
    if rank.world.size is not None:
        return False
    if kind is Kind.REQUEST:
        return not any(win.in_flight for _, win in rank.mpi.every(Win))
    return kind in (Kind.MESSAGE, Kind.COLLECTIVE, Kind.COMMUNICATOR, Kind.DATATYPE)
