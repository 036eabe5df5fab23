"""From the paths that a user names to a scan that is ready to run."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from rmacheck.frontends.sources import UnreadableError
from rmacheck.model.findings import Report, Skipped
from rmacheck.model.location import Location
from rmacheck.project.coarrays import coarray_notices
from rmacheck.project.compile_commands import DATABASE_NAME, Database, Databases, find_databases
from rmacheck.project.files import Discovery, discover, lone_files
from rmacheck.project.flags import CompilerFlags
from rmacheck.project.folders import work_tree_folders
from rmacheck.project.kinds import build_files_above, default_kinds
from rmacheck.project.settings import SETTINGS_NAMES, Settings
from rmacheck.report.text import shown_path
from rmacheck.scan.hints import shows_rma
from rmacheck.scan.languages import is_source, language_of, open_frontends
from rmacheck.scan.options import ScanOptions

if TYPE_CHECKING:
    from rmacheck.frontends.flags import Kinds
    from rmacheck.ir.program import Frontend


class ScanPlan(NamedTuple):
    found: Discovery
    options: ScanOptions
    notices: list[str]
    is_whole: bool = True  # False if the settings name a path that cannot be used

    def run(self, progress: Callable[[int, int], None] = lambda done, total: None) -> Report:
        from rmacheck.scan.driver import scan

        report = scan(self.found.files, self.options, progress)
        return replace(
            report,
            calls_seen=report.calls_seen + len(self.found.unread),
            skipped=sorted([*report.skipped, *self.found.skipped, *self.found.unread]),
            notices=[*self.notices, *report.notices],
            is_whole=report.is_whole and self.is_whole,
        )

    def frontends(self, paths: Sequence[str]) -> Iterator[tuple[Frontend, list[str]]]:
        """Front ends that read these files as the scan does, each with its share of them."""
        return open_frontends(paths, replace(self.options, context=(*self.found.files, *self.options.context)))


def plan_scan(
    paths: Sequence[Path], settings: Settings, given: CompilerFlags, options: ScanOptions, takes_any: bool = False
) -> ScanPlan:
    """The paths are absolute, and exist. `options` lacks only what the project says: its files and their flags."""
    paths = list(dict.fromkeys(_governed_by(path, settings) for path in paths))
    read = cache(Database)
    named = [str(path) for path in paths if os.path.isfile(path)]
    build, _ = _read_build(named, settings, read)
    forced = {path: build.languages_forcing(path) for path in named if not build.commands(path)} if build else {}
    found = discover(paths, settings, takes_any, forced)
    configured = tuple(str(settings.locate(path)) for path in settings.include_dirs)
    flags = given.over(CompilerFlags(configured, dict(settings.defines)))
    missing = [path for path in flags.include_dirs if not os.path.isdir(path)]
    build, problems = _read_build([*found.files, *found.context], settings, read)
    options = replace(
        options,
        include_dirs=flags.include_dirs,
        defines=flags.defines,
        build=build,
        kinds=_default_kinds(found, settings, build),
        context=tuple(found.context),
        excluded=found.excluded,
        languages=found.languages,
        lone=lone_files(found),
        has_project=found.has_project,
    )
    notices = [
        *found.notices,
        *(f"the include folder {shown_path(path)} does not exist" for path in missing),
        *problems.values(),
        *(() if takes_any else coarray_notices(found.files)),
    ]
    is_whole = set(missing).isdisjoint(configured) and not (problems and settings.compile_commands)
    skipped = [*found.skipped, *(_lost_flags(build, found.files) if build else ())]
    if any(map(shows_rma, (path for path in (found.files if problems else ()) if not path.endswith(".py")))):
        reason = "the files that it builds were analysed without their flags; generate it again"
        skipped += [Skipped(Location(str(place), 0), reason) for place in problems]
    return ScanPlan(found._replace(skipped=skipped), options, notices, is_whole)


def _default_kinds(found: Discovery, settings: Settings, build: Databases | None) -> dict[str, tuple[Kinds, ...]]:
    """A file's own command says more than any build file."""
    sources = {
        path
        for path in (*found.files, *found.context)
        if "Fortran" in (found.languages.get(path) or [language_of(path)])
    }
    built = {path for path in sources if build and build.commands(path)}
    files, given = (
        {*found.build_files, *(() if found.root else build_files_above(sources))},
        (settings.real_size, settings.integer_size),
    )
    return default_kinds(sources - built, files, given) | default_kinds(built, (), given)


def _governed_by(path: Path, settings: Settings) -> Path:
    """A file of settings or of a build's flags stands for all that it applies to, and any other path for itself."""
    if is_source(str(path)) or not os.path.isfile(path):
        return path
    if settings.folder and path == settings.locate(settings.compile_commands or DATABASE_NAME):
        return settings.folder
    if path.name in SETTINGS_NAMES:
        return path.parent if path.parent == settings.folder or path.name == SETTINGS_NAMES[0] else path
    if path.name == DATABASE_NAME or path.suffix == ".rsp":
        above = path.parent.parent if path.parent.name == "build" else path.parent
        return settings.folder or next(reversed(work_tree_folders(path.parent)), above)
    return path


def _read_build(
    files: Sequence[str], settings: Settings, read: Callable[[Path], Database]
) -> tuple[Databases | None, dict[Path, str]]:
    """With a notice for each database that cannot be used."""
    if settings.compile_commands:
        places = {os.path.dirname(path): [settings.locate(settings.compile_commands)] for path in files}
    else:
        places = find_databases(files)
    databases, problems = {}, {}
    for place in sorted({place for each in places.values() for place in each}):
        try:
            databases[place] = read(place)
        except UnreadableError as error:
            problems[place] = f"{shown_path(str(place))} was not used: {error}"
    around = {folder: [databases[place] for place in each if place in databases] for folder, each in places.items()}
    return Databases(around) if databases else None, problems


def _lost_flags(build: Databases, files: Sequence[str]) -> Iterator[Skipped]:
    for path in files:
        if shows_rma(path) and (why := build.lost(path)):
            reason = f"some of the flags that the build gives this file are not known ({why}); run the build again"
            yield Skipped(Location(path, 0), reason)
