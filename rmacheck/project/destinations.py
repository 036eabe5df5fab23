"""The guard on what rmacheck writes: it replaces none of the user's work, and a repository cannot send it outside."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from rmacheck.model.errors import RmacheckError
from rmacheck.project.folders import is_too_wide, work_tree_folders
from rmacheck.project.settings import Settings
from rmacheck.report.text import shown_path


class Guard(NamedTuple):
    project: Path | None = None  # counts as a repository where there is no git work tree, as in an unpacked archive
    inputs: Sequence[tuple[str, str | Path]] = ()  # what the job reads, each after the word for it
    trace_folder: Path | None = None  # where the job will record

    @classmethod
    def of(cls, settings: Settings, folder: Path | None) -> Guard:
        named = {"baseline": settings.baseline, "compilation database": settings.compile_commands}
        return cls(settings.folder or folder, [(kind, settings.locate(path)) for kind, path in named.items() if path])

    def keeping(self, kind: str, paths: Iterable[str | Path]) -> Guard:
        return self._replace(inputs=[*self.inputs, *((kind, path) for path in paths)])

    def check(self, path: Path, content: str) -> None:
        """Refuse a file that cannot or must not be written over."""
        from rmacheck.project.belongings import belonging_at

        self._check_way(path, content, None)
        if lost := belonging_at(path, self.inputs, self.repository_of(_real(path).parent)):
            raise RmacheckError(f"the {content} would overwrite {lost}; name another --output-file")

    def check_update(self, path: Path, content: str, set_in: Path | None) -> None:
        """For a file that is read first, which shows whether it is ours."""
        self._check_way(path, content, set_in)

    def _check_way(self, path: Path, content: str, set_in: Path | None) -> None:
        from rmacheck.trace.folder import has_trace_name, is_part_of_trace

        if way_out := self.way_out(path, set_in):
            obstacle = f"{way_out}; if that is meant, name {_real(path)} on the command line"
        elif os.path.isdir(path):
            obstacle = "it is a folder; name a file"
        elif not os.path.isdir(path.parent):
            obstacle = f"create the folder {shown_path(str(path.parent))} first"
        elif is_part_of_trace(path) or (
            self.trace_folder and _real(path).parent == _real(self.trace_folder) and has_trace_name(_real(path))
        ):
            obstacle = "that would overwrite a part of a trace; name another file"
        else:
            return
        raise RmacheckError(f"cannot write the {content} to {shown_path(str(path))}: {obstacle}")

    def way_out(self, path: Path, set_in: Path | None = None) -> str | None:
        """How a repository would direct a write to outside itself. `set_in` holds the settings that name the path."""
        causes = [(link.parent, f"the link {shown_path(str(link))}") for link in _links_on(path.absolute(), set())]
        for folder, cause in [*causes, *([(_real(set_in), "the setting")] if set_in else [])]:
            if (top := self.repository_of(folder)) and not _is_inside(_real(path), top):
                return f"{cause} leads out of the project"
        return None

    def repository_of(self, folder: Path) -> Path | None:
        """`folder` is a real path."""
        tops = [*work_tree_folders(folder)[-1:], *([_real(self.project)] if self.project else [])]
        return next((top for top in tops if folder.is_relative_to(top) and not is_too_wide(top)), None)


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _is_inside(path: Path, top: Path) -> bool:
    """Git's own folder is no part of what a repository holds, and git runs what is written there."""
    return path.is_relative_to(top) and ".git" not in (part.lower() for part in path.relative_to(top).parts)


def _links_on(path: Path, seen: set[Path]) -> Iterator[Path]:
    """Each link that the system follows on its way to an absolute path, by its real folder."""
    for step in (*reversed(path.parents), path):
        if os.path.islink(step) and (link := _real(step.parent) / step.name) not in seen:
            seen.add(link)
            yield link
            yield from _links_on(link.parent / os.readlink(link), seen)
