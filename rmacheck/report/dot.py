"""A witness in Graphviz's DOT language, with a cluster for each rank."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePath
from typing import Any

from rmacheck.model.witness import Witness
from rmacheck.report.network import network

_EDGE_STYLES = {
    "program": "weight=20",
    "epoch": 'color="#8250df", arrowhead=none, constraint=false',
    "origin-completion": 'color="#0e7c86", style=dashed, constraint=false',
    "target-completion": 'color="#0e7c86", constraint=false',
    "order": 'color="#0969da"',
    "possible": 'color="#0969da", style=dashed',
    "indirect": 'color="#0969da", style=dashed',
    "match": 'color="#0969da", style=dotted',
}
_NODE_STYLES = {
    "operation": 'color="#0e7c86"',
    "gap": 'style="rounded,dashed"',
    "end": "shape=plaintext",
    "junction": 'shape=ellipse, color="#0969da"',
    "fault": 'color="#cf222e", penwidth=3',
    "counterpart": 'color="#cf222e", penwidth=2',
}
# Graphviz reads backslash sequences and entities in a label.
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;", "\n": "\\n"})


def dot_document(witness: Witness, captions: Sequence[str]) -> str:
    return "".join(f"{line}\n" for line in _lines(witness, captions))


def _lines(witness: Witness, captions: Sequence[str]) -> Iterator[str]:
    graph = network(witness, captions)
    yield "digraph events {"
    yield f"  graph [label={_quoted(graph.graph['description'])}, labelloc=t, fontname=Helvetica, newrank=true];"
    yield "  node [shape=box, style=rounded, fontname=Helvetica, fontsize=11];"
    by_rank: dict[int | None, list[str]] = defaultdict(list)
    for name, data in graph.nodes(data=True):
        by_rank[data.get("rank")].append(_node(name, data))
    yield from (f"  {node}" for node in by_rank.pop(None, ()))
    for rank, nodes in by_rank.items():
        yield f'  subgraph cluster_{rank} {{\n    label="rank {rank}";'
        yield from (f"    {node}" for node in nodes)
        yield "  }"
    for first, second, kind in graph.edges(keys=True):
        yield f'  {first} -> {second} [class="{kind}", {_EDGE_STYLES[kind]}];'
    yield "}"


def _node(name: str, data: Mapping[str, Any]) -> str:
    place = f"{PurePath(data['path']).name}:{data['line']}" if data.get("line") and data["kind"] != "end" else ""
    label = "\n".join(filter(None, (data["title"], data.get("detail"), place, data.get("remark"))))
    style = _NODE_STYLES.get(data.get("role", "")) or _NODE_STYLES.get(data["kind"])
    return f"{name} [label={_quoted(label)}{f', {style}' if style else ''}];"


def _quoted(text: str) -> str:
    return '"' + text.translate(_ESCAPES).encode("ascii", "xmlcharrefreplace").decode() + '"'
