"""The C library's functions on text. A buffer whose text is known holds it as one value in its first bytes."""

from __future__ import annotations

import math
import re
from collections.abc import Hashable, Sequence
from itertools import chain, repeat

from rmacheck.analysis.effects import Behaviour
from rmacheck.interpreter.contents import Contents
from rmacheck.interpreter.inputs import SET_FOR_EACH_RANK
from rmacheck.interpreter.library import reading
from rmacheck.interpreter.library.c_memory import argument, new_block, number, touch
from rmacheck.interpreter.library.registry import LibraryCall, model
from rmacheck.interpreter.rank import Rank
from rmacheck.interpreter.symbols import is_forgotten, may_be_shared, sole_unknown
from rmacheck.interpreter.values import Pointer, Value
from rmacheck.ir.expressions import POINTER
from rmacheck.model.numbers import Affine, Number

_CONVERSION = re.compile(r"%[-+ #0-9.*]*(?:hh?|ll?|[zjtL])?(.)")
_SCANNED_INTEGERS = {f"%{width}{kind}": 8 if width else 4 for width in ("", "l", "ll", "z") for kind in "diu"}
_LINE = 3  # the size of the cell for an unknown line, which no load has
_SIZES = 1 << 64
_LEADING_INTEGER = re.compile(r"\s*[-+]?\d{1,18}")


def text_of(value: Value) -> str | None:
    return text if isinstance(text := _content(value), str) else None


def _read(rank: Rank, call: LibraryCall, index: int) -> str | None:
    text = text_of(argument(rank, call, index))
    touch(rank, call, index, _size(text), is_store=False)
    return text


def _write(rank: Rank, call: LibraryCall, text: Value | None, room: Number | None = None) -> None:
    """Put a text, or the unknown that stands for one, where the first argument points, in a buffer of `room` bytes."""
    known = text if isinstance(text, str) else None
    if (at := touch(rank, call, 0, _size(known), is_store=True)) is not None:
        rank.heap.forget(at, room if known is None else _size(known), spare_references=True)
        if text is not None:
            rank.heap.store(at, _LINE if known is None else min(_size(known), POINTER.size), text)


def _size(text: str | None) -> int:
    """The bytes that a text surely takes."""
    return len((text or "").encode()) + 1


def _content(value: Value) -> Value:
    """A buffer's text, or the unknown that stands for the line that was read into it."""
    if isinstance(value, Pointer) and isinstance(value.offset, int) and not value.block.exposed:
        size, held = value.block.contents.cells.get(value.offset, (0, 0))
        if (
            isinstance(held, Affine)
            and size == _LINE
            and not value.block.contents.overlapping(value.offset + size, math.inf)
        ):
            return held
        if isinstance(held, str) and _is_untouched(
            value.block.contents, value.offset + size, value.offset + _size(held)
        ):
            return held
    return value


def _is_untouched(contents: Contents, start: int, end: int) -> bool:
    """For the bytes of a long text behind its cell."""
    return end <= start or (not contents.overlapping(start, end) and contents.fill_under(start, end) is not None)


def _origin(rank: Rank, text: Value) -> Value | None:
    """Where a text was read. One that the scan has lost track of is taken to be from the same place on all ranks."""
    place = reading.place_in(rank, text)
    return place if may_be_shared(place) else None


@model("fopen", does=Behaviour.READS)
def open_file(rank: Rank, call: LibraryCall) -> Value:
    name = _content(argument(rank, call, 0))
    return rank.symbols.shared(reading.move(rank, name), rank.index) if may_be_shared(name) else rank.symbols.fresh()


@model("chdir", does=Behaviour.READS)
def change_directory(rank: Rank, call: LibraryCall) -> Value:
    reading.move(rank, reading.DIRECTORY, _content(argument(rank, call, 0)))
    return rank.symbols.fresh()


@model("fgets", does=Behaviour.WRITES)
def read_line(rank: Rank, call: LibraryCall) -> Value:
    line = reading.next_item(rank, argument(rank, call, 2))
    _write(rank, call, line, number(rank, call, 1))
    return reading.has_more(rank, line)


@model("__rmacheck_is_good", does=Behaviour.READS)
def is_good(rank: Rank, call: LibraryCall) -> Value:
    source, is_file = call.arguments
    if is_file != 1 and (isinstance(source, str) or is_forgotten(source)):  # the program's own text is no input
        return rank.symbols.forgotten()
    return reading.has_more(rank, reading.move(rank, source, call.name))


