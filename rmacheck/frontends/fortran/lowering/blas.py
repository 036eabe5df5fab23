"""The memory that the common routines of BLAS read and write."""

from __future__ import annotations

from collections.abc import Sequence

from rmacheck.frontends.fortran.lowering import accesses
from rmacheck.frontends.fortran.lowering.actuals import Actual
from rmacheck.frontends.fortran.lowering.arithmetic import ZERO, any_of, binary, unary
from rmacheck.frontends.fortran.lowering.context import Context
from rmacheck.frontends.fortran.lowering.values import Place

# A letter for each argument: a length (n), an array that is read (r) or written (w), or something else.
_ARGUMENTS = {
    "gemm": "..nnn.r.r..w.",
    "gemv": ".nn.r.r..w.",
    "axpy": "n.r.w.",
    "copy": "nr.w.",
    "swap": "nw.w.",
    "scal": "n.w.",
    "nrm2": "nr.",
    **dict.fromkeys(("dot", "dotc", "dotu"), "nr.r."),
}


def touch_operands(context: Context, name: str, actuals: Sequence[Actual]) -> None:
    """Only the first element of each array is claimed, which holds whatever the strides are."""
    letters = _ARGUMENTS.get(name[1:], "") if name[0] in "sdcz" else ""
    if not letters or len(letters) != len(actuals):
        return
    pairs = list(zip(letters, actuals, strict=True))
    lengths = (given.value(context).expression for letter, given in pairs if letter == "n")
    with context.when(unary("not", context.surely(any_of(binary("<=", length, ZERO) for length in lengths)))):
        for letter, given in pairs:
            if letter in "rw" and (place := given.place) and place.type.size and not place.is_blurred:
                accesses.touch(context, Place(place.address, place.type, text=place.text), is_store=letter == "w")
