"""OpenMP's routines, and the MPI calls that the table leaves out because they do not bear on RMA."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from rmacheck.analysis.effects import Behaviour
from rmacheck.api.dialects import BEFORE_MPI
from rmacheck.api.other_calls import is_local
from rmacheck.interpreter.library.registry import LibraryCall, model
from rmacheck.interpreter.mpi.buffers import subarrays_supported
from rmacheck.interpreter.mpi.escapes import escape_values
from rmacheck.interpreter.mpi.objects import Win
from rmacheck.interpreter.rank import Rank
from rmacheck.interpreter.threads import TEAM_SIZE, follow_earlier_work, synchronize
from rmacheck.interpreter.values import Callee, Pointer, Value
from rmacheck.ir.expressions import INT
from rmacheck.model.events import ThreadAction, UnseenCommunication

_OPENMP = """destroy_lock destroy_nest_lock get_active_level get_ancestor_thread_num get_cancellation get_default_device
get_device_num get_dynamic get_initial_device get_level get_max_active_levels get_max_task_priority get_nested
get_num_devices get_num_places get_num_procs get_num_teams get_place_num get_proc_bind get_schedule get_team_num
get_team_size get_thread_limit get_wtick get_wtime in_final in_parallel init_lock init_lock_with_hint init_nest_lock
is_initial_device set_default_device set_dynamic set_max_active_levels set_nested set_num_teams set_schedule"""


@model(re.compile(rf"{BEFORE_MPI}MPI_\w+_(c2f|f2c|toint|fromint)", re.IGNORECASE), does=Behaviour.READS)
def convert_handle(rank: Rank, call: LibraryCall) -> Value:
    return call.arguments[0] if call.arguments else rank.symbols.fresh()


@model(re.compile(rf"{BEFORE_MPI}MPIX?_\w+", re.IGNORECASE))
def other_mpi_call(rank: Rank, call: LibraryCall) -> Value:
    if "keyval" in call.name.lower() and any(isinstance(argument, Callee) for argument in call.arguments[1:]):
        rank.mpi.has_delete_callbacks = True
    reason = f"it is given to {call.name}, which is not modelled"
    rank.access_unseen(call.arguments, reason)
    if not is_local(call.name):
        escape_values(rank, _given(rank, call.arguments), reason, everything=False, may_have_kept=False)
        rank.emit(UnseenCommunication(rank=rank.index, site=rank.site()))
    for argument in call.arguments:
        if (at := rank.heap.pointer(argument)) is not None:
            rank.heap.forget(at, 8)
            rank.heap.forget(at, spare_references=True)
    return 0


def _given(rank: Rank, arguments: Sequence[Value]) -> Iterator[Value]:
    """The arguments, and the variables and arrays of handles that they point to."""
    for argument in arguments:
        yield argument
        if isinstance(argument, Pointer) and isinstance(offset := argument.offset, int):
            cells = argument.block.contents.cells
            while (cell := cells.get(offset)) and (offset == argument.offset or not rank.mpi.find(cell[1], Win)):
                yield cell[1]
                offset += cell[0]


@model("rmacheck.subarrays_supported", does=Behaviour.READS)
def tell_subarrays(rank: Rank, call: LibraryCall) -> Value:
    return subarrays_supported(rank.symbols)


@model("omp_get_thread_num", does=Behaviour.READS)
def thread_number(rank: Rank, call: LibraryCall) -> Value:
    if (team := rank.strand.team) is not None:
        team.is_numbered = True
        follow_earlier_work(rank)
    return rank.strand.number


@model("omp_get_num_threads", does=Behaviour.READS)
def team_size(rank: Rank, call: LibraryCall) -> Value:
    return TEAM_SIZE if rank.strand.team else 1


@model("omp_get_max_threads", does=Behaviour.READS)
def most_threads(rank: Rank, call: LibraryCall) -> Value:
    return 1 if rank.strand.most_threads == 1 else rank.symbols.named("most threads", TEAM_SIZE)


@model("omp_set_num_threads")
def limit_threads(rank: Rank, call: LibraryCall) -> Value:
    for given in call.arguments[:1]:  # Fortran passes its address
        rank.strand.most_threads = rank.heap.load(given, INT.size) if isinstance(given, Pointer) else given
    return 0


@model(*(f"omp_{verb}_{kind}" for verb in ("set", "unset", "test") for kind in ("lock", "nest_lock")))
def use_lock(rank: Rank, call: LibraryCall) -> Value:
    action = ThreadAction.UNLOCK if "unset" in call.name else ThreadAction.LOCK
    synchronize(rank, action, rank.heap.pointer(call.arguments[0]) if call.arguments else None)
    return 1  # a test succeeds


@model(*(f"omp_{name}" for name in _OPENMP.split()), does=Behaviour.READS)
def other_openmp_call(rank: Rank, call: LibraryCall) -> Value:
    return rank.symbols.fresh()