@model("__rmacheck_next_text", does=Behaviour.READS)
def next_text(rank: Rank, call: LibraryCall) -> Value:
    """From a C++ stream, whose text `<<` may have changed on this rank alone."""
    reading.start(rank, text := rank.symbols.fresh(1), reading.move(rank, *call.arguments))
    return text


def _result(rank: Rank, call: LibraryCall, low: float = float("-inf")) -> Value:
    """Unknown, but the same on every rank if the arguments are, as those from the command line."""
    keys: list[Hashable] = [_content(value) for value in call.arguments]
    if all(isinstance(key, str | int | Affine) for key in keys):
        return rank.symbols.derived((call.name, *keys), low)
    return rank.symbols.fresh(low)


@model("strcpy", does=Behaviour.WRITES)
def copy(rank: Rank, call: LibraryCall) -> Value:
    _read(rank, call, 1)
    text = _content(argument(rank, call, 1))
    _write(rank, call, text if may_be_shared(text) else None)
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
    return _result(rank, call, 1) if head is None or tail is None else head + tail


@model("__rmacheck_snapshot", does=Behaviour.READS)
def snapshot(rank: Rank, call: LibraryCall) -> Value:
    """The text in a buffer now, which later stores to the buffer leave alone."""
    if isinstance(held := call.arguments[0], Pointer):
        _read(rank, call, 0)
        held = _content(held)
    elif isinstance(held, Affine) and held in rank.state_of(_Sizes):  # the text may end before the string does
        return _result(rank, call, 1)
    return rank.symbols.fresh(1) if isinstance(held, Pointer) else held


class _Sizes(dict[Value, Value]):
    """Of the strings whose characters are not known. No store to these changes it."""


@model("__rmacheck_text_of_size", does=Behaviour.READS)
def text_of_size(rank: Rank, call: LibraryCall) -> Value:
    rank.state_of(_Sizes)[text := rank.symbols.fresh(1)] = call.arguments[0]
    return text


@model("__rmacheck_size", does=Behaviour.READS)
def size_of_string(rank: Rank, call: LibraryCall) -> Value:
    return _string_size(rank, call.arguments[0])


def _string_size(rank: Rank, text: Value) -> Value:
    if isinstance(text, str):
        return _size(text) - 1
    known = rank.state_of(_Sizes).get(text) if isinstance(text, Affine) else None
    return _result(rank, LibraryCall("strlen", [text], ()), 0) if known is None else known


class _Owners(dict[Value, int]):
    """Numbers the strings whose characters were handed out."""


@model("__rmacheck_writable", does=Behaviour.READS)
def make_writable(rank: Rank, call: LibraryCall) -> Value:
    """Characters of one string's own, which its copies do not share."""
    text, owner = call.arguments
    size = _string_size(rank, text)
    if (symbol := sole_unknown(text)) and symbol.formula[:1] == (call.name,):
        text = symbol.sources[0]
    owners = rank.state_of(_Owners)
    origin = text if isinstance(text, Affine) else rank.symbols.fresh(1)
    characters = rank.symbols.derived((call.name, origin, owners.setdefault(owner, len(owners))), 1)
    rank.state_of(_Sizes)[characters] = size
    return characters


@model("__rmacheck_substring", does=Behaviour.READS)
def substring(rank: Rank, call: LibraryCall) -> Value:
    text, start, count = call.arguments
    if isinstance(text, str) and text.isascii() and isinstance(start, int) and isinstance(count, int):
        return text[start % _SIZES :][: count % _SIZES]
    reading.start(rank, part := _result(rank, call, 1), reading.place_in(rank, text))
    return part


@model("__rmacheck_find", does=Behaviour.READS)
def find(rank: Rank, call: LibraryCall) -> Value:
    text, part, start, is_backward = call.arguments
    if isinstance(text, str) and text.isascii() and isinstance(part, str) and isinstance(start, int):
        start %= _SIZES
        return (text.rfind(part, 0, start + len(part)) if is_backward else text.find(part, start)) % _SIZES
    return _result(rank, call)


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
    text, is_plain = _read(rank, call, 0), call.name.startswith("ato")
    base = 10 if is_plain else number(rank, call, 2)
    if not is_plain and (end := rank.heap.pointer(argument(rank, call, 1))) is not None:
        rank.heap.forget(end, POINTER.size)
    if text is None:
        item = _result(rank, LibraryCall("atoi", (*call.arguments[:1], *_option_read(rank, call)), ()))
        return reading.as_input(rank, item, _origin(rank, _content(argument(rank, call, 0))), call.text(0))
    digits = _LEADING_INTEGER.match(text)  # the program's own text is no input
    if digits and (base == 10 or (base == 0 and not digits[0].lstrip().lstrip("-+").startswith("0"))):
        return int(digits[0])
    return rank.symbols.forgotten()


