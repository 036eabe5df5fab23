"""What a program reads from outside: its command line, its environment and its files.

A *document* is an unknown that stands for one of these, or for a part of it. Whatever is taken from it is one too.
"""

from __future__ import annotations

import json
import tomllib
from collections.abc import Callable, Hashable
from typing import NamedTuple

from rmacheck.interpreter.inputs import SET_FOR_EACH_RANK
from rmacheck.interpreter.python import dictionaries, unseen, words
from rmacheck.interpreter.python.objects import FLAGS, NONE, Collection, External, Object, exact_items
from rmacheck.interpreter.python.runtime import Arguments, Python, intrinsic, native
from rmacheck.interpreter.symbols import sole_unknown
from rmacheck.interpreter.values import Value
from rmacheck.model.numbers import Affine

_COMMAND_LINE = "the command line"
_SETTINGS = "the settings"
_ARGV = External("sys.argv")
_DEFAULTS: dict[str, Value] = {"store": NONE, "store_true": FLAGS[0], "store_false": FLAGS[1]}  # by action
_INTEGERS = External("builtins.int"), External("click.INT")
_RESTRICTING = frozenset(("choices", "nargs", "multiple", "callback", "flag_value", "const", "count"))
# Methods of a document. The first give the same each time, the second move on through a file.
_PARTS = frozenset(
    {"strip", "rstrip", "lstrip", "lower", "upper", "replace", "removeprefix", "startswith", "endswith", "isdigit"}
    | {"split", "splitlines", "partition", "decode", "read_text", "open", "copy"}
)
_READS = frozenset(("read", "readline", "readlines"))
_LOOKUPS = frozenset(("get", "getint", "getboolean", "setdefault"))


class Option(NamedTuple):
    name: str
    default: Value | None = None
    is_free: bool = True  # the program accepts any integer for it, as far as its declaration shows
    parts: tuple[Option, ...] = ()  # one for each word, if it takes a fixed number


def read(py: Python, unknown: Value, name: str, default: Value | None = None, is_free: bool = True) -> Value:
    """The same each time, so that it is one input."""
    if unknown not in py.options:
        inputs = py.rank.world.inputs
        if is_free:
            py.documents[unknown] = name
            py.options[unknown] = inputs.read(py.rank, unknown, name=name, default=default)
        else:
            py.options[unknown] = unknown if default is None else inputs.or_default(unknown, default)
    return py.options[unknown]


def is_command_line(py: Python, value: Value) -> bool:
    return value == py.symbols.named(_COMMAND_LINE)


def _given(py: Python, unknown: Value, option: Option) -> Value:
    if option.parts and unknown not in py.options:
        parts = (_given(py, py.symbols.derived((unknown, at)), each) for at, each in enumerate(option.parts))
        py.options[unknown] = py.sequence("list", parts)
    return read(py, unknown, option.name, option.default, option.is_free)


def item_of(py: Python, document: Value, key: str, default: Value | None = None) -> Value:
    if not is_command_line(py, document):
        return unseen.load(py, document, f"[{key!r}]", default)
    if key in py.declared or default is None:
        return unseen.load(py, document, key)
    return py.unknown([default])


@intrinsic("document_or_empty")
def _or_empty(py: Python, value: Value) -> Value:
    """What to test in `value or {}`. A document may be an empty one anyway."""
    return 1 if isinstance(value, Affine) and value in py.documents else value


def spread_item(py: Python, arguments: Arguments, parameter: str, default: Value | None) -> Value:
    """What a parameter gets from `*` and `**` arguments whose items are not known."""
    source, *others = arguments.spread
    is_document = isinstance(source, Affine) and (source in py.documents or is_command_line(py, source))
    if others or not is_document or (isinstance(default, Object) and default is not NONE):
        return py.unknown(arguments.spread)
    return item_of(py, source, parameter, default)


def part_of(py: Python, owner: Value, label: str, value: Value, default: Value | None = None) -> Value:
    """`value` was loaded from `owner`, as the attribute or the subscript `label`."""
    is_argv = owner == py.symbols.named(_ARGV)
    is_text = is_argv or words.is_word(py, owner) or owner in py.files
    name = words.ARGUMENTS if is_argv else py.documents.get(owner)
    if name or is_command_line(py, owner):
        _share_like(py, owner, value)
    if is_command_line(py, owner):
        return _given(py, value, py.declared.get(label, Option(f"--{label}")))
    if name is None or label in _PARTS | _READS | _LOOKUPS:
        return value
    if label.startswith("[") and is_text:
        return value if value in py.options else words.part_of(py, value, name, label)
    return read(py, value, name + ("" if label.startswith("[") else ".") + label, default)


