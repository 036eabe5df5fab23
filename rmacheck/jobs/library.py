"""The functions that `import rmacheck` offers. Each does what its command does, through the same job."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from rmacheck.catalogue.selection import split_selectors
from rmacheck.jobs.review import Choices, Review
from rmacheck.jobs.scan import ScanRequest, prepare_scan
from rmacheck.model.errors import RmacheckError
from rmacheck.model.findings import Report
from rmacheck.project.settings import definition, world_size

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
    request = ScanRequest(
        _texts("paths", paths),
        _ranks(ranks),
        _texts("include_dirs", include_dirs),
        _macros(defines),
        _number("jobs", jobs),
        bool(cache),
    )
    return prepare_scan(request, _choices(select, ignore, strict)).run()


def check_trace(
    folder: AnyPath,
    *,
    select: Iterable[str] = (),
    ignore: Iterable[str] = (),
    strict: bool = False,
    jobs: int | None = None,
) -> Report:
    """Check a stored trace, as `rmacheck report` does."""
    from rmacheck.jobs.crews import local_crew
    from rmacheck.jobs.report import report_on_folder

    review = Review.open(_choices(select, ignore, strict))
    with local_crew(_number("jobs", jobs)) as crew:
        return report_on_folder(Path(_text("folder", folder)), review, crew)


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
    from rmacheck.jobs.graph import Subject
    from rmacheck.report.network import network

    subject = Subject(
        path=_text("path", path),
        ranks=_ranks(ranks),
        function=None if function is None else _text("function", function),
        include_dirs=_texts("include_dirs", include_dirs),
        defines=_macros(defines),
        job=_number("job", job),
        show_ranks=None if show_ranks is None else _rank_set(show_ranks),
    )
    return network(*subject.run(is_abridged=False))


def _choices(select: Iterable[str], ignore: Iterable[str], strict: bool) -> Choices:
    return Choices(_rules("select", select), _rules("ignore", ignore), bool(strict))


def _rules(name: str, given: Iterable[str]) -> list[str]:
    """A foMPI code may be a number, as in the settings."""
    items = [str(item) if type(item) is int else item for item in _listed(given)]
    return [selector for text in _texts(name, items) for selector in split_selectors(text)]


def _text(name: str, given: object) -> str:
    text = os.fspath(given) if isinstance(given, os.PathLike) else given
    if not isinstance(text, str) or "\0" in text:
        raise RmacheckError(f"`{name}` takes strings or paths, not {given!r}")
    return text


def _texts(name: str, given: object) -> list[str]:
    return [_text(name, item) for item in _listed(given)]


def _listed(given: object) -> list[object]:
    """A lone string is one item, not a list of letters."""
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str | bytes | os.PathLike) else [given]


def _is_whole_number(given: object, least: int) -> bool:
    """NumPy's integers count too."""
    return isinstance(given, Integral) and not isinstance(given, bool) and int(given) >= least


def _number(name: str, given: int | None) -> int | None:
    if given is not None and not _is_whole_number(given, 1):
        raise RmacheckError(f"`{name}` must be a whole number, 1 or more, not {given!r}")
    return given and int(given)


def _ranks(given: int | None) -> int | None:
    try:
        return None if given is None else world_size(_number("ranks", given))
    except ValueError as error:
        raise RmacheckError(f"`ranks` {error}") from error


def _rank_set(given: Iterable[int]) -> frozenset[int]:
    ranks = list(given) if isinstance(given, Iterable) else [-1]
    if all(_is_whole_number(rank, 0) for rank in ranks):
        return frozenset(map(int, ranks))
    raise RmacheckError(f"`show_ranks` must be a list of ranks, not {given!r}")


def _macros(defines: Mapping[str, str] | None) -> list[tuple[str, str]]:
    if not isinstance(defines or {}, Mapping):
        raise RmacheckError(f"`defines` must map names to values, not {defines!r}")
    try:
        return [definition(f"{name}={value}") for name, value in (defines or {}).items()]
    except ValueError as error:
        raise RmacheckError(f"`defines` {error}") from error
