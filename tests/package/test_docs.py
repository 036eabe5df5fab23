"""The manual's links lead somewhere, and its commands work."""

import functools
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import yaml

from rmacheck.catalogue.fompi import CONSTANTS
from rmacheck.catalogue.pages import pages
from rmacheck.cli.main import COMMANDS
from tests.support.command import RACING, rmacheck, write_files
from tests.support.mpi import OPEN_MPI
from tests.support.traces import SAMPLE

PROJECT = Path(__file__).parents[2]
PAGES = [
    str(path.relative_to(PROJECT))
    for pattern in ("README.md", "corpus/README.md", "docs/*.md")
    for path in sorted(PROJECT.glob(pattern))
]
# Their commands have tests of their own, or need more than the sample project.
NOT_RUN = {"corpus/README.md", "docs/installing.md"}
NARROW = """\
subroutine push(x, win)
  use mpi
  integer :: x, win, ierror
  call MPI_Put(x, 1, MPI_INTEGER, 0, 0, 1, MPI_INTEGER, win, ierror)
end subroutine
"""

_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def text_of(page):
    return (PROJECT / page).read_text(encoding="utf-8")


def blocks(page, *languages):
    return [body for language, body in _BLOCK.findall(text_of(page)) if language in languages]


def commands(page):
    """Those of shell blocks and CI recipes that concern rmacheck, as words."""
    for line in "".join(blocks(page, "sh", "yaml")).replace("\\\n", "").splitlines():
        line = re.sub(r"^\s*(\$ |- (run: )?)?", "", line).replace("python -m rmacheck.trace", "rmacheck trace")
        if line.startswith(("rmacheck ", "dot ", "cp ")):
            yield shlex.split(line, comments=True)


@functools.cache
def help_of(command):
    return rmacheck(command, "--help").stdout


def anchors(page):
    headings = re.findall(r"^#+ (.+)", _BLOCK.sub("", text_of(page)), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", _BLOCK.sub("", text_of(page)))):
        name, _, anchor = link.partition("#")
        target = (PROJECT / page).parent / name if name else PROJECT / page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


@pytest.mark.parametrize("page", PAGES)
def test_the_options_and_data_that_a_page_shows_are_valid(page):
    for _, command, *words in (words for words in commands(page) if words[0] == "rmacheck"):
        own = re.split(r" (?:mpi\w+|srun|[|>&]+) ", " ".join(["", *words, ""]))[0]
        assert command in COMMANDS
        assert set(re.findall(r" (--[\w-]+)", own)) <= set(re.findall(r"--[\w-]+", help_of(command)))
    for language, load in {"json": json.loads, "toml": tomllib.loads, "yaml": yaml.safe_load}.items():
        assert all(map(load, blocks(page, language)))


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_and_option_is_in_the_manual(command):
    manual = "".join(map(text_of, PAGES))
    assert f"rmacheck {command}" in manual
    assert [option for option in re.findall(r"^  (--[\w-]+)", help_of(command), re.M) if option not in manual] == []


def test_the_table_of_rules_is_the_catalogue():
    rows = re.findall(r"^\| \[([\w-]+)\]\S+ \| (\w+) \| (\d*) \| (.+) \|$", text_of("docs/rules.md"), re.MULTILINE)
    assert rows == [(page.rule, page.level, str(page.fompi_code or ""), page.summary) for page in pages().values()]
    assert all(f"| {code} | `{name}` |" in text_of("docs/rules.md") for code, name in CONSTANTS.items())


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A faulty project with the files that the manual names, as the working folder."""
    halo = (PROJECT / "corpus/halo_exchange.bad.c").read_text()
    sources = {"src/halo.c": halo, "tests/halo.F90": NARROW, "app.py": RACING, "include/sizes.h": ""}
    write_files(tmp_path, {**sources, "rmacheck.toml": ""})
    shutil.copytree(SAMPLE, tmp_path / "run1")
    (tmp_path / "corpus").symlink_to(PROJECT / "corpus")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def run_with_mpi(words, folder):
    """In a process of its own, where `mpiexec` and `mpicc` are Open MPI's."""
    if not (tools := folder / ".tools").exists():
        tools.mkdir()
        for name in ("mpicc", "mpiexec"):
            (tools / name).symlink_to(OPEN_MPI.tool(name))
        Path(OPEN_MPI.build(PROJECT / "corpus/double_buffering.bad.c", folder)[0]).rename(folder / "app")
    path = os.pathsep.join([str(tools), os.path.dirname(sys.executable), os.environ["PATH"]])
    command = [sys.executable, "-m", *words]
    done = subprocess.run(command, env=OPEN_MPI.environment | {"PATH": path}, capture_output=True, text=True)
    return done.returncode, done.stderr


@pytest.mark.parametrize("page", [page for page in PAGES if page not in NOT_RUN and any(commands(page))])
def test_the_commands_of_a_page_work_in_their_order(project, page):
    for words in commands(page):
        if words[0] != "rmacheck":
            subprocess.run(words, check=True)
        elif "srun" in words:
            continue
        elif words[1] in ("trace", "instrument", "doctor"):
            status, complaint = run_with_mpi(words, project)
            assert status == 0 or (status == 1 and "error[" in complaint), (words, complaint)
        else:
            outcome = rmacheck(*words[1:])
            assert outcome.status in (0, 1), (words, outcome.stderr)


def test_the_python_example_runs(project, capsys):
    (example,) = blocks("docs/python-api.md", "python")
    exec(example, {})
    finding, summary = capsys.readouterr().out.splitlines()
    assert "src/halo.c:20:5 error no-sync " in finding
    assert summary.startswith("2 operations; ")


@pytest.mark.parametrize("page", ["docs/settings.md", "docs/adopting.md"])
def test_the_settings_that_a_page_shows_are_taken(project, page):
    (project / "rmacheck.toml").write_text(blocks(page, "toml")[0])
    assert rmacheck("scan", "app.py", "--no-baseline").status == 1
