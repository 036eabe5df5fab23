"""What a program reads from outside: its command line, its environment and its files.

A *document* is an unknown that stands for one of these, or for a part of it. Whatever is taken from it is one too.
"""

from __future__ import annotations

import json
import tomllib
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import NamedTuple

from rmacheck.interpreter.inputs import SET_FOR_EACH_RANK
from rmacheck.interpreter.python import calls, dictionaries, unseen
from rmacheck.interpreter.python.objects import NONE, Collection, External, Object, Partial
from rmacheck.interpreter.python.runtime import Arguments, Python, attribute, native
from rmacheck.interpreter.values import Steps, Value
from rmacheck.model.numbers import Affine

_COMMAND_LINE = "the command line"
_ARGV = External("sys.argv")
_DEFAULTS: dict[str, Value] = {"store": NONE, "store_true": 0, "store_false": 1}  # by action
_INTEGERS = External("builtins.int"), External("click.INT")
_RESTRICTING = frozenset(("choices", "nargs", "multiple", "callback", "flag_value", "const", "count"))
# Methods of a document. The first give the same each time, the second move on through a file.
_PARTS = frozenset(("strip", "rstrip", "lstrip", "lower", "split", "splitlines", "decode", "read_text", "open", "copy"))
_READS = frozenset(("read", "readline", "readlines"))
_LOOKUPS = frozenset(("get", "getint", "getboolean"))


class Option(NamedTuple):
    name: str
    default: Value | None = None
    is_free: bool = True  # the program accepts any integer for it, as far as its declaration shows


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


def part_of(py: Python, owner: Value, label: str, value: Value, default: Value | None = None) -> Value:
    """`value` was loaded from `owner`, as the attribute or the subscript `label`."""
    if owner == py.symbols.named(_COMMAND_LINE):
        return read(py, value, *py.declared.get(label, Option(f"--{label}")))
    name = "sys.argv" if owner == py.symbols.named(_ARGV) else py.documents.get(owner)
    if name is None or label in _PARTS | _READS | _LOOKUPS:
        return value
    return read(py, value, name + ("" if label.startswith("[") else ".") + label, default)


def call_method(py: Python, owner: Value, method: str, arguments: Arguments) -> Value | None:
    """None unless it takes something from a document, or is one of a parser whose making was not seen."""
    given = arguments.positional
    if method in ("add_argument", "add_option"):
        return _declare(py, *given, **arguments.keywords)
    if method == "parse_args":
        return _parse_arguments(py, *given[:1])
    if not isinstance(owner, Affine) or owner not in py.documents:
        return None
    if method in _LOOKUPS and given and isinstance(given[0], str):
        keys = given if method != "get" else given[:1]
        default = arguments.keywords.get("fallback", given[1] if len(given) > len(keys) else None)
        return unseen.load(py, owner, "".join(f"[{key!r}]" for key in keys), default)
    if method in _READS:
        py.positions[owner] += 1
    key = owner, method, py.positions[owner], *(each for each in given if isinstance(each, int | str))
    if method in _PARTS | _READS:
        return read(py, py.symbols.derived(key), py.documents[owner])
    return NONE if method == "close" else None


def argument_count(py: Python) -> Value:
    return py.rank.world.inputs.count_arguments(py.symbols.named(("len", _ARGV), 1))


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


def _add_option(py: Python, names: tuple[Value, ...], options: dict[str, Value]) -> str:
    """Returns the variable that it sets."""
    words = [each.partition("/")[0] for each in names if isinstance(each, str)] or [""]
    name = next((each for each in words if each.startswith("--")), words[0])
    variable = str(options.get("dest") or next((each for each in words if each.isidentifier()), name))
    variable = variable.lstrip("-").replace("-", "_")
    action = options.get("action", "store_true" if options.get("is_flag") else "store")
    is_optional = name.startswith("-") and not options.get("required")
    implied = _DEFAULTS.get(action) if isinstance(action, str) and is_optional else None
    default, kind = options.get("default", implied), options.get("type")
    if isinstance(default, str) and kind is not None:  # which converts it
        default = int(default) if kind in _INTEGERS and default.isascii() and default.isdigit() else None
    if _RESTRICTING & options.keys() - {"choices"} or (
        not isinstance(default, int | float | str) and default is not NONE
    ):
        default = None
    is_free = (kind is None or kind in _INTEGERS) and not _RESTRICTING & options.keys()
    earlier = py.declared.get(variable, Option(name, default))
    py.declared[variable] = Option(name, default if earlier.default == default else None, is_free and earlier.is_free)
    return variable


@native("argparse.parser", "add_argument")
def _declare(py: Python, /, *names: Value, **options: Value) -> Value:
    _add_option(py, names, options)
    return NONE


@native("argparse.parser", "set_defaults")
def _set_defaults(py: Python, **values: Value) -> Value:
    """A function among them is called by code that is not followed."""
    for variable, value in values.items():
        default = value if isinstance(value, int | str) and variable in py.declared else None
        py.declared[variable] = py.declared.get(variable, Option(variable, is_free=False))._replace(default=default)
    return unseen.hand_over(py, list(values.values()), "it is a default of the command line")


@native("argparse.parser", "parse_args")
def _parse_arguments(py: Python, args: Value = NONE) -> Value:
    """Words that the program writes out are no input."""
    return py.unknown() if isinstance(args, Collection) else py.symbols.named(_COMMAND_LINE)


@native("argparse.parser", "parse_known_args")
def _parse_known(py: Python, args: Value = NONE) -> Value:
    return py.tuple_of(_parse_arguments(py, args), py.unknown())


@dataclass(eq=False)
class Command(Object):
    """A function under the decorators of click."""

    kind = "click.Command"

    function: Value
    variables: list[str] = field(default_factory=list)

    def holds(self) -> list[Value]:
        return [self.function]


@native("click", "option argument command")
def _decorator(py: Python, /, *names: Value, **options: Value) -> Value:
    if names and isinstance(names[0], Object):
        return _decorate(py, NONE, names[0])
    variable = NONE if py.native_name == "click.command" else _add_option(py, names, options)
    return Partial(External("click.decorate"), [variable])


@native("click", "decorate")
def _decorate(py: Python, variable: Value, function: Value) -> Value:
    command = function if isinstance(function, Command) else Command(function)
    command.variables += [variable] if isinstance(variable, str) else []
    return command


@native("click.Command", "__call__ main")
def _run_command(py: Python, command: Command, **options: Value) -> Steps[Value]:
    values = {each: unseen.load(py, _parse_arguments(py), each) for each in command.variables}
    named = {variable.lower(): value for variable, value in values.items()}
    return calls.call(py, command.function, Arguments(keywords=named))


@attribute("click.Command", "callback")
def _callback(py: Python, command: Command) -> Value:
    return command.function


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


@native("io", "BytesIO StringIO")
def _in_memory(py: Python, *operands: Value) -> Value:
    py.files.add(result := unseen.call_unknown(py, External("file.write"), Arguments(operands)))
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
