"""The functions that `import rmacheck` offers. Each does what its command does, through the same code."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from rmacheck.cli.results import as_arguments, scan_result, trace_result
from rmacheck.model.errors import RmacheckError
from rmacheck.model.findings import Report

if TYPE_CHECKING:
    import networkx as nx

AnyPath: TypeAlias = str | os.PathLike[str]


def scan_paths(
    paths: AnyPath | Iterable[AnyPath],
    *,
    select: Iterable[str] = (),
    ignore: Iterable[str] = (),
    strict: bool = False,
    ranks: int | None = None,
    include_dirs: Iterable[AnyPath] = (),
    defines: Mapping[str, str] | None = None,
    jobs: int | None = None,
    cache: bool = True,
) -> Report:
    """Check source files and folders, as `rmacheck scan` does."""
    if not (named := _listed(paths)):
        raise RmacheckError("there is no path to scan")  # the command would take the working folder
    options = as_arguments({"--ranks": ranks, "--jobs": jobs, "-I": _listed(include_dirs), "-D": _macros(defines)})
    options += as_arguments({"--no-cache": not cache})
    return scan_result([*_rule_arguments(select, ignore, strict), *options, "--", *named])


def check_trace(
    folder: AnyPath,
    *,
    select: Iterable[str] = (),
    ignore: Iterable[str] = (),
    strict: bool = False,
    jobs: int | None = None,
) -> Report:
    """Check a stored trace, as `rmacheck report` does."""
    return trace_result(Path(folder), [*_rule_arguments(select, ignore, strict), *as_arguments({"--jobs": jobs})])


def event_graph(
    path: AnyPath,
    *,
    ranks: int | None = None,
    function: str | None = None,
    include_dirs: Iterable[AnyPath] = (),
    defines: Mapping[str, str] | None = None,
    job: int | None = None,
    show_ranks: Iterable[int] | None = None,
) -> nx.MultiDiGraph[str]:
    """The event graph of a source file or a trace folder, as `rmacheck graph` writes it."""
    from rmacheck.cli.graph_subject import Subject
    from rmacheck.report.network import network

    subject = Subject(
        path=os.fspath(path),
        ranks=ranks,
        function=function,
        include_dirs=_listed(include_dirs),
        defines=_macros(defines),
        job=job,
        show_ranks=None if show_ranks is None else frozenset(show_ranks),
    )
    return network(*subject.run(is_abridged=False))


def _listed(given: AnyPath | Iterable[AnyPath]) -> list[str]:
    """A lone string is one item, not a list of letters."""
    return [os.fspath(given)] if isinstance(given, str | os.PathLike) else [os.fspath(item) for item in given]


def _macros(defines: Mapping[str, str] | None) -> list[str]:
    return [f"{name}={value}" for name, value in (defines or {}).items()]


def _rule_arguments(select: Iterable[str], ignore: Iterable[str], strict: bool) -> list[str]:
    return as_arguments({"--select": _listed(select), "--ignore": _listed(ignore), "--strict": bool(strict)})
