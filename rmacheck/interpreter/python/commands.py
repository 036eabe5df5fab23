"""Functions that click or typer calls with what the command line holds."""

from __future__ import annotations

from dataclasses import dataclass, field

from rmacheck.interpreter.python import calls, unseen
from rmacheck.interpreter.python.objects import NONE, External, Flag, Function, Object, Partial
from rmacheck.interpreter.python.program_inputs import add_option, parse_arguments
from rmacheck.interpreter.python.runtime import Arguments, Python, attribute, native
from rmacheck.interpreter.values import Steps, Value


@dataclass(eq=False)
class Command(Object):
    kind = "click.Command"

    function: Value
    variables: list[str] = field(default_factory=list)
    commands: list[Value] | None = None  # of a group

    def holds(self) -> list[Value]:
        return [self.function, *(self.commands or ())]


@native("click", "option argument command group")
def _decorator(py: Python, /, *names: Value, **options: Value) -> Value:
    is_group = py.native_name == "click.group"
    if names and isinstance(names[0], Object):
        return _decorate(py, NONE, is_group, names[0])
    variable = add_option(py, names, options) if py.native_name in ("click.option", "click.argument") else NONE
    return Partial(External("click.decorate"), [variable, int(is_group)])


@native("click", "decorate")
def _decorate(py: Python, variable: Value, is_group: Value, function: Value) -> Command:
    command = function if isinstance(function, Command) else Command(function)
    command.variables += [variable] if isinstance(variable, str) else []
    command.commands = [] if is_group else command.commands
    return command


@native("click.Command", "command")
def _subcommand(py: Python, group: Command, name: Value = NONE, **options: Value) -> Value:
    is_bare = isinstance(name, Function | Command)
    return _add_command(py, group, name) if is_bare else Partial(External("click.Command.add_command"), [group])


@native("click.Command", "add_command")
def _add_command(py: Python, group: Command, command: Value, name: Value = NONE) -> Value:
    """A group of typer's has no function of its own, and leaves those that it is given as they are."""
    is_typer = group.function is NONE
    added = _typed(py, command) if is_typer else _decorate(py, NONE, 0, command)
    group.commands = [*(group.commands or ()), added]
    return command if is_typer else added


@native("click.Command", "__call__ main")
def _run(py: Python, command: Command, **options: Value) -> Steps[Value]:
    """Of a group, the one command that can reach MPI. Where there are several, each is left to run on its own."""
    chosen = [each for each in command.commands or () if any(map(unseen.communicates, py.heap.reach([each])))]
    if len(chosen) > 1:
        return unseen.hand_over(py, [command], "it is not known which command is run")
    values = {each.lower(): unseen.load(py, parse_arguments(py), each) for each in command.variables}
    result = (
        NONE if command.function is NONE else (yield from calls.call(py, command.function, Arguments(keywords=values)))
    )
    return (yield from calls.apply(py, chosen[0])) if chosen else result


@attribute("click.Command", "callback")
def _callback(py: Python, command: Command) -> Value | None:
    return None if command.function is NONE else command.function


@native("typer", "Typer")
def _application(py: Python, **options: Value) -> Value:
    return Command(NONE, commands=[])


@native("typer", "Option Argument")
def _default(py: Python, default: Value | None = None, *names: Value, **options: Value) -> Value | None:
    """One with limits takes no number that is tried for it."""
    is_plain = options.keys() <= {"help", "show_default", "metavar"} and not isinstance(default, External)
    return default if is_plain else py.unknown()


def _typed(py: Python, function: Value) -> Value:
    """Each parameter is an option."""
    if not isinstance(function, Function):
        return function
    variables = []
    for name in function.signature.parameters:
        default = function.defaults.get(name)
        options: dict[str, Value] = {"required": 1} if default is None else {"default": default}
        if type(default) not in (int, Flag):  # its annotation is not read
            options["type"] = External("builtins.str")
        variables.append(add_option(py, (f"--{name}",), options))
    return Command(function, variables)


@native("typer", "run")
def _run_function(py: Python, function: Value) -> Steps[Value]:
    return calls.apply(py, _typed(py, function))
