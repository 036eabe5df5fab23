"""Writes traces of random jobs: a loop over a few phases, some of which go wrong in some passes.

A phase is legal as it stands. `slip(name)` says whether it makes that mistake in this pass.
"""

import random

import numpy as np

from benchmarks.traces import RankWriter, TraceWriter
from rmacheck.api.constants import MPI
from rmacheck.trace.format import Cause, Kind, Mode, State, Step

WORD, PART = 8, 12  # each rank has PART words in every window; its last is a counter, and the one before a flag
WORLD, LONG = MPI["COMM_WORLD"], MPI["LONG"]
_DATA, _RESULTS, _MESSAGES, _HEAP, _WINDOWS = (number << 32 for number in range(1, 6))
# These are made more seldom, since all that follows them is read whole.
_UPSETTING = ("no such rank", "no lock", "no unlock", "no fence", "NOSUCCEED", "lock order", "group", "no wait")


class Job:
    def __init__(self, seed):
        self.chance = chance = random.Random(seed)
        self.size = chance.choice((2, 2, 3, 4))
        self.ranks = range(self.size)
        self.records = [[] for _ in self.ranks]
        self._carelessness = chance.choice((0, 0.05, 0.15, 0.3))
        self._has_accesses = chance.random() < 0.5
        self._lines = {}
        self._phase = self._pass = None
        self._habits = {}
        self._thread, self._has_threads = 0, False
        self.flavors = [chance.choice(("allocate",) * 6 + ("create", "shared", "dynamic")) for _ in range(2)]
        self._is_reversed = self.flavors[1] != "shared" and chance.random() < 0.5  # the ranks of the second window
        self._make_windows()
        kinds = (self.fences, self.locks, self.locks, self.lock_all, self.groups, self.counter, self.flag, self.talk)
        kinds += (self.requests, self.heap, self.chat, self.attaching, *[self.threads] * (seed % 3 == 0))
        phases = [chance.choice(kinds) for _ in range(chance.randint(1, 3))]
        for number in range(chance.randint(4, 12)):
            self._pass = number
            for self._phase, phase in enumerate(phases):
                if self.habit("always", 0.8) or chance.random() < 0.5:
                    phase(self.pick("window", (0, 0, 1)))
                    if self.habit("barrier", 0.7) and not self.slip("no barrier"):
                        self.barrier("end")
        self._phase = None
        self.barrier("last")
        for window in (0, 1):
            self.each("Win_free", f"free {window}", win=window + 1)
        self.each("Finalize", "finalize")
        self.timeout = None
        if chance.random() < 0.25:
            self._break_off()

    def write(self, folder):
        trace = TraceWriter(folder, self.size)
        for rank, records in enumerate(self.records):
            with RankWriter(trace, rank, self._has_threads) as writer:
                for name, line, fields, writer.thread in records:
                    if isinstance(name, Kind):
                        writer.note(name, line, *fields)
                    elif isinstance(fields.get("origin"), np.ndarray):
                        writer.write((writer.returning if self._has_threads else writer.series)(name, line, **fields))
                    else:
                        writer.call(name, line, **fields)
        trace.finish(self.timeout)

    def pick(self, name, choices):
        """The same in each pass of the phase."""
        return self._habits.setdefault((self._phase, name), self.chance.choice(choices))

    def habit(self, name, chance=0.5):
        return self._habits.setdefault((self._phase, name), self.chance.random() < chance)

    def slip(self, name):
        proneness = self._carelessness / (4 if name in _UPSETTING else 1)
        return self.habit(name, proneness) and self.chance.random() < self.pick(f"{name} rate", (0.05, 0.3, 1))

    def add(self, rank, name, place, *words, **fields):
        if fields.get("win") == 2 and self._is_reversed and fields.get("target") in self.ranks:
            fields["target"] = self.size - 1 - fields["target"]
        line = self._lines.setdefault((self._phase, name, place), len(self._lines) + 1)
        self.records[rank].append((name, line, words or fields, self._thread))

    def each(self, name, place, **fields):
        for rank in self.ranks:
            self.add(rank, name, place, **fields)

    def barrier(self, place):
        self.each("Barrier", place, comm=WORLD)

    def sync(self, rank, name, window, place="", **fields):
        self.add(rank, f"Win_{name}", place, win=window + 1, **fields)

    def lock(self, rank, window, target, is_exclusive, place=""):
        assertion = MPI["MODE_NOCHECK"] * self.slip("nocheck")
        kind = MPI["LOCK_EXCLUSIVE" if is_exclusive else "LOCK_SHARED"]
        self.sync(rank, "lock", window, place, lock_type=kind, target=target, assertion=assertion)

    def touch(self, rank, place, address, mode=0):
        if self._has_accesses:
            self.add(rank, Kind.ACCESS, place, address, address + WORD, 1, 0, mode)

    def operate(self, rank, name, window, target, words, place="", **fields):
        """One operation, or a series for an array of words."""
        origin = (_RESULTS if name in ("Get", "Rget") else _DATA) + WORD * (words + 64 * (target % 8))
        if self.slip("one buffer"):
            origin = origin * 0 + _RESULTS
        if self.flavors[window] == "dynamic":
            words = self.address(target, window, words)
        count = self.chance.choice((0, 2, -1)) if self.slip("count") else 1
        counts = {"origin_count": count, "target_count": 2 if self.slip("target count") else count, "result_count": 1}
        types = dict.fromkeys(("origin_type", "target_type", "result_type", "datatype"), LONG)
        if self.slip("type"):
            types["target_type"] = MPI["DOUBLE"]
        given = {"origin": origin, "target": target, "target_disp": words, "result": _RESULTS - WORD, "compare": _DATA}
        op = MPI["MAX" if self.slip("op") else "SUM"]
        self.add(rank, name, place, win=window + 1, **given | counts | types | {"op": op} | fields)

    def transfer(self, rank, window, target):
        """A few operations on the rank's own words at the target."""
        name = self.pick("operation", ("Put", "Put", "Get", "Accumulate"))
        count = self.pick("length", (1, 1, 2, 6))
        words = np.arange(count) + rank * PART + (self.chance.randrange(4) if self.habit("varies") else 0)
        for mistake, word in (("other's word", 0), ("word twice", words[0]), ("past the end", self.size * PART)):
            if self.slip(mistake):
                words[-1] = word
        if self.habit("prepares", 0.3):
            self.touch(rank, "prepare", _DATA + WORD * int(words[0] + 64 * target), Mode.STORE)
        if self.habit("packed"):
            self.operate(rank, name, window, target, words)
        else:
            for word in words.tolist():
                self.operate(rank, name, window, target, word)
        if self.habit("edge", 0.1):
            self.operate(rank, name, window, MPI["PROC_NULL"], 0, "edge")
        if self.habit("temporary", 0.1):
            self.operate(rank, "Put", window, target, rank * PART + 9, "temporary", origin=_HEAP)
        if self.slip("early free"):
            self.add(rank, Kind.RELEASE, "early", _HEAP, self.chance.choice((4, 64)), Cause.FREED, 1)
        if self.slip("early use"):
            self.touch(rank, "early", (_RESULTS if name == "Get" else _DATA) + WORD * int(words[0] + 64 * target), 1)
        if self.slip("early look"):
            self.look(rank, window, "early")

    def look(self, rank, window, place):
        owner = self.chance.choice(self.ranks) if self.flavors[window] == "shared" else rank
        word = (rank + 1) % self.size * PART
        self.touch(rank, f"look {place}", self.address(owner, window, word), self.pick("stores", (0, Mode.STORE)))

    def address(self, rank, window, word):
        segment = rank * self.size * PART if self.flavors[window] == "shared" else 0
        return _WINDOWS + (window << 20) + WORD * (segment + word)

    def target(self, rank):
        if self.slip("no such rank"):
            return self.size
        return self.chance.choice(self.ranks) if self.habit("anywhere") else (rank + 1) % self.size

    def fences(self, window):
        first, last = self.pick("assertions", ((0, 0), (0, 0), (MPI["MODE_NOPRECEDE"], MPI["MODE_NOSUCCEED"])))
        for rank in self.ranks:
            for flag in ("NOSTORE", "NOPUT", "NOSUCCEED"):
                first |= MPI[f"MODE_{flag}"] * self.slip(flag)
            if not self.slip("no fence"):
                self.sync(rank, "fence", window, "open", assertion=first)
            if self.habit("meets inside", 0.1):
                self.add(rank, "Barrier", "inside", comm=WORLD)
            self.transfer(rank, window, self.target(rank))
            self.sync(rank, "fence", window, "close", assertion=last | MPI["MODE_NOPRECEDE"] * self.slip("precedes"))
            if self.habit("looks"):
                self.look(rank, window, "after")

    def locks(self, window):
        for rank in self.ranks:
            for _ in range(self.pick("epochs", (1, 3, 5))):
                target, other = self.target(rank), self.chance.choice(self.ranks)
                is_nested = self.habit("nests", 0.15) and (other > target or self.slip("lock order"))
                if not self.slip("no lock"):
                    self.lock(rank, window, target, self.habit("exclusive") and not self.slip("shared"))
                if is_nested:
                    self.lock(rank, window, other, True, "inner")
                self.transfer(rank, window, target)
                if self.habit("flushes", 0.3):
                    self.sync(rank, "flush_local" if self.slip("local") else "flush", window, target=target)
                    self.transfer(rank, window, target)
                if self.habit("holds", 0.1):
                    self.add(rank, "Barrier", "held", comm=WORLD)
                if is_nested:
                    self.sync(rank, "unlock", window, "inner", target=other)
                if not self.slip("no unlock"):
                    self.sync(rank, "unlock", window, target=target)
            if self.habit("looks", 0.2):
                self.lock(rank, window, rank, self.habit("exclusive"), "own")
                self.look(rank, window, "locked")
                self.sync(rank, "unlock", window, "own", target=rank)

    def lock_all(self, window):
        for rank in self.ranks:
            self.sync(rank, "lock_all", window, assertion=MPI["MODE_NOCHECK"] * self.habit("unchecked", 0.3))
            for _ in range(self.pick("rounds", (1, 4))):
                self.transfer(rank, window, target := self.target(rank))
                if self.habit("requests", 0.15):
                    self.operate(rank, "Rget", window, target, rank * PART + 9, request=7, request_at=64)
                    if not self.slip("no wait"):
                        self.add(rank, "Wait", "", request=7, request_at=64)
                if not self.slip("no flush"):
                    flush = self.pick("flush", ("flush", "flush_all"))
                    self.sync(rank, "flush_local_all" if self.slip("local") else flush, window, target=target)
                if self.habit("meets"):
                    self.add(rank, "Barrier", "before", comm=WORLD)
                    if not self.slip("no sync"):
                        self.sync(rank, "sync", window, "before")
                    self.look(rank, window, "between")
                    self.sync(rank, "sync", window, "after")
                    self.add(rank, "Barrier", "after", comm=WORLD)
            self.sync(rank, "unlock_all", window)

    def groups(self, window):
        for rank in self.ranks:
            after, before = (rank + 1) % self.size, (rank - 1) % self.size
            calls = [("post", [rank if self.slip("group") else before]), ("start", [after])]
            for name, group in calls[::-1] if self.slip("start first") else calls:
                self.sync(rank, name, window, group=group)
            self.transfer(rank, window, after)
            self.sync(rank, "complete", window)
            if self.habit("tests"):
                self.sync(rank, "test", window, state=State.IDLE)
                self.sync(rank, "test", window, flag=1)
            else:
                self.sync(rank, "wait", window)
            self.look(rank, window, "after")

    def counter(self, window):
        """A mutex that is made of an atomic operation guards one word."""
        name = self.pick("atomic", ("Fetch_and_op", "Compare_and_swap", "Get_accumulate"))
        for rank in self.ranks:
            self.lock(rank, window, 0, self.habit("exclusive", 0.2))
            for step in ("acquire", "use", "release") if self.habit("guards") else ("acquire",):
                if step == "use":
                    self.operate(rank, "Put", window, 0, 0)
                elif not self.slip(f"no {step}"):
                    self.operate(rank, name, window, 0, PART - 1, step)
                self.sync(rank, "flush", window, step, target=0)
            self.sync(rank, "unlock", window, target=0)

    def flag(self, window):
        self.lock(0, window, 1, False)
        self.transfer(0, window, 1)
        if not self.slip("no flush"):
            self.sync(0, "flush", window, target=1)
        self.operate(0, "Accumulate", window, 1, PART - 2, "flag", op=MPI["REPLACE"])
        self.sync(0, "unlock", window, target=1)
        for _ in range(self.chance.randint(1, 2)):
            self.touch(1, "poll", self.address(1, window, PART - 2), Mode.VOLATILE * self.habit("volatile"))
            if self.habit("works meanwhile", 0.3):
                self.lock(1, window, 0, False, "meanwhile")
                self.operate(1, "Put", window, 0, PART + 8, "meanwhile")
                self.sync(1, "unlock", window, "meanwhile", target=0)
        self.touch(1, "use", self.address(1, window, 0))

    def talk(self, window):
        """Each rank tells the next that its data has arrived."""
        for rank in self.ranks:
            after, before, tag = (rank + 1) % self.size, (rank - 1) % self.size, self._pass * self.habit("tags", 0.2)
            sent = {"sendbuf": _MESSAGES, "sendcount": 1, "sendtype": LONG, "dest": after, "sendtag": tag}
            buffer = self.address(rank, window, before * PART) if self.slip("into window") else _MESSAGES + WORD
            awaited = {"recvbuf": buffer, "recvcount": 1, "recvtype": LONG, "source": before, "recvtag": tag}
            status = {"statuses": [before, tag, 0]}
            if self.habit("nonblocking"):
                self.add(rank, "Irecv", "", comm=WORLD, request=9, request_at=72, **awaited)
            self.lock(rank, window, after, self.habit("exclusive", 0.2))
            self.transfer(rank, window, after)
            if is_early := self.slip("early message"):
                self.add(rank, "Send", "early", comm=WORLD, **sent)
            self.sync(rank, "unlock", window, target=after)
            if not is_early:
                self.add(rank, "Send", "", comm=WORLD, **sent)
            if self.habit("crosses", 0.2):
                self.add(rank, "Barrier", "crossed", comm=WORLD)
            if self.habit("nonblocking"):
                self.add(rank, "Wait", "", request=9, request_at=72, **status)
            else:
                self.add(rank, "Recv", "", comm=WORLD, **awaited, **status)
            self.touch(rank, "use", self.address(rank, window, before * PART))

    def requests(self, window):
        """A library may give one handle to all requests, and a program may copy it."""
        count, is_shared = self.pick("count", (1, 2, 3)), self.habit("one handle")
        handles = [7 + index * (not is_shared) for index in range(count)]
        for rank in self.ranks:
            self.sync(rank, "lock_all", window)
            for _ in range(self.pick("rounds", (1, 5))):
                target, name = self.target(rank), self.pick("operation", ("Rget", "Rget", "Rput", "Raccumulate"))
                for index, handle in enumerate(handles):
                    word = rank * PART + (0 if self.slip("word twice") else index + 3 * self.chance.randrange(2))
                    variable = 8 if self.habit("copies", 0.2) else 64 + 4 * index
                    self.operate(rank, name, window, target, word, index, request=handle, request_at=variable)
                if self.slip("early use"):
                    self.touch(rank, "early", (_RESULTS if name == "Rget" else _DATA) + WORD * (word + 64 * target), 1)
                self._wait(rank, handles)
                if name != "Rget" and not self.slip("no flush"):
                    self.sync(rank, "flush", window, target=target)
            self.sync(rank, "unlock_all", window)

    def _wait(self, rank, handles):
        way, array = self.pick("wait", ("Wait", "Test", "Waitall", "Waitany")), {"requests": handles, "requests_at": 64}
        if way == "Waitall":
            self.add(rank, way, "", count=len(handles), **array)
        for index, handle in enumerate(handles[: -1 if self.slip("no wait") else None] * (way != "Waitall")):
            if way == "Test":
                self.add(rank, way, "", request=handle, request_at=64 + 4 * index, state=State.IDLE)
            left = array | {"requests": [MPI["REQUEST_NULL"]] * index + handles[index:]}
            self.add(rank, way, "", request=handle, request_at=64 + 4 * index, index=index, flag=1, **left)

    def heap(self, window):
        for rank in self.ranks:
            for _ in range(self.pick("blocks", (1, 4))):
                target, words = self.target(rank), self.chance.choice((2, 3)) if self.habit("sizes") else 2
                release = _HEAP + 1024, WORD * (1 if self.slip("small") else words), Cause.FREED, 1
                self.lock(rank, window, target, False)
                for index in range(words):
                    name = self.pick("operation", ("Put", "Get"))
                    self.operate(rank, name, window, target, rank * PART + index, origin=release[0] + WORD * index)
                self.operate(
                    rank,
                    "Put",
                    window,
                    target,
                    rank * PART + 4,
                    "wide",
                    origin=_HEAP + 2048,
                    origin_count=2,
                    target_count=2,
                )
                if is_early := self.slip("early free"):
                    self.add(rank, Kind.RELEASE, "early", *release)
                self.sync(rank, "unlock", window, target=target)
                if not is_early:
                    self.add(rank, Kind.RELEASE, "", *release)
                self.add(rank, Kind.RELEASE, "wide", _HEAP + 2048, WORD * (1 if self.slip("short") else words), 0, 1)

    def chat(self, window):
        """Messages beside operations that they need not order."""
        for _ in range(self.pick("rounds", (1, 12))):
            shift, tag = self.chance.randrange(1, self.size) if self.habit("anyone") else 1, self._pass
            for rank in self.ranks:
                sender = (rank - shift) % self.size
                self.lock(rank, window, target := self.target(rank), False)
                self.transfer(rank, window, target)
                self.sync(rank, "unlock", window, target=target)
                sent = {"sendbuf": _MESSAGES, "sendcount": 1, "sendtype": LONG, "dest": (rank + shift) % self.size}
                buffer = self.address(rank, window, 0) if self.slip("into window") else _MESSAGES + WORD
                source = MPI["ANY_SOURCE"] if self.habit("wildcard") else sender
                awaited = {"recvbuf": buffer, "recvcount": 1, "recvtype": LONG, "source": source, "recvtag": tag}
                self.add(rank, "Sendrecv", "", comm=WORLD, sendtag=tag, statuses=[sender, tag, 0], **sent, **awaited)
                if self.habit("broadcasts", 0.3):
                    self.add(rank, "Bcast", "", comm=WORLD, buffer=_MESSAGES, count=1, datatype=LONG, root=0)

    def attaching(self, window):
        if self.flavors[window] == "dynamic":
            for name in ("detach", "attach"):
                if not self.slip(f"no barrier before {name}"):
                    self.barrier(name)
                for rank in self.ranks:
                    self.sync(rank, name, window, base=self.address(rank, window, 0), size=self.size * PART * WORD)
        self.barrier("attached")
        self.locks(window)

    def threads(self, window):
        """Two threads of each rank put to words of their own, with or without a record of their start and end."""
        self._has_threads, is_seen = True, self.habit("instrumented")
        for rank in self.ranks:
            is_own_epoch, helper = self.habit("own locks", 0.3), 1 + self._pass * is_seen
            if not is_own_epoch:
                self.sync(rank, "lock_all", window)
            if is_seen:
                self.add(rank, Kind.THREAD, "", 0, Step.CREATE, 77, 0)
                self.add(rank, Kind.THREAD, "", helper, Step.BEGIN, 77, 0)
            for _ in range(self.pick("rounds", (2, 8))):
                self._thread = helper * (index := self.chance.randrange(2))
                target = (rank + index * self.habit("two targets")) % self.size
                if is_own_epoch:
                    self.lock(rank, window, target, False)
                word = rank * PART + (0 if self.slip("one word") else 4 * index + self.chance.randrange(4))
                self.operate(rank, self.pick("operation", ("Put", "Get", "Accumulate")), window, target, word)
                if is_own_epoch or self.habit("flushes"):
                    self.sync(rank, "unlock" if is_own_epoch else "flush", window, target=target)
            self._thread = 0
            if is_seen and not self.slip("no join"):
                self.add(rank, Kind.THREAD, "", 0, Step.JOIN, 77, 0)
            if not is_own_epoch:
                self.sync(rank, "unlock_all", window)

    def _make_windows(self):
        self.each("Init", "")
        size = self.size * PART * WORD
        for window, flavor in enumerate(self.flavors):
            name = {"shared": "Win_allocate_shared", "dynamic": "Win_create_dynamic"}.get(flavor, f"Win_{flavor}")
            members = list(self.ranks)[:: -1 if window and self._is_reversed else 1]
            self.each("Comm_split", window, comm=WORLD, newcomm=50 + window, members=members)
            segments = [number for rank in self.ranks for number in (self.address(rank, window, 0), size)]
            info = self.chance.choice(({},) * 12 + ({"accumulate_ops": "same_op"}, {"accumulate_ordering": "none"}))
            for rank in self.ranks:
                memory = dict.fromkeys(("base", "baseptr"), self.address(rank, window, 0)) | {"size": size}
                given = {"disp_unit": WORD, "comm": 50 + window, "info": info, "win": window + 1, "segments": segments}
                self.add(rank, name, window, **memory, **given)
                if flavor == "dynamic":
                    self.sync(rank, "attach", window, window, **memory)
        self.barrier("first")

    def _break_off(self):
        """All ranks stop at about one point, perhaps inside a call."""
        share, self.timeout = self.chance.uniform(0.5, 1), self.chance.choice((None, 5))
        for records in self.records:
            del records[int(share * len(records)) + self.chance.randint(0, 3) :]
            name, line, fields, thread = records[-1]
            if self.timeout and not isinstance(name, Kind) and not isinstance(fields.get("origin"), np.ndarray):
                records[-1] = name, line, fields | {"state": State.ENTERED}, thread
