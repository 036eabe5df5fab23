"""The argument parser that every command uses."""

from __future__ import annotations

import argparse
from typing import NoReturn

from rmacheck.model.errors import RmacheckError


class Parser(argparse.ArgumentParser):
    """Complains in one line. Takes no abbreviations, so that a new option cannot break a user's script."""

    def __init__(self, prog: str, description: str, *, usage: str | None = None, epilog: str | None = None) -> None:
        super().__init__(
            prog, usage, description, epilog, formatter_class=argparse.RawDescriptionHelpFormatter, allow_abbrev=False
        )

    def error(self, message: str) -> NoReturn:
        raise RmacheckError(f"{message}; see `{self.prog} --help`")
