"""Iterators and views that are used twice or whose source changes, and failed look-ups, give what CPython's do."""

import re

import pytest

from rmacheck.scan.driver import ScanOptions, scan

HEAD = "import dataclasses, functools, itertools, queue\n"
BIAS = 1000
ENDED = "class A:\n def __next__(self):\n  self.is_done = 1\n  raise StopIteration\n"
HOOKED = "class A:\n def __setattr__(self, k, v): "
LOGGED = "def f(x): l.append(x)\n"
LOOKS_UP = "def f(d, k): return d[k]\n"
PLAN = "class A:\n k = 1\n def f(self):\n  for x in 1, 2: yield x * self.k\na = A()\n"
FAILING = "def f(l):\n for k in range(3): yield l[k]\ng = f([5, 6])\n"
STORING = "class A:\n k = 0\n def f(self):\n  for self.k in 1, 2: yield\na = A()\n"
DOWN = (
    "class A:\n def __init__(s, k): s.k = k\n def __iter__(s): return s\n"
    " def __next__(s):\n  if not s.k: raise StopIteration\n  s.k -= 1\n  return s.k\n"
)
MANAGER = (
    "import contextlib\nl = []\n@contextlib.contextmanager\n"
    "def m():\n try: yield\n except OSError: l.append(1)\n else: l.append(2)\n"
)
MAYBE = "import os\nl, d = [3, 4], {3: 1, 4: 2, 5: 3}\nif os.getpid(): "
HOLDER = "class A: pass\na = A()\n"
# Each leaves a number in `n`.
KNOWN = [
    "l = [1, 2]\nfor x in l:\n n += x\n if x == 1: l.append(5)",
    "l = [1, 2, 3, 4]\nfor x in l:\n n += x\n l.remove(x)",
    "l = [1, 2, 3]\nfor i, x in enumerate(l):\n l[2] = 7\n n += x",
    "l = [1, 2]\nl[1], l[0] = l\nn = l[0]",
    "it = iter([1, 2, 3, 4])\nfor x in it:\n n += x * next(it)",
    "it = (x for x in [1, 2, 3, 4])\nfor x in it:\n n += x * next(it)",
    "z = zip([1, 2], [3, 4])\nfor a, b in z: n += a\nfor a, b in z: n += b",
    "z = enumerate([5, 6, 7])\nfor a, b in z: break\nfor a, b in z: n += b",
    "g = (x for x in [1, 2])\nfor x in g: n += x\nfor x in g: n += x",
    "def f():\n yield 1\n yield 2\ng = f()\nfor x in g: n += x\nn += sum(g)",
    "g = itertools.product([1, 2], [3])\nfor a, b in g: n += a\nn += len(list(g))",
    "m = map(abs, [1, 2, 3])\nnext(m)\nn = sum(m)",
    "for i, (a, b) in enumerate(zip(range(900), range(1, 901))): n = i + b",
    "d = {1: 2}\nk = d.keys()\nd[3] = 4\nn = len(k)",
    "d = {1: 2}\nv = d.values()\nd[1] = 4\nn = sum(v)",
    "d = {1: 2, 3: 4}\nfor k, v in d.items():\n d[3] = 9\n n += v",
    "n = sum([], 5)",
    "d = {}\nfor k in 'aab':\n try: d[k] += 2\n except KeyError: d[k] = 1\nn = d['a']",
    "try: n = [1][3]\nexcept LookupError: n = 2",
    "try: n = {3: 4}[3]\nexcept KeyError: n = 2",
    "n = int((1, [2]) == (1, (2,)))",
    "n = 1 if (x for x in []) else 2",
    "it = iter([1, 2])\nwhile True:\n try: n += next(it)\n except StopIteration: break",
    "try: next(x for x in [])\nexcept StopIteration: n = 2",
    f"{ENDED}try: next(A())\nexcept StopIteration: n = 2",
    f"{ENDED}n = next(A(), 3)",
    "l = [1, 2]\ntry:\n while True: n += l.pop()\nexcept IndexError: n += 10",
    "try: [1].pop(1)\nexcept IndexError: n = 2",
    "try: {1: 2}.pop(3)\nexcept KeyError: n = 2",
    "try: n = {1: 2}.pop(3, 4)\nexcept KeyError: n = 2",
    "try: [1].index(3)\nexcept ValueError: n = 2",
    "try: {1}.remove(3)\nexcept KeyError: n = 2",
    "try: int('x')\nexcept: n = 2",
    "try: n = int('7') // 2\nexcept (ValueError, ZeroDivisionError): n = 2",
    "try: queue.Queue().get_nowait()\nexcept queue.Empty: n = 2",
    "n = 1 if queue.Queue() else 2",
    "k = 1\nn = len(str(k) + f'{k}')",
    f"{HOOKED}super().__setattr__(k, 2 * v)\na = A()\na.x = 3\nn = a.x",
    f"{HOOKED}object.__setattr__(self, k, 2 * v)\na = A()\nsetattr(a, 'x', 3)\nn = a.x",
    f"@dataclasses.dataclass\n{HOOKED}self.__dict__[k] = 2 * v\n x: int\nn = A(3).x",
    f"l = []\n@functools.cache\n{LOGGED}f(1), f(2), f(1)\nn = len(l)",
    f"l = []\n@functools.lru_cache(maxsize=1)\n{LOGGED}f(1), f(1), f(2), f(1)\nn = len(l)",
    f"l = []\n@functools.lru_cache()\n{LOGGED}f(1), f(1), f.cache_clear(), f(1)\nn = len(l)",
    "l = [1, 2]\nfor x in itertools.chain(l, [3]): n += x",
    f"{LOOKS_UP}try: f({{}}, 1)\nexcept KeyError: n = 2",
    f"{LOOKS_UP}try: n = f([5], 0)\nexcept IndexError: n = 2",
    f"{LOOKS_UP}def g(): f([], 0)\ntry: g()\nexcept Exception: n = 2",
    f"{LOOKS_UP}def g():\n try: f([], 0)\n except ValueError: return 1\ntry: n = g()\nexcept IndexError: n = 2",
    f"{LOOKS_UP}for k in range(3):\n try: n += f([5, 6], k)\n except IndexError: n += 100",
    f"{LOOKS_UP}for k in range(900):\n try: f({{}}, k)\n except KeyError: n = 3",
    "l = []\ndef f():\n try: l.pop()\n finally: l.append(4)\ntry: f()\nexcept IndexError: n = l[0]",
    "class A:\n def __enter__(s): pass\n def __exit__(s, *e): s.k = 4\na = A()\n"
    "def f():\n with a: int('x')\ntry: f()\nexcept ValueError: n = a.k",
    "class A:\n def __getitem__(s, k): return [1][k]\ntry: A()[1]\nexcept IndexError: n = 2",
    "class A:\n def __getitem__(s, k): raise KeyError(k)\ntry: A()[1]\nexcept KeyError: n = 2",
    "class A:\n def __init__(s, d): d[1] += 1\ntry: A({})\nexcept KeyError: n = 2",
    "def f(it): next(it)\ntry: f(iter([]))\nexcept StopIteration: n = 2",
    "def f(d): del d[1]\ntry: f({})\nexcept KeyError: n = 2",
    "class A:\n def f(s): raise OSError\ntry: A().f()\nexcept OSError: n = 2",
    "class A:\n def f(s): raise NotImplementedError\ntry: A().f()\nexcept NotImplementedError: n = 2",
    "class A:\n @property\n def p(s): return {}[1]\ntry: A().p\nexcept KeyError: n = 2",
    "class A:\n @property\n def p(s): return {1: 5}[1]\ntry: n = A().p\nexcept KeyError: n = 2",
    "class A:\n @property\n def p(s): raise OSError\ntry: A().p\nexcept OSError: n = 2",
    "class A:\n @property\n def p(s): return [][0]\ndef f(): A().p\ntry: f()\nexcept IndexError: n = 2",
    f"{HOOKED}int(v)\ntry: A().k = 'x'\nexcept ValueError: n = 2",
    "class A:\n def __add__(s, k): return [1][k]\ntry: A() + 1\nexcept IndexError: n = 2",
    "class A:\n def __iadd__(s, k): raise OSError\na = A()\ntry: a += 1\nexcept OSError: n = 2",
    "class A:\n def __len__(s): return {}[1]\ntry: len(A())\nexcept KeyError: n = 2",
    "class A:\n def __bool__(s): return {}[1]\ntry: n = 1 if A() else 3\nexcept KeyError: n = 2",
    "class A:\n def __setitem__(s, k, v): [].pop()\ntry: A()[0] = 1\nexcept IndexError: n = 2",
    "class A:\n def __enter__(s): {}[1]\n def __exit__(s, *e): pass\ntry:\n with A(): n = 1\nexcept KeyError: n = 2",
    "try: list(map(lambda k: [1][k], [0, 1]))\nexcept IndexError: n = 2",
    f"{FAILING}try:\n for x in g: n += x\nexcept IndexError: n += 100",
    f"{FAILING}try: n = sum(g)\nexcept IndexError: n = 2",
    f"{FAILING}try: n = next(g) + next(g)\nexcept IndexError: n = 2",
    f"{FAILING}try: next(g), next(g), next(g)\nexcept IndexError: n = 2",
    "def f():\n yield 4\n raise OSError\ng = f()\ntry:\n for x in g: n += x\nexcept OSError: n += 100",
    "k = 1\ndef f(): yield k\ng = f()\nj = 5\nn = sum(g)",
    "def f():\n l = []\n for x in 1, 2:\n  l.append(x)\n  yield len(l)\nn = sum(f())",
    f"{HOLDER}try: a.k\nexcept AttributeError: n = 2",
    f"{HOLDER}a.k = 0\ntry: n = a.k + 1\nexcept AttributeError: n = 2",
    "import contextlib\nwith contextlib.suppress(KeyError):\n n = 1\n {}[1]\n n = 2",
    "import numpy\ntry: numpy.ones((2, 3))[1, 3]\nexcept IndexError: n = 2",
    "import numpy\ntry: numpy.ones((2, 3))[None, 1, 2]\nexcept IndexError: n = 2",
    "try: 'ab'[2]\nexcept IndexError: n = 2",
    f"{MANAGER}with m(): pass\nn = l[0]",
    f"{MANAGER}with m(): raise OSError\nn = l[0]",
    f"{MANAGER}try:\n with m(): raise KeyError\nexcept KeyError: n = 7 + len(l)",
    f"{DOWN}for x in A(3): n += x",
    f"{DOWN}a = A(3)\nfor i, x in enumerate(a, 1): n += i * a.k",
    f"{DOWN}a = A(5)\nfor x, y in zip([1, 2], a): n += x * y\nn += 100 * a.k",
    f"{DOWN}a = A(5)\nfor x, y in zip(a, [1, 2]): n += x * y\nn += 100 * a.k",
    f"{DOWN}a = A(4)\nfor x, y in zip(a, a): n += x * y",
    f"{DOWN}n = sum(map(abs, A(4))) + len(list(A(2)))",
    f"{DOWN}a = A(5)\nn = sum(itertools.islice(a, 2)) + 100 * a.k",
    f"{DOWN}a = A(5)\nfor x in a:\n if x == 3: break\nn = next(a)",
    "class A:\n def __getitem__(s, k): return [4, 5][k]\nfor x in A(): n += x",
    "l = [0, 1, 2]\nfor x in iter(l.pop, 0): n += x",
    "import collections\nq = collections.deque([1, 2, 3], 2)\nq.append(4)\nq.appendleft(5)\nn = 10 * q[0] + q[1]",
    "import collections\nq = collections.deque([1, 2, 3])\nq.rotate(-1)\nn = q[0]",
    "import collections\nd = collections.OrderedDict(a=1, b=2)\nd.move_to_end('a')\nn = d.popitem(last=False)[1]",
    "import operator\nn = operator.itemgetter(1, 0)([3, 4])[0] + operator.attrgetter('start')(range(2, 5))",
    "match (1, [2, 3]):\n case (a,): n = 1\n case (2, b): n = 2\n case (1, [a, b]): n = a * b",
    f"import copy\n{HOLDER}a.l = a.m = [1]\nb = copy.deepcopy(a)\nb.l.append(2)\nn = 10 * len(b.m) + len(a.l)",
    f"import copy\n{HOLDER}a.l = [1]\nb = copy.copy(a)\nb.l.append(2)\nb.l = 0\nn = len(a.l)",
    "@dataclasses.dataclass\nclass A:\n x: int = 3\n y: int = 4\nn = sum(f.default for f in dataclasses.fields(A))",
    "try: len(5)\nexcept TypeError: n = 2",
    "try: n = len([5])\nexcept TypeError: n = 2",
    "try: a, b = 5\nexcept TypeError: n = 2",
    "try: int(None)\nexcept (TypeError, ValueError): n = 2",
    "try: a, b = 1, 2, 3\nexcept ValueError: n = 2",
    "try: max([])\nexcept ValueError: n = 2",
    "try: [][0] = 1\nexcept IndexError: n = 2",
    "try: [1].shape\nexcept AttributeError: n = 2",
    "try: [1].count\nexcept AttributeError: n = 2",
    "class A(Exception): pass\ntry: A().args\nexcept AttributeError: n = 2",
    "class A:\n def __neg__(s): return 4\nn = -A()",
    "class A:\n def __eq__(s, o): return True\nn = 2 if A() != 1 else 3",
    "class D:\n def __set__(s, o, v): o.j = 2 * v\nclass A:\n k = D()\na = A()\na.k = 2\nn = a.j",
    "import typing\n@dataclasses.dataclass\nclass A:\n c: typing.ClassVar[int] = 9\n x: int = 1\nn = A(5).x",
    "@dataclasses.dataclass\nclass A:\n c: int = dataclasses.field(default=9, kw_only=True)\n x: int = 1\nn = A(5).x",
    f"{HOLDER}a.k = 900\nwhile a.k: a.k -= 1\nn = 3",
    "l = list(range(900))\nwhile l: l.pop()\nn = 3",
    "n = len(str(True))",
    "k = n == 0\nn = len(f'{k}')",
    "def f(a, k=False): return str(k)\nn = len(f(1))",
    f"{HOLDER}a.k = not n\nn = len(f'{{a.k}}{{int(a.k)}}{{+a.k}}{{a.k + 0}}')",
    f"{HOLDER}a.k = [0 < n < 2, any([n]), bool(n), 'a'.isdigit(), True & False]\nn = sum(len(str(x)) for x in a.k)",
    "k = n or False\nj = n < 0 or 1\nn = len(f'{k}{j}')",
    "import numpy\nk = numpy.zeros(1, int)\nk[0] = True\nn = len(str(k[0]) + str(numpy.ones(1, bool)[0]))",
    "n = int(isinstance(True, int)) + True.bit_length()",
    f"{PLAN}g = a.f()\na.j = 5\nn = sum(g)",
    f"{PLAN}a.j = 0\nfor x in a.f(): a.j += x\nn = a.j",
    "import numpy\nl = [numpy.ones(1), numpy.ones(2)]\nfor v in (x for x in l):\n v[0] = 0\n n += len(v)",
    "import numpy\nk = n == 0\nn = numpy.array([k, False]).nbytes + numpy.array([k, 2]).nbytes",
    f"{MAYBE}l.append(5)\nl.append(6)\nn = l[1]",
    f"{MAYBE}l += [5]\nfor n in l: break",
    f"{MAYBE}d[6] = 4\nfor n in d.values(): break",
    f"{MAYBE}del d[4]\nn = d[5] + next(iter(d.copy()))",
    f"{MAYBE}l.append(5)\ndef f():\n for x in l: yield 2 * x\nfor n in f(): break",
    "class A: pass\nn = 2 + isinstance(range(2), (int, float)) + isinstance(A(), list)",
]
RIGHT_OR_UNKNOWN = [
    f"{MAYBE}l.append(5)\nl.append(6)\nn = l[2] + l[-1]",
    f"{MAYBE}del d[3]\nn = next(iter(d))",
    f"{MAYBE}del d[4]\nn = d.get(4, 9)",
    f"{MAYBE}d[6] = 4\ndel d[3]\nd[3] = 0\nn = next(iter(d))",
    f"{MAYBE}l.append(5)\ng = (x for x in l)\nnext(g)\nn = next(g)",
    f"{MAYBE}l.append(5)\ng = (x for x in l)\nlist(g)\nfor n in g: break",
    f"{MAYBE}l.append(5)\ng = (x for x in l)\nl[0] = 7\nfor n in g: break",
    *(
        f"{MAYBE}l.append(1)\n{change}\nn = l[0]"
        for change in ("l.pop(0)", "l.reverse()", "l.sort()", "l.insert(0, 9)", "l[0] = 9", "l[:1] = []", "l.remove(3)")
    ),
    "import collections\nn = 2 + isinstance(collections.namedtuple('B', 'x')(1), tuple)",
    "g = (x for x in [1, 2])\nn = sum(g) + sum(g)",
    "z = zip([1, 2], [3, 4])\nn = len(list(z)) + len(list(z))",
    "g = (x for x in [0, 1, 5])\nany(g)\nn = sum(g)",
    "g = (x for x in [0, 1, 5])\n1 in g\nn = sum(g)",
    "g = iter([0, 1, 5])\n1 in g\nn = sum(g)",
    "g = (x for x in ['a', 'b'])\nn = len(''.join(g)) + len(''.join(g))",
    "it = iter([1, 2, 3, 4])\nfor a, b in zip(it, [1]): pass\nn = next(it)",
    "it = iter(range(900))\nfor x in it: n = next(it)",
    "it = iter(range(5))\nfor a, b in zip(it, it): n += b",
    "l = list(range(900))\nfor x in l:\n n = x\n l.pop()",
    "l = [1, 2, 3]\nfor x in reversed(l):\n n += 1\n l.clear()",
    "d = {1: 2}\nk = d.keys()\nk -= {1}\nn = len(k)",
    "d = {1: 2}\nk = d.keys()\nk |= {5}\nn = len(k)",
    "k = 1\ng = (x * k for x in [1, 2])\nk = 5\nn = sum(g)",
    "d = {1: 2}\nn = int(d.keys() == [1])",
    "try: 1 // n\nexcept ZeroDivisionError: n = 2",
    "k = 1\ntry: k %= n\nexcept ZeroDivisionError: n = 2",
    "l = [1]\nc = itertools.chain(l, [3])\nl.append(5)\nn = sum(c)",
    "l = [1, 2]\nfor x in itertools.chain(l, [3]):\n l[1] = 7\n n += x",
    "l = [1]\ng = (x for x in l)\nl[0] = 5\nn = next(g)",
    "def f(d): yield d[0]\nd = {0: 1}\ng = f(d)\nd[0] = 5\nfor x in g: n += x",
    "def f(k): return 1 // k\ntry: f(0)\nexcept ZeroDivisionError: n = 2",
    f"{HOLDER}a.k = True\nn = len(format(a.k) + '{{}}'.format(a.k) + '%s' % a.k)",
    f"{PLAN}g = a.f()\na.k = 5\nn = sum(g)",
    f"{PLAN}g = a.f()\nA.k = 5\nn = sum(g)",
    f"{PLAN}for x in a.f():\n a.k = 5\n n += x",
    f"{PLAN}g = (x for x in a.f())\na.k = 5\nn = sum(g)",
    f"{PLAN}h = a.f()\ng = (x for x in h)\na.k = 5\nn = sum(g)",
    f"{PLAN}def f(): return (x * a.k for x in [1])\ng = f()\na.k = 5\nn = sum(g)",
    f"{PLAN}g = filter(lambda x: x > a.k, [2, 7])\na.k = 5\nn = sum(g)",
    f"{HOLDER}a.l = [1]\ng = (x for x in a.l)\na.l.append(5)\nn = sum(g)",
    f"{HOLDER}a.d = {{0: [1]}}\ng = (a.d[x][0] for x in [0])\na.d[0][0] = 5\nn = sum(g)",
    f"import numpy\n{HOLDER}a.v = numpy.ones(1, int)\ng = (a.v[x] for x in [0])\na.v[0] = 5\nn = sum(g)",
    f"{STORING}g = a.f()\nn = a.k",
    f"{STORING}for x in a.f(): n += a.k",
    f"{STORING}g = a.f()\na.k = 7\nlist(g)\nn = a.k",
    f"{STORING}for x in a.f():\n n += a.k\n a.k = 7",
    "l = []\ndef f():\n l.append(1)\n yield\ng = f()\nn = len(l)",
    "d = {0: 1}\ndef f():\n d[0] = 2\n yield\ng = f()\nd[0] = 3\nnext(g)\nn = d[0]",
    "def f():\n global n\n n = 1\n yield\n n = 2\nnext(f())",
    "def f():\n global n\n n = 1\n yield\ng = f()\nn = 5\nnext(g)",
    "k = 1\ndef f(): yield k\ng = f()\nk = 5\nn = sum(g)",
    "k = 1\ndef h(): return k\ndef f(): yield h()\ng = f()\nk = 5\nn = sum(g)",
    "k = 1\ndef h(): return k\ng = (h() for x in [1])\nk = 5\nn = sum(g)",
    "k = 1\ndef f(): return (k for x in [1])\ng = f()\nk = 5\nn = sum(g)",
    "l = [1]\ndef f(): yield l[0]\ng = f()\nl[0] = 5\nn = sum(g)",
    f"{DOWN}for x in A(300): n += 1",
    f"{DOWN}for i, x in enumerate(A(300)): n = i",
    f"{DOWN}n = len(list(A(300)))",
    f"{DOWN}a = A(5)\nany(a)\nn = a.k",
    f"{DOWN}a = A(5)\ng = itertools.chain(a, [1])\nn = a.k",
    f"{DOWN}a = A(5)\ng = filter(None, a)\nn = a.k",
    f"{DOWN}a = A(5)\n3 in a\nn = a.k",
    "l = [3, 2, 1]\ng = (l.pop() for _ in range(2))\nn = len(l)",
    "l = [3, 2, 1]\nany(l.pop() for _ in range(2))\nn = len(l)",
    "l = [3, 2, 1]\nf = filter(lambda _: l.pop(), range(2))\nn = len(l)",
    "def f():\n global n\n n += 1\ng = (f() for _ in range(2))",
    "l = [1]\ng = (l[x] for x in [0])\nl[0] = 5\nn = sum(g)",
    "def f():\n k = 1\n def g(): yield k\n h = g()\n k = 5\n return sum(h)\nn = f()",
]


def scanned(folder, body):
    use = f"win = MPI.Win.Allocate(0)\nwin.Lock(0)\nwin.Put(bytearray(1), 0, {BIAS} + n)\nwin.Unlock(0)\nwin.Free()\n"
    (folder / "a.py").write_text(f"from mpi4py import MPI\n{HEAD}n = 0\n{body}\n{use}")
    report = scan([str(folder / "a.py")], ScanOptions(rules=frozenset({"out-of-bounds"}), ranks=1))
    assert not report.skipped
    return [int(match[1]) - BIAS for each in report.findings if (match := re.search(r"bytes (\d+) ", each.message))]


@pytest.mark.parametrize("body", KNOWN + RIGHT_OR_UNKNOWN)
def test_value_is_that_of_cpython(body, tmp_path):
    names = {}
    exec(f"{HEAD}n = 0\n{body}", names)
    assert scanned(tmp_path, body) in ([[names["n"]]] if body in KNOWN else [[names["n"]], []])
