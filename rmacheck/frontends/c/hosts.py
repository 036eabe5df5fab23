"""How the files of a project belong together: what includes a header, and what may read a file."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Set
from contextlib import suppress
from functools import cached_property

from rmacheck.analysis.mentions import above
from rmacheck.frontends.c.includes import Inclusion, Inclusions
from rmacheck.frontends.c.index import ProjectIndex, declared_in, is_fragment, is_header, nearest
from rmacheck.frontends.c.text import NAME, SourceText
from rmacheck.frontends.flags import CompilerFlags
from rmacheck.frontends.sources import Sources, UnreadableError


class Hosts:
    """A host is a file that includes another, however indirectly, and is itself compiled."""

    def __init__(self, sources: Sources, index: ProjectIndex, inclusions: Inclusions) -> None:
        self._sources, self._index, self._inclusions = sources, index, inclusions
        self._flags: dict[str, list[CompilerFlags]] = {}

    def flags(self, path: str) -> list[CompilerFlags]:
        """Those of each command that compiles the file. A file without one takes those of its nearest host."""
        if path not in self._flags:
            self._flags[path] = self._sources.flags(path)
            if self._sources.build and not self._sources.commands(path):
                compiled = {each for each in self._above([path]) if self._sources.commands(each)}
                while host := next(iter(nearest(compiled, path)), None):
                    if path in self._files_of(host):
                        self._flags[path] = self._sources.commands(host)
                        break
                    compiled.remove(host)
        return self._flags[path]

    def includer(self, path: str, names: Set[str]) -> str | None:
        """Of the nearest files that lead to this one, the first that declares as many of the names as any does."""
        chain = [path]
        while above := nearest({each.path for each in self._index.includers(chain[-1])}.difference(chain), path):
            chain.append(above[0])

        def declared(host: str) -> int:
            files = self._files_of(host)
            others = (source for name, source in files.items() if name != path and not names.isdisjoint(source.words))
            return len({name for source in others for name in names & declared_in(source)}) if path in files else -1

        return best if (best := max(chain, key=declared)) != path else None

    def parts(self, path: str) -> list[str]:
        """The files with RMA calls that mean what this one makes of them, unlike a header that stands by itself."""
        files = self._files_of(path)
        if not (holders := [each for each in files.values() if each.call_sites and each.path != path]):
            return []
        made = (each for each in holders if is_fragment(each.path) or self._is_instantiated(each, files[path], files))
        return [each.path for each in made]

    def _is_instantiated(self, header: SourceText, main: SourceText, files: Mapping[str, SourceText]) -> bool:
        """Whether its includer sets macros for it. One with a guard stands by itself if it has defaults for them."""
        if header.is_guarded:
            macros = main.macros - header.macros
        else:
            includers = (each for each in self._index.includers(header.path) if each.path in files)
            macros = main.macros.union(*(each.macros for each in includers if each is not header))
        return not header.words.isdisjoint(macros) and not macros.isdisjoint(NAME.findall(header.statements))

    def is_part(self, path: str) -> bool:
        """Whether it is analysed only in its hosts."""
        if is_fragment(path):
            return True
        hosts = (each for each in sorted(self._above([path])) if not is_header(each))
        return is_header(path) and any(path in self.parts(each) for each in hosts)

    def may_have_parts(self, path: str) -> bool:
        # A fragment need not be among the project's files.
        return path in self._near_calls or any(is_fragment(name) and "." in name for name in self._names_in(path))

    @cached_property
    def _near_calls(self) -> set[str]:
        return self._above(source.path for source in self._index.sources if source.call_sites)

    def dependents(self, paths: Collection[str]) -> set[str]:
        """The files that may include one of these or link with it, and so on from those."""
        if set(self._sources.paths) <= set(paths):
            return set()
        return above(paths, self._users).difference(paths)

    def _users(self, paths: set[str]) -> Iterator[str]:
        names = {name for source in self._index.readable(paths) for name in self._index.exported_by(source)}
        yield from self._includers(paths)
        yield from (each.path for each in self._index.holding(names))

    def _above(self, paths: Iterable[str]) -> set[str]:
        """The files that may include one of these, however indirectly."""
        return above(self._includers(paths), self._includers)

    def _includers(self, paths: Iterable[str]) -> Iterator[str]:
        for path in paths:
            yield from (each.path for each in self._index.includers(path))
            if is_header(path):
                yield from self._index.with_hidden_includes
                if self._sources.may_force(path):
                    compiled = (each for each in self._sources.paths if not is_header(each))
                    yield from (each for each in compiled if any(flags.forced for flags in self._sources.flags(each)))

    def _names_in(self, path: str) -> Iterator[str]:
        return (name for source in self._index.readable([path]) for name, _ in source.includes)

    def _files_of(self, path: str) -> dict[str, SourceText]:
        return {name: source for each in self.inclusions(path) for name, source in each.files.items()}

    def inclusions(self, path: str) -> Iterator[Inclusion]:
        for flags in self.flags(path):
            with suppress(UnreadableError):  # it is listed as skipped when it is loaded
                yield self._inclusions.of(path, flags)
