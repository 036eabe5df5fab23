"""Hands the command line to a command and turns every failure into an exit status."""

from __future__ import annotations

import atexit
import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NamedTuple

from rmacheck import __version__
from rmacheck.catalogue.spelling import suggestion
from rmacheck.cli.parser import Parser
from rmacheck.cli.status import Status
from rmacheck.cli.terminal import write
from rmacheck.model.errors import RmacheckError
from rmacheck.report.text import printable


class Command(NamedTuple):
    module: str  # under `rmacheck.cli`, with `main(arguments) -> int`; imported only when the command is run
    summary: str


COMMANDS = {
    "scan": Command("scan", "check source files and folders; needs no build, MPI or compiler"),
    "trace": Command("trace", "run an MPI job under the tracer, then check what it did"),
    "report": Command("trace_report", "check a stored trace"),
    "instrument": Command("instrument", "run a compiler so that the tracer sees loads and stores too"),
    "graph": Command("graph", "draw or export the event graph of a program or a trace"),
    "server": Command("server", "show findings and repairs in an editor, as a language server"),
    "doctor": Command("doctor", "say which MPI and compiler are here, and whether tracing works"),
    "rules": Command("rules", "list the rules"),
    "explain": Command("explain", "describe a rule, with a faulty and a repaired program"),
}

_OBJECTS_BETWEEN_COLLECTIONS = 200_000  # most objects here live long, so collecting often finds little


def main(arguments: Sequence[str] | None = None) -> int:
    if arguments is None:  # the process is our own
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        atexit.register(gc.freeze)  # else Python walks every object once more before it ends
    try:
        if sys.stdout is None:
            raise RmacheckError("standard output is closed; redirect it to /dev/null instead")
        return _dispatch(sys.argv[1:] if arguments is None else arguments)
    except RmacheckError as error:
        write(sys.stderr, f"rmacheck: {printable(str(error))}\n")
    except KeyboardInterrupt:
        return Status.INTERRUPTED
    except Exception as error:
        write(sys.stderr, _describe_crash(error))
    return Status.FAILURE


def _dispatch(arguments: Sequence[str]) -> int:
    listing = "".join(f"  {name:<12}{command.summary}\n" for name, command in COMMANDS.items())
    parser = Parser(
        "rmacheck",
        f"A correctness checker for MPI one-sided communication in C, C++, Fortran and Python.\n\ncommands:\n{listing}",
        usage="rmacheck COMMAND [OPTIONS]",
        epilog="`rmacheck COMMAND --help` lists a command's options.\n"
        "Exit status: 0 no errors, 1 errors found, 2 rmacheck could not do its job.",
    )
    parser.add_argument("-V", "--version", action="version", version=f"rmacheck {__version__}")
    if not arguments:
        write(sys.stderr, parser.format_help())
        return Status.FAILURE
    name, *rest = arguments
    if name.startswith("-"):
        parser.parse_args([name])
    if name not in COMMANDS:
        hint = f"; did you mean `rmacheck scan {name}`?" if os.path.exists(name) else suggestion(name, COMMANDS)
        raise RmacheckError(f"unknown command `{name}`{hint or '; see `rmacheck --help`'}")
    status: int = import_module(f"rmacheck.cli.{COMMANDS[name].module}").main(rest)
    return status


def _describe_crash(error: Exception) -> str:
    import traceback

    if os.environ.get("RMACHECK_TRACEBACK"):
        return "".join(traceback.format_exception(error))
    frame = traceback.extract_tb(error.__traceback__)[-1]
    cause = printable(f"{type(error).__name__}: {error} ({frame.filename}:{frame.lineno})")
    return (
        f"rmacheck: internal error: {cause}\n"
        f"This is a bug in rmacheck {__version__}. Please report it with your command, the input that causes it,\n"
        "and the output of the same command with RMACHECK_TRACEBACK=1 in the environment.\n"
    )
