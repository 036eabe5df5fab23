"""The `graph` command."""

from __future__ import annotations

import re
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from rmacheck.catalogue.selection import split_selectors
from rmacheck.cli.flags import add_compiler_flags
from rmacheck.cli.interrupts import ended_by_ctrl_c
from rmacheck.cli.parser import Parser, checked, positive_number
from rmacheck.cli.status import Status
from rmacheck.cli.terminal import write
from rmacheck.model.errors import RmacheckError
from rmacheck.project.saving import save_output
from rmacheck.project.settings import ranks_in

# Each is a module under `rmacheck.report`, with a function `<format>_document`.
_WRITERS = {"dot": "dot", "graphml": "network", "svg": "timeline.picture"}
_RANGE = r"\d{1,7}(?:-\d{1,7})?"


@ended_by_ctrl_c()
def main(arguments: Sequence[str]) -> int:
    parser = _parser()
    options = parser.parse_args(arguments)
    destination: Path | None = options.output_file
    name = options.output_format or (_format_of(destination) if destination else "dot")
    if options.finding and (options.function or options.job or options.show_ranks):
        parser.error("--finding chooses the function, the job and the ranks by itself")
    if (options.select or options.strict) and not options.finding:
        parser.error("--select and --strict apply only with --finding")

    from rmacheck.jobs.graph import Subject

    subject = Subject(
        path=options.path,
        ranks=options.ranks,
        function=options.function,
        include_dirs=options.include_dirs,
        defines=options.defines,
        job=options.job,
        show_ranks=options.show_ranks,
    )
    if destination:
        subject.check_output(destination)
    if options.finding:
        shown = subject.finding(options.finding, options.select or (), options.strict)
    else:
        shown = subject.run(is_abridged=name == "svg")
    text = getattr(import_module(f"rmacheck.report.{_WRITERS[name]}"), f"{name}_document")(*shown)
    if destination:
        save_output(destination, "graph", text)
    else:
        write(sys.stdout, text)
    return Status.CLEAN


def _parser() -> Parser:
    parser = Parser(
        "rmacheck graph",
        "Write the event graph of a program or a trace: its calls, epochs, completions and order.",
        usage="rmacheck graph [OPTIONS] PATH",
    )
    parser.add_argument("path", metavar="PATH", help="a source file, or a folder that `rmacheck trace` wrote")
    output = parser.add_argument_group("output")
    output.add_argument("--output-format", choices=list(_WRITERS), help="default: the output file's suffix, or dot")
    output.add_argument("--output-file", metavar="FILE", type=Path, help="write the graph here")
    output.add_argument("--show-ranks", metavar="LIST", type=checked(_rank_list), help="only these, such as 0,5-7")
    finding = parser.add_argument_group("one finding")
    finding.add_argument(
        "--finding",
        metavar="N",
        type=checked(positive_number),
        help="only what shows the Nth finding of `scan` or `report`",
    )
    finding.add_argument(
        "--select", metavar="RULE,...", type=split_selectors, action="extend", help="count only these rules' findings"
    )
    finding.add_argument("--strict", action="store_true", help="count those of the strict rules too")
    source = parser.add_argument_group("for a source file")
    source.add_argument(
        "--ranks", metavar="N", type=checked(ranks_in), help="the world size; default: the first that suits the program"
    )
    source.add_argument("--function", metavar="NAME", help="run this function on its own, not the file's program")
    add_compiler_flags(source)
    trace = parser.add_argument_group("for a trace")
    trace.add_argument(
        "--job", metavar="N", type=checked(positive_number), help="if the command started several; default: 1"
    )
    return parser


def _format_of(path: Path) -> str:
    name = path.suffix.lower().removeprefix(".").replace("gv", "dot")
    if name not in _WRITERS:
        raise RmacheckError(f"{path} does not end in .dot, .graphml or .svg; name a format with --output-format")
    return name


def _rank_list(text: str) -> frozenset[int]:
    if not re.fullmatch(f"{_RANGE}(?:,{_RANGE})*", text):
        raise ValueError(f"`{text}` is not a list of ranks, such as 0,5-7")
    bounds = (sorted(map(int, part.split("-"))) for part in text.split(","))
    return frozenset(rank for pair in bounds for rank in range(pair[0], pair[-1] + 1))
