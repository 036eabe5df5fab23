"""Handlers get the errors that CPython gives them: of lazy iterators, unbound names, assertions and attribute hooks."""

import pytest

from rmacheck.model.findings import Severity
from rmacheck.scan.driver import ScanOptions, scan

HEAD = "import dataclasses\nn = 0\n"
# Each leaves a number in `n`.
KNOWN = [
    "d = {1: 2}\ng = (d[k] for k in [1, 5])\ntry: n = sum(g)\nexcept KeyError: n = 7",
    "d = {1: 2}\ng = (d[k] for k in [1, 5])\ntry: list(g)\nexcept KeyError: n = 7",
    "d = {1: 2}\ntry: g = (d[k] for k in [1, 5])\nexcept KeyError: n = 7",
    "d = {1: 2}\ntry: n = next(d[k] for k in [1, 5])\nexcept KeyError: n = 7",
    "d = {1: 2}\ntry: n = int(any(d[k] for k in [1, 5]))\nexcept KeyError: n = 7",
    "d = {1: 0}\ntry: n = int(any(d[k] for k in [1, 5]))\nexcept KeyError: n = 7",
    "d = {1: 2}\ntry:\n for x in (d[k] for k in [1, 5]): n += x\nexcept KeyError: n += 7",
    "d = {1: 2}\ntry: n = sum(d[k] for k in [1, 5])\nexcept KeyError: n = 7",
    "def f(l): return (int(x) for x in l)\ntry: list(f(['1', 'x']))\nexcept ValueError: n = 7",
    "def f(l): return (int(x) for x in l)\ntry: n = next(f(['1', 'x']))\nexcept ValueError: n = 7",
    "g = map(int, ['1', 'x'])\ntry: list(g)\nexcept ValueError: n = 7",
    "try: g = (x for x in {}[1])\nexcept KeyError: n = 7",
    "g = ({}[x] for x in [1])\nh = (x for x in g)\ntry: list(h)\nexcept KeyError: n = 7",
    "g = ({}[x] for x in [1])\ntry: next(g)\nexcept KeyError: n = 7",
    "g = ({}[x] for x in [1])\ntry: a, = g\nexcept KeyError: n = 7",
    "g = (x.k for x in [None])\ntry: list(g)\nexcept AttributeError: n = 7",
    "g = (len(x) for x in [1])\ntry: list(g)\nexcept TypeError: n = 7",
    "def f(l):\n for x in l: yield x.k\ntry: list(f([None]))\nexcept AttributeError: n = 7",
    "def f(l):\n for x in l: yield l[x]\ntry: any(f([0, 5]))\nexcept IndexError: n = 7",
    "def f(l):\n for x in l: yield l[x]\ntry: any(f([1, 5]))\nexcept IndexError: n = 7",
    "try: k\nexcept NameError: n = 7\nk = 1",
    "k = 1\ntry: k\nexcept NameError: n = 7",
    "k = 1\ndel k\ntry: k\nexcept NameError: n = 7",
    (
        "def f():\n global cache\n try: cache\n except NameError:\n  cache = 1\n  return 5\n return 2\n"
        "n = 10 * f() + f()"
    ),
    "def f():\n try: k\n except UnboundLocalError: return 5\n k = 1\n return 2\nn = f()",
    "try: f\nexcept NameError: n = 7\ndef f(): pass",
    "try: os\nexcept NameError: n = 7\nimport os",
    "try: raise OSError\nexcept OSError as e: pass\ntry: e\nexcept NameError: n = 7",
    "for i in range(3):\n try: prev\n except NameError: n += 1\n prev = i",
    "try: assert n == 1\nexcept AssertionError: n = 7",
    "try: assert n == 0\nexcept AssertionError: n = 7",
    "def f(k): assert k > 1, 'small'\ntry: f(1)\nexcept AssertionError: n = 7",
    "def f(k):\n try: assert k\n finally: l.append(1)\nl = []\ntry: f(0)\nexcept AssertionError: n = len(l)",
    "def f():\n yield 1\n assert False\ntry: n = next(f())\nexcept AssertionError: n = 7",
    "def f():\n yield 1\n assert False\ntry: list(f())\nexcept AssertionError: n = 7",
    "import contextlib\nwith contextlib.suppress(AssertionError):\n assert n\n n = 3",
    "class A:\n k = 1\n def __getattribute__(s, name): return 5\nn = A().k",
    (
        "class A:\n def __init__(s): s.k = 2\n"
        " def __getattribute__(s, name): return 2 * object.__getattribute__(s, name)\nn = A().k"
    ),
    (
        "class A:\n def __init__(s): s.k = 2\n"
        " def __getattribute__(s, name): return 2 * super().__getattribute__(name)\nclass B(A): pass\n"
        "n = getattr(B(), 'k')"
    ),
    "class A:\n def __getattribute__(s, name): raise AttributeError(name)\n k = 1\nn = 2 + hasattr(A(), 'k')",
    "class A:\n def __getattr__(s, name): raise AttributeError(name)\nn = 2 + hasattr(A(), 'k')",
    "class A:\n def __getattr__(s, name): raise AttributeError(name)\nn = getattr(A(), 'k', 4)",
    (
        "class A:\n def __getattribute__(s, name): raise AttributeError(name)\n"
        " def __getattr__(s, name): return 6\n k = 1\nn = A().k"
    ),
    (
        "class A:\n def __getattribute__(s, name): return object.__getattribute__(s, name)\n"
        " def __getattr__(s, name): return 6\nn = A().k"
    ),
    (
        "class A:\n def __getattribute__(s, name): return object.__getattribute__(s, name)\ntry: A().k\n"
        "except AttributeError: n = 7"
    ),
    "class A:\n def __getattribute__(s, name): return object.__getattribute__(s, name)\nn = 2 + hasattr(A(), 'k')",
    (
        "class A:\n @property\n def k(s): raise AttributeError\n def __getattr__(s, name): return 6\n"
        "try: n = A().k\nexcept AttributeError: n = 7"
    ),
    (
        "l = []\nclass A:\n def __getattribute__(s, name):\n  l.append(name)\n"
        "  return object.__getattribute__(s, name)\n def f(s): return 1\n def __len__(s): return 1\na = A()\n"
        "a.f(); len(a)\nn = len(l)"
    ),
    "class A:\n def __delattr__(s, name): pass\na = A()\na.k = 1\ndel a.k\nn = 2 + hasattr(a, 'k')",
]
RIGHT_OR_IN_DOUBT = [
    "g = (1 // x for x in [1, 0])\ntry: list(g)\nexcept ZeroDivisionError: n = 7",
    "d = {}\ng = (d[x] for x in [1])\nd[1] = 4\ntry: list(g)\nexcept KeyError: n = 7",
    "try: xrange\nexcept NameError: n = 7",
    "try: get_ipython(); n = 3\nexcept NameError: n = 7",
    "try: unicode\nexcept: n = 7",
    "def f(): return missing\ntry: f()\nexcept NameError: n = 7",
    "globals()['k'] = 1\ntry: k\nexcept NameError: n = 7",
    "import os\nn = 3\ntry: assert os.getpid() < 0\nexcept AssertionError: n = 7",
    "import os\nn = 3\nk = os.getpid() < 0\ntry:\n assert k\n n = 4\nexcept AssertionError: n = 7",
    "import os\ndef f(k): assert k < 0\ntry: f(os.getpid())\nexcept AssertionError: n = 7",
    "class M(type):\n def __getattribute__(c, name): return 5\nclass A(metaclass=M): k = 1\nn = A.k",
    (
        "@dataclasses.dataclass\nclass A:\n k: int\n"
        " def __getattribute__(s, name): return 5 if name == 'k' else object.__getattribute__(s, name)\n"
        "n = dataclasses.astuple(A(1))[0] + dataclasses.replace(A(1)).__dict__['k']"
    ),
    "import numpy\ng = (int(x) for x in ['1', 'x'])\ntry: numpy.fromiter(g, int)\nexcept ValueError: n = 7",
    "g = ({}[x] for x in [1])\ntry: 1 in g\nexcept KeyError: n = 7",
    "import os\nif os.getpid() < 0: k = 1\ntry: k\nexcept NameError: n = 7",
    "import os\ng = ({}[x] for x in [1] if os.getpid())\ntry: list(g)\nexcept KeyError: n = 7",
]


def errors(folder, body, beyond):
    """For a Put to the only byte of a window if `n` is as in CPython, or some way beyond it."""
    names = {}
    exec(HEAD + body, names)
    put = f"win.Put(bytearray(1), 0, n - {names['n']} + {beyond})"
    use = f"win = MPI.Win.Allocate(1)\nwin.Lock(0)\n{put}\nwin.Unlock(0)\nwin.Free()\n"
    (folder / "a.py").write_text(f"from mpi4py import MPI\n{HEAD}{body}\n{use}")
    report = scan([str(folder / "a.py")], ScanOptions(rules=frozenset({"out-of-bounds"}), ranks=1))
    assert not report.skipped
    return [each for each in report.findings if each.severity is Severity.ERROR]


@pytest.mark.parametrize("body", KNOWN + RIGHT_OR_IN_DOUBT)
def test_right_program_has_no_error(body, tmp_path):
    assert not errors(tmp_path, body, 0)


@pytest.mark.parametrize("body", KNOWN)
def test_one_byte_further_is_found(body, tmp_path):
    assert errors(tmp_path, body, 1)
