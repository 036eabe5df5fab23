"""Builds event streams by hand.

    world = World(2)
    win = world.window()               # every rank creates it: 64 bytes, in units of 4
    world.all.fence(win)               # the same call, at one site, on every rank
    put = world[0].put(win, 1, disp=2)
    world[1].load(world.memory(win, 1, 8))
    world.all.fence(win)
    world.all.free(win)
    assert world.rules() == ["window-race"]

Each call is on a line of its own unless it is given `line=`, and returns its event. Further keywords set the event's
fields. `emit` adds any other event.
"""

from itertools import count

from rmacheck.catalogue.pages import pages
from rmacheck.checks.blame import merge
from rmacheck.checks.engine import judge
from rmacheck.graph.event_graph import EventGraph
from rmacheck.model import events as ev
from rmacheck.model.datatypes import PREDEFINED
from rmacheck.model.handles import FLAVORS_BY_CALL, Assertion, Communicator, Flavor, LockType, Op, TypeUse, Window
from rmacheck.model.location import Location, Site
from rmacheck.model.memory import Address, Buffer, Memory
from rmacheck.model.run import Ending, Run, Stream

INT = TypeUse(PREDEFINED["INT"])
_CREATORS = {flavor: call for call, flavor in FLAVORS_BY_CALL.items()}


def at(memory, offset):
    """The memory `offset` bytes further on."""
    return Memory(Address(memory.address.space, memory.address.offset + offset), memory.block)


class World:
    def __init__(self, size=2, ending=Ending.FINISHED):
        self.streams = [Stream(rank, ending=ending) for rank in range(size)]
        self.comm = Communicator(0, tuple(range(size)), is_world=True)
        self.all = _Everyone(self)
        self.lines = count(1)
        self._ids = count(1)
        self._memories = {}

    def __getitem__(self, rank):
        return Rank(self, rank)

    def variable(self):
        """Fresh memory."""
        return Memory(Address(next(self._ids), 0))

    def window(self, flavor=Flavor.ALLOCATE, size=64, disp_unit=4, info=None, ranks=None):
        """A window that `ranks`, or else all, create. One without a flavor comes from outside."""
        window = Window(next(self._ids), self.comm.members if flavor else None, flavor)
        segment, line = self.variable(), next(self.lines)
        for rank in (self.comm.members if ranks is None else ranks) if flavor else ():
            memory = at(segment, rank * size) if flavor is Flavor.SHARED else self.variable()
            self._memories[window, rank] = None if flavor is Flavor.DYNAMIC else memory
            fields = {"memory": self._memories[window, rank], "size": size, "disp_unit": disp_unit, "info": info or {}}
            self[rank].emit(ev.WindowCreate, _CREATORS[flavor], line=line, window=window, comm=self.comm, **fields)
        return window

    def memory(self, window, rank, offset=0):
        return at(self._memories[window, rank], offset)

    def graph(self):
        return EventGraph(Run(self.streams))

    def findings(self, *rules):
        """The findings of the named rules, or of all but the strict ones."""
        chosen = rules or [name for name, page in pages().items() if not page.is_strict]
        return merge(judge(Run(self.streams), chosen).findings)

    def rules(self, *rules):
        return [finding.rule for finding in self.findings(*rules)]


class _Everyone:
    def __init__(self, world):
        self._world = world

    def __getattr__(self, name):
        def call(*arguments, **fields):
            fields.setdefault("line", next(self._world.lines))
            return [getattr(self._world[rank], name)(*arguments, **fields) for rank in self._world.comm.members]

        return call


def _sync(kind, argument=None):
    def call(self, window, value=None, **fields):
        if argument:
            fields[argument] = value
        return self.emit(ev.Sync, kind.value, window=window, kind=kind, **fields)

    return call


def _operation(kind, call_name, op=None, roles=()):
    def call(self, window, target, origin=None, disp=0, count=1, datatype=INT, **fields):
        fields = {"op": op, "target_count": count, "target_type": datatype, **fields}
        for role, memory in {"origin": origin, **{role: fields.get(role) for role in roles}}.items():
            fields[role] = Buffer(role, memory or self.world.variable(), count, datatype)
        return self.emit(ev.Operation, call_name, window=window, kind=kind, target=target, displacement=disp, **fields)

    return call


