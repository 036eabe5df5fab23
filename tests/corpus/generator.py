"""Makes small random RMA programs in C and Python, legal or with one fault put in.

A program is a few epochs of random kinds, with barriers between them. Every operation has a slot of its own in the
local buffer and in the target's window, so nothing races unless a fault makes it.
"""

import random
from dataclasses import dataclass

SLOTS = 32  # in the buffer and in the window: enough for two ranks' operations in one epoch

_C_FRAME = """\
#include <mpi.h>
int main(int argc, char **argv)
{{
    int rank, size, *base, data[{slots}] = {{0}};
    MPI_Group world, partners;
    MPI_Win win;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (size != 2) MPI_Abort(MPI_COMM_WORLD, 1);
    int peer = 1 - rank;
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_incl(world, 1, &peer, &partners);
    MPI_Win_allocate({slots} * sizeof(int), sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win);
{body}
    MPI_Finalize();
    return 0;
}}
"""
_PYTHON_FRAME = """\
import numpy as np
from mpi4py import MPI
comm = MPI.COMM_WORLD
assert comm.size == 2
rank = comm.rank
peer = 1 - rank
partners = comm.Get_group().Incl([peer])
data = np.zeros({slots}, dtype=np.intc)
win = MPI.Win.Allocate({slots} * 4, 4, comm=comm)
{body}
"""

# Each epoch's opening and closing calls, as a name and arguments in C's order.
_EPOCHS = {
    "fence": ([("fence", "0")], [("fence", "MPI_MODE_NOSUCCEED")]),
    "shared": ([("lock", "MPI_LOCK_SHARED", "peer", "0")], [("unlock", "peer")]),
    "exclusive": ([("lock", "MPI_LOCK_EXCLUSIVE", "peer", "0")], [("flush", "peer"), ("unlock", "peer")]),
    "all": ([("lock_all", "0")], [("unlock_all",)]),
    "pscw": ([("post", "partners", "0"), ("start", "partners", "0")], [("complete",), ("wait",)]),
}


@dataclass(frozen=True)
class Transfer:
    call: str
    slot: int  # in the local buffer
    displacement: int
    count: int = 1
    target_type: str = "INT"
    op: str = "SUM"
    only_on: int | None = None


_SPARE = SLOTS - 2  # a slot that no legal operation uses

# What each fault adds to an epoch, and what it adds between two.
_WITHIN = {
    "out-of-bounds": [Transfer("Get", _SPARE, SLOTS - 1, count=2)],
    "datatype-mismatch": [Transfer("Put", _SPARE, _SPARE, target_type="FLOAT")],
    "op-not-supported": [Transfer("Accumulate", _SPARE, _SPARE, op="NO_OP")],
    "window-race": [Transfer("Put", _SPARE, _SPARE), Transfer("Get", _SPARE + 1, _SPARE)],
    "origin-race": [Transfer("Get", _SPARE, _SPARE), Transfer("Put", _SPARE, _SPARE + 1)],
}
_BETWEEN = {
    "no-sync": [Transfer("Put", _SPARE, _SPARE)],
    "lock-not-held": [("flush", "peer")],
    "pscw-mismatch": [("complete",)],
    "bad-assertion": [("lock_all", "MPI_MODE_NOPUT"), ("unlock_all",)],
}
_ENDINGS = {
    "epoch-not-closed": [("lock_all", "0"), ("free",)],
    "invalid-window": [("free",), ("fence", "0")],
    "window-leak": [],
}
FAULTS = [*_WITHIN, *_BETWEEN, *_ENDINGS]


def generate(seed, fault, suffix):
    """The source of a program for two ranks. `fault` is a rule's name, or None."""
    rng = random.Random(seed)
    epochs = rng.choices(list(_EPOCHS), k=rng.randint(2, 4))
    faulty_epoch = rng.randrange(len(epochs))
    steps = []
    for index, kind in enumerate(epochs):
        here = fault if index == faulty_epoch else None
        opening, closing = _EPOCHS[kind]
        transfers = [*_legal_transfers(rng), *_WITHIN.get(here, ())]
        rng.shuffle(transfers)
        steps += [*opening, *transfers, *closing, "barrier", *_BETWEEN.get(here, ()), "barrier"]
    steps += _ENDINGS.get(fault, [("free",)])
    frame, spell = (_C_FRAME, _in_c) if suffix == ".c" else (_PYTHON_FRAME, _in_python)
    return frame.format(slots=SLOTS, body="\n".join(map(spell, steps)))


def _legal_transfers(rng):
    number = rng.randint(1, 4)
    slots, displacements = (rng.sample(range(0, _SPARE - 2, 3), number) for _ in range(2))
    for slot, displacement in zip(slots, displacements, strict=True):
        call = rng.choice(["Put", "Get", "Accumulate"])
        yield Transfer(call, slot, displacement, rng.randint(1, 3), only_on=rng.choice([None, 0, 1]))


def _in_c(step):
    match step:
        case "barrier":
            return "    MPI_Barrier(MPI_COMM_WORLD);"
        case (name, *arguments):
            return f"    MPI_Win_{name}({', '.join([*arguments, '&win' if name == 'free' else 'win'])});"
    guard = "" if step.only_on is None else f"if (rank == {step.only_on}) "
    op = f"MPI_{step.op}, " if step.call == "Accumulate" else ""
    target = f"peer, {step.displacement}, {step.count}, MPI_{step.target_type}"
    return f"    {guard}MPI_{step.call}(&data[{step.slot}], {step.count}, MPI_INT, {target}, {op}win);"


def _in_python(step):
    match step:
        case "barrier":
            return "comm.Barrier()"
        case ("lock", lock_type, rank, _):
            return f"win.Lock({rank}, {lock_type.replace('MPI_', 'MPI.')})"
        case (name, *arguments):
            return f"win.{name.capitalize()}({', '.join(arguments).replace('MPI_', 'MPI.')})"
    guard = "" if step.only_on is None else f"if rank == {step.only_on}: "
    op = f", op=MPI.{step.op}" if step.call == "Accumulate" else ""
    target = f"({step.displacement}, {step.count}, MPI.{step.target_type})"
    return f"{guard}win.{step.call}(data[{step.slot}:{step.slot + step.count}], peer, {target}{op})"
