"""Lets the tracer come between a program and a library that is linked into it, as a preloaded library cannot."""

from __future__ import annotations

import re
import subprocess
import tempfile
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from rmacheck.api.dialects import BEFORE_MPI
from rmacheck.api.dialects.known import LAYERED
from rmacheck.trace.fields import wrapped_calls
from rmacheck.trace.instrument.compiler import FAILURE, identify, split_command
from rmacheck.trace.tools import run_tool

_SHIM = Path(__file__).parents[1] / "shim"
_STRIPS = ("-s", "-Wl,-s", "-Wl,--strip-all")
# Each wrapper ends in a jump, so that the shim sees the program's own return address.
_PRELUDE = r"""#define _GNU_SOURCE
#include <dlfcn.h>
#define WORDS long a, long b, long c, long d, long e, long f, long g, long h, long i, long j, long k, long l, long m
#define FORWARD(name) \
    int __real_##name(WORDS); \
    int __wrap_##name(WORDS) { \
        static int (*next)(WORDS); \
        if (!next && !(is_traced() && (next = dlsym(RTLD_NEXT, #name)))) next = __real_##name; \
        return next(a, b, c, d, e, f, g, h, i, j, k, l, m); \
    }
static int is_traced(void) { return dlsym(RTLD_DEFAULT, "rmacheck_takes_static_calls") != 0; }
"""


def link(command: Sequence[str]) -> int:
    """Run the command, and again with wrappers if the program turns out to hold a library. Returns its status."""
    status = subprocess.run([each for each in command if each not in _STRIPS], check=False).returncode
    program = next((path for option, path in reversed(list(pairwise(command))) if option == "-o"), "a.out")
    if status or not Path(program).is_file():
        return status
    listing = subprocess.run(["nm", "--defined-only", program], capture_output=True, errors="replace", check=False)
    defined = set(re.findall(rf"(?m) [TW] ({BEFORE_MPI}MPI_\w+)$", listing.stdout))
    libraries = {each.spelling.prefix for each in LAYERED for name in defined if name.startswith(each.spelling.prefix)}
    libraries |= {"MPI_", "PMPI_"} if not defined.isdisjoint(("PMPI_Init", "PMPI_Init_thread")) else set()
    if not libraries:
        is_stripped = any(each in _STRIPS for each in command)
        return subprocess.run(["strip", program], check=False).returncode if is_stripped else 0
    recorded = {symbol for call in wrapped_calls(defined) for symbol in call.symbols} | {
        "MPI_Pcontrol",
        "PMPI_Pcontrol",
    }
    wrapped = sorted(name for name in defined & recorded if name.startswith(tuple(libraries)))
    asked = (
        set(re.findall(r"ASK\((\w+),", (_SHIM / "library.c").read_text(encoding="utf-8")))
        if "MPI_" in libraries
        else ()
    )
    words, arguments = split_command(command)
    with tempfile.TemporaryDirectory() as scratch:
        unit = str(Path(scratch, "wrappers.o"))
        text = _PRELUDE + "".join(f"FORWARD({name})\n" for name in wrapped)
        run_tool(
            [*identify(words, arguments).words, "-c", "-O2", "-fPIC", "-w", "-x", "c", "-", "-o", unit],
            FAILURE,
            given=text,
        )
        options = [*(f"--wrap={name}" for name in wrapped), *(f"--undefined=PMPI_{name}" for name in sorted(asked))]
        linking = f"-Wl,--export-dynamic,{','.join(options)}"
        return subprocess.run([*words, unit, *arguments, linking], check=False).returncode
