"""Makes the tracer's variables and the user's own both reach the ranks, by the options of `mpiexec`."""

from __future__ import annotations

import contextlib
import os
import re
import shlex
import shutil
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import TypeAlias

Merge: TypeAlias = Callable[[str, str], str]  # gives the value of one of the tracer's variables, from the user's

_LIST = "mca_base_env_list"
_SETS = ("-x", "--x", "-genv", "-env", "--env")
_LISTS = ("-genvlist", "-envlist")
_MCA = ("-mca", "--mca", "-gmca", "--gmca")
_FILES = ("-tune", "--tune", "-app", "--app")


def with_variables(command: Sequence[str], names: Collection[str], merge: Merge) -> list[str]:
    """Where the command sets one of the tracer's variables, or lists all that are passed on."""
    words = [command[0]]
    for word in command[1:]:
        name, is_set, value = word.partition("=")
        if words[-1] in _SETS and is_set and name in names:
            words.append(f"{name}={merge(name, value)}")
        elif len(words) > 2 and words[-2] in _SETS[2:] and words[-1] in names:
            words.append(merge(words[-1], word))
        elif words[-1] in _LISTS:
            words.append(",".join([word, *names]))
        elif word in ("-genvnone", "-envnone"):
            words += [word.replace("none", "list"), ",".join(names)]
        else:
            words.append(word)
    return words


def forwarding(command: list[str], environment: dict[str, str], names: list[str], merge: Merge) -> list[str]:
    """Open MPI forwards only what it is told to, and refuses to be told in both of its two ways."""
    delimiter = _parameter(f"{_LIST}_delimiter", command, environment) or ";"
    listed = _parameter(_LIST, command, environment)
    files = [path for option, paths in pairwise(command) if option in _FILES for path in paths.split(",")]
    in_files = [word for path in files for word in _words(Path(path))]
    if listed is None and {*_SETS[:2]} & {*command, *in_files}:
        # With a second `-x` for one name, Open MPI 4 takes the last and Open MPI 5 the first.
        given = dict(_assignments(in_files))
        unset = [name for name in names if name not in dict(_assignments(command))]
        wanted = (f"{name}={merge(name, given[name])}" if name in given else name for name in unset)
        return _with_options(command, [word for each in wanted for word in ("-x", each)])
    own = dict(item.partition("=")[::2] for item in (listed or "").split(delimiter) if item)
    items = [item for item in (listed or "").split(delimiter) if item and item.partition("=")[0] not in names]
    items += [f"{name}={merge(name, own[name])}" if own.get(name) else name for name in names]
    value = environment[f"OMPI_MCA_{_LIST}"] = delimiter.join(items)
    return [value if _is_value_of(_LIST, command, index) else word for index, word in enumerate(command)]


def _assignments(words: Sequence[str]) -> Iterator[tuple[str, str]]:
    return (word.partition("=")[::2] for option, word in pairwise(words) if option in _SETS[:2] and "=" in word)


def _is_value_of(name: str, words: Sequence[str], index: int) -> bool:
    return index > 2 and words[index - 2] in _MCA and words[index - 1] == name


def _parameter(name: str, command: Sequence[str], environment: dict[str, str]) -> str | None:
    """From where Open MPI takes it first: the command, the environment, the user's file, or the site's."""
    given = [word for index, word in enumerate(command) if _is_value_of(name, command, index)]
    if given or f"OMPI_MCA_{name}" in environment:
        return given[-1] if given else environment[f"OMPI_MCA_{name}"]
    prefix = Path(os.path.realpath(shutil.which(command[0]) or "")).parent.parent
    site = Path("/etc/openmpi") if prefix == Path("/usr") else prefix / "etc"
    paths = (
        environment.get("OMPI_MCA_mca_base_param_files") or f"~/.openmpi/mca-params.conf,{site}/openmpi-mca-params.conf"
    )
    for path in paths.split(","):
        if values := re.findall(rf"(?m)^\s*{name}\s*=\s*(.*?)\s*$", _text(Path(path).expanduser())):
            return str(values[-1]).strip('"')
    return None


def _text(path: Path) -> str:
    with contextlib.suppress(OSError):
        return path.read_text(errors="replace")
    return ""


def _words(path: Path) -> list[str]:
    with contextlib.suppress(ValueError):
        return shlex.split(_text(path), comments=True)
    return []


def _with_options(command: list[str], options: list[str]) -> list[str]:
    """Add launcher options for each of the programs that colons separate."""
    words = [command[0], *options]
    for word in command[1:]:
        words += [word, *options] if word == ":" else [word]
    return words
