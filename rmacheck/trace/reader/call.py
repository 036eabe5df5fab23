"""One recorded call, as the translators get it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias, TypedDict

from rmacheck.api.signature import CallSpec
from rmacheck.model.location import Site
from rmacheck.trace.reader.library import Library
from rmacheck.trace.records import Fields

# What a translator leaves to be done when the call succeeds. Until then, other threads may free and reuse handles.
OnReturn: TypeAlias = Callable[[Fields], None] | None


class Origin(TypedDict):
    """The fields that every event has."""

    rank: int
    site: Site
    thread: int


@dataclass(slots=True)
class Call:
    spec: CallSpec
    library: Library
    origin: Origin
    is_through_binding: bool
    position: int
    state: int
    arguments: Fields
