"""When objects die. CPython frees one as its last reference goes, and here that is the end of the statement."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import pairwise
from typing import TypeAlias

from rmacheck.interpreter.frames import Frame
from rmacheck.interpreter.python.objects import Object
from rmacheck.interpreter.python.runtime import Python, intrinsic
from rmacheck.interpreter.symbols import unknowns
from rmacheck.interpreter.values import Foreign, Pointer, Steps, Value
from rmacheck.model.numbers import Affine

_Holder: TypeAlias = "Frame | Python | Value"


@intrinsic("collect")
def collect(py: Python, first_temp: int = 0, end_temp: int = 0) -> Steps[Value]:
    temps = py.rank.frame.temps
    for index in range(first_temp, end_temp):
        temps.pop(index, None)
    while py.mortals and py.rank.summary is None and (dead := _first_dead(py)):
        py.lifelines.pop(dead, None)
        if (steps := py.mortals.pop(dead)()) is not None:
            yield from steps
    return 0


def _first_dead(py: Python) -> Object | None:
    """An owner dies before what it holds, so that its `__del__` can still use that."""
    if all(mortal in py.lifelines and py.lifelines[mortal]() for mortal in py.mortals):
        return None
    holders = _trace(py, [py, *_frames(py)])
    py.lifelines = {each: partial(_is_intact, py, _path(each, holders)) for each in py.mortals if id(each) in holders}
    dead = [mortal for mortal in py.mortals if id(mortal) not in holders]
    inner = {id(each) for mortal in dead for each in py.heap.reach(mortal.holds())}
    return next((mortal for mortal in dead if id(mortal) not in inner), dead[0] if dead else None)


def _frames(py: Python) -> Iterator[Frame]:
    frame: Frame | None = py.rank.frame
    while frame:
        yield frame
        frame = frame.caller


def held_by(frame: Frame) -> list[Value]:
    cells = (cell for block in frame.locals if block for cell in block.contents.cells.values())
    return [*(value for _, value in cells), *frame.temps.values()]


def _held(holder: _Holder) -> Iterable[Value]:
    if isinstance(holder, Foreign):
        return holder.holds()
    if isinstance(holder, Frame):
        return held_by(holder)
    if isinstance(holder, Pointer):
        return holder.block.contents.values()
    if isinstance(holder, Affine):
        return (candidate for symbol in unknowns(holder) for candidate in symbol.candidates)
    if isinstance(holder, Python):
        variables = (value for block in holder.rank.globals.values() for _, value in block.contents.cells.values())
        sinks = (sink for sink in holder.sinks if sink)
        return [*variables, *holder.classes.values(), *holder.kept, *holder.at_exit, *holder.cleanups, *sinks]
    return ()


def _trace(py: Python, roots: list[_Holder]) -> dict[int, _Holder | None]:
    """For each object that is alive, by its `id`, one that holds it."""
    holders: dict[int, _Holder | None] = dict.fromkeys(map(id, roots))
    for holder in roots:
        for value in _held(holder):
            if isinstance(value, Foreign | Pointer | Affine) and id(value) not in holders:
                holders[id(value)] = holder
                roots.append(value)
    return holders


def _path(mortal: Object, holders: dict[int, _Holder | None]) -> list[_Holder]:
    path: list[_Holder] = [mortal]
    while (holder := holders[id(path[-1])]) is not None:
        path.append(holder)
    return path


def _is_intact(py: Python, path: list[_Holder]) -> bool:
    if isinstance(path[-1], Frame) and path[-1] not in _frames(py):
        return False
    return all(id(value) in map(id, _held(holder)) for value, holder in pairwise(path))


def end_all(py: Python, matches: Callable[[Object], bool]) -> Steps[None]:
    """End the objects of a kind that are still alive, the youngest first."""
    for mortal in [each for each in reversed(py.mortals) if matches(each)]:
        if (end := py.mortals.pop(mortal, None)) and (steps := end()) is not None:
            yield from steps
