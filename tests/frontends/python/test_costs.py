"""What a scan of Python need not run."""

from types import SimpleNamespace
from unittest import mock

import pytest

from rmacheck.catalogue.pages import pages
from rmacheck.scan import exploration
from rmacheck.scan.files import analyse_file
from rmacheck.scan.languages import open_frontends
from rmacheck.scan.options import ScanOptions

_OPTIONS = ScanOptions(frozenset(name for name, page in pages().items() if not page.is_strict), ranks=2)
_CELLS = """\
from mpi4py import MPI
class Cells:
    def __init__(self):
        self.win = MPI.Win.Allocate(8, comm=MPI.COMM_WORLD)
    def get(self):
        self.win.Fence()
"""
_SCRIPT = """\
import numpy as np
from mpi4py import MPI
import library
data, sizes = np.ones(1), [9]
{before}
win = MPI.Win.Allocate(8, 8, comm=MPI.COMM_WORLD)
if MPI.COMM_WORLD.rank == 0:
    win.Lock(0)
    win.Put(data, 0, {at})
    {during}
    win.Unlock(0)
win.Free()
"""


def _analyse(folder, app, **others):
    for name, text in {"app": app, **others}.items():
        (folder / f"{name}.py").write_text(text)
    ((frontend, _),) = open_frontends(sorted(map(str, folder.glob("*.py"))), _OPTIONS)
    with mock.patch.object(exploration, "execute", wraps=exploration.execute) as runs:
        result = analyse_file(frontend, str(folder / "app.py"), _OPTIONS)
    steps = sum(call.args[0].steps for call in runs.call_args_list)
    return SimpleNamespace(steps=steps, analysed=result.analysed, findings=result.findings, coverage=result.coverage)


def _script(before="", at="0", during="pass"):
    return _SCRIPT.format(before=before, at=at, during=during)


def _library(functions):
    """Its `work` goes through them all, and then stores into its argument and into a global."""
    steps = "".join(f"def step{n}(k):\n" + "    k = k + 1\n" * 20 + "    return k\n" for n in range(functions))
    calls = "".join(f"    step{n}(0)\n" for n in range(functions))
    return f"LAST = [9]\n{steps}def work(items):\n{calls}    items[0] = LAST[0] = 0\n"


def test_a_method_of_a_class_that_is_never_named_makes_no_entry(tmp_path):
    app = "import cells\ndef test_lookup():\n    assert {}.get(1) is None\ndef lookup(table):\n    table.get()\n"
    assert _analyse(tmp_path, app, cells=_CELLS).steps == 0
    assert _analyse(tmp_path, app.replace("{}.get(1)", "cells.Cells().get()"), cells=_CELLS).analysed


def test_definitions_that_are_not_used_cost_nothing(tmp_path):
    def steps(count):
        unused = "".join(f"import m{n}\nclass C{n}:\n    x = 1\ndef f{n}(a=1): pass\n" for n in range(count))
        return _analyse(tmp_path, _script(at="library.AT"), library=f"{unused}AT = 0\n").steps

    assert steps(100) == steps(1)


@pytest.mark.parametrize("changed", ["sizes[0]", "library.LAST[0]"])
def test_a_long_call_is_passed_over_and_what_it_may_change_is_forgotten(tmp_path, changed):
    shorter, longer = (
        _analyse(tmp_path, _script("library.work(sizes)", changed), library=_library(count)) for count in (40, 80)
    )
    assert longer.steps == shorter.steps
    assert not longer.findings
    assert [item.check.value for item in longer.coverage.undecided()][:1] == ["bounds"]


def test_a_long_call_still_gives_its_accesses(tmp_path):
    result = _analyse(tmp_path, _script(during="library.work(data)"), library=_library(40))
    assert [finding.rule for finding in result.findings] == ["origin-race"]


def test_a_table_costs_one_step(tmp_path):
    def scanned(count):
        table = "table = {" + ", ".join(f'"k{n}": {n}' for n in range(count)) + "}\nprint(table)"
        return _analyse(tmp_path, _script(table, f'table["k{count - 1}"]'), library="")

    assert scanned(2000).steps == scanned(20).steps
    assert [finding.rule for finding in scanned(2000).findings] == ["out-of-bounds"]


def test_a_module_that_keeps_to_itself_starts_at_its_first_use(tmp_path):
    def steps(count, at):
        library = "ALL = []\ndef add(n):\n    ALL.append(n)\n" + "add(0)\n" * count
        return _analyse(tmp_path, _script(at=at), library=library).steps

    assert steps(50, "0") == steps(1, "0")
    assert steps(50, "library.ALL[0]") > steps(1, "library.ALL[0]")


def test_a_long_call_with_an_unknown_result_is_run_once_and_can_still_be_guessed(tmp_path):
    library = "import os\ndef slot(k):\n" + "    k = k + 0\n" * 100 + "    return 0 if os.getenv('NEAR') else 9\n"
    once, often = (_analyse(tmp_path, _script("library.slot(1)\n" * count), library=library) for count in (1, 11))
    assert often.steps - once.steps < 10 * 100
    result = _analyse(tmp_path, _script("library.slot(1)", "library.slot(1)"), library=library)
    assert [finding.rule for finding in result.findings] == ["out-of-bounds"]


def test_a_long_decorator_of_classes_is_run_once(tmp_path):
    library = "def node(cls):\n" + "    cls.size = 1 + 1\n" * 400 + "    return cls\n"

    def result(count):
        classes = "".join(f"@library.node\nclass C{n}:\n    at = 9\n" for n in range(count))
        return _analyse(tmp_path, _script(before=classes, at=f"C{count - 1}.at"), library=library)

    assert result(10).steps < 1.5 * result(1).steps
    assert [each.rule for each in result(10).findings] == ["out-of-bounds"]
