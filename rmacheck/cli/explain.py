"""The `explain` command."""

from __future__ import annotations

import sys
from collections.abc import Sequence

from rmacheck.catalogue.pages import pages
from rmacheck.catalogue.selection import rules_named
from rmacheck.cli.parser import Parser
from rmacheck.cli.status import Status
from rmacheck.cli.terminal import write


def main(arguments: Sequence[str]) -> int:
    parser = Parser("rmacheck explain", "Describe a rule in Markdown, with a faulty and a repaired program.")
    parser.add_argument("rule", metavar="RULE", help="a name from `rmacheck rules`, a foMPI constant or its number")
    rules = sorted(rules_named([parser.parse_args(arguments).rule]))
    write(sys.stdout, "\n".join(pages()[rule].markdown for rule in rules))
    return Status.CLEAN
