"""The model's calls and nouns in OpenSHMEM's words."""

from __future__ import annotations

import re

from rmacheck.model.events import SyncKind
from rmacheck.model.location import Site, Spelling
from rmacheck.model.synchronization import Does, calls_that

_QUIET = "shmem_quiet"
_CALLS = {
    **dict.fromkeys((kind.value for kind in calls_that(Does.ORIGIN)), _QUIET),
    SyncKind.ORDER.value: "shmem_fence",
    SyncKind.LOCK.value: "shmem_set_lock",
    SyncKind.UNLOCK.value: "shmem_clear_lock",
    "Barrier": "shmem_barrier_all",
    "Alloc_mem": "shmem_malloc",
    "Free_mem": "shmem_free",
}
_NOUN = re.compile(r"(`[^`]*`|\w\([^)]*\))|\brank(?=s?\b)")  # not in the user's own text


class Wording(Spelling):
    def call(self, name: str) -> str:
        return _CALLS.get(name, name.removesuffix("()"))

    def mpi_constant(self, name: str) -> str:
        return name.lower() if name.endswith("_T") else name.removeprefix("C_").lower().replace("_", " ")

    def phrase(self, text: str) -> str:
        return _NOUN.sub(lambda match: match[1] or "PE", text)

    def statement(self, name: str, like: Site) -> str | None:
        if self.call(name) == _QUIET and (context := like.text("context")):
            return f"shmem_ctx_quiet({context})"
        return f"{self.call(name)}()"
