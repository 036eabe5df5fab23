"""`rmacheck instrument`: runs a compiler so that the tracer sees loads and stores too."""

from __future__ import annotations

import argparse
import os
from collections.abc import Sequence

from rmacheck.cli.parser import Parser, command_in
from rmacheck.model.errors import RmacheckError
from rmacheck.trace.instrument.command import instrumented, links_program


def main(arguments: Sequence[str]) -> int:
    parser = Parser(
        "rmacheck instrument",
        "Run a compiler so that `rmacheck trace` also sees the program's loads and stores, and how its threads\n"
        "synchronize. Use it both to compile and to link. The program still runs without the tracer.",
        usage="rmacheck instrument COMPILER [ARGUMENTS]",
        epilog='examples:\n  rmacheck instrument mpicc -O2 app.c -o app\n  make CC="rmacheck instrument mpicc"\n\n'
        "The exit status is the compiler's.",
    )
    parser.add_argument(
        "command",
        nargs=argparse.REMAINDER,
        metavar="COMPILER",
        help="gcc, g++, gfortran, clang, clang++, or an MPI wrapper over one of them",
    )
    command = command_in(parser.parse_args(arguments).command)
    if not command or not command[0]:
        parser.error("name a compiler, as in `rmacheck instrument mpicc app.c`")
    command = instrumented(command)
    try:
        if links_program(command):
            from rmacheck.trace.instrument.static import link

            return link(command)
        os.execvp(command[0], command)
    except OSError as error:
        raise RmacheckError(f"cannot run `{command[0]}`: {error.strerror}") from error
