"""CPython and NumPy as the oracle: what a scan works out for a generated expression is right, or else unknown."""

import random
import re
from collections import defaultdict, deque

import numpy as np
import pytest

from rmacheck.scan.driver import ScanOptions, scan

DTYPES = ["'f8'", "'i4'", "np.int16", "complex", "'u1'", "[('a', 'i4'), ('b', 'f8')]", "np.dtype('i1, f4', align=True)"]
INTEGERS = """
    {n} + {n}|{n} - {n}|{n} * {n}|{n} // {k}|{n} % {k}|{n} // -{k}|{n} % -{k}|-{n}|~{n}|{k} ** 2|pow({k}, 3)|{n} << {k}
    |{n} >> {k}|{n} & {n}|{n} ^ {n}|abs({n})|min({n}, {n})|max({l})|sum({l})|len({l})|{l}[0]|{l}[-1]|int({n} / {k})
    |round({n} / 2)|divmod({n}, {k})[1]|({n} if {k} < {k} else {n})|({k} - 2 and {n})|({k} - 2 or {n})
    |int({n} <= {n} < {n})|int({n} in {l})|len(range({n}, {n}, -{k}))|len(set({l}))
    |len(set({l}) - set({l}))|sorted({l}, reverse=True)[0]
    |dict(zip('abc', {l})).get('b', {n})|deque({l}).popleft()|defaultdict(int)[{n}]|next(iter({l}))|list(set({l}))[0]
    |set({l}).pop()|int(np.prod([{k}, {k}]))|int(np.cumsum({l})[-1])|int(np.array({l})[::-1][0])
    |int(np.arange({k}).sum())|int(np.ceil({n} / {k}))|int(np.argmax({l}))|int(np.linspace(0, {n}, 4, dtype=int)[1])
    |np.tile({v}, {k}).nbytes|np.concatenate([{v}, {v}]).shape[0]|np.pad({v}, {k}).size|({v} @ {v}.T).size
    |int(np.roll({l}, {n})[0])|max(zip({l}, {l}))[1]|{l}.count({n})|{n}.bit_length()|np.sort({v}).strides[0]
    |int(np.array({l}, 'i1')[0] * np.int8(100))|int(np.array({l})[[0, -1]][1])|int((np.array({l}) > {n}).sum())
    |int(np.array({l}, 'f8')[0] / {k})|int(np.array({l}).astype('u1')[0])|int(np.array({l}).astype(bool)[0])
    |{v}.size|{v}.nbytes|{v}.ndim|{v}.shape[-1]|{v}.strides[0]|{v}.itemsize|len({v})|{v}.copy().strides[-1]
    |int({v}.dtype == np.float64)|int({v}.dtype.type is np.intc)|int({l} == tuple({l}))|max({l}, key=abs)
    |np.array({l}, 'i2').max().itemsize|int(np.arange({n}, 200, {k})[::-3][{k}])|{v}.astype('f4', copy=False).nbytes
"""
LISTS = """
    [{n}, {n}, {n}]|list(range({k}))|[x * {k} for x in {l}]|({l} + {l})|({l} * 2)[1:]|{l}[::-2]|sorted({l})
    |list(reversed({l}))|[i + x for i, x in enumerate({l}, {k})]|[*{l}, {n}]|list(map(abs, {l}))
    |list(filter(None, {l}))|sorted({l}, key=abs, reverse=True)|list(range(-9, 9)[{n}::{k}])
"""
VIEWS = """
    {v}[1:]|{v}[::-1]|{v}[::2]|{v}[-2:]|{v}[1]|{v}[..., -1]|{v}[:, 1:3]|{v}[None]|{v}.T|{v}[3:0:-2]|{v}.reshape(-1)
    |{v}.ravel()|{v}.reshape(2, -1)|{v}.swapaxes(0, -1)|np.moveaxis({v}, 0, -1)|np.flip({v}, 0)|np.squeeze({v})
    |{v}.view('u1')|{v}.real|{v}.imag|{v}['b']|{v}.diagonal()|np.array_split({v}, 3)[1]|np.atleast_2d({v})
    |np.asarray({v})|np.ascontiguousarray({v})|{v}[[0, 1]]|np.expand_dims({v}, 1)
    |np.asfortranarray({v})|{v}.ravel('K')|{v}.reshape(-1, order='F')|np.hsplit({v}, [1])[1]|np.flipud({v})
    |np.require({v}, None, 'C')
"""
FORMS = {"n": INTEGERS.split("|"), "l": LISTS.split("|"), "v": VIEWS.split("|")}
HEAD = "from collections import defaultdict, deque\nimport numpy as np\nfrom mpi4py import MPI\n"
BIAS = 1 << 40  # so that every number is a displacement past the window's end


