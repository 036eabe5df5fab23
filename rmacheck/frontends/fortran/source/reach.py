"""Which names may lead to an RMA call, judged by the words of each procedure. It errs toward more."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable

from rmacheck.api.spellings import RMA_CALL_NAME
from rmacheck.frontends.fortran.source.files import Files
from rmacheck.frontends.fortran.syntax.text import words

_HEAD = re.compile(r"\b(subroutine|function|interface|program|module(?:[ \t]+procedure)?)\b[ \t]*(\w*)")
_GENERIC = re.compile(
    r"interface(?<=\sinterface)[ \t]+(\w+)[ \t]*\n(\s*(?:#|module|procedure|subroutine).*?)end[ \t]*interface",
    re.DOTALL,
)
_INCLUDED = re.compile(r"""(?:include|INCLUDE|Include)[ \t]*['"<]([^'">\n]+)""")
_ALIAS = re.compile(r"=>[\w \t,]+")
_LAST_NAME = re.compile(r"\b(\w+)[ \t]*\Z")
_MAX_NAME_LENGTH = 100  # with the blanks after it
_MACRO = re.compile(r"#[ \t]*define[ \t]+(\w+)((?:.*\\\n)*.*)")
_FINALIZED_TYPE = re.compile(r"\bfinal\b[ \t:]+(\w+).*?end[ \t]*type[ \t]+(\w+)", re.DOTALL)


class Reach:
    def __init__(self, files: Files) -> None:
        self._files = files
        self._users: dict[str, set[str]] = defaultdict(set)  # by word, the names and paths whose text holds it
        self._seen: set[str] = set()
        for path in files.sources.paths:
            self._add_file(path)
        pending = [word for word in self._users if "mpi_" in word and RMA_CALL_NAME.fullmatch(word)]
        self._reaching = set(pending)
        while pending:
            fresh = self._users.get(pending.pop(), set()) - self._reaching
            self._reaching |= fresh
            pending += fresh

    def includes_any(self, names: Iterable[str]) -> bool:
        """`names` are words in lower case, or paths."""
        return not self._reaching.isdisjoint(names)

    def _add(self, user: str, used: Iterable[str]) -> None:
        for word in used:
            self._users[word].add(user)

    def _add_file(self, path: str) -> None:
        if path in self._seen:
            return
        self._seen.add(path)
        file = self._files.get(path)
        found = (self._files.find_include(name, path) for name in _INCLUDED.findall(file.text))
        includes = [include for include in found if include]
        for include in includes:
            self._add_file(include)
        for name, text in _MACRO.findall(file.code) + _GENERIC.findall(file.code):
            self._add(name, words(text))
        for alias in _ALIAS.finditer(file.code):
            for name in _LAST_NAME.findall(file.code, max(alias.start() - _MAX_NAME_LENGTH, 0), alias.start()):
                self._add(name, words(alias[0]))
        for finalizer, type_name in _FINALIZED_TYPE.findall(file.code) if "final" in file.code else ():
            self._add(type_name, [finalizer])
        code = _MACRO.sub("", file.code)
        self._add(path, [*words(code), *includes])
        pieces = _HEAD.split(code)
        for before, name, text in zip(pieces[::3], pieces[2::3], pieces[3::3], strict=False):
            if name and not before.rstrip(" \t").endswith("end"):
                self._add(name, [*words(text), *(includes if "include" in text else ())])
