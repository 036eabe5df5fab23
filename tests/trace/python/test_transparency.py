"""An instrumented program does what it does without the tracer."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from rmacheck.trace.build import build_shim
from rmacheck.trace.environment import traced_launch
from rmacheck.trace.format import FOLDER_VARIABLE, LIMIT_VARIABLE, Kind
from rmacheck.trace.records import RecordFile
from tests.support.mpi import MPICH

FILES = {
    "neighbour.py": "import inspect\nSTACK = [frame.function for frame in inspect.stack()]\nSTACK[0] is 1\n",
    "unparsable.py": "x = (\n",
    "raising.py": "[][0]\n",
    "own/sitecustomize.py": "OWNER = 'the user'\n",
}


@pytest.fixture(scope="module")
def shim(tmp_path_factory):
    return build_shim([MPICH.tool("mpicc")], lambda: tmp_path_factory.mktemp("shim"))


def outputs(shim, arguments, folder, **variables):
    """The status, the two streams and the cached bytecode, without the tracer and with it."""
    caching = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": ""}
    plain = [sys.executable, *arguments], {**MPICH.environment, **caching, **variables}
    for command, environment in (
        plain,
        traced_launch(*plain, shim, {FOLDER_VARIABLE: str(folder), LIMIT_VARIABLE: "1000000"}, python_accesses=True),
    ):
        shutil.rmtree(folder / "__pycache__", ignore_errors=True)
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=120)
        cached = {path.name: path.read_bytes() for path in folder.glob("__pycache__/*")}
        yield [f"status {done.returncode}", *done.stdout.splitlines(), *done.stderr.splitlines(), repr(cached)]


@pytest.mark.parametrize("start", ["behaviour.py", "-m behaviour", "-m mpi4py.run behaviour.py", "-P link.py"])
def test_order_lifetimes_tracebacks_and_surroundings_stay(shim, start, tmp_path):
    shutil.copy(Path(__file__).with_name("programs") / "behaviour.py", tmp_path)
    (tmp_path / "link.py").symlink_to("behaviour.py")
    (tmp_path / "own").mkdir()
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    plain, traced = outputs(shim, [*start.split(), "an argument"], tmp_path, PYTHONPATH="own:.")
    assert "the user True" in plain
    assert any("could not broadcast" in line for line in plain)
    assert traced == plain
    assert any(RecordFile(tmp_path / "rank-0.0.records").records(Kind.ACCESS))


@pytest.mark.parametrize(
    "source",
    [
        b"x = (\n",
        b"x = 1\0\n",
        b"import sys\nprint(sys.argv[0] is 1)\nsys.exit(3)\n",
        b"\xef\xbb\xbfimport sys\r\nprint(sys.path[0], __file__, sys.modules.get('sitecustomize'))\r\n",
        b"# coding: latin-1\nprint(ascii('\xe9'[0]))\n",
        b"x = 1\nprint(" + b"+".join([b"x"] * 900) + b")\n",
        b"import ast\nprint(ast.OWN)\n",
    ],
    ids=["syntax", "null", "warning", "bom", "latin-1", "deep", "shadowing"],
)
def test_an_odd_script_fares_the_same(shim, source, tmp_path):
    (tmp_path / "my script.py").write_bytes(source)
    if b"import ast" in source:
        (tmp_path / "ast.py").write_text("OWN = True\n")
    plain, traced = outputs(shim, ["my script.py"], tmp_path)
    assert traced == plain
    assert len(plain) > 2