class Rank:
    def __init__(self, world, rank, thread=0):
        self.world, self.rank, self._thread = world, rank, thread

    def thread(self, number):
        return Rank(self.world, self.rank, number)

    def emit(self, event_type, call="", line=None, texts=None, **fields):
        site = Site(Location("test.c", line or next(self.world.lines)), call, texts=texts or {})
        event = event_type(rank=self.rank, site=site, thread=self._thread, **fields)
        self.world.streams[self.rank].events.append(event)
        return event

    start = _sync(ev.SyncKind.START, "group")
    post = _sync(ev.SyncKind.POST, "group")
    complete = _sync(ev.SyncKind.COMPLETE)
    wait = _sync(ev.SyncKind.WAIT)
    test = _sync(ev.SyncKind.TEST, "flag")
    lock_all = _sync(ev.SyncKind.LOCK_ALL)
    unlock = _sync(ev.SyncKind.UNLOCK, "target")
    unlock_all = _sync(ev.SyncKind.UNLOCK_ALL)
    flush = _sync(ev.SyncKind.FLUSH, "target")
    flush_all = _sync(ev.SyncKind.FLUSH_ALL)
    flush_local = _sync(ev.SyncKind.FLUSH_LOCAL, "target")
    flush_local_all = _sync(ev.SyncKind.FLUSH_LOCAL_ALL)
    sync = _sync(ev.SyncKind.SYNC)

    put = _operation(ev.OperationKind.PUT, "Put")
    get = _operation(ev.OperationKind.GET, "Get")
    accumulate = _operation(ev.OperationKind.ACCUMULATE, "Accumulate", Op.SUM)
    get_accumulate = _operation(ev.OperationKind.GET_ACCUMULATE, "Get_accumulate", Op.SUM, ["result"])
    fetch_and_op = _operation(ev.OperationKind.FETCH_AND_OP, "Fetch_and_op", Op.SUM, ["result"])
    compare_and_swap = _operation(ev.OperationKind.COMPARE_AND_SWAP, "Compare_and_swap", None, ["result", "compare"])

    def fence(self, window, assertion=Assertion.NONE, **fields):
        return self.emit(ev.Sync, "Win_fence", window=window, kind=ev.SyncKind.FENCE, assertion=assertion, **fields)

    def lock(self, window, target, lock_type=LockType.EXCLUSIVE, **fields):
        fields |= {"kind": ev.SyncKind.LOCK, "target": target, "lock_type": lock_type}
        return self.emit(ev.Sync, "Win_lock", window=window, **fields)

    def free(self, window, **fields):
        return self.emit(ev.WindowFree, "Win_free", window=window, **fields)

    def attach(self, window, memory, size, **fields):
        return self.emit(ev.Attach, "Win_attach", window=window, memory=memory, size=size, **fields)

    def detach(self, window, memory, **fields):
        return self.emit(ev.Detach, "Win_detach", window=window, memory=memory, **fields)

    def escape(self, window, **fields):
        return self.emit(ev.Escape, window=window, reason="passed to code without source", **fields)

    def load(self, memory, size=4, **fields):
        return self.emit(ev.Access, address=memory.address, size=size, is_store=False, **fields)

    def store(self, memory, size=4, **fields):
        return self.emit(ev.Access, address=memory.address, size=size, is_store=True, **fields)

    def send(self, peer, tag=0, memory=None, **fields):
        buffer = memory and Buffer("sendbuf", memory, 1, INT)
        return self.emit(ev.Send, "Send", comm=self.world.comm, peer=peer, tag=tag, buffer=buffer, **fields)

    def receive(self, peer, tag=0, memory=None, **fields):
        buffer = memory and Buffer("recvbuf", memory, 1, INT)
        return self.emit(ev.Receive, "Recv", comm=self.world.comm, peer=peer, tag=tag, buffer=buffer, **fields)

    def barrier(self, **fields):
        return self.collective(ev.Pattern.ALL_TO_ALL, "Barrier", **fields)

    def collective(self, pattern, call="Bcast", **fields):
        return self.emit(ev.Collective, call, pattern=pattern, **{"comm": self.world.comm, **fields})

    def done(self, request, **fields):
        return self.emit(ev.RequestDone, "Wait", request=request, **fields)

    def signal(self, key):
        return self.emit(ev.ThreadSync, action=ev.ThreadAction.SIGNAL, key=key)

    def observe(self, key):
        return self.emit(ev.ThreadSync, action=ev.ThreadAction.OBSERVE, key=key)

    def finalize(self, **fields):
        return self.emit(ev.Finalize, "Finalize", **fields)