def _option_read(rank: Rank, call: LibraryCall) -> list[Value]:
    """The cases of a `switch` on getopt's result run at once, and `optarg` is another option's text in each."""
    doubt, optarg = rank.heap.doubt, rank.globals.get("optarg")
    is_option = optarg is not None and argument(rank, call, 0) in optarg.contents.values()
    return [rank.symbols.named(("case", doubt.place))] if is_option and doubt else []


@model("__rmacheck_read_integer", does=Behaviour.READS)
def read_integer(rank: Rank, call: LibraryCall) -> Value:
    return reading.as_input(rank, rank.symbols.fresh(), reading.move(rank, call.arguments[0]))


@model("__rmacheck_decimal", does=Behaviour.READS)
def to_decimal(rank: Rank, call: LibraryCall) -> Value:
    return str(given) if isinstance(given := call.arguments[0], int) else _result(rank, call, 1)


@model("getenv", does=Behaviour.READS)
def read_environment(rank: Rank, call: LibraryCall) -> Value:
    name = text_of(argument(rank, call, 0))
    if name is None or SET_FOR_EACH_RANK.search(name):
        return rank.symbols.fresh()
    return rank.world.inputs.or_default(_result(rank, call), 0)


@model("strchr", "strrchr", "strstr", does=Behaviour.READS)
def locate(rank: Rank, call: LibraryCall) -> Value:
    """A store through the result changes the buffer's text."""
    if isinstance(at := argument(rank, call, 0), Pointer) and text_of(at) is not None:
        return rank.symbols.forgotten(candidates=(at, 0))
    return _result(rank, call)


@model("atof", "strerror", "strnlen", "strspn", "strcspn", does=Behaviour.READS)
def look_up(rank: Rank, call: LibraryCall) -> Value:
    return _result(rank, call)


@model("sprintf", "snprintf", does=Behaviour.WRITES)
def format_text(rank: Rank, call: LibraryCall) -> Value:
    is_bounded = call.name == "snprintf"
    room = number(rank, call, 1) if is_bounded else None
    text = _format(text_of(argument(rank, call, 1 + is_bounded)), call.arguments[2 + is_bounded :])
    if text is not None and is_bounded:
        text = text[: room - 1] if isinstance(room, int) and room > 0 else None
    parts = [_content(value) for value in call.arguments[1:]]
    is_named = text is None and all(map(may_be_shared, parts))
    _write(rank, call, rank.symbols.derived((call.name, *parts)) if is_named else text, room)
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
    known = _scanned(source, template) if call.name == "sscanf" else None
    place: Value | None
    if call.name == "fscanf":
        items = reading.next_item(rank, source)
        place = reading.place_in(rank, items)
    elif call.name == "sscanf":
        items = rank.symbols.derived((source, template)) if may_be_shared(source) else rank.symbols.fresh()
        place = _origin(rank, source)
    else:
        items, place = rank.symbols.fresh(), None
    for index, conversion in zip(range(first, len(call.arguments)), chain(conversions, repeat("")), strict=False):
        size = _SCANNED_INTEGERS.get(conversion)
        if (at := touch(rank, call, index, size or 1, is_store=True)) is None:
            continue
        if not size:
            rank.heap.forget(at, spare_references=True, is_data=True)
        elif known is None:
            item = rank.symbols.derived(("item", items, index))
            rank.heap.store(at, size, reading.as_input(rank, item, place, call.text(index).removeprefix("&")))
        else:
            rank.heap.store(at, size, known[index - first] if known else rank.symbols.forgotten())
    return len(known) if known else rank.symbols.derived(("count", items))


def _scanned(text: Value, template: str) -> list[int] | None:
    """The numbers in the program's own text, which is no input. Empty unless it holds just what is asked for."""
    if not isinstance(text, str):
        return None
    words = text.split()
    is_plain = template.split() == ["%d"] * len(words) and all(map(_LEADING_INTEGER.fullmatch, words))
    return list(map(int, words)) if is_plain else []
