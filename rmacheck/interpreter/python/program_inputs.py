"""What a program reads from outside: its command line, its environment and its files.

A *document* is an unknown that stands for one of these, or for a part of it. Whatever is taken from it is one too.
"""

from __future__ import annotations

import json
import tomllib
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field

from rmacheck.interpreter.inputs import SET_FOR_EACH_RANK
from rmacheck.interpreter.python import calls, dictionaries, unseen
from rmacheck.interpreter.python.objects import NONE, External, Object, Partial
from rmacheck.interpreter.python.runtime import Arguments, Python, attribute, native
from rmacheck.interpreter.values import Steps, Value
from rmacheck.model.numbers import Affine

_COMMAND_LINE = "the command line"
_ARGV = External("sys.argv")
_FLAGS = {"store_true": 0, "store_false": 1}
# Methods of a document. The first give the same each time, the second move on through a file.
_PARTS = frozenset(("strip", "rstrip", "lstrip", "lower", "split", "splitlines", "decode", "read_text", "open", "copy"))
_READS = frozenset(("read", "readline", "readlines"))
_LOOKUPS = frozenset(("get", "getint", "getboolean"))


def read(py: Python, unknown: Value, name: str, default: Value | None = None) -> Value:
    """The same each time, so that it is one input."""
    if unknown not in py.options:
        default = int(default) if isinstance(default, str) and default.isascii() and default.isdigit() else default
        py.documents[unknown] = name
        py.options[unknown] = py.rank.world.inputs.read(
            py.rank, unknown, name=name, default=default if isinstance(default, int) else None
        )
    return py.options[unknown]


def part_of(py: Python, owner: Value, label: str, value: Value, default: Value | None = None) -> Value:
    """`value` was loaded from `owner`, as the attribute or the subscript `label`."""
    if owner == py.symbols.named(_COMMAND_LINE):
        return read(py, value, *py.declared.get(label, (f"--{label}", None)))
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
        return _parse_arguments(py)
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
    return read(py, py.symbols.named(("len", _ARGV), 1), "len(sys.argv)", 1)


@native("os", "getenv")
@native("os.environ", "get __getitem__")
def _environment(py: Python, key: Value, default: Value = NONE) -> Value:
    if not isinstance(key, str) or SET_FOR_EACH_RANK.search(key):
        return py.symbols.named(("environment", key, py.rank.index), is_uniform=False)
    return read(py, py.symbols.named(("environment", key)), key, default)


@native("argparse", "ArgumentParser")
@native("argparse.parser", "add_argument_group add_mutually_exclusive_group add_subparsers add_parser")
def _parser(py: Python, *operands: Value, **options: Value) -> Value:
    return External("argparse.parser")


def _option(names: tuple[Value, ...], options: dict[str, Value]) -> tuple[str, str, Value | None] | None:
    """The variable that it sets, its name on the command line, and its default."""
    words = [each.partition("/")[0] for each in names if isinstance(each, str)]
    if not words:
        return None
    name = next((each for each in words if each.startswith("--")), words[0])
    variable = options.get("dest") or next((each for each in words if each.isidentifier()), name)
    action = options.get("action", "store_true" if options.get("is_flag") else "")
    default = options.get("default", _FLAGS.get(action) if isinstance(action, str) else None)
    return str(variable).lstrip("-").replace("-", "_"), name, default


@native("argparse.parser", "add_argument")
def _declare(py: Python, /, *names: Value, **options: Value) -> Value:
    if option := _option(names, options):
        py.declared[option[0]] = option[1:]
    return NONE


@native("argparse.parser", "set_defaults")
def _set_defaults(py: Python, **values: Value) -> Value:
    """A function among them is called by code that is not followed."""
    for variable, value in values.items():
        py.declared[variable] = py.declared.get(variable, (f"--{variable}",))[0], value
    return unseen.hand_over(py, list(values.values()), "it is a default of the command line")


@native("argparse.parser", "parse_args")
def _parse_arguments(py: Python, *operands: Value, **options: Value) -> Value:
    return py.symbols.named(_COMMAND_LINE)


@native("argparse.parser", "parse_known_args")
def _parse_known(py: Python, *operands: Value, **options: Value) -> Value:
    return py.tuple_of(_parse_arguments(py), py.unknown())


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
    option = None if py.native_name == "click.command" else _option(names, options)
    if option:
        py.declared[option[0].lower()] = option[1:]
    return Partial(External("click.decorate"), [option[0].lower() if option else NONE])


@native("click", "decorate")
def _decorate(py: Python, variable: Value, function: Value) -> Value:
    command = function if isinstance(function, Command) else Command(function)
    command.variables += [variable] if isinstance(variable, str) else []
    return command


@native("click.Command", "__call__ main")
def _run_command(py: Python, command: Command, **options: Value) -> Steps[Value]:
    values = {each: unseen.load(py, _parse_arguments(py), each) for each in command.variables}
    return calls.call(py, command.function, Arguments(keywords=values))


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
