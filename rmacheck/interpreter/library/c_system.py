"""The rest of the C and C++ libraries: mathematics, time and files. None of it uses MPI."""

from __future__ import annotations

import math
import re
from collections.abc import Callable

from rmacheck.analysis.effects import Behaviour
from rmacheck.interpreter import arithmetic
from rmacheck.interpreter.library.c_memory import argument
from rmacheck.interpreter.library.registry import LibraryCall, model
from rmacheck.interpreter.rank import Rank
from rmacheck.interpreter.symbols import settled
from rmacheck.interpreter.unseen import call_unseen
from rmacheck.interpreter.values import Value
from rmacheck.model.numbers import Affine

_RAND_MAX = 2**31 - 1
_PAGE_SIZE = 4096
_COMPUTED: dict[str, Callable[..., float]] = {
    **{name: getattr(math, name) for name in ("sqrt", "cbrt", "pow", "floor", "ceil", "trunc", "fabs", "fmod")},
    **{name: getattr(math, name) for name in ("exp", "log", "log2", "log10")},
    "round": lambda number: math.copysign(math.floor(abs(number) + 0.5), number),
    "fmin": min,
    "fmax": max,
}
_PURE = (
    r"(a?(sin|cos|tan)h?|atan2|hypot|erfc?|exp2|expm1|log1p|[lt]gamma|l*rint|l+round|copysign|fma|ldexp"
    r"|c(abs|real|imag|exp|onj))[fl]?|is(nan|inf|finite|digit|alpha|alnum|space|upper|lower)|to(upper|lower)"
    r"|sysconf|clz|ctz|popcount"
)
_HARMLESS = (
    r"[un]?sleep|sched_yield|pause|s(rand|random|rand48)|[dlm]rand48|getpid|clock|difftime|perror|f?put(c|char)"
    r"|f(flush|close|seek|tell|eof|error|getc)|getchar|rewind|vf?printf|setv?buf|setenv|putenv|signal|write|atexit"
    r"|open|close|access|remove|unlink|system|va_end|prefetch|(cuda|hip)(DeviceSynchronize|SetDevice|GetErrorString)"
)
_WRITING = (
    r"time|gettimeofday|clock_gettime|nanosleep|getrusage|gethostname|getcwd|f?stat|read|getline|vsn?printf"
    r"|strto(d|f|k|k_r)|strftime|localtime|rand_r|frexp|modf|va_(start|copy)"
    r"|(cuda|hip)(Mem(cpy|set)\w*|GetDevice\w*)|std::.*|\?"
)


@model(re.compile(rf"({'|'.join(_COMPUTED)})[fl]?"), re.compile(_PURE), does=Behaviour.READS)
def calculate(rank: Rank, call: LibraryCall) -> Value:
    values = [settled(value) for value in call.arguments]
    function = _COMPUTED.get(call.name) or _COMPUTED.get(call.name[:-1])
    if function is not None and all(isinstance(value, int | float) for value in values):
        try:
            return float(function(*values))
        except (ArithmeticError, ValueError, TypeError):
            return rank.symbols.fresh()
    if all(isinstance(value, int | float | Affine) for value in values):
        return rank.symbols.derived((call.name, *values))
    return rank.symbols.fresh()


@model("abs", "labs", "llabs", does=Behaviour.READS)
def absolute(rank: Rank, call: LibraryCall) -> Value:
    return arithmetic.unary(rank.symbols, "abs", argument(rank, call, 0))


@model("getpagesize", does=Behaviour.READS)
def page_size(rank: Rank, call: LibraryCall) -> Value:
    return _PAGE_SIZE


@model("rand", "random", does=Behaviour.READS)
def random_number(rank: Rank, call: LibraryCall) -> Value:
    return rank.symbols.fresh(0, _RAND_MAX)


@model(re.compile(_HARMLESS), does=Behaviour.READS)
def leave_memory_alone(rank: Rank, call: LibraryCall) -> Value:
    rank.access_unseen(call.arguments, f"it is given to `{call.name}`", may_store=False)
    return rank.symbols.fresh()


@model(re.compile(_WRITING), does=Behaviour.WRITES)
def change_arguments(rank: Rank, call: LibraryCall) -> Value:
    """Also `?`, which the C front end calls for an operation that it could not type."""
    reason = "it is handed to code that rmacheck does not follow"
    return call_unseen(rank, call.arguments, reason, call.read_only, may_communicate=False)
