"""The files of a project: their text, their includes, and what each defines."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import groupby
from typing import TYPE_CHECKING

from rmacheck.frontends.cpp.configurations import is_impossible
from rmacheck.frontends.extracts import continued, with_all_lines
from rmacheck.frontends.flags import CompilerFlags
from rmacheck.frontends.fortran.source.lines import Line, is_fixed_form, is_fragment, numbered
from rmacheck.frontends.fortran.source.preprocessor import Preprocessor, guards_of, included_name
from rmacheck.frontends.fortran.source.sites import CallSite, find_call_sites, without_comments
from rmacheck.frontends.fortran.source.templates import expand_template, is_template
from rmacheck.frontends.fortran.syntax.statements import Statement, read_statements
from rmacheck.frontends.fortran.syntax.text import any_word
from rmacheck.frontends.sources import Sources, UnreadableError, forced_includes, is_file, read_source
from rmacheck.model.findings import Skipped
from rmacheck.model.location import Extract, Location

if TYPE_CHECKING:
    from rmacheck.ir.program import Question

MACRO = re.compile(r"#[ \t]*define[ \t]+(\w+)((?:.*\\\n)*.*)")

_MAX_ANCESTORS = 6  # how far above a file its includes are looked for
_DEFINITION = re.compile(
    rf"({any_word('module', 'subroutine', 'function', 'entry', 'submodule', 'extends')})"
    r"(?:(?<!submodule)(?<!extends)[ \t]+|(?:(?<=submodule)|(?<=extends))[ \t]*\([ \t]*)(\w+)"
)
_INCLUDING_LINE = re.compile(r"\n([ \t#:]*+(?i:include)\b.*)")
# Whole lines, but no directive, no continuation in column 6, and nothing that may be part of a comment of C.
_FREE_COMMENT = re.compile(r"\n(?! {5}!)[ \t]*+!(?!\$|.*(?:\*/|/\*)).*")
_FIXED_COMMENT = re.compile(r"\n(?:[cC*]|(?! {5}!) *+!)(?!\$|.*(?:\*/|/\*)|(?<=\*)/).*")
_PROGRAM = re.compile(r"^[ \t]*program[ \t]+\w", re.MULTILINE)


@dataclass(eq=False)
class File:
    path: str
    text: str
    expanded: list[Line] | None = None  # the lines that a template gives
    is_fixed: bool = False

    @cached_property
    def included_names(self) -> list[str]:
        lines = _INCLUDING_LINE.findall(f"\n{self.text}") if "include" in self.text.lower() else ()
        return list(dict.fromkeys(filter(None, map(included_name, lines))))

    @cached_property
    def lines(self) -> list[Line]:
        return numbered(self.text, self.path) if self.expanded is None else self.expanded

    @cached_property
    def sites(self) -> list[CallSite]:
        """Not those that its own directives rule out."""
        code = self.code if self.expanded is None else without_comments(self.text, self.is_fixed).lower()
        sites = find_call_sites(self.path, code)
        places = {(self.path, site.location.line) for site in sites}
        guarded = guards_of(numbered(self.text, self.path), places) if sites and "#" in self.text else ()
        never = {line.number for line, guard in guarded if is_impossible(guard)}
        return [site for site in sites if site.location.line not in never]

    @cached_property
    def definitions(self) -> list[tuple[str, str]]:
        """Each keyword and name, as in `module halo` or `extends(grid)`."""
        return _DEFINITION.findall(self.code)

    @cached_property
    def extract(self) -> Extract:
        if self.expanded is not None:
            return with_all_lines(self.path, self.text)
        comment = _FIXED_COMMENT if self.is_fixed and not is_fragment(self.path) else _FREE_COMMENT
        return Extract(self.path, comment.sub("\n", f"\n{continued(self.text)}")[1:])

    @cached_property
    def sites_by_line(self) -> dict[int, list[CallSite]]:
        return {line: list(sites) for line, sites in groupby(self.sites, lambda site: site.location.line)}

    @cached_property
    def joined_lines(self) -> list[str]:
        return re.sub(r"&\s+", " ", self.code).split("\n")

    @cached_property
    def has_program(self) -> bool:
        return "program" in self.code and _PROGRAM.search(self.code) is not None

    @cached_property
    def code(self) -> str:
        """The lines in lower case, without comments and strings."""
        text = self.text if self.expanded is None else "\n".join(line.text for line in self.expanded)
        return without_comments(text, self.is_fixed).lower()


class Files:
    def __init__(self, sources: Sources) -> None:
        self.sources = sources
        self.skipped: list[Skipped] = []
        self.failed: set[str] = set()
        self.asked: dict[str, set[Question]] = defaultdict(set)  # by the file whose code needed the answer
        self._files: dict[str, File] = {}
        self._includes: dict[tuple[str, ...], str | None] = {}
        self._flags: dict[str, list[CompilerFlags]] = {}
        self._included: dict[str, list[str]] = {}
        self._statements: dict[object, list[Statement]] = {}
        self.units = [path for path in sources.paths if not is_fragment(path)]

    def flags(self, path: str) -> list[CompilerFlags]:
        """Those of each command that compiles the file."""
        if path not in self._flags:
            self._flags[path] = self.sources.flags(path)
        return self._flags[path]

    def get(self, path: str) -> File:
        """A file that cannot be read is empty, and is listed as skipped."""
        file = self._read(path)
        if is_fragment(path) and path in self.hosts:
            file.is_fixed = self._read(self.hosts[path][0]).is_fixed
        return file

    def _read(self, path: str) -> File:
        if path not in self._files:
            file = self._files[path] = File(path, "")
            try:
                file.text = read_source(path)
                if is_template(file.text):
                    file.expanded, flags = [], self.flags(path)[0]
                    include = partial(self._template, path, flags)
                    file.expanded = expand_template(numbered(file.text, path), flags.defines, include)
                else:
                    file.is_fixed = is_fixed_form(path, file.text)
            except UnreadableError as error:
                self.fail(path, str(error))
        return self._files[path]

    def included_by(self, path: str) -> list[str]:
        """The files that this one includes, however indirectly, under any macros and any of its commands."""
        if path not in self._included:
            found: dict[str, None] = {}
            has_any = self._read(path).included_names or (self.sources.build and "-i" in self.sources.build.text)
            for flags in self.flags(path) if has_any else ():
                names = [*File("", forced_includes(flags)).included_names, *self._read(path).included_names]
                pending, seen = [(name, path) for name in names], {path}
                for name, including in pending:
                    if (each := self.find_include(name, including, flags.include_dirs)) and each not in seen:
                        seen.add(each)
                        found[each] = None
                        pending += ((inner, each) for inner in self._read(each).included_names)
            self._included[path] = list(found)
        return self._included[path]

    @cached_property
    def hosts(self) -> dict[str, list[str]]:
        """By included file, the sources that include it."""
        hosts = defaultdict(list)
        for path in self.units:
            for included in self.included_by(path):
                hosts[included].append(path)
        return dict(hosts)

    def fail(self, path: str, reason: str) -> None:
        self.failed.add(path)
        if (skipped := Skipped(Location(path, 1), reason)) not in self.skipped:
            self.skipped.append(skipped)

    def statements(self, path: str, flags: CompilerFlags, defines: Mapping[str, str]) -> list[Statement]:
        """Under `defines`, beneath the file's own macros. Sets that differ only in names that it lacks share them."""
        file = self.get(path)
        texts = (file.text, flags.key, *defines.values(), *(self.get(each).text for each in self.included_by(path)))
        key = path, flags.key, *(item for item in defines.items() if any(item[0] in text for text in texts))
        if key not in self._statements:
            forced = [Line(text, path, 1) for text in forced_includes(flags).splitlines()]
            include = partial(self._included_lines, path, flags)
            try:
                lines = list(
                    Preprocessor({**defines, **flags.defines}, include, file.is_fixed).run(forced + file.lines)
                )
            except RecursionError as error:
                raise UnreadableError("its macros nest too deep") from error
            self._statements[key] = list(read_statements(lines, file.is_fixed))
        return self._statements[key]

    def _included_lines(self, user: str, flags: CompilerFlags, name: str, including: str) -> list[Line] | None:
        path = self._include_for(user, flags, name, including)
        return None if path is None else self.get(path).lines

    def _template(self, user: str, flags: CompilerFlags, name: str, including: str) -> list[Line] | None:
        path = self._include_for(user, flags, name, including)
        return None if path is None else numbered(read_source(path), path)

    def _include_for(self, user: str, flags: CompilerFlags, name: str, including: str) -> str | None:
        path = self.find_include(name, including, flags.include_dirs)
        self.asked[user].add(("include", name, including, *flags.include_dirs))
        if path is not None:
            self.asked[user].add(("file", path))
        return path

    def find_include(self, name: str, including: str, include_dirs: Sequence[str]) -> str | None:
        key = name, os.path.dirname(including), *include_dirs
        if key not in self._includes:
            above = [key[1]]
            while len(above) <= _MAX_ANCESTORS:
                above.append(os.path.dirname(above[-1]))
            folders = [key[1], *include_dirs]
            folders += [os.path.join(folder, child) for folder in above for child in ("", "include", "inc")]
            folders += sorted(self._folders, key=lambda folder: -_shared_depth(folder, including))
            paths = (os.path.abspath(os.path.join(folder, name)) for folder in folders)
            self._includes[key] = next(filter(is_file, paths), None)
        return self._includes[key]

    @cached_property
    def _folders(self) -> list[str]:
        return sorted({os.path.dirname(path) for path in self.sources.paths})

    @cached_property
    def _definitions(self) -> dict[tuple[str, str], dict[str, None]]:
        definitions: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
        for path in self.units:
            for each in (path, *filter(is_fragment, self.included_by(path))):
                for key in self.get(each).definitions:
                    definitions[key][path] = None
        return definitions

    def defining(self, keywords: Sequence[str], name: str, user: str) -> list[str]:
        """The files that may hold `keyword name` or `keyword(name`, the likeliest for the file `user` first."""
        self.asked[user].add(("defining", user, name, *keywords))
        return self.candidates(keywords, name, user)

    def candidates(self, keywords: Sequence[str], name: str, user: str) -> list[str]:
        """As `defining`, for a caller on which no analysis rests."""
        paths = {path for keyword in keywords for path in self._definitions.get((keyword, name), ())}
        uses_f08 = "mpi_f08" in self.get(user).code

        def distance(path: str) -> tuple[bool | int | str, ...]:
            code = self.get(path).code
            is_stub, differs = "call mpi_" not in code, ("mpi_f08" in code) != uses_f08
            nearness = path != user, self.has_program(path), -_shared_depth(path, user)
            return *nearness, is_stub, differs, not self.get(path).sites, path

        return sorted(paths, key=distance) if len(paths) > 1 else list(paths)

    def has_program(self, path: str) -> bool:
        return self.get(path).has_program


def _shared_depth(first: str, second: str) -> int:
    return len(os.path.commonpath([first, second]))
