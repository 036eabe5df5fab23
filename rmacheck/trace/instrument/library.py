"""Compiles the runtime that instrumented programs are linked with, once for each compiler."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import sys
import tempfile
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple

from rmacheck.api.dialects import BEFORE_MPI, OWN_CALL
from rmacheck.model.errors import RmacheckError
from rmacheck.trace.cache import cache_path
from rmacheck.trace.generator import format_header
from rmacheck.trace.instrument.compiler import FAILURE, Compiler
from rmacheck.trace.tools import run_tool

_SOURCES = [
    *sorted(Path(__file__).with_name("runtime").glob("*.[ch]")),
    Path(__file__).parents[1] / "shim" / "hooks.h",
]
_TRACED = f"(?i:_*{BEFORE_MPI}mpix?_)|{OWN_CALL}"
_ASSEMBLER = (sys.executable, "-I", "-S", str(Path(__file__).with_name("assembler.py")), _TRACED)
_FLAGS = ("-c", "-fPIC", "-O2", "-std=gnu11", "-w", "-fvisibility=hidden", "-fexceptions", "-U_FORTIFY_SOURCE")
# gcc's own option would link its sanitizer's library too. This gives it to the compiler proper alone.
_SPECS = "*cc1_options:\n+ -fsanitize=thread\n\n"


class Runtime(NamedTuple):
    folder: Path

    @property
    def archive(self) -> Path:
        return self.folder / "runtime.a"

    @property
    def specs(self) -> Path:
        return self.folder / "gcc.specs"

    @property
    def wraps(self) -> Path:
        """The linker's options that send calls to the runtime's wrappers."""
        return self.folder / "wraps.txt"


def build_runtime(compiler: Compiler) -> Runtime:
    sources = {path.name: path.read_text(encoding="utf-8") for path in _SOURCES} | {"format.h": format_header()}
    predefined = sorted(item for item in compiler.macros.items() if item[0].startswith("__"))
    folder = cache_path("runtime-{}", (sources, predefined, _FLAGS, _SPECS, _ASSEMBLER))
    if not os.path.exists(folder):
        try:
            folder.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
                _compile(compiler, sources, Path(scratch)).folder.rename(folder)
        except OSError as error:
            if not os.path.exists(folder):  # or else a parallel build was faster
                raise RmacheckError(
                    f"cannot write to {folder.parent}: {error.strerror}; set XDG_CACHE_HOME to a folder of yours"
                ) from error
    return Runtime(folder)


def _compile(compiler: Compiler, sources: Mapping[str, str], scratch: Path) -> Runtime:
    for name, text in sources.items():
        (scratch / name).write_text(text, encoding="utf-8")
    runtime = Runtime(scratch / "built")
    runtime.folder.mkdir()
    run = partial(run_tool, failure=FAILURE, folder=str(scratch))
    units = [name for name in sources if name.endswith(".c")]
    program, *words = compiler.words
    command = [os.path.abspath(shutil.which(program) or program), *words, *_FLAGS, *["-mcx16"] * compiler.is_x86_64]
    run([*command, *(word for unit in units for word in ("-x", "c", unit))])
    run(["ar", "rcs", str(runtime.archive), *(str(Path(unit).with_suffix(".o")) for unit in units)])
    wrapped = re.findall(r" T __wrap_(\w+)", run(["nm", str(runtime.archive)]))
    runtime.wraps.write_text("".join(f"--wrap={name}\n" for name in wrapped), encoding="utf-8")
    runtime.specs.write_text(_SPECS, encoding="utf-8")
    if compiler.is_x86_64 and not compiler.is_clang:
        assembler = run_tool([*compiler.words, "-print-prog-name=as"], FAILURE).strip()
        stand_in = runtime.folder / "as"
        stand_in.write_bytes(os.fsencode(f'#!/bin/sh\nexec {shlex.join([*_ASSEMBLER, assembler])} "$@"\n'))
        stand_in.chmod(0o755)
    return runtime
