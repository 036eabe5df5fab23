"""Translates the calls on windows."""

from __future__ import annotations

from dataclasses import dataclass

from rmacheck.api import building
from rmacheck.api.signature import Kind
from rmacheck.model.events import (
    Attach,
    Detach,
    Escape,
    Event,
    InvalidWindowUse,
    NotifyInit,
    NotifyStart,
    Release,
    SetInfo,
    SetName,
    SharedQuery,
    Sync,
    SyncKind,
    WindowCreate,
    WindowFree,
    WindowQuery,
)
from rmacheck.model.handles import FLAVORS_BY_CALL, Flavor, HandleState, Window
from rmacheck.model.memory import Address, Block, Death, Memory, Storage
from rmacheck.model.rejection import is_rejected
from rmacheck.trace.format import State
from rmacheck.trace.reader.arguments import WindowArguments
from rmacheck.trace.reader.call import Call, OnReturn, Origin
from rmacheck.trace.reader.library import Library
from rmacheck.trace.reader.memory import process_space
from rmacheck.trace.reader.process import Process
from rmacheck.trace.records import Fields


@dataclass(slots=True)
class _Entry:
    window: Window
    block: Block | None = None  # the memory that goes with it
    refused_free: WindowFree | None = None
    is_freed: bool = False


class Windows:
    def __init__(self, process: Process) -> None:
        self._process, self._events = process, process.events
        self._by_handle: dict[tuple[Library, int], _Entry] = {}  # a freed one stays until the library reuses its handle
        self._nulled: dict[int, Window] = {}  # by the address of the variable that was passed to free

    @property
    def are_open(self) -> bool:
        return any(not entry.is_freed for entry in self._by_handle.values())

    def resume(self, origin: Origin, is_state_known: bool) -> None:
        """After a pause, in which anything may have been written."""
        for event in self._events:
            if isinstance(event, WindowCreate):
                event.is_undefined = False
        for entry in () if is_state_known else self._by_handle.values():
            if not entry.is_freed:
                self._events.append(Escape(window=entry.window, reason="recording had paused", **origin))

    def create(self, call: Call) -> OnReturn:
        process, arguments, flavor = self._process, call.arguments, FLAVORS_BY_CALL[call.spec.name]
        comm = process.communicators.find(arguments["comm"])
        entry = _Entry(Window(process.communicators.next_id(("window", comm.id)), comm.members, flavor))
        memory = None if flavor is Flavor.DYNAMIC else Memory(None)
        if flavor is Flavor.CREATE:
            memory = process.memory.memory(arguments["base"], call.position)
        event = WindowCreate(
            window=entry.window,
            comm=comm,
            memory=memory,
            size=arguments.get("size", 0),
            disp_unit=arguments.get("disp_unit", 1),
            info=arguments["info"],
            is_undefined=flavor is not Flavor.DYNAMIC and (flavor is not Flavor.CREATE or self._is_watched(memory)),
            is_unified=call.library.dialect.is_unified,
            knows_its_node=process.communicators.has_measured_node,
            **call.origin,
        )
        self._events.append(event)
        if call.state == State.FAILED and not is_rejected(event):
            self._events.append(Escape(window=entry.window, reason="the library refused to create it", **call.origin))

        def register(results: Fields) -> None:
            self._by_handle[call.library, results["win"]] = entry
            self._nulled.pop(arguments["win_at"], None)
            if "baseptr" in results:
                event.memory = self._library_memory(event, results, arguments["size"])
                entry.block = event.memory.block
            if event.memory:
                process.memory.expose(entry.window.id, event.memory.address, arguments["size"])

        return register

    def _is_watched(self, memory: Memory | None) -> bool:
        """Whether every store to it since its allocation has a record, if stores have any."""
        is_from_mpi = memory is not None and memory.block is not None and memory.block.storage is Storage.ALLOC_MEM
        return is_from_mpi and self._process.watches_alloc_mem

    def _library_memory(self, event: WindowCreate, results: Fields, size: int) -> Memory:
        process, window = self._process, event.window
        if window.flavor is Flavor.SHARED and window.members:
            segments = list(zip(results["segments"][::2], results["segments"][1::2], strict=True))
            space = process_space(process.world.size) + window.id
            return process.memory.share(space, segments, event.site)[window.members.index(process.rank)]
        block = process.memory.allocate(results["baseptr"], size, Storage.WINDOW, event.site)
        return Memory(block.start, block if size else None)

    def translate(self, call: Call) -> OnReturn:
        entry = self._by_handle.get((call.library, call.arguments["win"]))
        if entry is None:
            self._invalid(call)
            return None
        if entry.refused_free:  # the program has caught the error, and goes on with the window
            self._events.remove(entry.refused_free)
            entry.refused_free = None
        if call.spec.kind is Kind.OPERATION:
            return self._operation(call, entry.window)
        if call.spec.name == "Notify_init":
            return self._notification(call, entry.window)
        if call.spec.name == "Win_free":
            self._free(call, entry)
        else:
            self._events.append((self._sync if call.spec.kind is Kind.SYNC else self._other)(call, entry.window))
        return None

    def _invalid(self, call: Call) -> None:
        if call.arguments["win"] != call.library.constants["WIN_NULL"]:
            self._events.append(InvalidWindowUse(state=HandleState.UNINITIALIZED, **call.origin))
        elif call.spec.name != "Win_get_name":  # the null window has a name since MPI 4.1
            freed = self._nulled.get(call.arguments.get("win_at", 0))
            self._events.append(InvalidWindowUse(state=HandleState.NULL, freed=freed, **call.origin))

    def _free(self, call: Call, entry: _Entry) -> None:
        self._events.append(event := WindowFree(window=entry.window, **call.origin))
        if call.state == State.FAILED:
            entry.refused_free = event
        elif call.state == State.RETURNED:
            entry.is_freed = True
            self._process.memory.conceal(entry.window.id)
            if not call.is_through_binding:
                self._nulled[call.arguments["win_at"]] = entry.window
            if entry.block:
                self._process.memory.forget(entry.block)
                self._events.append(Release(block=entry.block, cause=Death.WINDOW_FREED, **call.origin))
                entry.block = None

    def _sync(self, call: Call, window: Window) -> Sync:
        event = building.sync(WindowArguments(call, self._process), window, call.origin)
        event.flag = event.kind is SyncKind.TEST and call.state == State.RETURNED
        return event

    def _other(self, call: Call, window: Window) -> Event:
        arguments, origin, constants = call.arguments, call.origin, call.library.constants
        match call.spec.name:
            case "Win_attach":
                return Attach(window=window, memory=self._attached(call), size=arguments["size"], **origin)
            case "Win_detach":
                return Detach(window=window, memory=self._attached(call), **origin)
            case "Win_set_info":
                return SetInfo(window=window, info=arguments["info"], **origin)
            case "Win_set_name":
                return SetName(
                    window=window, length=arguments["name"], limit=constants["MAX_OBJECT_NAME"] - 1, **origin
                )
            case "Win_shared_query":
                target, is_fatal = call.library.target(arguments["target"]), call.state == State.ENTERED
                return SharedQuery(window=window, target=target, is_fatal=is_fatal, **origin)
        return WindowQuery(window=window, asks_for_model=arguments.get("keyval") == constants["WIN_MODEL"], **origin)

    def _attached(self, call: Call) -> Memory:
        """Other ranks name attached memory by this process's address, even if it lies in a shared segment."""
        space, base = self._process.memory, call.arguments["base"]
        memory = space.memory(base, call.position)
        return memory if memory.address == Address(space.space, base) else Memory(Address(space.space, base))

    def _operation(self, call: Call, window: Window) -> OnReturn:
        def start(origin: Origin, request: int | None) -> Event:
            is_used = {"read": True, "unread": False}.get(origin["site"].texts.get("fetched", ""))
            return building.operation(WindowArguments(call, self._process), window, origin, request, is_used)

        if "request_at" in call.arguments:
            return self._process.requests.begin(call, start)
        self._events.append(start(call.origin, None))
        return None

    def _notification(self, call: Call, window: Window) -> OnReturn:
        source, tag = call.library.source(call.arguments["source"]), call.library.tag(call.arguments["tag"])
        self._events.append(NotifyInit(window=window, source=source, tag=tag, **call.origin))

        def start(origin: Origin, request: int) -> Event:
            count = call.arguments["count"]
            return NotifyStart(window=window, source=source, tag=tag, count=count, request=request, **origin)

        return self._process.requests.begin(call, start)
