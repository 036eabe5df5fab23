"""Finds out which compiler a command runs."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass

from rmacheck.model.errors import RmacheckError
from rmacheck.trace.tools import run_tool

FAILURE = "failed ({}); instrumenting needs gcc or clang, with their C compiler and binutils"
_LAUNCHERS = ("ccache", "sccache", "distcc")
_CHOICE_OF_WRAPPER = ("-cc=", "-cxx=", "-fc=", "-f90=", "-f77=")
_IMITATORS = ("__INTEL_COMPILER", "__NVCOMPILER", "__PGI")
_OLDEST_GCC = 8


@dataclass(frozen=True, slots=True)
class Compiler:
    words: tuple[str, ...]
    macros: dict[str, str]  # those that it defines in C

    @property
    def is_clang(self) -> bool:
        return "__clang__" in self.macros

    @property
    def is_x86_64(self) -> bool:
        return "__x86_64__" in self.macros

    @property
    def version(self) -> int:
        return int(self.macros["__clang_major__" if self.is_clang else "__GNUC__"])


def split_command(command: Sequence[str]) -> tuple[list[str], list[str]]:
    """The words that name the compiler, and its arguments."""
    count = 2 if os.path.basename(command[0]) in _LAUNCHERS else 1
    return list(command[:count]), list(command[count:])


def identify(words: Sequence[str], arguments: Sequence[str]) -> Compiler:
    words = (*words, *(each for each in arguments if each.startswith(_CHOICE_OF_WRAPPER)))
    listing = run_tool([*words, "-E", "-dM", "-x", "c", os.devnull], FAILURE)
    compiler = Compiler(words, dict(re.findall(r"^#define (\w+) (.*)$", listing, re.MULTILINE)))
    is_gcc = "__GNUC__" in compiler.macros and not any(name in compiler.macros for name in _IMITATORS)
    if not compiler.is_clang and not (is_gcc and compiler.version >= _OLDEST_GCC):
        raise RmacheckError(
            f"`{' '.join(words)}` is not a compiler that can be instrumented; "
            f"use clang, or gcc, g++ or gfortran {_OLDEST_GCC} or later"
        )
    return compiler
