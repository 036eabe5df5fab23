"""The options that `scan` and `graph` take as a compiler does."""

from __future__ import annotations

from argparse import _ActionsContainer

from rmacheck.cli.parser import checked
from rmacheck.project.settings import definition


def add_compiler_flags(parser: _ActionsContainer) -> None:
    parser.add_argument(
        "-I", dest="include_dirs", metavar="DIR", action="append", default=[], help="look for included files here"
    )
    parser.add_argument(
        "-D",
        dest="defines",
        metavar="NAME[=VALUE]",
        type=checked(definition),
        action="append",
        default=[],
        help="define a preprocessor macro",
    )
