"""From the paths on the command line to source files."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from functools import cache
from itertools import chain
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

from rmacheck.model.errors import RmacheckError
from rmacheck.model.findings import Skipped
from rmacheck.model.location import Location
from rmacheck.project.folders import common_folder, is_too_wide, work_tree_folders
from rmacheck.project.included import find_included
from rmacheck.project.kinds import is_build_file
from rmacheck.project.patterns import PathPatterns, is_ignored
from rmacheck.project.settings import Settings
from rmacheck.project.walk import FOLDER_LINK, Walk
from rmacheck.report.text import counted, shown_path
from rmacheck.scan.languages import is_source, language_of

MAX_CONTEXT_FILES = 20_000
_NO_SOURCE = "the suffix is not that of a C, C++, Fortran or Python source, and no source includes it"


class Discovery(NamedTuple):
    files: list[str]  # to report on; absolute. Like the next, it holds included files and templates too
    context: list[str]  # the project's other sources
    skipped: list[Skipped]
    notices: list[str]
    root: Path | None = None  # the folder of the project that holds all the paths, if there is one
    has_project: bool = True  # False if sources may lie around the scanned ones that were not read
    languages: Mapping[str, tuple[str, ...]] = MappingProxyType({})  # where the suffix does not tell
    excluded: frozenset[str] = frozenset()  # of the context
    unread: Sequence[Skipped] = ()  # one for each RMA call in the files that no front end reads
    build_files: Sequence[str] = ()


def discover(
    paths: Sequence[Path],
    settings: Settings,
    takes_any: bool = False,
    forced: Mapping[str, Set[str]] = MappingProxyType({}),
) -> Discovery:
    """Find the sources in these absolute paths, which exist, and those of the project around them.

    With `takes_any`, a named file that holds no code is passed over in silence. `forced` has the languages whose
    commands include a named file, although no text does.
    """
    walk = Walk()
    entries = list(dict.fromkeys(chain.from_iterable(map(walk.files_in, paths))))
    inside = _without_aliases(entry for entry in entries if isinstance(entry, str))
    projects = _projects(paths, settings)
    root = projects[0] if len(projects) == 1 and all(path.is_relative_to(projects[0]) for path in paths) else None
    around = _surroundings(walk, (top for top in projects if top not in paths), inside)
    code = _find_code(inside, around or [])
    for path, languages in forced.items():
        if languages:
            code.paths.add(path)
            known = code.languages.get(path) or filter(None, [language_of(path)])
            code.languages[path] = tuple(sorted({*known, *languages}))

    found = [path for path in inside if path in code.paths]
    unusable = [entry for entry in entries if isinstance(entry, Skipped)]
    others = set(inside).intersection(map(str, paths)) - code.paths
    unusable += (Skipped(Location(path, 0), _NO_SOURCE) for path in sorted(others) if not takes_any)
    if {Path(item.location.path) for item in unusable} == set(paths) and not found:
        raise RmacheckError(f"{shown_path(unusable[0].location.path)}: {unusable[0].reason}")

    exclusions = [PathPatterns(settings.locate(""), settings.exclude)] if settings.exclude else []
    excluded = frozenset(path for path in code.paths if is_ignored(path, exclusions, is_folder=False))
    files = [path for path in found if path not in excluded]
    skipped = [
        item
        for item in unusable
        if not is_ignored(item.location.path, exclusions, is_folder=os.path.isdir(item.location.path))
        and not (item.reason == FOLDER_LINK and _leads_into(item.location.path, paths))
    ]
    if not files:
        why = f"the settings exclude {counted(len(found), 'source file')}" if found else "no source file was found"
        return Discovery([], [], skipped, [f"nothing was scanned: {why}"], root)

    too_large = f"the surrounding project has over {MAX_CONTEXT_FILES} source files, and was not read for context"
    return Discovery(
        files,
        sorted(code.paths.difference(files)),
        skipped,
        [too_large] if around is None else [],
        root,
        around is not None and (bool(projects) or all(map(os.path.isdir, paths))),
        code.languages,
        excluded,
        [item for item in code.unread if item.location.path not in excluded],
        [path for path in (*inside, *(around or ())) if is_build_file(path)],
    )


def lone_files(found: Discovery) -> frozenset[str]:
    """The scanned files that lack a project, and have sources beside them that are not read."""
    if found.has_project:
        return frozenset()
    known = {*found.files, *found.context}
    folders = {os.path.dirname(path) for path in found.files}
    shared = {folder for folder in folders if any(is_source(each) and each not in known for each in _listing(folder))}
    return frozenset(path for path in found.files if found.notices or os.path.dirname(path) in shared)


def _listing(folder: str) -> Iterator[str]:
    for _, _, names in os.walk(folder):  # which passes over a folder that cannot be listed
        yield from (os.path.join(folder, name) for name in names)
        return


class _Code(NamedTuple):
    paths: set[str]
    languages: dict[str, tuple[str, ...]]
    unread: list[Skipped]


def _find_code(scanned: Sequence[str], around: Sequence[str]) -> _Code:
    """Which of these files hold code, and which further ones they include."""
    sources = {path: language for path in (*scanned, *around) if (language := language_of(path))}
    others = [path for path in (*scanned, *around) if path not in sources]
    if not others:
        included = find_included(sources, ())
        return _Code({*sources, *included}, included, [])
    from rmacheck.project.templates import is_made_into_source, language_read_in, unread_calls

    by_content = {path: language for path in others if (language := language_read_in(path))}
    included = find_included(sources | by_content, (path for path in others if path not in by_content))
    languages = {path: (language,) for path, language in by_content.items()} | included
    unread = [item for path in scanned if path not in sources and path not in languages for item in unread_calls(path)]
    made = filter(is_made_into_source, others)
    return _Code({*sources, *languages, *made, *(item.location.path for item in unread)}, languages, unread)


def _projects(paths: Sequence[Path], settings: Settings) -> list[Path]:
    """The folders of the projects around the paths."""
    if settings.folder:
        roots = {settings.folder}
    else:
        folders = {common_folder([path]) for path in paths}
        roots = {top for folder in folders for top in work_tree_folders(folder)[-1:]}
    return sorted(root for root in roots if not is_too_wide(root))


def _surroundings(walk: Walk, tops: Iterable[Path], scanned: Sequence[str]) -> list[str] | None:
    """The other files in these folders. None if too many are sources."""
    found, room = [], MAX_CONTEXT_FILES
    for entry in chain.from_iterable(map(walk.files_in, tops)):
        if isinstance(entry, str):
            found.append(entry)
            if (room := room - is_source(entry)) < 0:
                return None
    return _without_aliases(found, taken=scanned) if found else []


def _leads_into(link: str, paths: Sequence[Path]) -> bool:
    target = Path(os.path.realpath(link))
    return any(target.is_relative_to(os.path.realpath(path)) for path in paths)


def _without_aliases(paths: Iterable[str], taken: Iterable[str] = ()) -> list[str]:
    """One path for each file, its own rather than a link's, so that no fault is reported twice."""
    real_folder = cache(os.path.realpath)

    def identity(path: str) -> tuple[str, bool]:
        """A link that gives a source's suffix to another file is a source of its own."""
        folder, name = os.path.split(path)
        return os.path.realpath(path) if os.path.islink(path) else os.path.join(real_folder(folder), name), is_source(
            path
        )

    chosen: dict[tuple[str, bool], str | None] = dict.fromkeys(map(identity, taken))
    for path in sorted(paths, key=lambda path: (os.path.islink(path), path)):
        chosen.setdefault(identity(path), path)
    return sorted(filter(None, chosen.values()))
