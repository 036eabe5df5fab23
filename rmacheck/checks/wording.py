"""Phrases that messages share. Source texts may be missing, as in a trace of code without lines."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import PurePath

from rmacheck.model.events import Event, Operation, Sync, SyncKind, WindowEvent
from rmacheck.model.handles import Flavor
from rmacheck.model.location import Location, Spelling
from rmacheck.model.memory import Buffer

WIDEN_FIRST = "convert the first factor before multiplying: `(MPI_Aint)n` in C, `int(n, MPI_ADDRESS_KIND)` in Fortran"
_LONGEST_TEXT = 60
_MOST_RANKS = 6


def text(event: Event, role: str) -> str:
    """An argument as the user wrote it; empty if that is not known, or too long to repeat."""
    return _unless_long(event.site.text(role))


def _unless_long(words: str) -> str:
    return words if len(words) <= _LONGEST_TEXT else ""


def is_literal(event: Event, *roles: str) -> bool:
    return all(map(event.site.is_literal, roles))


def quoted(event: Event, role: str, fallback: str) -> str:
    words = text(event, role)
    return f"`{words}`" if words else fallback


def variable_name(event: Event, role: str, fallback: str) -> str:
    """Like `quoted`, for a message about the memory and not its address."""
    words = _unless_long(event.site.variable(role))
    return f"`{words}`" if words else fallback


def window_name(event: Event) -> str:
    if isinstance(event, WindowEvent) and event.window.flavor in (Flavor.SYMMETRIC, Flavor.MUTEXES):
        return variable_name(
            event, "remote", "the lock" if event.window.flavor is Flavor.MUTEXES else "symmetric memory"
        )
    return variable_name(event, "win", "the window")


def mpi_constant(event: Event, name: str) -> str:
    return event.site.spelling.mpi_constant(name)


def call_name(event: Event, call: str | SyncKind) -> str:
    """Another call, spelled like the event's."""
    return event.site.spelling.call(call.value if isinstance(call, SyncKind) else call)


def without_request(operation: Operation) -> str:
    """The plain form of a request-based operation, such as `MPI_Put` for `MPI_Rput`."""
    return call_name(operation, operation.site.call.removeprefix("R").capitalize())


def call_on_target(event: Operation | Sync, call: SyncKind) -> str:
    """A call on the event's target and window, with its arguments where they are known."""
    name, target, window = call_name(event, call), text(event, "target"), text(event, "win")
    if not target or not window:
        return name
    if event.site.spelling is Spelling.MPI4PY:
        return f"{window}.{name}({target})"
    return f"{name}({', '.join(filter(None, (target, window, text(event, 'ierror'))))})"


def target_name(event: Operation | Sync) -> str:
    if isinstance(event.target, int):
        return f"rank {event.target}"
    return f"rank `{text(event, 'target')}`" if text(event, "target") else "its target"


def actor(event: Event, other: Event) -> str:
    """Who makes an event, as far as it takes to tell them from the maker of another."""
    is_other_thread = event.rank == other.rank and event.thread != other.thread
    return f"thread {event.thread} of rank {event.rank}" if is_other_thread else f"rank {event.rank}"


def line_of(other: Event, seen_from: Event) -> str:
    """Where `other` is, for a reader who is looking at `seen_from`."""
    return line_at(other.site.location, seen_from)


def line_at(location: Location, seen_from: Event) -> str:
    if not location.line:
        return location.function or PurePath(location.path).name
    if location.path == seen_from.site.location.path:
        return f"line {location.line}"
    return f"{PurePath(location.path).name}:{location.line}"


def call_at(other: Event, seen_from: Event) -> str:
    """Such as `the MPI_Win_fence on line 43`."""
    preposition = "on" if other.site.location.line else "in"
    return f"the {other.site.title if other.site.call else 'statement'} {preposition} {line_of(other, seen_from)}"


def rank_list(ranks: Iterable[int]) -> str:
    """Such as `rank 1`, or `ranks 0, 2 and 3`."""
    names = [str(rank) for rank in sorted(set(ranks))]
    if len(names) > _MOST_RANKS:
        names[_MOST_RANKS - 1 :] = [f"{len(names) - _MOST_RANKS + 1} more"]
    return f"rank {names[0]}" if len(names) == 1 else f"ranks {', '.join(names[:-1])} and {names[-1]}"


def byte_range(first: int, last: int) -> str:
    return f"byte {first}" if first == last else f"bytes {first}-{last}"


def byte_count(count: int) -> str:
    return "1 byte" if count == 1 else f"{count} bytes"


def object_name(event: Event, buffer: Buffer) -> str:
    """Of the variable or allocation that an argument points into."""
    block, start = buffer.memory.block, buffer.memory.address
    if block and block.name:
        return f"`{block.name}`"
    name = variable_name(event, buffer.role, "")
    return (
        name
        if name and block and start == block.start
        else f"the object at {quoted(event, buffer.role, 'that address')}"
    )
