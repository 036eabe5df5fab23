"""Which front end reads which file."""

from __future__ import annotations

import importlib
import os
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rmacheck.frontends.spans import Structure
    from rmacheck.ir.program import Frontend
    from rmacheck.scan.options import ScanOptions

_SUFFIXES = {
    "C": ".c .h .cc .cp .cpp .cxx .c++ .hh .hpp .hxx .h++ .tpp .tcc .txx .ipp .inl .cu .cuh .hip .upc",
    "Fortran": ".f .for .ftn .f77 .fpp .f90 .f95 .f03 .f08 .f18 .fypp .cuf",
    "Python": ".py .ipynb",
}
_LANGUAGES = {suffix: language for language, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}


def language_of(path: str) -> str | None:
    return _LANGUAGES.get(os.path.splitext(path)[1].lower())


def is_source(path: str) -> bool:
    return language_of(path) is not None


def languages_of(path: str, options: ScanOptions) -> tuple[str, ...]:
    """Those whose front ends read the file, by itself or as a part of another."""
    return options.languages.get(path) or tuple(filter(None, [language_of(path)]))


def open_frontends(paths: Sequence[str], options: ScanOptions) -> Iterator[tuple[Frontend, list[str]]]:
    """A front end for each language among the paths, with its share of them."""
    from rmacheck.frontends.sources import Sources

    for language in _SUFFIXES:
        if own := [path for path in paths if language in languages_of(path, options)]:
            # In one order, so that a file's result is the same whichever others are scanned with it.
            readable = sorted({*own, *(path for path in options.context if language in languages_of(path, options))})
            module = importlib.import_module(f"rmacheck.frontends.{language.lower()}.frontend")
            sources = Sources(readable, options.include_dirs, options.defines, options.build, options.kinds)
            yield getattr(module, f"{language}Frontend")(sources), own


def structure_in(language: str) -> type[Structure]:
    module = importlib.import_module(f"rmacheck.frontends.{language.lower()}.structure")
    structure: type[Structure] = getattr(module, f"{language}Structure")
    return structure
