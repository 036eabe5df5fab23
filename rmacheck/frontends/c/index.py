"""Which file of the project defines a name, and which names lead to RMA calls, as far as the text shows."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

from rmacheck.analysis.mentions import distances
from rmacheck.api.dialects.known import BY_NAME
from rmacheck.api.spellings import RMA_NAME_IN_C
from rmacheck.frontends.c.outline import CLASS, INITIALIZER_LIST, TYPE_WORD, function_names, heads_and_bodies
from rmacheck.frontends.c.text import NAME, PASTED_CALL, SourceText
from rmacheck.frontends.sources import UnreadableError, plain_name, read_source

_UNIT_SUFFIXES = (".c", ".cc", ".cp", ".cpp", ".cxx", ".c++", ".cu", ".hip", ".upc")
_HEADER_SUFFIXES = (".h", ".hh", ".hpp", ".hxx", ".h++", ".cuh", ".inl", ".ipp", ".tpp", ".tcc", ".txx")

_ALIAS = re.compile(r"\busing\s+(\w+)\s*=|\btypedef\b[^(]*\b(\w+)\s*$")
_BY_MACRO = re.compile(r"include(?:_next|[ \t]+[A-Z_]\w*[ \t]*(?:\(|/|\n))")

_Scoped = tuple[str, str | None]  # a name, and the file that its users must include, if any


@dataclass(frozen=True, slots=True)
class Definition:
    """A function, variable, class, alias or macro."""

    names: frozenset[str]  # for a method, also that of its class
    used_as: frozenset[str]  # what its users must write; a method counts through its class, since `get` says nothing
    body: str
    is_exported: bool
    owners: frozenset[str] = frozenset()  # what stands before `::` in its name


class ProjectIndex:
    def __init__(self, paths: Sequence[str]) -> None:
        self._paths = paths
        self._texts: dict[str, SourceText] = {}
        self._libraries: dict[str, bool] = {}
        self._definitions: dict[str, list[Definition]] = {}
        self._includers: dict[str, list[SourceText]] = {}
        self._declared_in = cache(declared_in)
        self._included: dict[str, set[str]] = {}  # the names of the files that each one includes, however indirectly

    def text(self, path: str) -> SourceText:
        """Raises `UnreadableError`."""
        if path not in self._texts:
            self._texts[path] = SourceText(path, read_source(path), self.is_in_use)
        return self._texts[path]

    def is_in_use(self, library: str) -> bool:
        """Whether some file includes its header. A project that has such a header is that library, or another."""
        if library not in self._libraries:
            headers = BY_NAME[library].headers
            names = (each.name for source in self.sources if "include" in source.text for each in source.includes)
            self._libraries[library] = not self._by_file_name[headers[0]] and any(name in headers for name in names)
        return self._libraries[library]

    def has_main(self, source: SourceText) -> bool:
        return "main" in source.words and any("main" in each.names for each in self._defined_in(source))

    def definers(self, names: frozenset[str], near: str) -> list[str]:
        """The nearest files that seem to define a function or variable, leaving out other programs."""
        sources = (each for each in self._linkable if names <= each.words or self._fragments(each))
        paths = nearest(
            [
                source.path
                for source in sources
                if any(names <= each.names and each.is_exported for each in self._defined_in(source))
                and not self.has_main(source)
            ],
            near,
        )
        if len(paths) < 2 or not (variants := self._sharing_declaration(paths, names, near)):
            return paths
        if any(each.call_sites for each in self.readable(variants)):
            return variants
        # Any of them makes a program, but one without MPI may be meant for a single process.
        return [max(variants, key=lambda path: self.text(path).code.count("MPI_"))]

    def rivals(self, path: str) -> list[str]:
        """The files with RMA calls among several that implement one of a program's headers, as by fences or locks.

        None if only the build knows which belongs to it: if its macros may choose, or other programs use them too.
        """
        source, found = self.text(path), set[str]()
        for name in () if source.has_conditions else self.rma_names_in(source) & source.words:
            paths = self._sharing_declaration(self.definers(names := frozenset({name}), path), names, path)
            if not paths[1:]:
                continue
            users = (each.path for each in self.holding(names) if each is not source and self.has_main(each))
            if any(not set(paths).isdisjoint(self.definers(names, each)) for each in users):
                return []
            found.update(each for each in paths if self.text(each).call_sites)
        return sorted(found)

    def _sharing_declaration(self, paths: list[str], names: frozenset[str], user: str) -> list[str]:
        """Variants of a library each have their header. These include one in which the user finds the names."""
        included = (
            path
            for each in self.readable([user])
            for name in self._included_by(each)
            for path in self._by_file_name[name]
        )
        headers = {os.path.basename(each.path) for each in self.readable(included) if names <= each.words}
        return [each.path for each in self.readable(paths) if not headers.isdisjoint(self._included_by(each))]

    def exported_by(self, source: SourceText) -> set[str]:
        """The names by which other files can link with this one."""
        if is_header(source.path) or self.has_main(source):
            return set()
        names = {name for each in self._defined_in(source) if each.is_exported for name in each.used_as or each.names}
        return {name for name in names if not TYPE_WORD.fullmatch(name)}

    def holding(self, words: Set[str]) -> Iterator[SourceText]:
        return (source for source in self.sources if not words.isdisjoint(source.words))

    def includers(self, path: str) -> list[SourceText]:
        """The files that name this one in an `#include`."""
        name = os.path.basename(path)
        if name not in self._includers:
            words = SourceText("", name).words
            self._includers[name] = [
                source
                for source in self.sources
                if words <= source.words
                and name in source.text
                and any(os.path.basename(each) == name for each, _ in (*source.includes, *source.computed_includes))
            ]
        return self._includers[name]

    @cached_property
    def with_hidden_includes(self) -> list[str]:
        sources = (each for each in self.sources if _BY_MACRO.search(each.text))
        return [each.path for each in sources if each.hides_includes]

    def expands_rma(self, source: SourceText) -> bool:
        """Whether a macro with RMA calls is used outside any function, where it may define some."""
        if source.words.isdisjoint(self._rma_macros):
            return False
        macros = self.rma_names_in(source) & self._rma_macros
        return any(not macros.isdisjoint(NAME.findall(head)) for head, _ in heads_and_bodies(f"{source.statements};"))

    def headers_named(self, name: str, near: str) -> list[str]:
        """The nearest files whose path ends in `name`."""
        ending = os.sep + os.path.normpath(name)
        return nearest([path for path in self._by_file_name[os.path.basename(name)] if path.endswith(ending)], near)

    def may_reach_rma(self, source: SourceText) -> bool:
        """Not for a header that another file includes, which is read as a part of that."""
        if source.pastes_calls and not is_header(source.path):
            return True
        if all(each.words.isdisjoint(self.rma_names) for each in (source, *self._fragments(source))):
            return False
        if self.expands_rma(source):
            return True
        if os.path.basename(source.path) in self._included_headers:
            return False
        names = self.rma_names_in(source)
        bodies = (*(each.body for each in self._defined_in(source)), *(each.code for each in self._fragments(source)))
        return any(not names.isdisjoint(NAME.findall(body)) for body in bodies)

    @cached_property
    def rma_names(self) -> frozenset[str]:
        """The functions, classes and macros with an RMA call beneath them."""
        return frozenset(name for name, _ in self._leading_to_rma)

    def rma_names_in(self, source: SourceText) -> set[str]:
        return self._visible(self._leading_to_rma, source)

    def distance(self, source: SourceText) -> int:
        """From an RMA call, of the nearest name that it uses."""
        included = self._included_by(source)
        names = self._leading_to_rma.items()
        own = (far for (name, home), far in names if name in source.words and (home is None or home in included))
        return min(own, default=0)

    @cached_property
    def _leading_to_rma(self) -> dict[_Scoped, int]:
        """Each with the number of names between it and an RMA call."""
        holders = (each for each in self.sources if any(part.call_sites for part in (each, *self._fragments(each))))
        libraries = [source for source in holders if not self.has_main(source)]
        fresh = {name for source in libraries for name in self._names_where(source, RMA_NAME_IN_C.search)}
        pasting = (source for source in self.sources if source.pastes_calls)
        fresh |= {name for source in pasting for name in self._names_where(source, PASTED_CALL.search)}
        return distances(fresh, self._users_anywhere)

    def _users_anywhere(self, names: set[_Scoped]) -> Iterator[_Scoped]:
        users = (each for each in self.holding({name for name, _ in names}) if not self.has_main(each))
        return (name for source in users for name in self._users_of(names, source))

    def _users_of(self, names: set[_Scoped], source: SourceText) -> Iterator[_Scoped]:
        if visible := self._visible(names, source):
            yield from self._names_where(source, lambda body: not visible.isdisjoint(NAME.findall(body)))

    def _names_where(self, source: SourceText, holds: Callable[[str], object]) -> Iterator[_Scoped]:
        for each in self._defined_in(source):
            if each.used_as and holds(each.body):
                yield from ((name, home) for name in each.used_as for home in self._homes(name, each, source))

    def _homes(self, name: str, definition: Definition, source: SourceText) -> list[str | None]:
        """The files of which a user must include one. In C++ that is the header of its class or namespace."""
        if not definition.is_exported or is_header(source.path):
            return [os.path.basename(source.path)]
        is_method = name in definition.owners
        if not is_method and "namespace" not in source.words:
            return [None]
        headers = self.readable(path for each in self._included_by(source) for path in self._by_file_name[each])
        headers = (each for each in headers if name in each.words)
        if not is_method:
            declaring = [Path(x.path) for x in headers if x is not source and name in self._declared_in(x)]
            own = [each for each in declaring if each.stem == Path(source.path).stem]
            return [each.name for each in own or declaring] or [None]
        homes = (x for x in headers if any(name in each.used_as for each in self._defined_in(x)))
        return [os.path.basename(each.path) for each in homes]

    def _visible(self, names: Iterable[_Scoped], source: SourceText) -> set[str]:
        """Else one header's `vector` or `size` would lead every file of the project to RMA."""
        included = self._included_by(source)
        return {name for name, home in names if home is None or home in included}

    def _included_by(self, source: SourceText) -> set[str]:
        if source.path not in self._included:
            included = self._included[source.path] = {os.path.basename(source.path)}
            pending = [source]
            while pending:
                fresh = {os.path.basename(name) for name, _ in pending.pop().includes} - included
                included |= fresh
                pending += self.readable(path for name in fresh for path in self._by_file_name[name])
        return self._included[source.path]

    @cached_property
    def _rma_macros(self) -> frozenset[str]:
        return self.rma_names.intersection(name for source in self.holding(self.rma_names) for name in source.macros)

    @cached_property
    def _linkable(self) -> list[SourceText]:
        """A template yields to the source that was made of it."""
        paths = set(self._paths)
        sources = (each for each in self.sources if not is_header(each.path))
        return [each for each in sources if plain_name(each.path) == each.path or plain_name(each.path) not in paths]

    def _fragments(self, source: SourceText) -> list[SourceText]:
        """The files without a guard whose definitions a source makes its own by including them."""
        return self._fragments_by_host.get(source.path, [])

    @cached_property
    def _fragments_by_host(self) -> dict[str, list[SourceText]]:
        found = defaultdict(list)
        headers = (each for each in self.sources if is_header(each.path))
        for header in (each for each in headers if is_fragment(each.path) or (each.call_sites and not each.is_guarded)):
            for host in self.includers(header.path):
                if not is_header(host.path) and header.path in self.headers_named(
                    os.path.basename(header.path), host.path
                ):
                    found[host.path].append(header)
        return found

    @cached_property
    def sources(self) -> list[SourceText]:
        return list(self.readable(self._paths))

    def readable(self, paths: Iterable[str]) -> Iterator[SourceText]:
        for path in paths:
            with suppress(UnreadableError):  # it is listed as skipped when its own turn comes
                yield self.text(path)

    @cached_property
    def _included_headers(self) -> frozenset[str]:
        users = (source for source in self.sources if not source.words.isdisjoint(self.rma_names))
        return frozenset(os.path.basename(name) for source in users for name, _ in source.includes if is_header(name))

    @cached_property
    def _by_file_name(self) -> dict[str, list[str]]:
        paths = defaultdict(list)
        for path in self._paths:
            paths[os.path.basename(path)].append(path)
        return paths

    def _defined_in(self, source: SourceText) -> list[Definition]:
        if source.path not in self._definitions:
            definitions = [_classify(head, body) for head, body in heads_and_bodies(source.statements)]
            for directive in source.directives:
                if directive.word == "define" and (name := NAME.search(directive.rest)):
                    definitions.append(Definition(frozenset(), frozenset({name[0]}), directive.rest, False))
            for fragment in self._fragments(source):
                definitions += (_instance(each, source) for each in self._defined_in(fragment) if each.body)
            self._definitions[source.path] = definitions
        return self._definitions[source.path]


