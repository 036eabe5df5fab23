"""Compiles the shim against the user's MPI, once."""

from __future__ import annotations

import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from rmacheck.model.errors import RmacheckError
from rmacheck.trace.cache import cache_path
from rmacheck.trace.fields import wrapped_calls
from rmacheck.trace.format import Layout
from rmacheck.trace.generator import generated_sources
from rmacheck.trace.tools import run_tool

_SOURCES = Path(__file__).with_name("shim")
# With --as-needed the wrapper's own -lmpi has no effect, since the shim refers to none of its symbols.
_FLAGS = ("-shared", "-fPIC", "-O2", "-std=gnu11", "-w", "-fvisibility=hidden", "-pthread", "-Wl,--as-needed")
_FAILURE = "cannot compile the tracer ({}); install a C compiler, or name another with --mpicc"
_LAUNCHER = re.compile(r"(?:mpiexec|mpirun|orterun|prterun)([.-].+)?")


@dataclass(frozen=True, slots=True)
class Shim:
    path: Path
    layouts: list[Layout]  # by call code
    compiler: str
    is_open_mpi: bool


def is_mpi_launcher(path: str) -> bool:
    return _LAUNCHER.fullmatch(os.path.basename(path)) is not None


def find_compiler(launcher: str, given: str | None) -> str:
    """The `mpicc` of the launcher's MPI."""
    candidates = [given] if given else [*_compilers_beside(launcher), os.environ.get("MPICC", "mpicc")]
    found = next(filter(None, map(shutil.which, candidates)), None)
    if found is None:
        raise RmacheckError(
            f"`{candidates[-1]}` was not found, and the tracer is compiled with it; "
            "install your MPI's development package or load its module, or name the compiler with --mpicc"
        )
    return found


def _compilers_beside(launcher: str) -> Iterator[str]:
    """Systems with several MPIs tell them apart by a suffix or a folder, often behind links."""
    chain = [Path(launcher)]
    while chain[-1].is_symlink():
        chain.append(chain[-1].parent / chain[-1].readlink())
    names = [(path, match[1]) for path in reversed(chain) if (match := _LAUNCHER.fullmatch(path.name))]
    yield from (str(path.absolute().with_name(f"mpicc{suffix}")) for path, suffix in names if suffix)
    yield from (str(path.absolute().with_name("mpicc")) for path, _ in names)


def build_shim(compiler: str, spare_folder: Callable[[], Path]) -> Shim:
    """Take the shim from the cache, or compile it. It goes to `spare_folder` if the cache cannot be written."""
    header = run_tool([compiler, "-E", "-dD", "-x", "c", "-"], _FAILURE, given="#include <mpi.h>\n")
    calls = wrapped_calls(set(re.findall(r"\bint\s+(MPI_\w+)\s*\(", header)))
    sources = {path.name: path.read_text(encoding="utf-8") for path in sorted(_SOURCES.glob("*.[ch]"))}
    sources |= generated_sources(calls)
    path = cache_path("librmacheck-{}.so", (header, sources, _FLAGS))
    if not os.path.exists(path):
        try:
            _compile(compiler, sources, path)
        except OSError:
            path = spare_folder() / path.name
            _compile(compiler, sources, path)
    return Shim(path, [call.layout for call in calls], compiler, "#define OPEN_MPI " in header)


def _compile(compiler: str, sources: dict[str, str], target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent) as folder:
        for name, text in sources.items():
            Path(folder, name).write_text(text, encoding="utf-8")
        units = [os.path.join(folder, name) for name in sources if name.endswith(".c")]
        built = Path(folder, target.name)
        run_tool([compiler, *_FLAGS, *units, "-o", str(built), "-ldl"], _FAILURE)
        built.replace(target)  # whole or not at all, since other jobs may be loading it
