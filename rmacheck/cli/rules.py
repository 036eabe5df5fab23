"""The `rules` command."""

from __future__ import annotations

import sys
from collections.abc import Sequence

from rmacheck.catalogue.pages import pages
from rmacheck.cli.parser import Parser
from rmacheck.cli.status import Status
from rmacheck.cli.terminal import write


def main(arguments: Sequence[str]) -> int:
    Parser("rmacheck rules", "List the rules. Those marked strict run only with --strict.").parse_args(arguments)
    rows = [("RULE", "SEVERITY", "FOMPI", "REPORTS")]
    rows += [(page.rule, page.level, str(page.fompi_code or ""), page.summary) for page in pages().values()]
    width = max(len(row[0]) for row in rows)
    lines = [f"{rule:{width}}  {level:8}  {code:5}  {summary}\n" for rule, level, code, summary in rows]
    write(sys.stdout, "".join(lines) + "\n`rmacheck explain RULE` shows a faulty and a repaired program.\n")
    return Status.CLEAN