def _share_like(py: Python, document: Value, part: Value) -> None:
    """Ranks with the same document have the same part, unless the program has stored it."""
    whole, own = sole_unknown(document), sole_unknown(part)
    if whole and own and not own.is_forgotten and part not in py.options:
        own.is_uniform = whole.is_uniform
        own.holders = None if whole.holders is None else {py.rank.index, *(own.holders or ())}


def call_method(py: Python, owner: Value, method: str, arguments: Arguments) -> Value | None:
    """None unless it takes something from a document, or is one of a parser whose making was not seen."""
    given = arguments.positional
    if method in ("add_argument", "add_option"):
        return _declare(py, *given, **arguments.keywords)
    if method == "parse_args":
        return parse_arguments(py, *given[:1])
    if not isinstance(owner, Affine) or not (words.is_word(py, owner) or owner in py.documents):
        return None
    if method == "setdefault" and any(isinstance(each, Object) for each in given):
        return None
    if method in _LOOKUPS and given and isinstance(given[0], str):
        keys = given[: 2 if py.documents[owner] == _SETTINGS else 1]  # a section, and its option
        default = arguments.keywords.get("fallback", given[-1] if len(given) > len(keys) else None)
        return unseen.load(py, owner, "".join(f"[{key!r}]" for key in keys), default)
    if method in _READS:
        py.positions[owner] += 1
    key = owner, method, py.positions[owner], *(each for each in given if isinstance(each, int | str))
    if method in _PARTS | _READS:
        is_text = method != "copy" or words.is_word(py, owner)
        return (words.word if is_text else read)(py, py.symbols.derived(key), py.documents[owner])
    return NONE if method == "close" else None


def argument_count(py: Python) -> Value:
    return py.rank.world.inputs.count_arguments(py.symbols.named(("len", _ARGV), 1))


def is_missing(py: Python, owner: External, index: Value) -> bool:
    """Whether this run leaves out an argument or a variable of the environment that the program can do without."""
    if owner == _ARGV and isinstance(index, int):
        return isinstance(count := argument_count(py), int) and index >= count
    is_optional = owner.name == "os.environ" and isinstance(index, str) and not SET_FOR_EACH_RANK.search(index)
    return is_optional and _is_set(py, index) == 0


@native("os", "getenv")
@native("os.environ", "get __getitem__")
def _environment(py: Python, key: Value, default: Value = NONE) -> Value:
    if not isinstance(key, str) or SET_FOR_EACH_RANK.search(key):
        return py.symbols.named(("environment", key, py.rank.index), is_uniform=False)
    is_required = py.native_name.endswith("__")
    return read(py, py.symbols.named(("environment", key)), key, None if is_required else default)


@native("os.environ", "__contains__")
def _is_set(py: Python, key: Value) -> Value:
    return py.rank.world.inputs.or_default(py.symbols.named(("is set", key), 0, 1), 0)


@native("argparse", "ArgumentParser")
@native("argparse.parser", "add_argument_group add_mutually_exclusive_group add_subparsers add_parser")
def _parser(py: Python, *operands: Value, **options: Value) -> Value:
    return External("argparse.parser")


def add_option(py: Python, names: tuple[Value, ...], options: dict[str, Value]) -> str:
    """Returns the variable that it sets."""
    flags = [each.partition("/")[0] for each in names if isinstance(each, str)] or [""]
    name = next((each for each in flags if each.startswith("--")), flags[0])
    variable = str(options.get("dest") or next((each for each in flags if each.isidentifier()), name))
    variable = variable.lstrip("-").replace("-", "_")
    action = options.get("action", "store_true" if options.get("is_flag") else "store")
    is_optional = name.startswith("-") and not options.get("required")
    implied = _DEFAULTS.get(action) if isinstance(action, str) and is_optional else None
    default, kind = options.get("default", implied), options.get("type")
    is_integer = kind in _INTEGERS and not _RESTRICTING & options.keys() - {"nargs"} and action == "store"
    count, defaults = options.get("nargs"), exact_items(default or NONE) or []
    parts: tuple[Option, ...] = ()
    if is_integer and isinstance(count, int) and count > 1 and (not is_optional or len(defaults) == count):
        parts = tuple(Option(f"{name}[{at}]", defaults[at] if is_optional else None) for at in range(count))
    if isinstance(default, str) and kind not in (None, External("builtins.str")):  # which converts it
        default = int(default) if kind in _INTEGERS and default.isascii() and default.isdigit() else None
    if _RESTRICTING & options.keys() - {"choices"} or (
        not isinstance(default, int | float | str) and default is not NONE
    ):
        default = None
    is_free = (kind is None or kind in _INTEGERS) and not _RESTRICTING & options.keys()
    earlier = py.declared.get(variable, Option(name, default, parts=parts))
    default, parts = (default, parts) if (earlier.default, earlier.parts) == (default, parts) else (None, ())
    py.declared[variable] = Option(name, default, is_free and earlier.is_free, parts)
    return variable


