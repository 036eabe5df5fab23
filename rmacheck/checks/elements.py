"""Bytes of a window, as elements of the user's array."""

from __future__ import annotations

import re
from collections.abc import Sequence
from math import prod

from rmacheck.model.events import WindowCreate
from rmacheck.model.location import Spelling
from rmacheck.model.memory import Axis

_NAME = re.compile(r"[A-Za-z_](?:\w|[.%]|->)*")


def elements_at(creation: WindowCreate, first: int, last: int) -> str:
    """Such as " (`halo[13, 1:11]`)". Empty if the array's name or shape is not known."""
    site, axes = creation.site, creation.memory.axes if creation.memory else ()
    name = site.text("base") or (site.variable("baseptr") if site.text("baseptr").startswith("&") else "")
    if not (axes and _NAME.fullmatch(name)) or any(axis.stride <= 0 for axis in axes):
        return ""
    low, high = _subscripts(axes, first), _subscripts(axes, last)
    is_python = site.spelling is Spelling.MPI4PY
    if not (is_python or site.is_fortran):
        ends = (f"`{name}{''.join(f'[{index}]' for index in each)}`" for each in (low, high))
        return f" ({' to '.join(dict.fromkeys(ends))})"
    ranges = [str(one) if one == other else f"{one}:{other + is_python}" for one, other in zip(low, high, strict=True)]
    step = min(axis.stride for axis in axes)
    is_box = last // step - first // step + 1 == _count(low, high)
    form = "`{}[{}]`" if is_python else "`{}({})`"
    parts = [ranges] if is_box else [list(map(str, low)), list(map(str, high))]
    return f" ({' to '.join(form.format(name, ', '.join(part)) for part in parts)})"


def _subscripts(axes: Sequence[Axis], offset: int) -> list[int]:
    indices = [0] * len(axes)
    for position in sorted(range(len(axes)), key=lambda position: -axes[position].stride):
        indices[position], offset = divmod(offset, axes[position].stride)
    return [axis.lower + index for axis, index in zip(axes, indices, strict=True)]


def _count(low: Sequence[int], high: Sequence[int]) -> int:
    return prod(max(other - one + 1, 0) for one, other in zip(low, high, strict=True))
