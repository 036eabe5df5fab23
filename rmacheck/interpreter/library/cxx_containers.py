"""Searches the rings of nodes that stand in for C++'s maps, sets and lists, so that an unknown key is no guess."""

from __future__ import annotations

from rmacheck.analysis.effects import Behaviour
from rmacheck.interpreter.arithmetic import wrapped
from rmacheck.interpreter.library.registry import LibraryCall, model
from rmacheck.interpreter.rank import Rank
from rmacheck.interpreter.symbols import settled, sole_unknown
from rmacheck.interpreter.values import Pointer, Value
from rmacheck.ir.expressions import LONG

MOST_NODES = 32  # a larger container is data, whose items are left unknown

_NEXT, _KEY, _SECOND_KEY = 0, 16, 24  # as in `cxx/nodes.hpp`
_MOST_REMEMBERED = 2 * MOST_NODES

_Order = tuple[int, int | str, int]


def _field(node: Pointer, offset: int) -> Value | None:
    cell = node.block.contents.cells.get(offset)
    return cell[1] if cell else None


def _ring(start: Value) -> list[Pointer]:
    """The nodes from this one on. Empty unless all are known."""
    nodes: list[Pointer] = []
    node: Value | None = start
    while isinstance(node, Pointer) and node.offset == 0 and len(nodes) <= MOST_NODES:
        if nodes and node == start:
            return nodes
        if not isinstance(_field(node, _SECOND_KEY), int | str | Pointer):  # it is forgotten with the node's item
            break
        nodes.append(node)
        node = _field(node, _NEXT)
    return []


def _order(*parts: Value | None) -> list[_Order] | None:
    """What a key is sorted by, if it is known."""
    order: list[_Order] = []
    for part in (each and settled(each) for each in parts):
        if isinstance(part, Pointer) and isinstance(part.offset, int) and part.block.size is not None:
            order.append((2, part.block.id, part.offset))
        elif isinstance(part, int):
            order.append((0, wrapped(part, LONG), 0))
        elif isinstance(part, str):
            order.append((1, part, 0))
        else:
            return None
    return order


def _key_of(node: Pointer) -> list[_Order] | None:
    return _order(_field(node, _KEY), _field(node, _SECOND_KEY))


def _any_of(rank: Rank, *rings: Value) -> Value:
    known = [node for ring in rings for node in [*_ring(ring), ring]]
    earlier = [each for symbol in map(sole_unknown, known) if symbol for each in symbol.candidates]
    symbol, value = rank.symbols.new()
    symbol.origin = "a container whose items are not known"
    symbol.candidates = tuple(dict.fromkeys([*known, *earlier]))[:_MOST_REMEMBERED]
    return value


@model("__rmacheck_is_whole", does=Behaviour.READS)
def is_whole(rank: Rank, call: LibraryCall) -> Value:
    return int(bool(_ring(call.arguments[0])))


@model("__rmacheck_can_change", does=Behaviour.READS)
def can_change(rank: Rank, call: LibraryCall) -> Value:
    """Whether a node can be linked or unlinked at a place, and that surely happens."""
    nodes, doubt = _ring(call.arguments[0]), rank.heap.doubt
    is_sure = bool(nodes) and (doubt is None or nodes[0].block.born >= doubt.since)
    return int(is_sure and call.arguments[1] in nodes and len(nodes) <= MOST_NODES)


@model("__rmacheck_seek", does=Behaviour.SEARCHES)
def seek(rank: Rank, call: LibraryCall) -> Value:
    """The first node whose key is not less."""
    head, *parts = call.arguments
    nodes, wanted = _ring(head), _order(*parts)
    for node in nodes[1:]:
        if wanted is None or (key := _key_of(node)) is None:
            return _any_of(rank, head)
        if key >= wanted:
            return node
    return head if nodes else _any_of(rank, head)


@model("__rmacheck_has_key", does=Behaviour.READS)
def has_key(rank: Rank, call: LibraryCall) -> Value:
    """False if that is not known."""
    head, node, *parts = call.arguments
    wanted = _order(*parts)
    return int(isinstance(node, Pointer) and node != head and wanted is not None and _key_of(node) == wanted)


@model("__rmacheck_nth", does=Behaviour.SEARCHES)
def nth(rank: Rank, call: LibraryCall) -> Value:
    nodes, count = _ring(call.arguments[0]), settled(call.arguments[1])
    return nodes[count % len(nodes)] if nodes and isinstance(count, int) else _any_of(rank, call.arguments[0])


@model("__rmacheck_any_node", does=Behaviour.SEARCHES)
def any_node(rank: Rank, call: LibraryCall) -> Value:
    return _any_of(rank, call.arguments[0])


@model("__rmacheck_give_up", does=Behaviour.SEARCHES)
def give_up(rank: Rank, call: LibraryCall) -> Value:
    """What stands for a ring and a further node from now on. Their items are used and destroyed unseen."""
    given = [value for value in call.arguments if value != 0]
    rank.heap.mislay(given)
    rank.heap.handed_over += given
    return _any_of(rank, *given)
