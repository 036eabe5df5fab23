"""What is known of a new communicator from its constructor's call alone."""

from __future__ import annotations

from rmacheck.model.location import Site

_KEEPING = ("Comm_dup", "Dist_graph_create", "Dist_graph_create_adjacent")


def keeps_members(call: str, site: Site) -> bool:
    """Whether it has all members of its parent in a job of any size, if it has them in this one.

    A colour that is computed may be the same on all ranks only because they are few, or on one node.
    """
    if call == "Comm_split":
        return site.is_literal("color") or site.is_left_out("color")
    return call in _KEEPING