def expression(rng, kind, depth, base):
    if kind == "k" or not depth:
        numbers = [rng.randint(-9, 9) for _ in range(3)]
        return {"k": str(rng.randint(1, 5)), "n": f"({numbers[0]})", "l": str(numbers), "v": base}[kind]
    text = re.sub(r"\{(\w)\}", lambda hole: expression(rng, hole[1], depth - 1, base), rng.choice(FORMS[kind]).strip())
    return f"({text})"


def valid(rng, kind, count):
    """Each is the making of an array, an expression, and its value."""
    while count:
        shape = tuple(rng.randint(2, 5) for _ in range(rng.randint(1, 3)))
        making = f"np.zeros({shape}, {rng.choice(DTYPES)}, order={rng.choice('CF')!r})"
        names = {"np": np, "deque": deque, "defaultdict": defaultdict}
        names["base"] = base = eval(making, names)
        text = expression(rng, kind, rng.randint(1, 3), "base")
        try:
            with np.errstate(all="ignore"):
                value = eval(text, names)
        except (IndexError, ValueError, TypeError, AttributeError, OverflowError):
            continue
        if kind == "n" or (isinstance(value, np.ndarray) and value.size and value.ndim):
            count -= 1
            is_view = kind == "v" and np.shares_memory(value, base)
            yield making, text, value if kind == "n" else value.ctypes.data - base.ctypes.data if is_view else None


def displacements(folder, rows):
    """What the scan takes each expression for, or None."""
    lines = [HEAD + "win = MPI.Win.Allocate(0)\nbyte = bytearray(1)\nwin.Lock(0)"]
    lines += (f"base = {making}; win.Put(byte, 0, {BIAS} + {text})" for making, text in rows)
    (folder / "a.py").write_text("\n".join([*lines, "win.Unlock(0)\nwin.Free()\n"]))
    report = scan([str(folder / "a.py")], ScanOptions(rules=frozenset({"out-of-bounds"}), ranks=1))
    assert not report.skipped
    found = {each.location.line: re.search(r"bytes? (\d+) ", each.message) for each in report.findings}
    return [int(match[1]) - BIAS if (match := found.get(line)) else None for line in range(7, 7 + len(rows))]


@pytest.mark.parametrize("seed", range(2))
def test_integers_are_those_of_cpython(seed, tmp_path):
    rows = list(valid(random.Random(seed), "n", 100))
    got = displacements(tmp_path, [row[:2] for row in rows])
    assert [(*row, value) for row, value in zip(rows, got, strict=True) if value not in (None, row[2])] == []
    assert got.count(None) < len(rows) / 3


@pytest.mark.parametrize("seed", range(2))
def test_views_begin_where_those_of_numpy_do(seed, tmp_path):
    """A copy has no known distance from its original."""
    rows = list(valid(random.Random(seed), "v", 100))
    first = "MPI.Get_address({0}[(slice(0, 1),) * {0}.ndim]) - MPI.Get_address(base)"
    got = displacements(tmp_path, [(making, first.format(text)) for making, text, _ in rows])
    assert [(*row, value) for row, value in zip(rows, got, strict=True) if value not in (None, row[2])] == []
    assert got.count(None) < len(rows) / 2
