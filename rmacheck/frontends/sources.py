"""The files that a front end may read. It touches the disk only through here, so that the cache sees what it saw."""

from __future__ import annotations

import io
import os
import re
import stat
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from types import MappingProxyType
from typing import BinaryIO, NamedTuple, TypeAlias

from rmacheck.frontends.flags import Build, CompilerFlags, Kinds

MAX_FILE_BYTES = 16 * 1024 * 1024
NOTEBOOK = ".ipynb"

_TEMPLATE_SUFFIX = re.compile(r"(?<=\w)(\.[\w+]+)\.(?:in|template|tmpl|tpl|cmake|cmakein|meson|src)$", re.IGNORECASE)

Look: TypeAlias = tuple[str, ...]  # a kind of look at the disk, and its arguments
Journal: TypeAlias = list[tuple[Look, str]]  # each look, with what it showed

_journals: list[Journal] = []
_unsaved: dict[str, bytes] = {}


class UnreadableError(Exception):
    """Its message is the reason to list the file as skipped."""


class Sources(NamedTuple):
    paths: Sequence[str]  # absolute; every file of the project that this front end may use
    include_dirs: Sequence[str] = ()
    defines: Mapping[str, str] = MappingProxyType({})
    build: Build | None = None
    kinds: Mapping[str, Sequence[Kinds]] = MappingProxyType({})  # those that a file may have, beyond its command's

    def commands(self, path: str) -> list[CompilerFlags]:
        """The flags of each command that the build has for this very file, beneath the given ones."""
        return [self._given.over(each) for each in self.build.commands(path)] if self.build else []

    def flags(self, path: str) -> list[CompilerFlags]:
        """As `commands`, but never empty."""
        return self.commands(path) or [self._given.over(self.build.nearby(path)) if self.build else self._given]

    def may_force(self, path: str) -> bool:
        """False if no command includes this file with `-include`."""
        return self.build is not None and os.path.basename(path) in self.build.text

    @property
    def _given(self) -> CompilerFlags:
        return CompilerFlags(tuple(self.include_dirs), self.defines)


def forced_includes(flags: CompilerFlags) -> str:
    """The directives that `-include` stands for."""
    places = ((os.path.normpath(os.path.join(folder, name)), name) for folder, name in flags.forced)
    return "".join(f'#include "{path if is_file(path) else name}"\n' for path, name in places)


def plain_name(path: str) -> str:
    """What a build makes of a template: `halo.c` of `halo.c.in`. Any other path stays as it is."""
    return _TEMPLATE_SUFFIX.sub(r"\1", path)


def read_source(path: str) -> str:
    """A file's text with plain line ends and no BOM. Each byte that is not UTF-8 becomes one U+FFFD."""
    text = look(("text", path))
    if text.startswith("\0"):
        raise UnreadableError(text[1:])
    return text


def is_file(path: str) -> bool:
    return look(("kind", path)) == "file"


def is_special(path: str) -> bool:
    """Whether this is a pipe, a device or the like, which may never answer."""
    return look(("kind", path)) == "special"


def may_hold(path: str, pattern: str) -> bool:
    """Searches what cannot be read as text, in lower case and without NULs. True if it cannot be opened."""
    return bool(look(("search", path, pattern)))


def files_matching(folder: str, *patterns: str) -> list[str]:
    return look(("glob", folder, *patterns)).split("\0")[:-1]


def look(wanted: Look) -> str:
    """What the disk shows now."""
    kind, path, *patterns = wanted
    if kind == "text":
        shown = _text(path)
    elif kind == "kind":
        shown = _kind(path)
    elif kind == "search":
        shown = "found" if _search(path, *patterns) else ""
    else:
        found = (str(each) for pattern in patterns for each in Path(path).glob(pattern) if os.path.isfile(each))
        shown = "".join(f"{each}\0" for each in sorted(found))
    if _journals:
        _journals[-1].append((wanted, shown))
    return shown


@contextmanager
def journal() -> Iterator[Journal]:
    """Collects the looks of this process. One that is opened inside another keeps its looks to itself."""
    _journals.append([])
    try:
        yield _journals[-1]
    finally:
        _journals.pop()


@contextmanager
def unsaved(contents: Mapping[str, bytes]) -> Iterator[None]:
    """Meanwhile these files seem to hold this, as they do in an editor or after a repair."""
    earlier = dict(_unsaved)
    _unsaved.update(contents)
    try:
        yield
    finally:
        _unsaved.clear()
        _unsaved.update(earlier)


def stored_bytes(path: str) -> bytes:
    with opened(path) as file:
        return file.read()


def opened(path: str) -> BinaryIO:
    return io.BytesIO(_unsaved[path]) if path in _unsaved else open(path, "rb")


def _kind(path: str) -> str:
    if path in _unsaved:
        return "file"
    try:
        mode = os.stat(path).st_mode
    except (OSError, ValueError):
        return ""
    return "file" if stat.S_ISREG(mode) else "" if stat.S_ISDIR(mode) else "special"


def _search(path: str, pattern: str) -> bool:
    if _kind(path) != "file":
        return False
    try:
        with opened(path) as file:
            while block := file.read(MAX_FILE_BYTES) + file.readline(MAX_FILE_BYTES):
                if re.search(pattern.encode(), block.replace(b"\0", b"").lower()):
                    return True
    except OSError:
        return True
    return False


def _text(path: str) -> str:
    """The text, or a NUL and the reason that there is none."""
    try:
        if (len(_unsaved[path]) if path in _unsaved else os.path.getsize(path)) > MAX_FILE_BYTES:
            return f"\0the file is larger than {MAX_FILE_BYTES >> 20} MiB"
        if _kind(path) != "file":  # opening a pipe would block
            return "\0it is no regular file"
        with io.TextIOWrapper(opened(path), encoding="utf-8-sig", errors="replace") as file:
            text = file.read()
    except OSError as error:
        return f"\0the file cannot be read: {error.strerror}"
    if path.lower().endswith(NOTEBOOK) and "\0" not in text:
        from rmacheck.frontends.notebooks import code_of

        try:
            text = code_of(text)
        except ValueError as error:
            return f"\0{error}"
    return "\0the file is binary or UTF-16; save it as UTF-8" if "\0" in text else text
