"""Runs the command line, and holds small programs to run it on."""

import contextlib
import io
import json
from dataclasses import dataclass

from rmacheck.cli.main import main

FAULTY = """\
from mpi4py import MPI
win = MPI.Win.Allocate(8, comm=MPI.COMM_WORLD)
win.Put(b"ready", 0)
win.Free()
"""
REPAIRED = FAULTY.replace('win.Put(b"ready", 0)\n', 'win.Lock(0)\nwin.Put(b"ready", 0)\nwin.Unlock(0)\n')
LEAKING = REPAIRED.replace("win.Free()\n", "")
RACING = """\
from mpi4py import MPI
rank = MPI.COMM_WORLD.Get_rank()
win = MPI.Win.Allocate(16, comm=MPI.COMM_WORLD)
win.Fence()
if rank == 0:
    win.Put(b"ping", 1)
if rank == 1:
    win.Put(b"pong", 1)
win.Fence()
win.Free()
"""


@dataclass
class Outcome:
    status: int
    stdout: str
    stderr: str

    @property
    def json(self):
        return json.loads(self.stdout)

    @property
    def findings(self):
        return [(each["path"], each["line"], each["rule"]) for each in self.json["findings"]]


def rmacheck(*arguments):
    streams = [io.TextIOWrapper(io.BytesIO(), "utf-8") for _ in range(2)]
    with contextlib.redirect_stdout(streams[0]), contextlib.redirect_stderr(streams[1]):
        try:
            status = main(list(map(str, arguments)))
        except SystemExit as stop:
            status = stop.code
    return Outcome(status, *(stream.detach().getvalue().decode() for stream in streams))


def scan_json(*arguments):
    return rmacheck("scan", "--output-format", "json", *arguments)


def write_files(folder, files):
    """Write `{relative path: text}`; a list of paths gives empty files."""
    for name in files:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(files[name] if isinstance(files, dict) else "", encoding="utf-8")
