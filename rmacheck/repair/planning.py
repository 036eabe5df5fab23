"""From findings to the repairs that are certain."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from rmacheck.frontends.fortran.frontend import FortranFrontend
from rmacheck.ir.program import Frontend
from rmacheck.model.findings import Finding
from rmacheck.model.location import Location
from rmacheck.repair.c import repair_cut_addresses
from rmacheck.repair.text import Repair, StoredText


def plan_repair(
    frontend: Frontend, path: str, findings: Sequence[Finding], spared: Collection[Location]
) -> Repair | None:
    """The repair for a file's own findings. Calls at `spared` places stay as they are."""
    if not isinstance(frontend, FortranFrontend):
        return repair_cut_addresses(StoredText(path), findings)
    from rmacheck.repair.fortran.arguments import repair_narrow_arguments  # lowering is slow to import

    return repair_narrow_arguments(frontend, StoredText(path), spared)
