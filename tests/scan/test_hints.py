import subprocess
import sys

import pytest

from rmacheck.api.calls import CALLS
from rmacheck.scan.hints import may_hold_rma
from rmacheck.scan.options import ScanOptions
from tests.support.command import write_files

WITHOUT_RMA = {
    "a.c": "#include <mpi.h>\nint main() { MPI_Get_count(0, 0, 0); MPI_Get_address(0, 0); }\n",
    "a.f90": "include 'mpif.h'\ncall MPI_Get_version(a, b, e)\nend\n",
    "a.py": "from mpi4py import MPI\nprint(MPI.COMM_WORLD.Get_rank())\n",
}


def test_every_spelling_of_every_rma_call_is_a_hint(tmp_path):
    path = tmp_path / "a.c"
    for name in (name for name, spec in CALLS.items() if spec.is_rma):
        for spelled in (f"PMPI_{name}", f"foMPI_{name}_c", f"MPI_{name}".upper()):
            path.write_text(f"{spelled}()")
            assert may_hold_rma([str(path)], ScanOptions(frozenset())), spelled


@pytest.mark.parametrize(
    ("scanned", "other", "holds"),
    [
        *((name, {}, False) for name in WITHOUT_RMA),
        ("a.c", {"b.cpp": "MPI_Put("}, True),
        ("a.c", {"b.f90": "call MPI_Put("}, False),
        ("a.c", {"b.c": "\0"}, False),
        ("a.c", {"a.c": "\0"}, True),
        ("a.f90", {"a.f90": "INCLUDE 'body.inc'"}, True),
        ("a.f90", {"b.fypp": "#:set name = 'put'"}, True),
        ("a.py", {"b.py": "win.Fence()"}, True),
    ],
)
def test_the_project_counts_in_the_scanned_language(tmp_path, scanned, other, holds):
    write_files(tmp_path, WITHOUT_RMA | other)
    options = ScanOptions(frozenset(), context=[str(tmp_path / name) for name in other])
    assert may_hold_rma([str(tmp_path / scanned)], options) is holds


def test_a_scan_without_rma_imports_nothing_heavy(tmp_path):
    write_files(tmp_path, WITHOUT_RMA)
    script = "import sys; from rmacheck.cli.main import main; main(['scan', 'a.c', 'a.f90']); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True).split()
    assert "rmacheck.scan.hints" in loaded
    assert not {"hashlib", "json", "numpy", "pathspec", "rmacheck.api.signature", "tomllib", "wcwidth"}.intersection(
        loaded
    )
