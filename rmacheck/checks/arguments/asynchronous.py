"""Buffers that a compiler may keep in registers while MPI uses them."""

from __future__ import annotations

import re
from collections.abc import Iterator

from rmacheck.checks.registry import Fault, rule
from rmacheck.checks.wording import text
from rmacheck.graph.event_graph import EventGraph
from rmacheck.model.events import UnprotectedBuffer
from rmacheck.model.findings import Note


@rule("missing-asynchronous", UnprotectedBuffer)
def unprotected_buffers(graph: EventGraph) -> Iterator[Fault]:
    for buffer in graph.events(UnprotectedBuffer):
        variable = re.split(r"[\s(%]", text(buffer, buffer.role))[0]
        yield Fault(
            at=buffer,
            message=f"`{variable}` is not asynchronous, so the compiler does not know that MPI uses it "
            f"after {buffer.site.title} returns",
            related=(Note(buffer.used_at, "the compiler may move this use above the synchronization call before it"),),
            help=f"declare `{variable}` with the `asynchronous` attribute",
            is_local=True,
        )
