import random
from itertools import count

import pytest

from rmacheck.interpreter.contents import ZERO_FILL
from rmacheck.interpreter.heap import Heap
from rmacheck.interpreter.symbols import Symbols
from rmacheck.interpreter.values import Pointer
from rmacheck.model.memory import Storage

SIZE = 48


@pytest.mark.parametrize("seed", range(10))
def test_a_load_gives_the_real_bytes_or_an_unknown(seed):
    rng = random.Random(seed)
    heap = Heap(Symbols(), count(1))
    start, real = Pointer(heap.allocate(SIZE, Storage.HEAP, fill=ZERO_FILL)), bytearray(SIZE)
    known = 0
    for _ in range(600):
        size = rng.choice([1, 4, 4, 8])
        at, other = (rng.randrange(0, SIZE - 16, size) for _ in "ab")
        action = rng.choice(["store", "store", "copy", "forget", "load", "load"])
        if action == "store":
            value = rng.randrange(1 << 8 * size - 1)
            heap.store(start + at, size, value)
            real[at : at + size] = value.to_bytes(size, "little")
        elif action == "copy":
            heap.write(start + at, 2 * size, heap.read(start + other, 2 * size))
            real[at : at + 2 * size] = real[other : other + 2 * size]
        elif action == "forget":
            heap.forget(start + at, size)
            real[at : at + size] = rng.randbytes(size)
        elif isinstance(loaded := heap.load(start + at, size), int):
            known += 1
            assert loaded == int.from_bytes(real[at : at + size], "little")
    assert known > 10


def test_a_copy_of_unknown_bytes_equals_them():
    heap = Heap(Symbols(), count(1))
    source, copy = heap.pointer(heap.symbols.fresh()), Pointer(heap.allocate(16, Storage.STACK))
    heap.write(copy + 4, 8, heap.read(source + 20, 8))
    assert heap.load(copy + 8, 4) == heap.load(source + 24, 4)
    assert heap.load(copy + 4, 4) != heap.load(source + 24, 4)


def test_a_pointer_may_be_among_its_own_candidates():
    heap = Heap(Symbols(), count(1))
    start = Pointer(heap.allocate(16, Storage.HEAP))
    symbol, walking = heap.symbols.new()
    symbol.candidates = start, walking + 4
    assert heap.pointer(walking).block.aliases == (start.block,)
