"""The C library's functions on text. A buffer whose text is known holds it as one value in its first bytes."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import chain, repeat

from rmacheck.analysis.effects import Behaviour
from rmacheck.interpreter.inputs import SET_FOR_EACH_RANK
from rmacheck.interpreter.library.c_memory import argument, new_block, number, touch
from rmacheck.interpreter.library.registry import LibraryCall, model
from rmacheck.interpreter.rank import Rank
from rmacheck.interpreter.symbols import may_be_shared
from rmacheck.interpreter.values import Pointer, Value
from rmacheck.ir.expressions import INT, POINTER
from rmacheck.model.numbers import Affine, Number

_CONVERSION = re.compile(r"%[-+ #0-9.*]*(?:hh?|ll?|[zjtL])?(.)")
_SCANNED_INTEGERS = {f"%{width}{kind}": 8 if width else 4 for width in ("", "l", "ll", "z") for kind in "diu"}
_LINE = 3  # the size of the cell for an unknown line, which no load has
_LEADING_INTEGER = re.compile(r"\s*[-+]?\d{1,18}")


def text_of(value: Value) -> str | None:
    if isinstance(value, Pointer) and isinstance(value.offset, int) and not value.block.exposed:
        _, value = value.block.contents.cells.get(value.offset, (0, 0))
    return value if isinstance(value, str) else None


def _read(rank: Rank, call: LibraryCall, index: int) -> str | None:
    text = text_of(argument(rank, call, index))
    touch(rank, call, index, _size(text), is_store=False)
    return text


def _write(rank: Rank, call: LibraryCall, text: str | None, room: Number | None = None) -> None:
    """Put text where the first argument points, in a buffer of `room` bytes."""
    if (at := touch(rank, call, 0, _size(text), is_store=True)) is not None:
        rank.heap.forget(at, room if text is None else _size(text), spare_references=True)
        if text is not None:
            rank.heap.store(at, min(_size(text), POINTER.size), text)


def _size(text: str | None) -> int:
    """The bytes that a text surely takes."""
    return len((text or "").encode()) + 1


def _content(value: Value) -> Value:
    """A buffer's text, or the unknown that stands for the line that was read into it."""
    if isinstance(value, Pointer) and isinstance(value.offset, int) and not value.block.exposed:
        size, held = value.block.contents.cells.get(value.offset, (0, 0))
        if isinstance(held, str) or (isinstance(held, Affine) and size == _LINE):
            return held
    return value


class _Streams(Counter[Value]):
    """How much a rank has read from each file."""


def _next_from(rank: Rank, source: Value) -> Affine:
    """The next item of a file: the same on all ranks that have opened one of the same name."""
    if not may_be_shared(source) or rank.summary is not None:
        return rank.symbols.fresh()
    (counts := rank.state_of(_Streams))[source] += 1
    return rank.symbols.shared((source, counts[source]), rank.index)


@model("fopen", does=Behaviour.READS)
def open_file(rank: Rank, call: LibraryCall) -> Value:
    name = _content(argument(rank, call, 0))
    return _next_from(rank, name)


@model("fgets", does=Behaviour.WRITES)
def read_line(rank: Rank, call: LibraryCall) -> Value:
    line = _next_from(rank, argument(rank, call, 2))
    _write(rank, call, None, number(rank, call, 1))
    if (at := rank.heap.pointer(argument(rank, call, 0))) is not None:
        rank.heap.store(at, _LINE, line)
    return rank.symbols.derived((call.name, line))


def _result(rank: Rank, call: LibraryCall, low: float = float("-inf")) -> Value:
    """Unknown, but the same on every rank if the arguments are, as those from the command line."""
    keys: list[Hashable] = [_content(value) for value in call.arguments]
    if all(isinstance(key, str | int | Affine) for key in keys):
        return rank.symbols.derived((call.name, *keys), low)
    return rank.symbols.fresh(low)


@model("strcpy", does=Behaviour.WRITES)
def copy(rank: Rank, call: LibraryCall) -> Value:
    _write(rank, call, _read(rank, call, 1))
    return argument(rank, call, 0)


@model("strncpy", "strlcpy", does=Behaviour.WRITES)
def copy_at_most(rank: Rank, call: LibraryCall) -> Value:
    text, room = _read(rank, call, 1), number(rank, call, 2)
    _write(rank, call, text if isinstance(room, int) and _size(text) <= room else None, room)
    return argument(rank, call, 0)


@model("strcat", "strncat", does=Behaviour.WRITES)
def append(rank: Rank, call: LibraryCall) -> Value:
    head, tail = _read(rank, call, 0), _read(rank, call, 1)
    _write(rank, call, None if head is None or tail is None or call.name == "strncat" else head + tail)
    return argument(rank, call, 0)


@model("__rmacheck_concatenate", does=Behaviour.READS)
def concatenate(rank: Rank, call: LibraryCall) -> Value:
    head, tail = _read(rank, call, 0), _read(rank, call, 1)
    return rank.symbols.fresh(1) if head is None or tail is None else head + tail


@model("strdup", does=Behaviour.READS)
def duplicate(rank: Rank, call: LibraryCall) -> Value:
    text = _read(rank, call, 0)
    duplicated = new_block(rank, None if text is None else _size(text))
    _write(rank, LibraryCall(call.name, [duplicated], ()), text)
    return duplicated


@model("strlen", does=Behaviour.READS)
def length(rank: Rank, call: LibraryCall) -> Value:
    text = _read(rank, call, 0)
    return _result(rank, call, 0) if text is None else _size(text) - 1


