"""Orders the threads of one process, by the steps that they recorded or else as they ran."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator

from rmacheck.model.events import (
    Access,
    Collective,
    Event,
    Operation,
    Receive,
    Release,
    Send,
    Sync,
    ThreadAction,
    ThreadSync,
    UnseenCommunication,
)
from rmacheck.model.location import Location, Site
from rmacheck.model.memory import Address, Buffer
from rmacheck.model.run import Stream
from rmacheck.trace.format import Kind, Step, Work
from rmacheck.trace.reader.blindness import SHARED_LOCK, STRAY_THREAD, Blindness
from rmacheck.trace.reader.call import Origin
from rmacheck.trace.reader.memory import AddressSpace, process_space
from rmacheck.trace.reader.openmp import Runner, Task, Team
from rmacheck.trace.reader.strands import Knowledge, Lanes, Strand
from rmacheck.trace.records import RecordFile

_ACTIONS = {Step.LOCK: ThreadAction.LOCK, Step.UNLOCK: ThreadAction.UNLOCK, Step.FENCE: ThreadAction.MEMORY_FENCE}
_MOVES: dict[int, Callable[[Runner], None]] = {
    Step.LEAVE: Runner.leave,
    Step.ARRIVE: Runner.arrive,
    Step.DEPART: Runner.depart,
    Step.PIECE: Runner.begin_piece,
    Step.PIECE_END: Runner.end_piece,
    Step.TASK_PAUSE: Runner.pause_task,
    Step.TASK_END: Runner.end_task,
    Step.TASK_WAIT: Runner.await_children,
    Step.GROUP_WAIT: Runner.await_descendants,
    Step.NUMBERED: Runner.pin,
}


class Threads:
    """Threads are numbered as the shim does it. Each record's events stand between a `begin` and an `end`.

    How a stray thread synchronizes is not known, so it follows all that has happened, and precedes all that is to come.
    """

    def __init__(self, file: RecordFile, stream: Stream, memory: AddressSpace, blindness: Blindness) -> None:
        self._blindness = blindness
        self._shares_operations = False  # until then, no race of ours lies between two pieces of shared work
        self._rank, self._events, self._memory = stream.rank, stream.events, memory
        self.are_several = len({thread for thread, _ in file.sites.values()}) > 1 or any(
            record.words[1] in (Step.CREATE, Step.FORK) for record in file.records(Kind.THREAD)
        )
        self._lanes = lanes = Lanes(stream.events)
        self._runners: dict[int, Runner] = defaultdict(lambda: Runner(lanes, Strand(), is_stray=True))
        self._runners[0] = Runner(lanes, Strand(lane=0), is_stray=False)
        self._by_name: dict[int, Runner] = {}
        self._unborn: dict[int, Knowledge] = {}  # by name
        self._teams: dict[int, tuple[Team, Runner]] = {}
        self._tasks: dict[int, Task] = {}
        self._signals: dict[int, Knowledge] = defaultdict(Knowledge)
        self._common = Knowledge()  # precedes all that is to come
        self._releases = Knowledge()  # the allocator may have handed their memory to any thread

    def is_stray(self, thread: int) -> bool:
        return self._runners[thread].is_stray

    def place(self, origin: Origin) -> Origin:
        """Put the lane of what the thread is running in place of the thread."""
        if not self.are_several:
            return origin
        lane = self._lanes.lane_of(self._runners[origin["thread"]].strand)
        return Origin(rank=origin["rank"], site=origin["site"], thread=lane)

    def begin(self, origin: Origin, first: int) -> None:
        """Order the events from index `first` on, which the thread has just made."""
        if not self.are_several:
            return
        runner = self._runners[origin["thread"]]
        known = runner.strand.known
        known.learn(self._lanes.progress if runner.is_stray else self._common)
        used = (each for event in self._events[first:] for each in _memory_of(event))
        if spans := [span for address, span in used if not self._memory.is_exposed(address)]:
            known.learn(self._releases)
            runner.use(spans)
        self._note_limits(runner, origin["site"], self._events[first:])
        self._lanes.begin_step(runner.strand, self.place(origin), first)

    def end(self, origin: Origin) -> None:
        if not self.are_several:
            return
        runner, is_release = self._runners[origin["thread"]], self._events and isinstance(self._events[-1], Release)
        self._lanes.end_step(runner.strand, self.place(origin))
        if runner.is_stray:
            self._common.learn(runner.strand.known)
        if is_release:
            self._releases.learn(runner.strand.known)

    def finish(self, last: Event) -> None:
        """Order an event that is about to end the stream after all others."""
        origin = Origin(rank=last.rank, site=last.site, thread=last.thread)
        self._lanes.begin_step(Strand(self._lanes.progress), origin, len(self._events))

    def follow(self, words: list[int]) -> None:
        """A step names a team or task that is unknown if that began before the recording."""
        thread, step, key, work = words[:4]
        runner = self._runners[thread]
        known = runner.strand.known
        if step == Step.SHARED and self._memory.address(key).space != process_space(self._rank):
            # A mutex, barrier or semaphore in a shared window orders ranks, and it is not known which.
            self._events.append(UnseenCommunication(**self.place(self._origin(thread))))
            self._blindness.note(self._events[-1].site, SHARED_LOCK)
        elif step in _MOVES:
            _MOVES[step](runner)
        elif step in _ACTIONS:
            self._act(thread, _ACTIONS[Step(step)], key)
        elif step == Step.SIGNAL:
            self._signals[key].learn(known)
        elif step == Step.OBSERVE:
            known.learn(self._signals[key])
        elif step == Step.BROADCAST:
            self._common.learn(known)
        elif step == Step.CREATE:
            self._unborn[key] = Knowledge(known)
        elif step == Step.BEGIN:
            self._begin_thread(thread, key)
        elif step == Step.JOIN and key in self._by_name:
            known.learn(self._by_name[key].history())
            self._lanes.retire(self._by_name[key].strand)
        elif step == Step.FORK:
            start = self._lanes.progress if runner.is_stray else known
            self._teams[key] = Team(Knowledge(start), bool(work & Work.SERIAL)), runner
        elif step == Step.ENTER and key in self._teams:
            team, master = self._teams[key]
            runner.enter(team, is_master=runner is master and not runner.is_stray)
        elif step == Step.MERGE and key in self._teams:
            for barrier in self._teams.pop(key)[0].barriers:
                (self._common if runner.is_stray else known).learn(barrier)
        elif step == Step.TASK:
            self._tasks[key] = runner.create_task(work)
        elif step == Step.TASK_BEGIN:
            runner.begin_task(self._tasks.get(key) or runner.create_task(Work.SERIAL))

    def _note_limits(self, runner: Runner, site: Site, events: list[Event]) -> None:
        if not any(isinstance(event, Operation | Sync | Access) for event in events):
            return
        if runner.is_stray:
            self._blindness.note(site, STRAY_THREAD)
        elif runner.is_sharing_work:
            self._shares_operations |= any(isinstance(event, Operation) for event in events)
            if self._shares_operations and runner.doubt:
                self._blindness.note(site, runner.doubt)

    def _begin_thread(self, thread: int, name: int) -> None:
        if name in self._unborn:
            self._runners[thread] = Runner(self._lanes, Strand(self._unborn.pop(name)), is_stray=False)
        if name in self._by_name:  # it has inherited the stack of a thread that is gone
            self._runners[thread].strand.known.learn(self._by_name[name].history())
        self._by_name[name] = self._runners[thread]

    def _origin(self, thread: int) -> Origin:
        site = self._events[-1].site if self._events else Site(Location("<unknown>", 0))
        return Origin(rank=self._rank, site=site, thread=thread)

    def _act(self, thread: int, action: ThreadAction, key: int) -> None:
        self._runners[thread].strand.locks += (action is ThreadAction.LOCK) - (action is ThreadAction.UNLOCK)
        origin = self._origin(thread)
        self.begin(origin, len(self._events))
        self._events.append(ThreadSync(action=action, key=key, **self.place(origin)))


def _memory_of(event: Event) -> Iterator[tuple[Address, range]]:
    """Each stretch of memory that the event uses: where it begins, and its offsets."""
    buffers: tuple[Buffer | None, ...] = ()
    if isinstance(event, Access) and isinstance(start := event.address.offset, int) and isinstance(event.size, int):
        reach = sum((count - 1) * stride for count, stride in event.repeats)
        yield event.address, range(start, start + reach + event.size)
    elif isinstance(event, Operation):
        buffers = event.origin, event.result, event.compare
    elif isinstance(event, Send | Receive):
        buffers = (event.buffer,)
    elif isinstance(event, Collective):
        buffers = event.reads + event.writes
    for buffer in filter(None, buffers):
        address, layout = buffer.memory.address, buffer.datatype.layout
        if address and layout and isinstance(address.offset, int) and isinstance(buffer.count, int):
            (low, high), reach = layout.true_bounds, (buffer.count - 1) * layout.extent
            yield address, range(address.offset + low + min(reach, 0), address.offset + high + max(reach, 0))
