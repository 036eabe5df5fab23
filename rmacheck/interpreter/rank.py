"""One rank's state, with the services that instructions, library models and language runtimes build on."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import TypeVar, cast

from rmacheck.analysis.flow import flow_of
from rmacheck.interpreter import control
from rmacheck.interpreter.blocks import Block
from rmacheck.interpreter.contents import UNINITIALIZED_FILL, ZERO_FILL, Fill, unknown_fill
from rmacheck.interpreter.frames import Frame
from rmacheck.interpreter.heap import Heap
from rmacheck.interpreter.mpi.objects import Objects, Win
from rmacheck.interpreter.overlays import Overlays
from rmacheck.interpreter.signals import NeedsFork
from rmacheck.interpreter.summary import Summary
from rmacheck.interpreter.symbols import Symbols, settled, unknowns
from rmacheck.interpreter.threads import Strand, use_block
from rmacheck.interpreter.unseen import access_globals, call_unseen
from rmacheck.interpreter.values import UNINITIALIZED, Pointer, Steps, Value
from rmacheck.interpreter.world import Guess, OnRank, World
from rmacheck.ir.program import Function, Variable
from rmacheck.model.coverage import TRACE_ACCESSES
from rmacheck.model.events import Access, Event, Release, UnseenAccess
from rmacheck.model.handles import Flavor
from rmacheck.model.location import Location, Site, Spelling
from rmacheck.model.memory import Address, Death, Expiry, Storage
from rmacheck.model.numbers import Affine, Number
from rmacheck.model.run import Stream

_State = TypeVar("_State")

_DEEPEST_CALL = 120
_DEEPEST_RECURSION = 3

_Result = TypeVar("_Result")


class Rank:
    frame: Frame

    def __init__(self, world: World, index: int) -> None:
        self.world = world
        self.index = index
        self.symbols: Symbols = world.symbols
        self.heap = Heap(world.symbols, world.block_ids, index)
        self.heap.window_memory = world.window_memory
        world.window_memory.is_followed &= world.size is not None
        self.stream = Stream(index)
        world.streams.append(self.stream)
        self.mpi = Objects()
        self.strand = Strand()
        self.summary: Summary | None = None  # set while code runs that may or may not really run
        self.globals: dict[str, Block] = {}
        self.first_values: set[tuple[Block, Number, int]] = set()  # under a made-up caller: stores of -1, 0 or 1
        self.shared_globals: list[Block] = []  # those that code without source can name
        self.runtimes: dict[type, object] = {}  # a language runtime keeps its own state here, under its class
        self.steps = 0
        self.fuel_ends: float = math.inf  # the step at which the running quiet call is given up
        self.runs_out: Callable[[], bool] = bool  # asked at that step, whether it can be
        self.has_started = False
        self.arguments: Sequence[Value] = ()  # those of the entry
        self._forgotten: list[frozenset[str] | None] = []  # globals that code passed over may have written; None: any
        self._constants: set[Block] = set()

    def state_of(self, kind: type[_State]) -> _State:
        """What a library model keeps for this rank, made when first needed."""
        return cast(_State, self.runtimes.setdefault(kind, kind()))

    def site(
        self,
        call: str = "",
        spelling: Spelling = Spelling.MPI,
        texts: Mapping[str, str] | None = None,
        written_at: Location | None = None,
    ) -> Site:
        """Where the rank stands in the user's code."""
        location, *callers = self.frame.path()
        return Site(location, call, spelling, tuple(callers), texts or {}, written_at)

    def emit(self, event: Event) -> None:
        event.thread = self.strand.thread
        self.stream.events.append(event)
        if type(event) is not Access:
            self.world.window_memory.note(event)

    def call(self, function: Function, arguments: Sequence[Value]) -> Steps[Value]:
        caller = self.frame if self.has_started else None
        if caller is not None and _is_too_deep(caller, function):
            reason = f"`{function.name}` recurses deeper than rmacheck follows"
            access_globals(self, function, reason)
            return call_unseen(self, arguments, reason)
        self.world.entered.add(function.location)
        self.world.knowledge.calls.indirect.enter(function)
        flow = flow_of(function)
        self.frame = Frame(function, flow, caller, self.heap.now(), function.location, [None] * len(function.locals))
        self.has_started = True
        frame = self.frame
        try:
            for index in range(function.parameter_count):
                self._bind(self.local(index), arguments[index] if index < len(arguments) else self.symbols.fresh())
            yield from control.run(self, 0)
            for block in (*frame.locals, *frame.stack_blocks):
                if block is not None and block.storage is Storage.STACK and block.expiry is None:
                    self.release(block, Death.OUT_OF_SCOPE)
        finally:
            self.frame = caller or frame
        return UNINITIALIZED if frame.result is None else frame.result

    def _bind(self, parameter: Block, value: Value) -> None:
        size = parameter.size if isinstance(parameter.size, int) else 8
        self.heap.assign(Pointer(parameter), size, value)

    def finish_now(self, steps: Steps[_Result]) -> _Result:
        """Run steps in a place that cannot wait for other ranks."""
        try:
            next(steps)
            while True:
                steps.send(False)
        except StopIteration as done:
            result: _Result = done.value
            return result

    def wait_until(self, condition: Callable[[], bool]) -> Steps[bool]:
        """False if the condition never comes to hold."""
        has_come = condition() or (yield condition)
        self.world.window_memory.is_in_step &= has_come
        return has_come

    def guess(
        self, key: Hashable, condition: Value, likely: bool, wordings: tuple[str, str], *, is_worth_a_run: bool = True
    ) -> bool:
        """Choose between two ways, whose assumptions `wordings` gives for False and for True."""
        world = self.world
        if key not in world.guesses:
            choice = world.choices.get(key, likely)
            location, *callers = self.frame.path()
            world.guesses[key] = Guess(key, choice, likely, location, wordings[choice], is_worth_a_run, bool(callers))
            world.guesses[key].positions = tuple(len(stream.events) for stream in world.streams)
            world.guesses[key].rank = self.index
        world.guesses[key].note(self.index, condition)
        return world.choices.get(OnRank(key, self.index), world.guesses[key].choice)

    def local(self, index: int) -> Block:
        return self.frame.locals[index] or self.declare(index, self.frame.born)

    def declare(self, index: int, born: int | None = None) -> Block:
        variable = self.frame.function.locals[index]
        block = self.heap.allocate(self._size_of(variable), variable.storage, variable.name, variable.element)
        block.born = born or block.born
        self.frame.locals[index] = block
        if variable.overlays:
            self.state_of(Overlays).add(variable, block)
        return block

    def _size_of(self, variable: Variable) -> Number | None:
        return variable.size if variable.least_size is None else self.symbols.fresh(variable.least_size)

    def global_block(self, name: str) -> Block:
        block = self.globals.get(name) or self._first_use(name)
        if not (block.is_per_thread and self.strand.number):
            return block
        if (own := f"{name} of thread {self.strand.number}") not in self.globals:
            copy = self.globals[own] = self.heap.allocate(block.size, block.storage, block.name, block.element)
            self.heap.forget_block(copy)
            copy.born, copy.is_per_thread = 0, True
        return self.globals[own]

    def _first_use(self, name: str) -> Block:
        definition = self.world.knowledge.program.variable(name)
        is_known = definition is not None and (definition.is_constant or self.world.is_program)
        # A made-up caller must not choose a number that the library has chosen itself.
        fill: Fill = unknown_fill(is_input=not (self.world.is_client and definition and definition.initializer))
        if definition is not None and is_known:
            fill = ZERO_FILL if definition.is_zeroed else UNINITIALIZED_FILL
        block = self.globals[name] = self.heap.allocate(None, Storage.STATIC, name, fill=fill)
        if definition is not None:
            variable = definition.variable
            block.name, block.size, block.element = variable.name, self._size_of(variable), variable.element
            block.is_per_thread = definition.is_per_thread
            if variable.overlays:
                self.state_of(Overlays).add(variable, block)
            if block.aliases:  # it may have been written under another name
                self.heap.forget_block(block)
            if is_known and definition.initializer is not None:
                self._initialize(definition.initializer)
        if definition is None or (definition.is_shared and not definition.is_constant):
            self.shared_globals.append(block)
            if self.mpi.has_run_unseen_code:
                self.heap.forget_block(block)
        if definition is not None and definition.is_constant:
            self._constants.add(block)
        elif is_known and any(names is None or name in names for names in self._forgotten):
            self.heap.forget_block(block)
        block.born, block.twin = 0, None if block.is_per_thread else name
        if name in self.world.knowledge.symmetric:
            from rmacheck.interpreter.symmetric.memory import recall  # other scans start faster without it

            recall(self, block)
        return block

    def changeable_globals(self) -> list[Block]:
        return [block for block in self.globals.values() if block not in self._constants]

    def forget_when_used(self, names: frozenset[str] | None) -> None:
        if names != frozenset() and not any(names is known for known in self._forgotten):
            self._forgotten.append(names)

    def blocks_in_use(self) -> list[Block]:
        """Those on which a load or store may now meet RMA, or be a fault by itself."""
        flying = [win.in_flight for _, win in self.mpi.every(Win) if win.in_flight]
        # The accesses to a shared window meet those of other ranks, of which a rank that is alone has none.
        is_alone = self.world.size is None and not flying
        exposed = (
            block
            for block, flavor in self.world.exposed.items()
            if block.exposed and (block.expiry or not (is_alone and flavor is Flavor.SHARED))
        )
        return [*exposed, *(block for each in flying for blocks in each.values() for block in blocks)]

    def _initialize(self, initializer: Function) -> None:
        """An initializer has surely run, even if the first use is in doubt."""
        doubt, summary, fuel_ends = self.heap.doubt, self.summary, self.fuel_ends
        self.heap.doubt, self.summary, self.fuel_ends = None, None, math.inf
        try:
            self.finish_now(self.call(initializer, []))
        finally:
            self.heap.doubt, self.summary, self.fuel_ends = doubt, summary, fuel_ends

    def release(self, block: Block, cause: Death, site: Site | None = None) -> None:
        """End a block's life. `site` is that of a call in the table which does."""
        doubt = self.heap.doubt
        if block.expiry is not None:
            if block.expiry.cause is Death.WINDOW_FREED and cause is Death.FREED and doubt is None:
                self.emit(Release(rank=self.index, site=self.site(), block=block.describe(), cause=cause))
            return
        if doubt is not None and block.born < doubt.since:
            if block.is_watched and doubt.branches and cause is not Death.OUT_OF_SCOPE:
                raise NeedsFork(doubt.branches)
            return
        if block.is_watched or block.is_referenced or cause is not Death.OUT_OF_SCOPE:
            block.expiry = Expiry(cause, site or self.site())
            if block.is_watched:
                self.emit(Release(rank=self.index, site=block.expiry.site, block=block.describe(), cause=cause))
        for member in block.members.values():
            member.is_referenced |= block.is_referenced
            self.release(member, cause)

    def access(
        self,
        at: Pointer,
        size: Number,
        is_store: bool,
        text: str,
        location: Location | None = None,
        repeats: tuple[tuple[int, int], ...] = (),
        is_poll: bool = False,
        steers: bool | None = None,
    ) -> None:
        """Give the event of a load or store that the user wrote, if RMA can touch that memory."""
        if at.block.aliases:
            self.access_unseen(
                map(Pointer, at.block.aliases), "a pointer or another name may lead to it", may_store=is_store
            )
        if not at.block.is_watched and not (self.strand.team and at.block.born < self.strand.team.born):
            return
        use_block(self, at.block)
        site = self.site(texts={"access": text})
        if location is not None and not self.frame.function.is_library:
            site = Site(location, callers=site.callers, texts=site.texts)
        if at.block.exposed and (memory := self.world.window_memory).is_in_step:
            memory.note_use(self.index, at.block, at.offset, site.location, is_store)
            memory.is_in_step &= not (is_poll or self.strand.is_atomic)
        offset, sweeps = _swept(at.offset)
        self.emit(
            Access(
                rank=self.index,
                site=site,
                address=Address(at.block.space, offset),
                size=size,
                is_store=is_store,
                repeats=(*repeats, *sweeps),
                is_certain=self.summary is None or self.summary.guard is None,
                is_blind=self.summary is not None and self.summary.is_blind,
                is_atomic=self.strand.is_atomic,
                is_poll=is_poll,
                steers=steers,
                block=at.block.describe() if at.block.is_from_mpi else None,
            )
        )

    def access_unseen(self, values: Iterable[Value], what: str, *, may_store: bool = True) -> None:
        """Note that what these point to may be accessed anywhere. `what` is a clause, and speaks of it as "it"."""
        for block in {value.block: None for value in values if type(value) is Pointer and value.block.is_watched}:
            if block.expiry is None:
                memory = f"`{block.name}`" if block.name else "its memory"
                reason = f"not all loads and stores of {memory} are seen: {what}; {TRACE_ACCESSES}"
                place = Address(block.space, 0)
                self.emit(
                    UnseenAccess(rank=self.index, site=self.site(), address=place, reason=reason, may_store=may_store)
                )

    def insist_on(self, value: Value) -> None:
        """Start the run again if guessing some summarized branches would make this value known."""
        term = settled(value.offset if isinstance(value, Pointer) else value)
        if isinstance(term, Affine) and all(symbol.chosen_by for symbol in unknowns(term)):
            branches = frozenset().union(*(symbol.chosen_by for symbol in unknowns(term)))
            if not branches <= self.world.knowledge.forks:
                raise NeedsFork(branches)


def _is_too_deep(caller: Frame, function: Function) -> bool:
    frame: Frame | None = caller
    depth = repeats = 0
    while frame is not None:
        depth += 1
        repeats += frame.function is function and not function.is_library
        frame = frame.caller
    return depth > _DEEPEST_CALL or repeats >= _DEEPEST_RECURSION


def _swept(offset: Number) -> tuple[Number, tuple[tuple[int, int], ...]]:
    """Turn the counters of summarized loops into strides."""
    repeats = []
    if isinstance(offset, Affine):
        for symbol, (_, stride) in zip(unknowns(offset), offset.terms, strict=True):
            if symbol.sweeps:
                offset = offset - Affine(((symbol, stride),)) + int(symbol.low) * stride
                repeats.append((int(symbol.high - symbol.low) + 1, stride))
    return offset, tuple(repeat for repeat in repeats if repeat[0] > 1)
