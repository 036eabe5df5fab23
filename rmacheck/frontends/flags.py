"""What a compiler is told about a file, besides its text."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple, Protocol


class Kinds(NamedTuple):
    """The bytes of Fortran's default types."""

    real: int = 4
    integer: int = 4

    def over(self, other: Kinds) -> Kinds:
        return Kinds(*map(max, self, other))


class CompilerFlags(NamedTuple):
    include_dirs: tuple[str, ...] = ()  # absolute
    defines: Mapping[str, str] = MappingProxyType({})
    forced: tuple[tuple[str, str], ...] = ()  # included first: the folder that each is first sought in, and its name
    kinds: Kinds = Kinds()

    @property
    def key(self) -> str:
        return repr((self.include_dirs, sorted(self.defines.items()), self.forced, self.kinds))

    def over(self, weaker: CompilerFlags) -> CompilerFlags:
        """Both sets of flags, with these searched first and winning where they differ."""
        return CompilerFlags(
            tuple(dict.fromkeys(self.include_dirs + weaker.include_dirs)),
            {**weaker.defines, **self.defines},
            self.forced + weaker.forced,
            self.kinds.over(weaker.kinds),
        )


class Build(Protocol):
    """The commands that compile a project. Its answers follow from `text` alone."""

    text: str

    def commands(self, path: str) -> Sequence[CompilerFlags]:
        """The distinct flags of the commands that compile this very file."""

    def nearby(self, path: str) -> CompilerFlags:
        """What the commands of the nearest files have in common, for a file without one."""


def likest(choices: Sequence[CompilerFlags], model: CompilerFlags) -> CompilerFlags:
    """Of a callee's commands, the one that most likely belongs to the same target as its caller's."""

    def items(flags: CompilerFlags) -> set[object]:
        return {*flags.include_dirs, *flags.defines.items(), *flags.forced, flags.kinds}

    return min(choices, key=lambda flags: len(items(flags) ^ items(model)))


def telling_macros(flags: CompilerFlags, choices: Sequence[CompilerFlags]) -> dict[str, str]:
    """The macros that tell one of a file's commands from its others."""
    return {
        name: value for name, value in flags.defines.items() if any(each.defines.get(name) != value for each in choices)
    }


def spelled(defines: Mapping[str, str]) -> tuple[str, ...]:
    """As they would follow `-D`."""
    return tuple(name if value == "1" else f"{name}={value}" for name, value in defines.items())
