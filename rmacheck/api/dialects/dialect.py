"""What sets one library apart."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from rmacheck.api.signature import CallSpec
from rmacheck.model.location import Spelling


@dataclass(frozen=True, eq=False, kw_only=True)
class Dialect:
    spelling: Spelling
    headers: tuple[str, ...]  # of C
    calls: Mapping[str, CallSpec] = field(default_factory=dict)  # that it brings, by their names without the prefix
    constants: Mapping[str, int] = field(default_factory=dict)  # their values in a scan, likewise
    versions: tuple[Mapping[str, str], ...] = ()  # as its macros say them: a scan's own, then those for older code
    fortran_modules: Mapping[str, str] = field(default_factory=dict)  # by the included file that stands for each
    # It runs on MPI and takes MPI's datatypes and communicators, but has windows, requests and constants of its own.
    is_layered: bool = False
    handle_widths: Mapping[str, int] = field(default_factory=dict)  # of its own handles, by MPI's type for each
    has_call: Callable[[CallSpec], bool] = lambda _: False  # which calls of the table a layered library has
    bitwise_on_double: bool = False
    is_unified: bool = False  # its windows never have the separate memory model
    gives_attributes_by_value: bool = False  # also in C
    # For a library with names of its own, which are too many to list.
    find_call: Callable[[str], CallSpec | None] = lambda _: None
    declarations: Callable[[Iterable[str]], str] | None = None  # in C, of the names among some words
    launchers: tuple[str, ...] = ()
    compiler: str = ""  # the wrapper that stands beside a launcher
    shared_object: str = ""  # how the name begins of the one that its programs are linked to
    asks_if_symmetric: str = ""  # the function that the tracer calls with an address and its own rank
    stored_flag: str = ""  # the key that marks its calls in a trace that does not name their library

    @property
    def name(self) -> str:
        return self.spelling.library
