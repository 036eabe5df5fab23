"""Rewrites a compiler's command line."""

from __future__ import annotations

import re
from collections.abc import Sequence

from rmacheck.model.errors import RmacheckError
from rmacheck.trace.instrument.compiler import Compiler, identify, split_command
from rmacheck.trace.instrument.library import Runtime, build_runtime

_MAKES_NO_CODE = {"-E", "-M", "-MM", "-fsyntax-only"}
_LINKS_NO_PROGRAM = {"-c", "-S", "-r", "c-header", "c++-header"}
_OTHER_SANITIZER = re.compile(r"-fsanitize=.*\b(address|hwaddress|thread|memory|leak)\b.*")
_FORTRAN_SOURCE = re.compile(r"[^-].*\.(f|for|ftn|fpp|f77|f90|f95|f03|f08)|(-x)?f(77|95)(-cpp-input)?", re.IGNORECASE)
_LIBRARY_ACCESSES = ("memcpy", "memmove", "memset", "memcmp", "strcpy", "strncpy", "fwrite")
# Static libraries that the compiler adds after the runtime may need these two parts of it.
_NEEDED = "-Wl,-u,__tsan_init,-u,rmacheck_locked"
_GCC_WITH_PARAMETERS = 11
_CLANG_WITH_VOLATILE = 11


def instrumented(command: Sequence[str]) -> list[str]:
    """Questions such as `--version`, and commands that make no code, stay as they are."""
    words, arguments = split_command(command)
    if _MAKES_NO_CODE.intersection(arguments) or all(each.startswith("-") and each != "-" for each in arguments):
        return list(command)
    if other := next(filter(_OTHER_SANITIZER.fullmatch, arguments), None):
        raise RmacheckError(f"`{other}` cannot be combined with `rmacheck instrument`; leave it out of this build")
    compiler = identify(words, arguments)
    runtime = build_runtime(compiler)
    arguments = [each for each in arguments if each != "-pipe"]  # our stand-in for the assembler reads files
    options = _compiling(compiler, runtime, is_fortran=any(map(_FORTRAN_SOURCE.fullmatch, arguments)))
    if _LINKS_NO_PROGRAM.intersection(arguments):
        return [*words, "-g", *arguments, *options]
    # A library that only the runtime's wrappers call would seem unneeded where it stands.
    return [*words, "-g", "-Wl,--no-as-needed", *arguments, *options, *_linking(runtime)]


def links_program(command: Sequence[str]) -> bool:
    """For a command that `instrumented` has given."""
    return _NEEDED in command and "-shared" not in command


def _compiling(compiler: Compiler, runtime: Runtime, is_fortran: bool) -> list[str]:
    # A jump in place of a call would lose the line, and the linker wraps nothing in code that it compiles itself.
    options = ["-fno-optimize-sibling-calls", "-fno-lto"]
    if is_fortran:
        options.append("-fno-tree-pta")  # it takes arrays that MPI was given for local, and leaves them out
    else:
        options += ["-U_FORTIFY_SOURCE", *(f"-fno-builtin-{name}" for name in _LIBRARY_ACCESSES)]
    if compiler.is_clang:
        options += ["-fsanitize=thread", "-fno-sanitize-link-runtime", "-fno-sanitize-thread-func-entry-exit"]
        options += ["-Qunused-arguments", "-mllvm", "-tsan-instrument-read-before-write"]
        return options + ["-mllvm", "-tsan-distinguish-volatile"] * (compiler.version >= _CLANG_WITH_VOLATILE)
    # With this macro, headers call functions that only the sanitizer's own library has.
    options += [f"-specs={runtime.specs}", "-U__SANITIZE_THREAD__"]
    if compiler.is_x86_64:  # gcc looks there for the assembler, which does best if arguments stay next to their calls
        options += [f"-B{runtime.folder}/", "-fno-schedule-insns2", "-dP"]
    if compiler.version >= _GCC_WITH_PARAMETERS:
        options += ["--param=tsan-distinguish-volatile=1", "--param=tsan-instrument-func-entry-exit=0", "-Wno-tsan"]
    return options


def _linking(runtime: Runtime) -> list[str]:
    return [_NEEDED, f"-Wl,@{runtime.wraps}", "-Xlinker", str(runtime.archive), "-pthread", "-ldl"]
