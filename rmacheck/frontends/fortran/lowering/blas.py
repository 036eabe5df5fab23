"""The memory that the common routines of BLAS read and write."""

from __future__ import annotations

from collections.abc import Sequence

from rmacheck.frontends.fortran.lowering import expressions
from rmacheck.frontends.fortran.lowering.actuals import Actual
from rmacheck.frontends.fortran.lowering.arithmetic import (
    ONE,
    ZERO,
    add,
    any_of,
    binary,
    multiply,
    product,
    subtract,
    unary,
)
from rmacheck.frontends.fortran.lowering.context import Context
from rmacheck.ir.expressions import Constant, Expression
from rmacheck.ir.instructions import Touch

# A letter for each argument, and then each array with its extents. Its increment or leading dimension follows it.
# An array in upper case is written. `t:mk` is m unless the argument t asks for a transpose, and then k.
_ROUTINES = {
    "gemm": ("tumnk.a.b..C.", {"a": "t:mk t:km", "b": "u:kn u:nk", "C": "m n"}),
    "gemv": ("tmn.a.x..Y.", {"a": "m n", "x": "t:nm", "Y": "t:mn"}),
    "axpy": ("n.x.Y.", {"x": "n", "Y": "n"}),
    "copy": ("nx.Y.", {"x": "n", "Y": "n"}),
    "swap": ("nX.Y.", {"X": "n", "Y": "n"}),
    "scal": ("n.X.", {"X": "n"}),
    "nrm2": ("nx.", {"x": "n"}),
    **dict.fromkeys(("dot", "dotc", "dotu"), ("nx.y.", {"x": "n", "y": "n"})),
}


def touch_operands(context: Context, name: str, actuals: Sequence[Actual]) -> Expression | None:
    """Gives the condition that the touches are all that the call does, or None if it is no routine of BLAS.

    Where an extent or a stride is unknown, a touch still claims the first element.
    """
    letters, arrays = _ROUTINES.get(name[1:], ("", {}))
    if name[0] not in "sdcz" or not letters or len(letters) != len(actuals):
        return None
    given = dict(zip(letters, actuals, strict=True))
    places = {x: place for x in arrays if (place := given[x].place) and place.type.size and not place.is_blurred}
    # A section with gaps is passed as a copy, and the strides are those of the copy.
    is_in_place = {x: context.surely(unary("not", place.has_gaps)) for x, place in places.items()}
    values = [(x, each.value(context)) for x, each in zip(letters, actuals, strict=True) if x not in arrays]
    expressions.discard(context, *(value for letter, value in values if letter == "."))
    scalars = {letter: value.expression for letter, value in values}

    def extent(spelling: str) -> Expression:
        if len(spelling) == 1:
            return scalars[spelling]
        option, _, plain, transposed = list(spelling)
        first = context.call("fortran.substring", scalars[option], ONE, ONE)
        is_plain = any_of(binary("==", first, Constant(each)) for each in "Nn")
        return add(scalars[transposed], multiply(is_plain, subtract(scalars[plain], scalars[transposed])))

    is_empty = any_of(binary("<=", scalars[each], ZERO) for each in "mnk" if each in scalars)
    with context.when(unary("not", context.surely(is_empty))):
        for letter, place in places.items():
            size, step = place.type.stride, actuals[letters.index(letter) + 1].value(context).expression
            *rows, count = map(extent, arrays[letter].split())
            shape = (*((each, size) for each in rows), (count, multiply(unary("abs", step), size)))
            repeats = tuple((add(ONE, multiply(is_in_place[letter], subtract(n, ONE))), by) for n, by in shape)
            context.emit(Touch(context.location, place.address, size, letter.isupper(), place.text, repeats))
    return product(is_in_place.values()) if len(places) == len(arrays) else ZERO
