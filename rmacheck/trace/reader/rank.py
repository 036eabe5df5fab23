"""Reads one rank's records into its stream of events."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from typing import NamedTuple

from rmacheck.api.acts import Act
from rmacheck.api.calls import CALLS
from rmacheck.api.dialects.known import DIALECTS
from rmacheck.api.signature import CallSpec
from rmacheck.api.signature import Kind as CallKind
from rmacheck.model.events import Event, Finalize, Release, Resumption, ThreadSync, UnseenCommunication, WindowEvent
from rmacheck.model.location import Location, Site, Spelling
from rmacheck.model.memory import Block, Death, Storage
from rmacheck.model.rejection import is_rejected
from rmacheck.model.run import Ending, Stream
from rmacheck.trace.fields import NODE_QUERIES, SESSION_CALLS, TYPE_SOURCES
from rmacheck.trace.format import Cause, Failure, Kind, Language, Layout, State, Stop
from rmacheck.trace.header import DamagedError
from rmacheck.trace.reader.accesses import Accesses
from rmacheck.trace.reader.blindness import STRAY_ACCESSES, UNFOLLOWED, Blindness
from rmacheck.trace.reader.call import Call, OnReturn, Origin
from rmacheck.trace.reader.collectives import translate_collective
from rmacheck.trace.reader.communicators import World
from rmacheck.trace.reader.data import translate_data
from rmacheck.trace.reader.library import Library
from rmacheck.trace.reader.messages import Messages
from rmacheck.trace.reader.process import Process
from rmacheck.trace.reader.symmetric import Symmetric
from rmacheck.trace.reader.threads import Threads
from rmacheck.trace.reader.windows import Windows
from rmacheck.trace.records import Cursor, Decoder, Record, RecordFile
from rmacheck.trace.symbols.resolver import Place, Use, is_through_binding

_DEATHS = {Cause.FREED: Death.FREED, Cause.REALLOCATED: Death.REALLOCATED, Cause.COLLECTED: Death.COLLECTED}
_GROUP_CALLS = frozenset({"Win_start", "Win_complete", "Win_post", "Win_wait", "Win_test"})
_CALLS_OF_POLLING_LOOPS = ("Win_sync", "Win_flush", "Win_lock", "Win_unlock")


class LastCall(NamedTuple):
    site: Site
    state: int
    events: Sequence[Event]  # those that its entry gave
    exception: str = ""  # the one that Python was handling


@dataclass(slots=True)
class RankTrace:
    """A stream, and what else is known of how its rank fared."""

    stream: Stream
    file: RecordFile | None = None  # None if the rank left none
    last_calls: dict[int, LastCall] = field(default_factory=dict)  # by thread
    rma_sites: set[Location] = field(default_factory=set)
    raised: str = ""  # what ended a Python program
    failures: dict[Site, str] = field(default_factory=dict)  # the calls that returned an error, with MPI's words
    has_finalized: bool = False
    has_given_up: bool = False  # Python finalized for a program that was not done
    damage: str = ""

    @property
    def is_whole(self) -> bool:
        """Whether the records go as far as the rank got."""
        return self.file is not None and not self.damage and self.file.header.stop == Stop.NONE

    @property
    def has_ended_well(self) -> bool:
        has_ended = bool(self.file and self.file.header.ended) if self.is_paused else self.has_finalized
        return self.is_whole and has_ended and not self.has_given_up

    @property
    def is_paused(self) -> bool:
        """Whether it went on after these records."""
        return self.file is not None and not self.file.is_last


class _Form(NamedTuple):
    """What all calls of one code at one site have in common."""

    spec: CallSpec
    library: Library
    origin: Origin
    is_through_binding: bool
    inputs: Decoder
    outputs: Decoder
    translate: Callable[[Call], OnReturn]


def read_rank(
    file: RecordFile, world: World, calls: Sequence[Layout], places: Mapping[Use, Place], is_stalled: bool
) -> RankTrace:
    """`is_stalled` says that the job was stopped while this rank made no progress."""
    trace = RankTrace(Stream(file.header.rank), file, damage="is cut off" if file.is_truncated else "")
    try:
        reader = RankReader(trace, file, world, calls, places)
        reader.read()
        reader.end(is_stalled)
    except DamagedError as error:
        trace.damage = str(error)
    except (LookupError, ValueError, ArithmeticError):
        trace.damage = "has a damaged record"
    return trace


class RankReader:
    def __init__(
        self, trace: RankTrace, file: RecordFile, world: World, calls: Sequence[Layout], places: Mapping[Use, Place]
    ) -> None:
        self._trace, self._file, self._calls, self._places = trace, file, calls, places
        self._events = trace.stream.events
        constants = file.constants()
        self._libraries = {dialect.name: Library(constants, dialect) for dialect in DIALECTS}
        self._process = process = Process(world, file, self._events)
        self.memory = process.memory
        self._windows = windows = Windows(process)
        self._symmetric = Symmetric(process, constants)
        self._translators: dict[CallKind, Callable[[Call], OnReturn]] = {
            **dict.fromkeys((CallKind.WINDOW, CallKind.SYNC, CallKind.OPERATION), windows.translate),
            CallKind.WINDOW_CREATE: windows.create,
            CallKind.MESSAGE: Messages(process).translate,
            CallKind.COLLECTIVE: partial(translate_collective, process),
            CallKind.REQUEST: process.requests.translate,
            CallKind.COMMUNICATOR: process.communicators.construct,
            CallKind.DATATYPE: process.datatypes.translate,
            CallKind.DATA: partial(translate_data, process),
            CallKind.MEMORY: self._library_memory,
            CallKind.LIFECYCLE: self._lifecycle,
            CallKind.LOCAL: self._local,
        }
        self._form = cache(self._make_form)
        self._blindness = Blindness(file, trace.stream)
        self._accesses = Accesses(
            process.memory, self._blindness, bool(file.header.ended) or file.header.exit_status >= 0
        )
        self._statement = cache(partial(self._origin, call="", spelling=Spelling.MPI))
        self._open: dict[int, tuple[_Form, OnReturn, bool]] = {}  # by position, until its return: and whether it failed
        self._exception = ""
        self._ends_by_itself = False  # a library of symmetric memory finalizes at a clean exit
        self.finalize: Finalize | None = None
        self._threads = Threads(file, trace.stream, process.memory, self._blindness)
        self._returns = {record.words[0] for record in file.records(Kind.RETURN)}

    def read(self) -> None:
        resumed_at = self._file.resumed_at
        try:
            for record in self._file.records():
                if 0 < resumed_at <= record.position:
                    resumed_at = 0
                    self._resume()
                self.step(record)
                if self._trace.raised:
                    return
            if resumed_at:
                self._resume()
        finally:
            self._blindness.finish()

    def step(self, record: Record) -> None:
        if record.kind == Kind.CALL:
            self._enter(record)
        elif record.kind == Kind.RETURN:
            self._leave(record)
        elif record.kind in (Kind.ACCESS, Kind.UNSEEN):
            self._access(record)
        elif record.kind == Kind.THREAD:
            self._threads.follow(record.words)
        elif record.kind == Kind.RELEASE:
            self._release(record)
        elif record.kind == Kind.EXCEPTION:
            self._note_exception(Cursor(record.words))

    def end(self, is_stalled: bool) -> None:
        trace = self._trace
        if self._ends_by_itself and not self.finalize and self._file.header.exit_status == 0 and trace.is_whole:
            self.finalize = Finalize(rank=trace.stream.rank, site=self._events[-1].site)
            trace.has_finalized = True
        if trace.raised or (self._file.header.exit_status >= 0 and not self.finalize and not trace.is_paused):
            # On its way out, a program frees all that it has.
            while self._events and isinstance(self._events[-1], Release | ThreadSync):
                self._events.pop()
            return
        if trace.is_paused:
            trace.stream.ending = Ending.PAUSED
        if not trace.is_whole or trace.is_paused:
            return
        if self.finalize:  # last, because the callbacks that it runs may still free windows
            self._threads.finish(self.finalize)
            self._events.append(self.finalize)
            trace.stream.ending = Ending.FINISHED
        elif is_stalled and len(trace.last_calls) == 1:
            (last,) = trace.last_calls.values()
            if last.state == State.ENTERED and last.events and last.events[-1] is self._events[-1]:
                trace.stream.ending = Ending.BLOCKED

    def _resume(self) -> None:
        """The epochs of a post or a start are the only ones of which a pause leaves no record."""
        if self._events:
            origin = Origin(rank=self._trace.stream.rank, site=self._events[-1].site, thread=0)
            names = (self._calls[code].name for _, code in self._file.uses() if code is not None)
            self._windows.resume(origin, is_state_known=_GROUP_CALLS.isdisjoint(names))
            self._events.append(Resumption(**origin))

    def _note_exception(self, words: Cursor) -> None:
        failure = words.number()
        text = ": ".join(filter(None, (words.text(), words.text()))) if words.has_more() else ""
        if failure == Failure.PENDING:
            self._exception = text
            return
        self._trace.raised = text or "an uncaught exception or a failing sys.exit"
        self._trace.has_given_up = failure == Failure.UNCAUGHT or self._windows.are_open
        self._trace.has_finalized = bool(self._file.header.ended)

    def _enter(self, record: Record) -> None:
        form = self._form(record.site, record.call)
        if not form.spec.name.startswith(_CALLS_OF_POLLING_LOOPS) and record.state != State.IDLE:
            self._accesses.end_loops()
        first, arguments = len(self._events), form.inputs(record.words)
        origin = self._threads.place(form.origin)
        call = Call(form.spec, form.library, origin, form.is_through_binding, record.position, record.state, arguments)
        on_return = form.translate(call)
        if record.state == State.FAILED:
            self._set_aside_rejected(first)
        last, self._exception = LastCall(origin["site"], record.state, self._events[first:], self._exception), ""
        self._trace.last_calls[form.origin["thread"]] = last
        if len(self._events) > first and type(self._events[-1]) is UnseenCommunication and self._windows.are_open:
            self._blindness.note(origin["site"], UNFOLLOWED)
        self._threads.begin(form.origin, first)
        if record.position in self._returns:
            self._open[record.position] = form, on_return, record.state == State.FAILED
        elif record.state != State.ENTERED:
            if on_return and record.state == State.RETURNED and not self._calls[record.call].outputs:
                on_return({})
            self._threads.end(form.origin)

    def _set_aside_rejected(self, first: int) -> None:
        """Any other call may have failed for a fault elsewhere, and keeps its effect."""
        for event in self._events[first : first + 1]:
            if isinstance(event, WindowEvent) and is_rejected(event):
                self._trace.stream.rejected.append(event)
                del self._events[first:]

    def _leave(self, record: Record) -> None:
        if self._file.resumed_at and record.words[0] not in self._open:  # its call was made in the pause
            return
        form, on_return, has_failed = self._open.pop(record.words[0])
        if has_failed:
            self._trace.failures.setdefault(form.origin["site"], Cursor(record.words[1:]).text())
        elif on_return:
            on_return(form.outputs(record.words[1:]))
        self._threads.end(form.origin)

    def _access(self, record: Record) -> None:
        origin, first = self._statement(record.site), len(self._events)
        # Its ranges grow across the synchronization that was not seen.
        if self._threads.is_stray(origin["thread"]) and self._file.sites[record.site][1].language == Language.NATIVE:
            self._trace.stream.unseen_accesses = STRAY_ACCESSES
            return
        self._events += self._accesses.translate(record.site, record.words, self._threads.place(origin))
        self._threads.begin(origin, first)
        self._threads.end(origin)

    def _release(self, record: Record) -> None:
        start, size, cause, is_whole = record.words[:4]
        origin = self._statement(record.site)
        gone = None if size else self.memory.freed_at(start)
        block = self.memory.allocated_at(start) or (gone[1] if gone else self.memory.heap.block(start, size, is_whole))
        self._threads.begin(origin, len(self._events))
        self._free(block, _DEATHS[Cause(cause)], self._threads.place(origin))
        self._threads.end(origin)

    def _free(self, block: Block, cause: Death, origin: Origin) -> None:
        if block.storage is not Storage.HEAP:
            self._process.memory.forget(block)
        self._events.append(Release(block=block, cause=cause, **origin))

    def _make_form(self, site: int, code: int) -> _Form:
        layout, path = self._calls[code], self._file.sites[site][1]
        spec = CALLS.get(layout.name)
        if spec is None or (spec.kind is CallKind.MESSAGE and not layout.inputs):  # only the fact was recorded
            spec = CallSpec(layout.name, CallKind.LOCAL, (), layout.name)
        spelling = self._libraries[layout.library].dialect.spelling
        origin = self._origin(site, layout.name, Spelling.MPI4PY if path.language == Language.PYTHON else spelling)
        if spec.is_rma:
            self._trace.rma_sites.add(origin["site"].location)
            self._blindness.note_call(site, origin["site"], self._places[Use(layout.name, path)].uninstrumented)
        decoders = Decoder(layout.inputs), Decoder(layout.outputs)
        library, translate = self._libraries[layout.library], self._translators[spec.kind]
        translate = self._on_symmetric_memory if spec.meaning else translate
        return _Form(spec, library, origin, is_through_binding(path), *decoders, translate)

    def _origin(self, site: int, call: str, spelling: Spelling) -> Origin:
        thread, path = self._file.sites[site]
        locations, written_as, texts, _ = self._places[Use(call, path)]
        if not locations:  # the runtime acts by itself, as mpi4py does at exit: the last known place must serve
            locations = (self._events[-1].site.location if self._events else Location("<unknown>", 0),)
        site_there = Site(locations[0], written_as, spelling, locations[1:], texts)
        return Origin(rank=self._trace.stream.rank, site=site_there, thread=thread)

    def _library_memory(self, call: Call) -> OnReturn:
        memory, site = self._process.memory, call.origin["site"]
        if call.spec.name == "Alloc_mem":

            def register(results: Mapping[str, int]) -> None:
                memory.allocate(results["baseptr"], call.arguments["size"], Storage.ALLOC_MEM, site)

            return register
        if block := memory.allocated_at(call.arguments["base"]):
            self._free(block, Death.FREED, call.origin)
        return None

    def _on_symmetric_memory(self, call: Call) -> OnReturn:
        self._lifecycle(call)
        self._ends_by_itself = True
        return self._symmetric.translate(call)

    def _lifecycle(self, call: Call) -> None:
        self._ends_by_itself &= call.spec.base != "Abort"
        if call.spec.name == "Finalize" or (call.spec.meaning and call.spec.meaning.act is Act.END):
            self.finalize = Finalize(**call.origin)
            self._trace.has_finalized = call.state != State.ENTERED

    def _local(self, call: Call) -> OnReturn:
        if call.spec.name == "Comm_free":
            return self._process.communicators.free(call)
        if call.spec.name in SESSION_CALLS:
            if call.spec.name == "Session_finalize" and self._file.header.ended and not self.finalize:
                self.finalize, self._trace.has_finalized = Finalize(**call.origin), True
        elif call.spec.name in TYPE_SOURCES:
            self._process.datatypes.lose_sight()
        elif call.spec.name in NODE_QUERIES:
            self._process.communicators.has_measured_node = True
        else:
            self._process.requests.note_unfollowed(call)
        return None
