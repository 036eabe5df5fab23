"""Passes over code that does not communicate: forgets what it may write, in place of running it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from rmacheck.analysis.effects import Effects, Write
from rmacheck.analysis.paths import BEYOND, POINTED_TO, Path
from rmacheck.interpreter.blocks import Block
from rmacheck.interpreter.contents import WIDEST_CELL, Contents
from rmacheck.interpreter.mpi.escapes import pass_over_communication
from rmacheck.interpreter.symbols import sole_unknown
from rmacheck.interpreter.unseen import call_unseen
from rmacheck.interpreter.values import Callee, Pointer, Value, is_reference
from rmacheck.ir.expressions import POINTER

if TYPE_CHECKING:
    from rmacheck.interpreter.rank import Rank

_ORIGIN = "code that makes no MPI call, and is too long to follow"


class Havoc:
    """A function's effects for one call, or else a loop's in the running frame."""

    def __init__(self, rank: Rank, effects: Effects, arguments: Sequence[Value] | None = None) -> None:
        self._rank, self._effects, self._arguments = rank, effects, arguments
        self._objects: dict[tuple[object, object], list[tuple[Pointer, bool]]] = {}
        self._targets: list[Effects] = []  # of the functions that it may call through pointers
        self._has_unknown_target = False

    def is_possible(self) -> bool:
        """Whether the code is quiet, with the functions that it may call through pointers."""
        effects, knowledge = self._effects, self._rank.world.knowledge
        if not effects.is_quiet or not effects.has_indirect_calls:
            return effects.is_quiet
        held = [value for path in effects.function_pointers for value in self._values(path)]
        names = {*effects.named, *(value.name for value in held if isinstance(value, Callee))}
        functions = [knowledge.program.function(name) for name in sorted(names)]
        self._targets = [each for function in functions if function and (each := knowledge.effects.of(function))]
        self._has_unknown_target = not functions or None in functions
        return all(each.is_quiet and not each.has_indirect_calls for each in self._targets)

    def blocks_in_use(self) -> list[Block]:
        """Those that it may load, store or free while RMA may be using them."""
        in_use = self._rank.blocks_in_use()
        if not in_use:
            return []
        effects = self._effects
        globals_of_targets = (path for each in self._targets for path in each.touched if isinstance(path.root, str))
        reached = self._blocks((*effects.touched, *effects.handed_out, *globals_of_targets))
        if effects.is_vague:
            roots = map(Pointer, self._rank.changeable_globals())
            reached.update(value.block for value in self._rank.heap.reach(roots) if isinstance(value, Pointer))
        return [block for block in in_use if block in reached]

    def apply(self) -> Value:
        """Returns a function's result."""
        rank, effects, heap = self._rank, self._effects, self._rank.heap
        writes = [*effects.writes, *(each for x in self._targets for each in x.writes if isinstance(each.at.root, str))]
        # All is looked up before any is forgotten, since a write may change the way to another.
        places = [
            (at, is_exact, write, tuple(target for path in write.targets for target, _ in self._places(path)))
            for write in writes
            for at, is_exact in self._places(write.at)
        ]
        everything = heap.reach(map(Pointer, rank.changeable_globals())) if effects.is_vague else ()
        given = [Pointer(block) for block in sorted(self._blocks(effects.handed_out), key=lambda block: block.id)]
        results = [at for path in effects.results for at, _ in self._places(path)]
        heap.mislaid.update(self._handles_in_sight() if writes or results else ())
        whole = dict.fromkeys((at.block, write.may_be_pointer) for at, is_exact, write, _ in places if not is_exact)
        whole |= dict.fromkeys((value.block, False) for value in everything if isinstance(value, Pointer))
        exact = ((at, write, targets) for at, is_exact, write, targets in places if is_exact)
        with heap.forgetting():
            for place in sorted(exact, key=lambda place: (place[0].block.id, place[1].size or 0)):
                self._forget(*place)
            for block, may_be_pointer in sorted(whole, key=lambda each: (each[0].id, each[1])):
                heap.forget_block(block, spare_references=not may_be_pointer)
        if effects.omits_mpi_calls or effects.is_vague:
            pass_over_communication(rank)
        for index in effects.temps:
            rank.frame.temps.pop(index, None)
        for each in (effects, *self._targets):
            rank.forget_when_used(None if each.is_vague else each.written_globals)
        unseen = next((each.unseen_callee for each in (effects, *self._targets) if each.unseen_callee), "")
        if unseen or self._has_unknown_target:
            reason = (
                f"the source of {unseen} was not found"
                if unseen
                else "a function that is called through a pointer is not known"
            )
            call_unseen(rank, given, reason)
        else:
            for at in given:
                heap.forget_block(at.block, spare_references=True)
        return rank.symbols.forgotten(_ORIGIN, tuple(results))

    def _handles_in_sight(self) -> set[int]:
        """Those that the code may copy. It gets to a global's only by naming it, or by being too deep to tell."""
        rank, effects = self._rank, self._effects
        handles = set(rank.mpi.handles_that_may_be_copied()) - rank.heap.mislaid
        if not handles or effects.is_vague or effects.has_indirect_calls:
            return handles
        blocks = self._blocks((*effects.touched, *effects.handed_out))
        own = self._arguments
        if own is None:
            named = filter(None, map(rank.frame.locals.__getitem__, effects.named_locals))
            own = [*(rank.frame.temps.get(index, 0) for index in effects.read_temps), *map(Pointer, named)]
        return handles.intersection(
            value for value in rank.heap.reach([*own, *map(Pointer, blocks)]) if isinstance(value, int)
        )

    def _forget(self, at: Pointer, write: Write, targets: tuple[Pointer, ...]) -> None:
        heap = self._rank.heap
        if not isinstance(at.offset, int):
            heap.forget_block(at.block, spare_references=not write.may_be_pointer)
        elif write.size is None:
            heap.forget(at, spare_references=True)
            if write.may_be_pointer:
                heap.forget(at, POINTER.size)
        elif write.size > WIDEST_CELL:
            heap.forget(at, write.size)
        else:
            old = [cell[1]] if (cell := at.block.contents.cells.get(at.offset)) and is_reference(cell[1]) else []
            value = heap.symbols.forgotten(_ORIGIN, (*old, *sorted(targets, key=lambda each: each.block.id)))
            heap.mislay(old)
            heap.store(at, write.size, value)

    def _blocks(self, paths: Iterable[Path]) -> set[Block]:
        return {each for path in paths for at, _ in self._places(path) for each in (at.block, *at.block.aliases)}

    def _values(self, path: Path) -> Iterator[Value]:
        """The function pointers that a path ends in."""
        if not path.links:
            return
        self._initialize(path)
        if self._arguments is not None and isinstance(path.root, int) and len(path.links) == 1:
            yield from (
                self._rank.heap.reach(self._arguments[path.root : path.root + 1])
                if path.is_open_ended
                else self._arguments[path.root : path.root + 1]
            )
            return
        for at, is_exact in self._places(Path(path.root, path.links[:-1], path.links[-1][0])):
            yield from self._rank.heap.reach([at]) if path.is_open_ended else _held(at, is_exact)

    def _initialize(self, path: Path) -> None:
        """A global that nothing has used yet may start out pointing somewhere."""
        rank, name = self._rank, path.root
        if isinstance(name, str) and name not in rank.globals and rank.world.is_program:
            definition = rank.world.knowledge.program.variable(name)
            if definition and definition.initializer:
                rank.global_block(name)

    def _places(self, path: Path) -> list[tuple[Pointer, bool]]:
        """Each with whether its offset is known."""
        if path.links:
            self._initialize(path)
        objects = self._object(path.root, path.links)
        return [(at + (path.offset or 0), is_exact and path.offset is not None) for at, is_exact in objects]

    def _object(self, root: object, links: tuple[tuple[int | None, str], ...]) -> list[tuple[Pointer, bool]]:
        if (root, links) not in self._objects:
            self._objects[root, links] = list(self._find(root, links))
        return self._objects[root, links]

    def _find(self, root: object, links: tuple[tuple[int | None, str], ...]) -> Iterator[tuple[Pointer, bool]]:
        """Only what exists already: memory that nothing has looked at is unknown as it is."""
        rank, frame = self._rank, self._rank.frame
        if not links:
            block = (
                rank.globals.get(root) if isinstance(root, str) else rank.local(root) if isinstance(root, int) else None
            )
            yield from [(Pointer(block), True)] if block else ()
            return
        offset, name = links[-1]
        values: Iterable[Value]
        if len(links) == 1 and isinstance(root, int) and (root < 0 or self._arguments is not None):
            given = [frame.temps.get(~root, 0)] if root < 0 else (self._arguments or ())[root : root + 1]
            values = [inner for each in given for inner in (each.values() if isinstance(each, Contents) else [each])]
            if name not in (POINTED_TO, BEYOND):
                return
        else:
            holders = [
                (at + (offset or 0), is_exact and offset is not None) for at, is_exact in self._object(root, links[:-1])
            ]
            if name not in (POINTED_TO, BEYOND):
                for at, is_exact in holders:
                    members = at.block.members.items()
                    if is_exact:
                        yield rank.heap.member(at, name), True
                    yield from (
                        (Pointer(block), True) for (_, other), block in members if other == name and not is_exact
                    )
                return
            values = (
                [at for at, _ in holders]
                if name == BEYOND
                else [each for holder in holders for each in _held(*holder, rank)]
            )
        if name == BEYOND:
            yield from ((value, False) for value in rank.heap.reach(values) if isinstance(value, Pointer))
        else:
            yield from ((found, True) for value in values if (found := self._pointer(value)))

    def _pointer(self, value: Value) -> Pointer | None:
        heap, symbol = self._rank.heap, sole_unknown(value)
        is_known = isinstance(value, Pointer) or heap.has_pointee(value) or (symbol is not None and symbol.candidates)
        return heap.pointer(value) if is_known else None


def _held(at: Pointer, is_exact: bool, rank: Rank | None = None) -> Iterable[Value]:
    """What lies at a place, or anywhere in its block."""
    block = at.block
    if not is_exact or not isinstance(at.offset, int):
        members = (value for member in block.members.values() for value in member.contents.values())
        return [*block.contents.values(), *(value for _, value in block.indexed.values()), *members]
    if cell := block.contents.cells.get(at.offset):
        return [cell[1]]
    return [rank.heap.load(at, POINTER.size)] if rank else []
