"""Lists what a parse left out, where that may hide a fault."""

from __future__ import annotations

import re
from collections.abc import Iterator

from rmacheck.frontends.c.symbols import Symbols
from rmacheck.frontends.c.text import NAME
from rmacheck.frontends.limits import OPENACC
from rmacheck.model.findings import Skipped

_MOST_HEADERS = 2  # that a reason names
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
    """The first name in a function with RMA calls that only a header which was not read can have declared."""
    tree, main = symbols.tree, symbols.tree.main
    if not (tree.empty_includes and tree.made_up_names):
        return
    bodies = (body for body in _bodies(symbols) if any(site in body for site in main.call_sites))
    words = (word for body in bodies for word in NAME.finditer(main.statements, body.start, body.stop))
    for word in (word for word in words if word[0] in tree.made_up_names):
        if not any(word.start() in stretch for stretch in tree.inactive(main)):
            whys = list(dict.fromkeys(why for _, _, why in tree.empty_includes))
            why = ", ".join(whys[:_MOST_HEADERS]) + (", and so on" if whys[_MOST_HEADERS:] else "")
            reason = f"`{word[0]}` is not declared, and {why}; name the folders of headers with -I"
            yield Skipped(main.location(word.start()), reason)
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