@model("strcmp", "strncmp", "strcasecmp", "strncasecmp", does=Behaviour.READS)
def compare(rank: Rank, call: LibraryCall) -> Value:
    left, right = _read(rank, call, 0), _read(rank, call, 1)
    most = number(rank, call, 2) if call.name.startswith("strn") else None
    if left is None or right is None or isinstance(most, Affine):
        return _result(rank, call)
    left, right = (text[:most].lower() if "case" in call.name else text[:most] for text in (left, right))
    return (left > right) - (left < right)


@model("atoi", "atol", "atoll", "strtol", "strtoll", "strtoul", "strtoull", does=Behaviour.WRITES)
def parse_integer(rank: Rank, call: LibraryCall) -> Value:
    digits = _LEADING_INTEGER.match(_read(rank, call, 0) or "")
    if call.name.startswith("ato"):
        return int(digits[0]) if digits else rank.world.inputs.read(rank, _result(rank, call), call.text(0))
    if (end := rank.heap.pointer(argument(rank, call, 1))) is not None:
        rank.heap.forget(end, POINTER.size)
    return rank.world.inputs.read(rank, _result(rank, LibraryCall(call.name, call.arguments[:1], ())), call.text(0))


@model("__rmacheck_read_integer", does=Behaviour.READS)
def read_integer(rank: Rank, call: LibraryCall) -> Value:
    return rank.world.inputs.read(rank, rank.symbols.fresh())


@model("getenv", does=Behaviour.READS)
def read_environment(rank: Rank, call: LibraryCall) -> Value:
    name = text_of(argument(rank, call, 0))
    if name is None or SET_FOR_EACH_RANK.search(name):
        return rank.symbols.fresh()
    return rank.world.inputs.or_default(_result(rank, call), 0)


@model("atof", "strchr", "strrchr", "strstr", "strerror", "strnlen", "strspn", "strcspn", does=Behaviour.READS)
def look_up(rank: Rank, call: LibraryCall) -> Value:
    return _result(rank, call)


@model("sprintf", "snprintf", does=Behaviour.WRITES)
def format_text(rank: Rank, call: LibraryCall) -> Value:
    is_bounded = call.name == "snprintf"
    room = number(rank, call, 1) if is_bounded else None
    text = _format(text_of(argument(rank, call, 1 + is_bounded)), call.arguments[2 + is_bounded :])
    if text is not None and is_bounded:
        text = text[: room - 1] if isinstance(room, int) and room > 0 else None
    _write(rank, call, text, room)
    return rank.symbols.fresh(0)


def _format(template: str | None, values: Sequence[Value]) -> str | None:
    """Known where it only inserts known texts and plain integers."""
    if template is None:
        return None
    pieces, conversions = _CONVERSION.split(template)[::2], list(_CONVERSION.finditer(template))
    if len(conversions) != len(values):
        return None
    text = pieces[0]
    for conversion, value, piece in zip(conversions, values, pieces[1:], strict=True):
        inserted = text_of(value) if conversion[0] == "%s" else None
        if conversion[0] in ("%d", "%i", "%ld") and isinstance(value, int):
            inserted = str(value)
        if inserted is None:
            return None
        text += inserted + piece
    return text


@model("printf", "fprintf", "puts", "fputs", does=Behaviour.READS)
def print_text(rank: Rank, call: LibraryCall) -> Value:
    first = int(call.name == "fprintf")
    template = _read(rank, call, first) or ""
    kinds = [kind for kind in _CONVERSION.findall(template) if kind != "%"] if "*" not in template else []
    for index, kind in enumerate(kinds, first + 1):
        if kind == "s":
            _read(rank, call, index)
    return rank.symbols.fresh(0)


@model("scanf", "sscanf", "fscanf", does=Behaviour.WRITES)
def scan_text(rank: Rank, call: LibraryCall) -> Value:
    first = 1 if call.name == "scanf" else 2
    template = text_of(argument(rank, call, first - 1)) or ""
    conversions = [each[0] for each in _CONVERSION.finditer(template) if each[1] != "%" and "*" not in each[0]]
    source = _content(argument(rank, call, 0))
    if call.name == "sscanf" and may_be_shared(source):
        items = rank.symbols.derived((source, template))
    else:
        items = _next_from(rank, source) if call.name == "fscanf" else rank.symbols.fresh()
    for index, conversion in zip(range(first, len(call.arguments)), chain(conversions, repeat("")), strict=False):
        size = _SCANNED_INTEGERS.get(conversion)
        if (at := touch(rank, call, index, size or 1, is_store=True)) is None:
            continue
        if size:
            item = rank.symbols.derived(("item", items, index))
            rank.heap.store(at, size, rank.world.inputs.read(rank, item, call.text(index).removeprefix("&")))
        else:
            rank.heap.forget(at, spare_references=True, is_data=True)
    return rank.symbols.derived(("count", items))


@dataclass(slots=True)
class _Options:
    read: int = 0


@model("getopt", "getopt_long", "getopt_long_only")
def next_option(rank: Rank, call: LibraryCall) -> Value:
    """Every rank has the same command line."""
    options = rank.state_of(_Options)
    options.read += 1
    inputs, option = rank.world.inputs, rank.symbols.named(("option", options.read), -1)
    if inputs.uses_defaults:
        rank.heap.store(Pointer(rank.global_block("optind")), INT.size, 1)
        return -1
    for name, stored in (("optarg", POINTER), ("optind", INT)):
        # Not joined with what it held, which nobody reads unless this call is made.
        rank.global_block(name).contents.put(0, stored.size, rank.symbols.named((name, options.read)))
    if len(call.arguments) > 3:  # a long option may set its index, and a flag that its entry points to
        for value in rank.heap.reach(call.arguments[3:]):
            if isinstance(value, Pointer):
                rank.heap.forget_block(value.block, spare_references=True)
    return inputs.or_default(option, -1)
