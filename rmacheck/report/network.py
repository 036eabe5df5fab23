"""A witness as a networkx graph. Its attributes are public, and described in docs/pictures.md."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, TypeAlias

import networkx as nx

from rmacheck.model.witness import Step, Witness
from rmacheck.report.text import printable, shown_path

if TYPE_CHECKING:
    Network: TypeAlias = nx.MultiDiGraph[str]

VERSION = 1


def network(witness: Witness, captions: Sequence[str]) -> Network:
    """Along every edge but a `match`, the first event is entered before the second returns."""
    graph: Network = nx.MultiDiGraph(version=VERSION, ranks=witness.world_size)
    graph.graph["description"] = "\n".join(map(printable, captions))
    names = [f"e{number}" for number in range(len(witness.steps))]
    lanes: dict[tuple[int, int], list[int]] = defaultdict(list)
    for number, step in enumerate(witness.steps):
        graph.add_node(names[number], **_attributes(step))
        lanes[step.rank, step.thread].append(number)
    following = {first: second for numbers in lanes.values() for first, second in pairwise(numbers)}

    def connect(first: str, second: str, kind: str) -> None:
        if first != second:
            graph.add_edge(first, second, key=kind, kind=kind)

    for first, second in following.items():
        connect(names[first], names[second], "program")
    for band in witness.bands:
        if not band.begins_earlier:
            graph.nodes[names[band.first]]["opens"] = band.kind
            if not band.ends_later:
                connect(names[band.first], names[band.last], "epoch")
    for flight in witness.flights:
        if flight.target is not None:
            graph.nodes[names[flight.operation]]["target"] = flight.target
        for end in () if flight.origin_end is None else (flight.origin_end,):
            connect(names[flight.operation], names[end], "origin-completion")
        for end in flight.target_ends:
            connect(names[flight.operation], names[end], "target-completion")
    # A call that both tells and hears, such as a barrier, would close a cycle: what it hears goes to its successor.
    tellers = {source for arrow in witness.arrows for source in arrow.sources}
    for number, arrow in enumerate(witness.arrows):
        sources = [names[source] for source in arrow.sources]
        if len(arrow.sources) > 1 and len(arrow.sinks) > 1:  # through one node, or the edges would number n * n
            graph.add_node(junction := f"j{number}", kind="junction", title=graph.nodes[sources[0]]["title"])
            for source in sources:
                connect(source, junction, arrow.kind)
            sources = [junction]
        for source in sources:
            for sink in arrow.sinks:
                connect(source, names[following.get(sink, sink) if sink in tellers else sink], arrow.kind)
    return graph


def _attributes(step: Step) -> dict[str, object]:
    return {
        "kind": step.kind,
        "title": printable(step.title),
        "detail": printable(step.detail),
        "rank": step.rank,
        "thread": step.thread,
        "path": printable(shown_path(step.location.path)),
        "line": step.location.line,
        "column": step.location.column,
        **({"role": step.role, "remark": printable(step.remark)} if step.role else {}),
    }


def graphml_document(witness: Witness, captions: Sequence[str]) -> str:
    graph = network(witness, captions)
    # GraphML takes an edge's key for its id, which must be unique in the file.
    numbered: Network = nx.MultiDiGraph(**graph.graph)
    numbered.add_nodes_from(graph.nodes(data=True))
    for number, (first, second, data) in enumerate(graph.edges(data=True)):
        numbered.add_edge(first, second, key=f"a{number}", **data)
    return "".join(f"{line}\n" for line in nx.generate_graphml(numbered))
