"""The C library's functions on raw memory."""

from __future__ import annotations

from rmacheck.analysis.effects import Behaviour
from rmacheck.interpreter import arithmetic
from rmacheck.interpreter.contents import UNINITIALIZED_FILL, ZERO_FILL, Fill, forgotten_fill
from rmacheck.interpreter.instructions import as_number
from rmacheck.interpreter.library.registry import LibraryCall, model
from rmacheck.interpreter.rank import Rank
from rmacheck.interpreter.unseen import call_unseen
from rmacheck.interpreter.values import UNINITIALIZED, Pointer, Value
from rmacheck.ir.expressions import POINTER
from rmacheck.model.memory import Death, Storage
from rmacheck.model.numbers import Affine, Number, less

PAGE_SIZE = 4096


def on_devices(names: str) -> list[str]:
    return [runtime + name for runtime in ("cuda", "hip") for name in names.split()]


def argument(rank: Rank, call: LibraryCall, index: int) -> Value:
    """Unknown if it was left out, as C allows without a prototype."""
    return call.arguments[index] if index < len(call.arguments) else rank.symbols.fresh()


def number(rank: Rank, call: LibraryCall, index: int) -> Number:
    return as_number(rank, argument(rank, call, index))


def product(rank: Rank, call: LibraryCall, first: int) -> Number:
    """That of two neighbouring arguments, such as a count and an item's size."""
    factors = argument(rank, call, first), argument(rank, call, first + 1)
    return as_number(rank, arithmetic.binary(rank.symbols, "*", *factors))


def touch(rank: Rank, call: LibraryCall, index: int, size: Number, *, is_store: bool) -> Pointer | None:
    """Give the event of an access through an argument, and return where that points."""
    at = rank.heap.pointer(argument(rank, call, index))
    if at is None or less(0, size) is False:
        return None
    rank.access(at, size, is_store, call.text(index) or call.name)
    return at


def new_block(rank: Rank, size: Number | None, fill: Fill = UNINITIALIZED_FILL) -> Pointer:
    block = rank.heap.allocate(size, Storage.HEAP, fill=fill)
    block.made_at = rank.site()
    return Pointer(block)


@model("malloc", "valloc", "_mm_malloc", "operator new", "operator new[]", does=Behaviour.READS)
def allocate(rank: Rank, call: LibraryCall) -> Value:
    return new_block(rank, number(rank, call, 0))


@model("aligned_alloc", "memalign", does=Behaviour.READS)
def allocate_aligned(rank: Rank, call: LibraryCall) -> Value:
    return new_block(rank, number(rank, call, 1))


@model("calloc", does=Behaviour.READS)
def allocate_zeroed(rank: Rank, call: LibraryCall) -> Value:
    return new_block(rank, product(rank, call, 0), ZERO_FILL)


@model(
    "posix_memalign",
    *on_devices("Malloc MallocHost MallocManaged HostAlloc HostMalloc"),
    does=Behaviour.WRITES,
)
def allocate_into(rank: Rank, call: LibraryCall) -> Value:
    if (holder := rank.heap.pointer(argument(rank, call, 0))) is not None:
        rank.heap.store(holder, POINTER.size, new_block(rank, number(rank, call, 2 if "posix" in call.name else 1)))
    return 0


@model("mmap", does=Behaviour.READS)
def map_pages(rank: Rank, call: LibraryCall) -> Value:
    """At an address of the caller's, the pages may be part of a larger mapping."""
    if argument(rank, call, 0) != 0:
        return rank.symbols.forgotten("the result of `mmap`")
    return new_block(rank, _in_pages(number(rank, call, 1)), forgotten_fill())


@model("munmap", does=Behaviour.READS)
def unmap_pages(rank: Rank, call: LibraryCall) -> Value:
    at, size = argument(rank, call, 0), _in_pages(number(rank, call, 1))
    if isinstance(at, Pointer) and at.offset == 0 and size is not None and size == at.block.size:
        rank.release(at.block, Death.FREED)
    return 0


def _in_pages(size: Number) -> int | None:
    return size + -size % PAGE_SIZE if isinstance(size, int) else None


@model("realloc", does=Behaviour.READS)
def reallocate(rank: Rank, call: LibraryCall) -> Value:
    size = number(rank, call, 1)
    moved = new_block(rank, size)
    if (old := rank.heap.pointer(argument(rank, call, 0))) is not None:
        kept = size if less(size, old.block.size) else old.block.size
        rank.heap.write(moved, kept, rank.heap.read(old, kept))
        moved.block.element = old.block.element
        rank.release(old.block, Death.REALLOCATED)
    return moved


