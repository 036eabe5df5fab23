"""In each job, a call that looks like many harmless ones decides the findings."""

import pytest

from benchmarks.traces import RankWriter, TraceWriter
from rmacheck.api.constants import MPI
from rmacheck.trace.format import Kind, Mode
from tests.support.reductions import compare

WORLD, LONG, BASE, DATA = MPI["COMM_WORLD"], MPI["LONG"], 1 << 40, 1 << 32
WORDS, CONTESTED = 64, 0
JOBS = {}


class Rank:
    """One of two. Calls of one name and variant have one site."""

    def __init__(self, writer, number, lines):
        self.number, self._writer, self._lines = number, writer, lines

    def call(self, name, variant="", **fields):
        self._writer.call(name, self._line(name, variant), **{"win": 1, "comm": WORLD} | fields)

    def access(self, word, mode=0):
        self._writer.note(Kind.ACCESS, self._line("access", mode), BASE + 8 * word, BASE + 8 * word + 8, 1, 0, mode)

    def operate(self, name, target, word, variant="", origin=DATA):
        sides = {"origin_count": 1, "origin_type": LONG, "target_count": 1, "target_type": LONG, "datatype": LONG}
        buffers = {"origin": origin, "result": DATA + 8}
        self.call(name, variant, target=target, target_disp=word, op=MPI["SUM"], **sides, **buffers)

    def lock(self, target, kind="SHARED"):
        self.call("Win_lock", kind, lock_type=MPI[f"LOCK_{kind}"], target=target)

    def unlock(self, target):
        self.call("Win_unlock", target=target)

    def epoch(self, target, word=None, kind="SHARED", name="Put"):
        """By default on a word that no other rank uses."""
        self.lock(target, kind)
        self.operate(name, target, 10 + self.number if word is None else word)
        self.unlock(target)

    def tell(self, sender):
        if self.number == sender:
            self.call("Send", sendtype=LONG, dest=1 - sender)
        else:
            self.call("Recv", recvtype=LONG, source=sender, statuses=[sender, 0, 0])

    def _line(self, *site):
        return self._lines.setdefault(site, len(self._lines) + 1)


def gives(*rules):
    return lambda job: JOBS.setdefault(job.__name__, (job, set(rules)))


@gives()
def messages_that_cross_fences_are_still_counted(rank):
    for _ in range(5):
        if rank.number == 0:
            rank.tell(0)
        rank.call("Win_fence")
    for _ in range(5 * rank.number):
        rank.tell(0)
    rank.call("Win_fence", "last")
    rank.tell(0)


@gives("window-race")
def a_collective_is_still_writing_its_result(rank):
    for turn in range(6):
        result = BASE + 8 * CONTESTED if turn == 3 else DATA + 16
        rank.call("Allreduce", sendbuf=DATA + 24, recvbuf=result, count=1, datatype=LONG, op=MPI["SUM"])
        if rank.number == 1:
            rank.epoch(0, CONTESTED, name="Get")
        rank.call("Barrier")


@gives("window-race")
def an_operation_is_in_flight_across_barriers(rank):
    for turn in (0, 1):
        if rank.number == turn:
            rank.lock(0)
            rank.operate("Put", 0, CONTESTED)
        rank.call("Barrier")
    rank.unlock(0)


@gives("out-of-bounds")
def a_lock_is_held_across_every_other_barrier(rank):
    for word in (1, 1, 1, WORDS):
        rank.call("Win_lock_all")
        rank.call("Barrier")
        rank.operate("Get", 0, word)
        rank.call("Win_unlock_all")
        rank.call("Barrier")


@gives("deadlock")
def an_exclusive_lock_is_held_across_barriers(rank):
    if rank.number == 0:
        rank.lock(0, "EXCLUSIVE")
    rank.call("Barrier")
    if rank.number == 1:
        rank.epoch(0)
    rank.call("Barrier")
    if rank.number == 0:
        rank.unlock(0)


