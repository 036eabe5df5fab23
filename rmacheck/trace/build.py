"""Compiles the shim against the user's MPI, once."""

from __future__ import annotations

import contextlib
import mmap
import os
import re
import shlex
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from rmacheck.api.dialects.dialect import Dialect
from rmacheck.api.dialects.known import WITH_OWN_NAMES
from rmacheck.model.errors import RmacheckError
from rmacheck.trace.cache import cache_path
from rmacheck.trace.fields import own_calls, wrapped_calls
from rmacheck.trace.format import Layout
from rmacheck.trace.generator import generated_sources
from rmacheck.trace.tools import run_tool

_SOURCES = Path(__file__).with_name("shim")
# With --as-needed the wrapper's own -lmpi has no effect, since the shim refers to none of its symbols.
_FLAGS = ("-shared", "-fPIC", "-O2", "-std=gnu11", "-w", "-fvisibility=hidden", "-pthread", "-Wl,--as-needed")
_MOST_BYTES_TO_NAMES = 64 << 20  # those of its libraries stand near a program's beginning
_FAILURE = "cannot compile the tracer ({}); install a C compiler, or name another with --mpicc"
_LAUNCHER = re.compile(r"(?:mpiexec|mpirun|orterun|prterun)([.-].+)?")


@dataclass(frozen=True, slots=True)
class Shim:
    path: Path
    layouts: list[Layout]  # by call code
    compiler: str
    is_open_mpi: bool


def is_mpi_launcher(path: str) -> bool:
    name = os.path.basename(path)
    return _LAUNCHER.fullmatch(name) is not None or any(name in each.launchers for each in WITH_OWN_NAMES)


def find_compiler(launcher: str, given: str | None, command: Sequence[str] = ()) -> list[str]:
    """The `mpicc` of the launcher's MPI, with its options."""
    own = [shlex.quote(path) for path in _compilers_beside(launcher)]
    # On a Cray, the plain compiler is the wrapper.
    usual = os.environ.get("MPICC") or ("cc" if "CRAYPE_VERSION" in os.environ else "mpicc")
    if dialect := next((each for each in WITH_OWN_NAMES if _is_used_by(command, each)), None):
        own, usual = [shlex.quote(str(Path(launcher).with_name(dialect.compiler)))], dialect.compiler
    candidates = [given] if given else [*own, usual]
    found = next(filter(None, map(_command, candidates)), None)
    if found is None:
        raise RmacheckError(
            f"`{candidates[-1]}` was not found, and the tracer is compiled with it; "
            "install your MPI's development package or load its module, or name the compiler with --mpicc"
        )
    if given or not any(_is_linked_to(word, "libmpi_abi.so") for word in command[1:]):
        return found
    return _command(shlex.quote(f"{found[0]}_abi")) or [*found, "-mpi-abi"]


def _command(text: str) -> list[str] | None:
    with contextlib.suppress(ValueError):
        program, *options = [text] if shutil.which(text) else shlex.split(text)
        return [path, *options] if (path := shutil.which(program)) else None
    return None


def _is_used_by(command: Sequence[str], dialect: Dialect) -> bool:
    return any(
        os.path.basename(word) in dialect.launchers or _is_linked_to(word, dialect.shared_object) for word in command
    )


def _is_linked_to(word: str, library: str) -> bool:
    """Whether a word of the command names a program that is."""
    with (
        contextlib.suppress(OSError, ValueError),
        open(shutil.which(word) or "", "rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data,
    ):
        return data[:4] == b"\x7fELF" and data.find(b"\0" + library.encode(), 0, _MOST_BYTES_TO_NAMES) >= 0
    return False


def _compilers_beside(launcher: str) -> Iterator[str]:
    """Systems with several MPIs tell them apart by a suffix or a folder, often behind links."""
    chain = [Path(launcher)]
    while chain[-1].is_symlink():
        chain.append(chain[-1].parent / chain[-1].readlink())
    names = [(path, match[1]) for path in reversed(chain) if (match := _LAUNCHER.fullmatch(path.name))]
    yield from (str(path.absolute().with_name(f"mpicc{suffix}")) for path, suffix in names if suffix)
    yield from (str(path.absolute().with_name("mpicc")) for path, _ in names)


def build_shim(compiler: Sequence[str], spare_folder: Callable[[], Path]) -> Shim:
    """Take the shim from the cache, or compile it. It goes to `spare_folder` if the cache cannot be written."""
    words = _with_a_compiler(compiler)
    others = [each for each in WITH_OWN_NAMES if os.path.basename(compiler[0]).startswith(each.compiler)]
    includes = "".join(f"#include <{name}>\n" for name in ("mpi.h", *(each.headers[0] for each in others)))
    header = run_tool([*words, "-E", "-dD", "-x", "c", "-"], _FAILURE, given=includes)
    calls = wrapped_calls(set(re.findall(r"\bint\s+(MPI_\w+)\s*\(", header)))
    for dialect in others:
        calls += own_calls(
            dialect, set(re.findall(r"(?m)^[^#\n(]*(?:\(\(.*\)\))?[^#\n(]*\b(\w+)\s*\([^(]*\)\s*;", header))
        )
    sources = {path.name: path.read_text(encoding="utf-8") for path in sorted(_SOURCES.glob("*.[ch]"))}
    sources |= generated_sources(calls)
    path = cache_path("librmacheck-{}.so", (header, sources, _FLAGS))
    if not os.path.exists(path):
        try:
            _compile(words, sources, path)
        except OSError:
            path = spare_folder() / path.name
            _compile(words, sources, path)
    return Shim(path, [call.layout for call in calls], shlex.join(compiler), "#define OPEN_MPI " in header)


def _with_a_compiler(wrapper: Sequence[str]) -> list[str]:
    """The wrappers of conda's MPIs name conda's compiler, which need not be installed."""
    prefix = Path(wrapper[0]).parent.parent
    if (prefix / "conda-meta").is_dir() and not any((prefix / "bin").glob("*-conda-linux-gnu-*cc")):
        return ["env", *(f"{name}={os.environ.get(name, 'cc')}" for name in ("MPICH_CC", "OMPI_CC")), *wrapper]
    return list(wrapper)


def _compile(compiler: Sequence[str], sources: dict[str, str], target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent) as folder:
        for name, text in sources.items():
            Path(folder, name).write_text(text, encoding="utf-8")
        units = [os.path.join(folder, name) for name in sources if name.endswith(".c")]
        built = Path(folder, target.name)
        run_tool([*compiler, *_FLAGS, *units, "-o", str(built), "-ldl"], _FAILURE)
        built.replace(target)  # whole or not at all, since other jobs may be loading it
