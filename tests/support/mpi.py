"""Builds, runs and traces programs on the two MPI libraries. A missing library fails the test."""

import functools
import json
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest

from rmacheck.model.findings import Finding, Note, Severity
from rmacheck.model.location import Location

INSTRUMENT = [sys.executable, "-m", "rmacheck", "instrument"]

_COMPILERS = {".c": "mpicc", ".cpp": "mpicxx", ".f": "mpif90", ".f90": "mpif90"}
_PATIENCE = 120  # seconds; only a broken test gets there


@functools.cache
def _scratch():
    """A folder that lives as long as the test process."""
    return tempfile.TemporaryDirectory(prefix="rmacheck-tests-")


@dataclass
class Outcome:
    """What a traced job left. `document` is the JSON report, or None if there was none."""

    status: int
    stdout: str
    stderr: str
    document: dict | None

    @property
    def undecided(self):
        """The reasons, a line each."""
        return "\n".join(sorted({item["reason"] for item in self.document["coverage"]["undecided"]}))

    @property
    def findings(self):
        assert self.document is not None, f"no report, status {self.status}:\n{self.stderr}"
        return [
            Finding(
                item["rule"],
                Severity(item["severity"]),
                item["message"],
                Location(item["path"], item["line"], item["column"]),
                tuple(item["ranks"]),
                tuple(Note(Location(note["path"], note["line"]), note["message"]) for note in item["related"]),
                item["help"],
            )
            for item in self.document["findings"]
        ]


@dataclass(frozen=True)
class Mpi:
    name: str

    def __str__(self):
        return self.name

    def tool(self, name):
        """The path of this library's `mpicc`, `mpiexec` and so on."""
        path = shutil.which(f"{name}.{self.name}")
        assert path, f"{name}.{self.name} is missing: install both MPI libraries as the README says"
        return path

    @functools.cached_property
    def environment(self):
        """Settings under which Debian's build runs a few ranks in a container, and mpi4py picks it."""
        self.tool("mpiexec")
        libraries = next(Path("/usr/lib").glob("*-linux-gnu/libmpich.so.12")).parent
        if self.name == "openmpi":
            return os.environ | {
                "MPI4PY_LIBMPI": str(libraries / "libmpi.so.40"),
                "OMPI_ALLOW_RUN_AS_ROOT": "1",
                "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
                "OMPI_MCA_rmaps_base_oversubscribe": "1",
                "OMPI_MCA_osc": "sm,rdma,pt2pt",
                "OMPI_MCA_pml": "ob1",  # probing for fabrics costs each job a fifth of a second
                "OMPI_MCA_odls_base_sigkill_timeout": "0",  # and each failed job two seconds
            }
        link = Path(_scratch().name, "libmpi.so.12")
        if not link.exists():
            link.symlink_to(libraries / "libmpich.so.12")
        return os.environ | {"MPI4PY_LIBMPI": str(link), "LD_LIBRARY_PATH": str(link.parent)}

    def build(self, source, folder, *options, debug=True, instrument=False):
        """Compile a source into `folder` and return the command that starts it. `options` may name more sources."""
        source = Path(source)
        if source.suffix == ".py":
            return [sys.executable, str(source)]
        program = Path(folder, f"{source.stem}.{self.name}")
        compiler = self.tool(_COMPILERS[source.suffix.lower()])
        command = [*INSTRUMENT * instrument, compiler, *(["-g"] if debug else []), source, *options, "-o", program]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        assert done.returncode == 0, f"{source.name} does not compile with {self.name}:\n{done.stderr}"
        return [str(program)]

    def launch(self, program, ranks):
        return [self.tool("mpiexec"), "-n", str(ranks), *program]

    def run(self, program, folder, ranks=2):
        """Run a built program without the tracer."""
        command = self.launch(program, ranks)
        return subprocess.run(
            command, cwd=folder, env=self.environment, capture_output=True, text=True, timeout=_PATIENCE, check=False
        )

    def trace(self, program, folder, ranks=2, options=(), environment=None, stdin=""):
        """Run a built program under the tracer. `options` are the tracer's, such as `["--timeout", "2"]`."""
        arguments = ["trace", *options, *self.launch(program, ranks)]
        return rmacheck(arguments, folder, self.environment | (environment or {}), stdin)


def rmacheck(arguments, folder, environment=None, stdin=""):
    """Run `trace` or `report` as a user does, and read its JSON report."""
    report = Path(folder, "report.json")
    report.unlink(missing_ok=True)
    name, *rest = arguments
    command = [sys.executable, "-m", "rmacheck", name, "--output-format", "json", "--output-file", report, *rest]
    done = subprocess.run(
        command,
        cwd=folder,
        env=environment,
        input=stdin,
        capture_output=True,
        text=True,
        timeout=_PATIENCE,
        check=False,
    )
    text = report.read_text(encoding="utf-8") if report.exists() else ""
    return Outcome(done.returncode, done.stdout, done.stderr, json.loads(text) if text else None)


class OpenShmem(Mpi):
    """The one that Open MPI brings."""

    def tool(self, name):
        path = shutil.which({"mpicc": "oshcc", "mpicxx": "oshcxx", "mpiexec": "oshrun"}[name])
        assert path, "OpenSHMEM is missing: install Open MPI as the README says"
        return path

    @functools.cached_property
    def environment(self):
        """With the patcher, Debian's build crashes at the end."""
        return OPEN_MPI.environment | {"UCX_TLS": "self,sm", "OMPI_MCA_memory": "^patcher"}


MPICH, OPEN_MPI, OPEN_SHMEM = Mpi("mpich"), Mpi("openmpi"), OpenShmem("openshmem")

# Gives a test the parameter `mpi`.
on_both = pytest.mark.parametrize("mpi", [MPICH, OPEN_MPI], ids=str)