@native("argparse.parser", "add_argument")
def _declare(py: Python, /, *names: Value, **options: Value) -> Value:
    add_option(py, names, options)
    return NONE


@native("argparse.parser", "set_defaults")
def _set_defaults(py: Python, **values: Value) -> Value:
    """A function among them is called by code that is not followed."""
    for variable, value in values.items():
        default = value if isinstance(value, int | str) and variable in py.declared else None
        py.declared[variable] = py.declared.get(variable, Option(variable, is_free=False))._replace(
            default=default, parts=()
        )
    return unseen.hand_over(py, list(values.values()), "it is a default of the command line")


@native("argparse.parser", "parse_args")
def parse_arguments(py: Python, args: Value = NONE) -> Value:
    """Words that the program writes out are no input."""
    return py.unknown() if isinstance(args, Collection) else py.symbols.named(_COMMAND_LINE)


@native("argparse.parser", "parse_known_args")
def _parse_known(py: Python, args: Value = NONE) -> Value:
    return py.tuple_of(parse_arguments(py, args), py.unknown())


@native("builtins io", "open")
@native("pathlib", "Path")
def _open(py: Python, file: Value = "", *rest: Value, mode: Value = "r", **options: Value) -> Value:
    """A file is no input once the program has written to it."""
    is_path = py.native_name == "pathlib.Path"
    mode = rest[0] if rest and not is_path else mode
    parts: tuple[Hashable, ...] = (py.plain(file), *(rest if is_path else ()))
    written = py.rank.world.written_files
    if not isinstance(mode, str) or set(mode) - set("rbt"):
        written.add(parts)
    if parts in written:
        py.files.add(result := py.unknown())
        return result
    py.positions[key := py.symbols.shared(("file", parts), py.rank.index)] = 0
    py.documents[key] = file if isinstance(file, str) else py.documents.get(file, "a file")
    py.files.add(key)
    return key


@native("configparser", "ConfigParser RawConfigParser")
def _settings(py: Python) -> Value:
    py.positions[_SETTINGS] += 1
    py.documents[document := py.symbols.shared((_SETTINGS, py.positions[_SETTINGS]), py.rank.index)] = _SETTINGS
    return document


@native("h5py", "File")
@native("io", "BytesIO StringIO")
def _other_file(py: Python, *operands: Value, **options: Value) -> Value:
    py.files.add(result := unseen.call_unknown(py, External("file.write"), Arguments(operands)))
    if "comm" in options:  # then any use of it may order the ranks
        return unseen.hand_over(py, [options["comm"]], "a file is opened on it")
    return result


def _register_loader(owner: str, names: str, parse: Callable[[str], object] | None = None) -> None:
    @native(owner, names)
    def load(py: Python, source: Value, *rest: Value, **options: Value) -> Value:
        if isinstance(source, str) and parse and not options:
            try:
                return _converted(py, parse(source))
            except (ValueError, RecursionError):
                return py.unknown()
        source = _open(py, source) if owner == "toml" and isinstance(source, str) else source
        if not isinstance(source, Affine) or source not in py.documents:
            return py.unknown()
        py.documents[document := py.symbols.derived((source, "parsed"))] = py.documents[source]
        return document


_register_loader("json", "load loads", json.loads)
_register_loader("tomllib tomli", "load loads", tomllib.loads)
_register_loader("toml", "load")
_register_loader("yaml", "load safe_load full_load")


def _converted(py: Python, data: object) -> Value:
    match data:
        case dict():
            return dictionaries.dictionary_of(py, ((key, _converted(py, value)) for key, value in data.items()))
        case list():
            return py.sequence("list", [_converted(py, item) for item in data])
        case int():
            return int(data)
    return data if isinstance(data, float | str) else NONE if data is None else py.unknown()
