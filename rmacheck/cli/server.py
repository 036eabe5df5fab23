"""The `server` command."""

from __future__ import annotations

from collections.abc import Sequence

from rmacheck.cli.parser import Parser
from rmacheck.cli.status import Status


def main(arguments: Sequence[str]) -> int:
    parser = Parser(
        "rmacheck server",
        "Speak the Language Server Protocol on standard input and output. An editor starts this command.",
        usage="rmacheck server",
    )
    parser.add_argument("--stdio", action="store_true", help="changes nothing; some editors add it")
    parser.parse_args(arguments)
    from rmacheck.editor.server import serve

    serve()
    return Status.CLEAN