@model(
    "free",
    "_mm_free",
    "operator delete",
    "operator delete[]",
    *on_devices("Free FreeHost HostFree"),
    does=Behaviour.READS,
)
def free(rank: Rank, call: LibraryCall) -> Value:
    if (at := rank.heap.pointer(argument(rank, call, 0))) is not None:
        rank.release(at.block, Death.FREED)
    return 0


@model("memcpy", "memmove", does=Behaviour.WRITES)
def copy(rank: Rank, call: LibraryCall) -> Value:
    size = number(rank, call, 2)
    source = touch(rank, call, 1, size, is_store=False)
    if (destination := touch(rank, call, 0, size, is_store=True)) is not None:
        if source is None:
            rank.heap.forget(destination, size, spare_references=True)
        else:
            rank.heap.write(destination, size, rank.heap.read(source, size))
    return argument(rank, call, 0)


@model("__rmacheck_relocate", does=Behaviour.WRITES)
def relocate(rank: Rank, call: LibraryCall) -> Value:
    destination, source = (rank.heap.pointer(value) for value in call.arguments[:2])
    if destination is not None and source is not None:
        size = number(rank, call, 2)
        rank.heap.write(destination, size, rank.heap.read(source, size))
    return 0


@model("memset", "bzero", does=Behaviour.WRITES)
def fill(rank: Rank, call: LibraryCall) -> Value:
    byte, size = (0, number(rank, call, 1)) if call.name == "bzero" else (number(rank, call, 1), number(rank, call, 2))
    if (at := touch(rank, call, 0, size, is_store=True)) is not None:
        if byte == 0 and isinstance(at.offset, int) and isinstance(size, int):
            rank.heap.cover(at.block, Fill(at.offset, at.offset + size, 0))
        else:
            rank.heap.forget(at, size, spare_references=True)
    return argument(rank, call, 0)


@model("memcmp", does=Behaviour.READS)
def compare(rank: Rank, call: LibraryCall) -> Value:
    for index in range(2):
        touch(rank, call, index, number(rank, call, 2), is_store=False)
    return rank.symbols.fresh()


@model("__rmacheck_may_set", does=Behaviour.READS)
def set_if_unset(rank: Rank, call: LibraryCall) -> Value:
    """For a variable that is given to what may be a macro. One that holds nothing yet is there to be set."""
    at = rank.heap.pointer(argument(rank, call, 0))
    if at is not None and isinstance(at.offset, int):
        size, value = at.block.contents.cells.get(at.offset) or (at.block.size, rank.heap.load(at, 1))
        if value is UNINITIALIZED or (size == POINTER.size and value == 0):
            rank.heap.forget(at, size, spare_references=True)
    return 0


@model("__rmacheck_read", does=Behaviour.READS)
def read(rank: Rank, call: LibraryCall) -> Value:
    touch(rank, call, 0, number(rank, call, 1), is_store=False)
    return 0


@model("fwrite", does=Behaviour.READS)
def write_items(rank: Rank, call: LibraryCall) -> Value:
    touch(rank, call, 0, product(rank, call, 1), is_store=False)
    return argument(rank, call, 2)


def _is_posix(call: LibraryCall) -> bool:
    """Whether a `read` or `write` is given a file, bytes and their count, unlike something else of that name."""
    return len(call.arguments) == 3 + call.name.startswith("p") and isinstance(call.arguments[2], int | Affine)


@model("write", "pwrite", does=Behaviour.READS)
def write_bytes(rank: Rank, call: LibraryCall) -> Value:
    if _is_posix(call):
        touch(rank, call, 1, number(rank, call, 2), is_store=False)
    else:
        rank.access_unseen(call.arguments, f"it is given to `{call.name}`", may_store=False)
    return rank.symbols.fresh()


@model("read", "pread", "__rmacheck_overwrite", does=Behaviour.WRITES)
def read_bytes(rank: Rank, call: LibraryCall) -> Value:
    if call.name == "read" and not _is_posix(call):
        return call_unseen(rank, call.arguments, "it is given to `read`", call.read_only, may_communicate=False)
    index = int(call.name.endswith("read"))
    if (at := touch(rank, call, index, size := number(rank, call, index + 1), is_store=True)) is not None:
        rank.heap.forget(at, size, spare_references=True)
    return rank.symbols.fresh()
