"""An MPI program: builds each recipe of a JSON file and prints what the library makes of it."""

import json
import sys
from pathlib import Path

import numpy as np
from mpi4py import MPI

DISTRIBUTIONS = {"BLOCK": MPI.DISTRIBUTE_BLOCK, "CYCLIC": MPI.DISTRIBUTE_CYCLIC, "NONE": MPI.DISTRIBUTE_NONE}
ORDERS = {False: MPI.ORDER_C, True: MPI.ORDER_FORTRAN}


def build(recipe):
    match recipe:
        case str(name):
            return getattr(MPI, name.replace("2INT", "TWOINT"))
        case ["struct", lengths, displacements, members]:
            return MPI.Datatype.Create_struct(lengths, displacements, [build(member) for member in members])
        case ["dup", old]:
            return build(old).Dup()
        case ["subarray", *axes, fortran_order, old]:
            return build(old).Create_subarray(*axes, ORDERS[fortran_order])
        case ["darray", rank, sizes, distributions, lengths, grid, fortran_order, old]:
            distributions = [DISTRIBUTIONS[name] for name in distributions]
            lengths = [length or MPI.DISTRIBUTE_DFLT_DARG for length in lengths]
            order = ORDERS[fortran_order]
            return build(old).Create_darray(np.prod(grid), rank, sizes, distributions, lengths, grid, order)
        case [constructor, *arguments, old]:
            return getattr(build(old), f"Create_{constructor}")(*arguments)


def packed_offsets(datatype):
    """The offset of each byte that a pack takes, in order: packs one digit of the offsets at a time."""
    low, span = datatype.Get_true_extent()
    shifted = datatype.Create_hindexed([1], [-low]).Commit()
    offsets = np.zeros(datatype.size, np.int64)
    for shift in (0, 8, 16):
        packed = np.zeros(datatype.size, np.uint8)
        digits = (np.arange(span) >> shift).astype(np.uint8)
        MPI.COMM_SELF.Sendrecv([digits, 1, shifted], 0, recvbuf=[packed, MPI.PACKED])
        offsets += packed.astype(np.int64) << shift
    return (offsets + low).tolist()


def measure(recipe):
    datatype = build(recipe)
    offsets = packed_offsets(datatype) if datatype.size else []
    return {"size": datatype.size, "lower": datatype.lb, "extent": datatype.extent, "offsets": offsets}


print(json.dumps([measure(recipe) for recipe in json.loads(Path(sys.argv[1]).read_text())]))
