"""Threads, locks and atomics. In a shared window's memory, the last two also order ranks."""

from __future__ import annotations

from rmacheck.interpreter.library.c_memory import argument
from rmacheck.interpreter.library.registry import LibraryCall, model
from rmacheck.interpreter.rank import Rank
from rmacheck.interpreter.threads import follow_other_threads, synchronize
from rmacheck.interpreter.unseen import call_unseen
from rmacheck.interpreter.values import Value
from rmacheck.model.events import ThreadAction, UnseenCommunication
from rmacheck.model.memory import Storage

_FENCES = """__atomic_thread_fence __c11_atomic_thread_fence __sync_synchronize _mm_lfence _mm_mfence _mm_sfence
atomic_thread_fence"""
_PTHREADS = """attr_destroy attr_init attr_setdetachstate attr_setstacksize barrier_destroy barrier_init barrier_wait
barrierattr_init barrierattr_setpshared cancel cond_broadcast cond_destroy cond_init cond_signal cond_timedwait
cond_wait condattr_init condattr_setpshared detach equal getspecific key_create key_delete mutex_destroy mutex_init
mutex_timedlock mutex_trylock mutexattr_destroy mutexattr_init mutexattr_setpshared mutexattr_settype rwlock_destroy
rwlock_init rwlock_rdlock rwlock_tryrdlock rwlock_trywrlock rwlock_unlock rwlock_wrlock self setaffinity_np setspecific
spin_destroy spin_init spin_lock spin_trylock spin_unlock yield"""


@model(*_FENCES.split())
def fence_memory(rank: Rank, call: LibraryCall) -> Value:
    synchronize(rank, ThreadAction.MEMORY_FENCE)
    return 0


@model("pthread_create", "pthread_join")
def run_thread(rank: Rank, call: LibraryCall) -> Value:
    """What a thread does is analysed apart, as an entry."""
    call_unseen(rank, call.arguments, "another thread may use it", may_use_any_window=True)
    return 0


@model("pthread_mutex_lock", "pthread_mutex_unlock")
def use_mutex(rank: Rank, call: LibraryCall) -> Value:
    _order_ranks(rank, argument(rank, call, 0))
    if rank.strand.team is not None:
        action = ThreadAction.UNLOCK if "unlock" in call.name else ThreadAction.LOCK
        synchronize(rank, action, rank.heap.pointer(argument(rank, call, 0)))
    return 0


@model("__rmacheck_synchronize")
def use_atomic_object(rank: Rank, call: LibraryCall) -> Value:
    _order_ranks(rank, argument(rank, call, 0))
    follow_other_threads(rank)
    return 0


@model("__rmacheck_atomic", *(f"pthread_{name}" for name in _PTHREADS.split()))
def synchronize_somehow(rank: Rank, call: LibraryCall) -> Value:
    _order_ranks(rank, argument(rank, call, 0))
    return call_unseen(rank, call.arguments, "it is handed to an atomic or a lock", may_communicate=False)


def _order_ranks(rank: Rank, address: Value) -> None:
    if (at := rank.heap.pointer(address)) is not None and at.block.storage is Storage.WINDOW:
        rank.emit(UnseenCommunication(rank=rank.index, site=rank.site()))