@gives("deadlock")
def an_exclusive_lock_is_held_until_its_rival_answers(rank):
    if rank.number == 0:
        rank.lock(0, "EXCLUSIVE")
    rank.tell(0)
    if rank.number == 1:
        rank.epoch(0)
    rank.tell(1)
    if rank.number == 0:
        rank.unlock(0)


@gives()
def the_hand_over_of_a_lock_orders_two_puts(rank):
    if rank.number == 0:
        rank.lock(0, "EXCLUSIVE")
        rank.tell(0)
        rank.epoch(1, CONTESTED)
        rank.unlock(0)
    else:
        rank.tell(0)
        rank.epoch(0)
        rank.epoch(1, CONTESTED)


@gives()
def a_counter_orders_two_puts(rank):
    for name in ("Put", "Fetch_and_op")[:: 1 - 2 * rank.number]:
        rank.epoch(0, CONTESTED + (name != "Put"), name=name)


@gives("out-of-bounds")
def a_stray_write_may_have_set_any_counter(rank):
    if rank.number == 0:
        rank.epoch(0, CONTESTED)
        rank.epoch(0, WORDS, name="Accumulate")
    else:
        rank.epoch(0, name="Fetch_and_op")
        rank.epoch(0, CONTESTED)


@gives("window-race")
def of_two_equal_epochs_only_the_one_after_a_message_races(rank):
    if rank.number == 0:
        rank.epoch(0, CONTESTED)
    rank.tell(0)
    rank.epoch(0, CONTESTED)


@gives("window-race")
def an_operation_between_two_loads_shows_that_they_are_no_poll(rank):
    if rank.number == 0:
        rank.access(CONTESTED)
        rank.epoch(1)
        rank.access(CONTESTED)
    else:
        rank.epoch(0, CONTESTED)


@gives("bad-assertion")
def one_store_of_many_breaks_a_promise(rank):
    for word in (WORDS, WORDS, 5, WORDS):
        rank.access(word, Mode.STORE)
        rank.call("Barrier")
        rank.call("Win_fence", assertion=MPI["MODE_NOSTORE"])
    rank.access(WORDS, Mode.STORE)


@gives("bad-assertion")
def one_get_of_many_breaks_a_promise(rank):
    rank.call("Win_fence", assertion=MPI["MODE_NOSTORE"])
    for word in (WORDS, 5, WORDS + 1):
        rank.operate("Get", 1 - rank.number, 20, origin=BASE + 8 * word)
    rank.call("Win_fence", assertion=MPI["MODE_NOSTORE"])


@gives("origin-race")
def two_gets_of_many_fill_one_buffer(rank):
    rank.lock(0)
    for word in (0, 1, 2, 3, 2, 4):
        rank.operate("Get", 0, 20, origin=DATA + 8 * word)
    rank.unlock(0)


@gives("sync-conflict")
def a_lock_and_a_fenced_put_lie_between_the_same_fences(rank):
    for locks, puts in ((True, False), (False, True), (True, True)):
        rank.call("Win_fence")
        if locks and rank.number == 0:
            rank.epoch(0)
        rank.call("Barrier")
        if puts and rank.number == 1:
            rank.operate("Put", 0, 5, "fenced")
        rank.call("Win_fence")


@pytest.mark.parametrize("name", JOBS)
def test_the_findings_are_kept(name, tmp_path):
    (job, rules), trace, lines = JOBS[name], TraceWriter(tmp_path, 2), {}
    for number in range(2):
        with RankWriter(trace, number) as writer:
            rank = Rank(writer, number, lines)
            rank.call("Win_allocate", size=8 * WORDS, disp_unit=8, baseptr=BASE)
            for _ in range(3):  # these stand for their sites from now on
                for operation in ("Put", "Accumulate", "Fetch_and_op"):
                    rank.epoch(0, name=operation)
                rank.call("Barrier")
            job(rank)
            rank.call("Barrier")
            rank.call("Win_free")
            rank.call("Finalize")
    trace.finish()
    for task_records in (4, 100_000):
        assert compare(tmp_path, task_records)[0].rules == rules
