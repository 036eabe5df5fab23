"""Which files may use a file: by including it, through its modules, or by calling its external procedures."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator

from rmacheck.frontends.fortran.source.files import Files
from rmacheck.frontends.fortran.source.reach import Reach

_PROCEDURES = ("subroutine", "function", "entry")
# What these enclose is not external.
_ENCLOSED = re.compile(
    r"^[ \t]*(module|submodule|program|interface)\b(?![ \t]+(?:procedure|subroutine|function)\b).*?\bend[ \t]*\1\b",
    re.DOTALL | re.MULTILINE,
)
_PROCEDURE = re.compile(r"\b(?:subroutine|function|entry)[ \t]+(\w+)")
_CONDITIONAL = re.compile(r"#[ \t]*if")


def dependents(files: Files, reach: Reach, paths: Collection[str]) -> set[str]:
    found, pending = set(paths), list(paths)
    for path in pending:
        fresh = set(_users(files, reach, path)) - found
        found |= fresh
        pending += fresh
    return found.difference(paths)


def _users(files: Files, reach: Reach, path: str) -> Iterator[str]:
    yield from files.hosts.get(path, ())
    own = [files.get(each) for each in (path, *files.included_by(path))]
    for keyword, name in {each for file in own for each in file.definitions}:
        if keyword == "module" and name not in ("procedure", *_PROCEDURES):
            use = re.compile(rf"\b(?:use\b[^\n;]*?(?:&\s*&?\s*)?|submodule[ \t]*\([ \t]*)\b{name}\b")
            naming = (
                each
                for each in reach.paths.get(name, ())
                if use.search(files.get(each).code) or files.get(each).is_fixed
            )
            yield from (user for user in _hosts(files, naming) if _may_choose(files, user, name, path))
        elif keyword == "submodule":
            yield from files.candidates(("module",), name, path)
        elif keyword == "extends" and not files.has_program(path):
            yield from _hosts(files, reach.paths.get(name, ()))
    for name in {name for file in own for name in _PROCEDURE.findall(_ENCLOSED.sub("", file.code))}:
        for user in _hosts(files, reach.paths.get(name, ())):
            if not (files.has_program(user) and files.has_program(path)):  # two programs are never linked
                yield user


def _hosts(files: Files, paths: Iterable[str]) -> set[str]:
    return {each for path in paths for each in (path, *files.hosts.get(path, ()))}


def _may_choose(files: Files, user: str, module: str, path: str) -> bool:
    """The likeliest file with that module is taken, unless `#if` takes the module out of it."""
    for candidate in files.candidates(("module",), module, user):
        if candidate == path:
            return True
        code = files.get(candidate).code
        if not _CONDITIONAL.search(code.partition(module)[0]):
            return False
    return False
