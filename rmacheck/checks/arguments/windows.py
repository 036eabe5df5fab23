"""Windows that are set up in a way that not every job or library supports."""

from __future__ import annotations

from collections.abc import Iterator

from rmacheck.checks.registry import Fault, rule
from rmacheck.checks.wording import quoted, window_name
from rmacheck.graph.event_graph import EventGraph
from rmacheck.model.events import SetName, WindowCreate
from rmacheck.model.handles import Flavor
from rmacheck.model.location import Spelling


@rule("shared-comm-not-split", WindowCreate)
def shared_windows_on_the_world(graph: EventGraph) -> Iterator[Fault]:
    for creation in graph.events(WindowCreate):
        if creation.window.flavor is Flavor.SHARED and creation.comm.is_world and not creation.knows_its_node:
            is_python = creation.site.spelling is Spelling.MPI4PY
            split = "Split_type(MPI.COMM_TYPE_SHARED)" if is_python else "MPI_Comm_split_type with MPI_COMM_TYPE_SHARED"
            yield Fault(
                at=creation,
                message=f"{creation.site.title} fails once the job spans two nodes: "
                f"{quoted(creation, 'comm', 'its communicator')} holds every rank",
                help=f"allocate on the communicator that {split} returns",
            )


@rule("name-truncated", SetName)
def long_names(graph: EventGraph) -> Iterator[Fault]:
    for naming in graph.events(SetName):
        if naming.length is not None and naming.length > naming.limit:
            yield Fault(
                at=naming,
                message=f"the name of {window_name(naming)} has {naming.length} characters, "
                f"and only the first {naming.limit} are sure to be kept",
                help="shorten the name to 63 characters, which every library keeps",
            )
