"""Asks binutils about addresses in a program or library."""

from __future__ import annotations

import mmap
import os
import re
import subprocess
from collections.abc import Iterable
from typing import NamedTuple

_PLACE = re.compile(r"(.*):(\d+|\?)(?: \(discriminator \d+\))?")
_CONSTRUCTOR = re.compile(r"_sub_I_00099_|tsan\.module_ctor")
_FORTRAN_MPI_CALL = re.compile(r"^ *([0-9a-f]+):.*<p?mpi_(\w+?)(?:_f08\w*|_*)@", re.MULTILINE | re.IGNORECASE)


class Frame(NamedTuple):
    path: str  # the binary's, if there is no line
    line: int
    function: str


def frames_at(binary: str, addresses: Iterable[int], is_replaced: bool = False) -> dict[int, list[Frame]]:
    """Each address's frames, innermost first: there are several where a function was inlined."""
    frames = {address: [Frame(binary, 0, f"+{address:#x}")] for address in addresses}
    if is_replaced:
        return frames
    output = _tool(["addr2line", "-a", "-f", "-i", "-C", "-e", binary], "".join(f"{each:#x}\n" for each in frames))
    for block in re.split(r"^0x(?=[0-9a-f]+$)", output, flags=re.MULTILINE)[1:]:
        digits, *lines = block.splitlines()
        found = []
        for function, place in zip(lines[::2], map(_PLACE.fullmatch, lines[1::2]), strict=False):
            if place and place[2] not in ("?", "0"):
                found.append(Frame(os.path.normpath(place[1]), int(place[2]), function))
            elif function != "??":
                found.append(Frame(binary, 0, function))
        if found:
            frames[int(digits, 16)] = found
    return frames


def uninstrumented_units(binary: str) -> set[str]:
    """The names of the sources that were compiled without the constructor that the sanitizer's option adds."""
    units: dict[str, bool] = {}
    parts = re.split(r"^.* FILE +LOCAL +\w+ +ABS ?(.*)$", _tool(["readelf", "-sW", "--", binary]), flags=re.MULTILINE)
    for name, symbols in zip(parts[1::2], parts[2::2], strict=True):
        name = os.path.basename(name)
        units[name] = units.get(name, False) or _CONSTRUCTOR.search(symbols) is not None
    return {name for name, is_instrumented in units.items() if not is_instrumented}


def lacks_runtime(binary: str) -> bool:
    """Whether it was linked without `rmacheck instrument`."""
    try:
        with open(binary, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            return data.find(b"rmacheck_connect_") < 0
    except (OSError, ValueError):
        return False


def function_start(binary: str, address: int) -> int | None:
    starts = re.findall(r"^([0-9a-f]+) [tT] ", _tool(["nm", "--defined-only", "--", binary]), re.MULTILINE)
    return max((start for digits in starts if (start := int(digits, 16)) <= address), default=None)


def fortran_mpi_calls(binary: str, start: int, end: int) -> list[tuple[int, str]]:
    """The address of each call to an MPI binding in a range, and its name in lower case without the prefix."""
    listing = _tool(["objdump", "-d", f"--start-address={start}", f"--stop-address={end}", "--", binary])
    return [(int(digits, 16), name.lower()) for digits, name in _FORTRAN_MPI_CALL.findall(listing)]


def _tool(command: list[str], text: str = "") -> str:
    """Empty if the tool or the binary is missing, which leaves addresses in place of names."""
    try:
        return os.fsdecode(subprocess.run(command, input=text.encode(), capture_output=True, check=False).stdout)
    except OSError:
        return ""