def is_header(path: str) -> bool:
    return not plain_name(path).lower().endswith(_UNIT_SUFFIXES)


def is_fragment(path: str) -> bool:
    """A file such as `body.inc`, which means nothing but where it is included."""
    return is_header(path) and not plain_name(path).lower().endswith(_HEADER_SUFFIXES)


def nearest(paths: Iterable[str], near: str) -> list[str]:
    """Those that share the most folders with `near`, and of these the least deep."""
    if len(others := [path for path in paths if path != near]) < 2:
        return others
    distances = {path: (-len(os.path.commonpath([path, near])), path.count(os.sep)) for path in others}
    least = min(distances.values(), default=None)
    return sorted(path for path, distance in distances.items() if distance == least)


def declared_in(source: SourceText) -> set[str]:
    """The names outside its functions and classes, and its macros."""
    parts = (head + body if "enum" in head else head for head, body in heads_and_bodies(source.statements))
    return set(NAME.findall(" ".join([*parts, *re.findall(r"namespace (\w+)", source.statements)]))) | source.macros


def _instance(definition: Definition, host: SourceText) -> Definition:
    """With the names that the includer's macros give it, as `#define NAME get_int` does."""
    macros = [NAME.findall(line.rest) for line in host.directives if line.word == "define"]
    names = frozenset(words[1] for words in macros if len(words) == 2 and words[0] in definition.names)
    return replace(definition, names=definition.names | names, used_as=definition.used_as | names)


def _classify(head: str, body: str) -> Definition:
    head = " ".join(head.split())[-1000:]
    words = frozenset(NAME.findall(head.partition("(")[0]))
    is_exported = words.isdisjoint(("static", "typedef", "using"))
    if body and (named := CLASS.search(head)):
        return Definition(frozenset(), frozenset({named[1]}), head + body, False)
    if alias := _ALIAS.search(head):
        return Definition(frozenset(), frozenset({alias[1] or alias[2]}), head, False)
    if body and "(" in head and not head.endswith("="):
        functions = function_names(INITIALIZER_LIST.split(head)[0])
        names = frozenset(name for pair in functions for name in pair if name)
        is_macro_call = head.partition("(")[0].strip() in names and head.partition("(")[0].isupper()  # as `TEST(a, b)`
        used_as = frozenset(owner or name for owner, name in functions if not is_macro_call)
        owners = frozenset(owner for owner, _ in functions)
        return Definition(names, used_as, head + body, is_exported, owners)
    is_variable = "extern" not in words and ("(" not in head or "=" in head.partition("(")[0])
    return Definition(words if is_variable else frozenset(), frozenset(), "", is_exported)
