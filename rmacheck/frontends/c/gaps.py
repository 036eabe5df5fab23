"""Lists what a parse left out, where that may hide a fault."""

from __future__ import annotations

import re
from collections.abc import Iterator

from rmacheck.frontends.c.symbols import Symbols
from rmacheck.frontends.limits import OPENACC
from rmacheck.model.findings import Skipped

_MOST_HEADERS = 2  # that a reason names
# These know nothing of MPI, and -I is not meant for them.
_OF_THE_SYSTEM = re.compile(
    r"`(?:(?:sys|linux|mach|arpa|net|netinet)/\w+|dirent|dlfcn|execinfo|features|fenv|libgen|locale|netdb|poll|pwd|"
    r"semaphore|setjmp|stdalign|syslog|termios|threads|wchar|windows|\w*intrin)\.h`"
)
_PRINTING = re.compile(r"\s*(?:f?printf\s*\(|(?:std::)?c(?:out|err)\s*<<)")
_OFFLOAD = re.compile(r"\s*acc\b")


def gaps_in(symbols: Symbols) -> Iterator[Skipped]:
    yield from _unparsed_calls(symbols)
    yield from _missing_names(symbols)
    tree, main = symbols.tree, symbols.tree.main
    if any(error.message.startswith("#include nested too deeply") for error in tree.errors):
        last = max((line.start for line in main.directives if line.word.startswith("include")), default=0)
        yield Skipped(main.location(last), "includes nest over 200 deep, and the rest were not read; give them guards")
    offloads = (line.start for line in main.directives if line.word == "pragma" and _OFFLOAD.match(line.rest))
    active = (offset for offset in offloads if not any(offset in stretch for stretch in tree.inactive(main)))
    if (offset := next(active, None)) is not None:
        yield Skipped(main.location(offset), OPENACC)


def _bodies(symbols: Symbols) -> list[range]:
    """Where the definitions of the parsed file itself stand."""
    nodes = (node for node in symbols.definitions if node.start and node.start.source is symbols.tree.main)
    return [range(node.start.offset, node.end.offset) for node in nodes if node.start and node.end]


def _missing_names(symbols: Symbols) -> Iterator[Skipped]:
    """The first name in a function with RMA calls that a header which was not read may have declared."""
    tree, main = symbols.tree, symbols.tree.main
    whys = list(dict.fromkeys(why for _, _, why in tree.empty_includes if not _OF_THE_SYSTEM.match(why)))
    uses = sorted((offset, name) for name, (source, offset) in tree.made_up_uses if source is main)
    bodies = [body for body in _bodies(symbols) if any(site in body for site in main.call_sites)] if whys else []
    for offset, name in uses:
        statement = max(main.statements.rfind(each, 0, offset) for each in ";{}") + 1
        if any(offset in body for body in bodies) and not _PRINTING.match(main.statements, statement):
            why = ", ".join(whys[:_MOST_HEADERS]) + (", and so on" if whys[_MOST_HEADERS:] else "")
            yield Skipped(
                main.location(offset), f"`{name}` is not declared, and {why}; name the folders of headers with -I"
            )
            return


def _unparsed_calls(symbols: Symbols) -> Iterator[Skipped]:
    """The RMA calls that errors have left outside every function."""
    main = symbols.tree.main
    if not (errors := symbols.errors_in(main)):
        return
    known = [
        *_bodies(symbols),
        *symbols.tree.inactive(main),
        *(range(each.start, each.end) for each in main.directives),
    ]
    for site in main.call_sites:
        if not any(site in stretch for stretch in known):
            _, message = max((error for error in errors if error[0] <= site), default=errors[0])
            yield Skipped(main.location(site), f"the code around this call cannot be parsed: {message}")
