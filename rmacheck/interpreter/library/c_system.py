"""The rest of the C and C++ libraries: mathematics, time and files. None of it uses MPI."""

from __future__ import annotations

import math
import re
from collections.abc import Callable

from rmacheck.analysis.effects import Behaviour
from rmacheck.interpreter import arithmetic
from rmacheck.interpreter.library.c_memory import PAGE_SIZE, argument, number, on_devices
from rmacheck.interpreter.library.registry import LibraryCall, model
from rmacheck.interpreter.rank import Rank
from rmacheck.interpreter.symbols import settled
from rmacheck.interpreter.unseen import call_unseen
from rmacheck.interpreter.values import Value
from rmacheck.model.numbers import Affine, bounds

_RAND_MAX = 2**31 - 1
_ASKS_FOR_PAGE_SIZE = 30  # `_SC_PAGESIZE`


def _round(real: float) -> int:
    """A half goes away from zero."""
    return int(math.copysign(math.floor(abs(real) + 0.5), real))


_INTEGRAL: dict[str, Callable[..., int]] = {
    **dict.fromkeys(("lround", "llround"), _round),
    **dict.fromkeys(("lrint", "llrint"), round),
}
_COMPUTED: dict[str, Callable[..., float]] = {
    **{name: getattr(math, name) for name in ("sqrt", "cbrt", "pow", "floor", "ceil", "trunc", "fabs", "fmod")},
    **{name: getattr(math, name) for name in ("exp", "log", "log2", "log10")},
    "exp2": math.exp2,
    "round": _round,
    "rint": round,
    "fmin": min,
    "fmax": max,
}
_MATHEMATICS = """acos acosh asin asinh atan atan2 atanh cabs cexp cimag conj copysign cos cosh creal erf erfc
expm1 fma hypot ldexp lgamma log1p sin sinh tan tanh tgamma"""
_PURE = """clz ctz isalnum isalpha isdigit isfinite isinf islower isnan isspace isupper popcount tolower
toupper"""
_HARMLESS = """access atexit clock close difftime drand48 fclose feof ferror fflush fputc ftell
getchar getpid lrand48 mrand48 open pause perror prefetch putc putchar putenv remove sched_yield setbuf setenv
setvbuf signal sleep srand srand48 srandom system unlink usleep va_end vfprintf vprintf"""
_WRITING = """? clock_gettime frexp fstat getcwd gethostname getline getrusage gettimeofday localtime modf
nanosleep rand_r stat strftime strtod strtof strtok strtok_r time va_copy va_start vsnprintf vsprintf"""
_HARMLESS_ON_DEVICES = "DeviceSynchronize GetErrorString SetDevice"
_WRITING_ON_DEVICES = """GetDevice GetDeviceCount GetDeviceProperties Memcpy Memcpy2D Memcpy2DAsync Memcpy3D MemcpyAsync
MemcpyDtoH MemcpyFromSymbol MemcpyHtoD MemcpyPeer MemcpyToSymbol Memset Memset2D MemsetAsync"""


@model(
    *(name + suffix for name in (*_COMPUTED, *_INTEGRAL, *_MATHEMATICS.split()) for suffix in ("", "f", "l")),
    *_PURE.split(),
    does=Behaviour.READS,
)
def calculate(rank: Rank, call: LibraryCall) -> Value:
    values = [settled(value) for value in call.arguments]
    name = call.name if call.name in _COMPUTED or call.name in _INTEGRAL else call.name[:-1]
    function = _COMPUTED.get(name) or _INTEGRAL.get(name)
    if function is not None and all(isinstance(value, int | float) for value in values):
        try:
            return function(*values) if name in _INTEGRAL else float(function(*values))
        except (ArithmeticError, ValueError, TypeError):
            return rank.symbols.fresh()
    if all(isinstance(value, int | float | Affine) for value in values):
        return rank.symbols.derived((call.name, *values))
    return rank.symbols.fresh()


@model("abs", "labs", "llabs", does=Behaviour.READS)
def absolute(rank: Rank, call: LibraryCall) -> Value:
    return arithmetic.unary(rank.symbols, "abs", argument(rank, call, 0))


@model("getpagesize", "sysconf", does=Behaviour.READS)
def configuration(rank: Rank, call: LibraryCall) -> Value:
    name = number(rank, call, 0) if call.name == "sysconf" else _ASKS_FOR_PAGE_SIZE
    return PAGE_SIZE if name == _ASKS_FOR_PAGE_SIZE else rank.symbols.derived((call.name, name))


@model("rand", "random", does=Behaviour.READS)
def random_number(rank: Rank, call: LibraryCall) -> Value:
    return rank.symbols.fresh(0, _RAND_MAX)


@model("__rmacheck_draw", does=Behaviour.READS)
def draw(rank: Rank, call: LibraryCall) -> Value:
    return rank.symbols.fresh(bounds(number(rank, call, 0))[0], bounds(number(rank, call, 1))[1])


@model(*_HARMLESS.split(), *on_devices(_HARMLESS_ON_DEVICES), does=Behaviour.READS)
def leave_memory_alone(rank: Rank, call: LibraryCall) -> Value:
    rank.access_unseen(call.arguments, f"it is given to `{call.name}`", may_store=False)
    return rank.symbols.fresh()


@model(*_WRITING.split(), *on_devices(_WRITING_ON_DEVICES), re.compile("std::.*"), does=Behaviour.WRITES)
def change_arguments(rank: Rank, call: LibraryCall) -> Value:
    """Also `?`, which the C front end calls for an operation that it could not type."""
    reason = "it is handed to code that rmacheck does not follow"
    return call_unseen(rank, call.arguments, reason, call.read_only, may_communicate=False)
