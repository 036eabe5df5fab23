"""The argument parser that every command uses."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Callable
from functools import partial
from typing import NoReturn

from rmacheck.cli.terminal import write
from rmacheck.model.errors import RmacheckError


class Parser(argparse.ArgumentParser):
    """Complains in one line. Takes no abbreviations, so that a new option cannot break a user's script."""

    def __init__(self, prog: str, description: str, *, usage: str | None = None, epilog: str | None = None) -> None:
        # Each option makes a formatter, and one without a width imports `shutil` to ask the terminal.
        unprinted = partial(argparse.RawDescriptionHelpFormatter, width=80)
        super().__init__(prog, usage, description, epilog, formatter_class=unprinted, allow_abbrev=False)

    def format_help(self) -> str:
        self.formatter_class = argparse.RawDescriptionHelpFormatter
        return super().format_help()

    def error(self, message: str) -> NoReturn:
        raise RmacheckError(f"{message}; see `{self.prog} --help`")

    def exit(self, status: int = 0, message: str | None = None) -> NoReturn:
        write(sys.stdout, "")  # flushes the help text, quietly if the pipe is closed
        super().exit(status, message)


def checked(convert: Callable[[str], object]) -> Callable[[str], object]:
    """An option's type whose `ValueError` reaches the user in its own words."""

    def converted(text: str) -> object:
        try:
            return convert(text)
        except ValueError as error:
            raise argparse.ArgumentTypeError(error) from error

    return converted


def positive_number(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ValueError("must be a whole number, 1 or more")
    return int(text)


def command_in(rest: list[str]) -> list[str]:
    """`argparse.REMAINDER` keeps the `--` that may stand before a command."""
    return rest[1:] if rest[:1] == ["--"] else rest
