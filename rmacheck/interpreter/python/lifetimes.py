"""When objects die. CPython frees one as its last reference goes, and here that is the end of the statement."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, pairwise
from operator import call
from typing import TypeAlias

from rmacheck.interpreter.blocks import Block
from rmacheck.interpreter.frames import Frame
from rmacheck.interpreter.python.objects import Collection, Namespace, Object
from rmacheck.interpreter.python.runtime import Python, intrinsic
from rmacheck.interpreter.symbols import unknowns
from rmacheck.interpreter.values import Foreign, Pointer, Steps, Value
from rmacheck.model.numbers import Affine

_Holder: TypeAlias = "Frame | Python | Block | Value"
_HOLDING = Foreign, Block, Pointer, Affine


@intrinsic("collect")
def _drop(py: Python, first_temp: int, end_temp: int) -> Steps[Value] | Value:
    temps = py.rank.frame.temps
    for index in range(first_temp, end_temp):
        temps.pop(index, None)
    return collect(py) if py.mortals and py.rank.summary is None else 0


def collect(py: Python) -> Steps[Value]:
    while py.mortals and py.rank.summary is None and (dead := _first_dead(py)):
        py.lifelines.pop(dead, None)
        if (steps := py.mortals.pop(dead)()) is not None:
            yield from steps
    return 0


def _first_dead(py: Python) -> Object | None:
    """An owner dies before what it holds, so that its `__del__` can still use that."""
    if py.mortals.keys() <= py.lifelines.keys() and all(py.lifelines[mortal]() for mortal in py.mortals):
        return None
    holders = _trace([py, *_frames(py)])
    py.lifelines = {each: _lifeline(py, _path(each, holders)) for each in py.mortals if id(each) in holders}
    dead = [mortal for mortal in py.mortals if id(mortal) not in holders]
    inner = _trace([each for mortal in dead for each in mortal.holds()])
    return next((mortal for mortal in dead if id(mortal) not in inner), dead[0] if dead else None)


def _frames(py: Python) -> Iterator[Frame]:
    frame: Frame | None = py.rank.frame
    while frame:
        yield frame
        frame = frame.caller


def in_variables(py: Python) -> Iterator[Value]:
    blocks = (block for frame in _frames(py) for block in frame.locals if block)
    return (value for block in blocks for _, value in block.contents.cells.values())


def reachable_by_name(py: Python) -> list[_Holder]:
    """All that code can get to without a variable of a running function."""
    _trace(found := list[_Holder]([py]))
    return found


def held_by(frame: Frame) -> list[Value]:
    return [*(Pointer(block) for block in frame.locals if block), *frame.temps.values()]


def _held(holder: _Holder) -> Iterable[_Holder]:
    if isinstance(holder, Block):
        return [value for _, value in holder.contents.cells.values()]
    if isinstance(holder, Foreign):
        return holder.holds()
    if isinstance(holder, Frame):
        return chain(holder.temps.values(), filter(None, holder.locals))
    if isinstance(holder, Pointer):
        return [holder.block]
    if isinstance(holder, Affine):
        return (candidate for symbol in unknowns(holder) for candidate in symbol.candidates)
    if isinstance(holder, Python):
        waiting = chain(holder.at_exit, holder.cleanups, filter(None, holder.sinks))
        return chain(
            holder.rank.globals.values(), holder.classes.values(), holder.kept, holder.given_away.values(), waiting
        )
    return ()


def _trace(roots: list[_Holder]) -> dict[int, _Holder | None]:
    """For each object that is alive, by its `id`, one that holds it."""
    holders: dict[int, _Holder | None] = dict.fromkeys(map(id, roots))
    for holder in roots:
        for value in _held(holder):
            if isinstance(value, _HOLDING) and id(value) not in holders:
                holders[id(value)] = holder
                roots.append(value)
    return holders


def _path(mortal: Object, holders: dict[int, _Holder | None]) -> list[_Holder]:
    path: list[_Holder] = [mortal]
    while (holder := holders[id(path[-1])]) is not None:
        path.append(holder)
    return path


def _lifeline(py: Python, path: list[_Holder]) -> Callable[[], bool]:
    """Whether the path still leads to its object. That is asked after every statement."""
    root = path[-1] if isinstance(path[-1], Frame) else None
    # A variable stays in its frame, and whoever takes something out of the runtime clears the lifelines.
    links = [_link(*link) for link in pairwise(path) if not isinstance(link[0], Block) and link[1] is not py]

    def is_intact() -> bool:
        frame: Frame | None = py.rank.frame
        while frame is not root and frame is not None:
            frame = frame.caller
        return frame is root and all(map(call, links))

    return is_intact


def _link(value: _Holder, holder: _Holder) -> Callable[[], bool]:
    if isinstance(holder, Namespace):
        attributes = holder.attributes
        if name := next((name for name, held in attributes.items() if held is value), None):
            return lambda: attributes.get(name) is value
    if isinstance(holder, Block) and (cell := holder.contents.cells.get(0)) and cell[1] is value:
        return lambda: holder.contents.cells.get(0) is cell
    if isinstance(holder, Collection):
        at = next(at for at, held in enumerate(holder.items) if held is value)
        return lambda: at < len(holder.items) and holder.items[at] is value
    return lambda: id(value) in map(id, _held(holder))


def end_all(py: Python, matches: Callable[[Object], bool]) -> Steps[None]:
    """End the objects of a kind that are still alive, the youngest first."""
    for mortal in [each for each in reversed(py.mortals) if matches(each)]:
        if (end := py.mortals.pop(mortal, None)) and (steps := end()) is not None:
            yield from steps
