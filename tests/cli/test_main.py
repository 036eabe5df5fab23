import os
import pty
import signal
import subprocess
import sys

import pytest

from rmacheck import __version__
from rmacheck.catalogue.pages import pages
from rmacheck.cli.main import COMMANDS
from tests.support.command import FAULTY, rmacheck, write_files

RMACHECK = [sys.executable, "-m", "rmacheck"]


def test_version():
    assert rmacheck("--version").stdout == f"rmacheck {__version__}\n"


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_is_listed_and_has_help(command):
    assert f"\n  {command} " in rmacheck("--help").stdout
    outcome = rmacheck(command, "--help")
    assert outcome.status == 0
    assert outcome.stdout.startswith(f"usage: rmacheck {command}")


def test_no_command_shows_the_help_and_fails():
    outcome = rmacheck()
    assert (outcome.status, outcome.stderr) == (2, rmacheck("--help").stdout)


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["scna"], "did you mean `scan`?"),
        (["a.py"], "did you mean `rmacheck scan a.py`?"),
        (["--strict", "scan"], "unrecognized arguments: --strict"),
        (["scan", "--stric"], "unrecognized arguments: --stric"),
        (["scan", "gone\x1b\n.c"], "cannot scan `gone\\x1b\\n.c`: No such file"),
        (["scan", ""], "cannot scan ``"),
        (["scan", "notes.txt"], "notes.txt: the suffix is not"),
        (["scan", "--select", "no-snyc"], "did you mean `no-sync`?"),
        (["scan", "--select", "no-sync", "--ignore", "1"], "nothing to check"),
        (["scan", "--ranks", "0"], "--ranks: must be a whole number from 1 to"),
        (["scan", "--ranks", "many"], "--ranks: must be a whole number from 1 to"),
        (["scan", "--ranks", "1000000"], "--ranks: must be a whole number from 1 to"),
        (["scan", "-D", "=1"], "takes NAME or NAME=VALUE"),
        (["scan", "--output-format", "xml"], "invalid choice"),
        (["scan", "--output-file", "gone/report"], "create the folder gone first"),
        (["scan", "--output-file", "."], "it is a folder"),
        (["scan", "--output-file", "a.py"], "would overwrite"),
        (["explain", "no-snyc"], "did you mean `no-sync`?"),
    ],
)
def test_a_mistake_gets_one_line_and_status_2(here, arguments, complaint):
    write_files(here, ["a.py", "notes.txt"])
    outcome = rmacheck(*arguments)
    (line,) = outcome.stderr.splitlines()
    assert complaint in line
    assert (outcome.status, outcome.stdout) == (2, "")


def raising(error):
    def main(arguments):
        raise error

    return main


def test_a_crash_says_what_to_report(monkeypatch):
    monkeypatch.setattr("rmacheck.cli.rules.main", raising(KeyError("window")))
    monkeypatch.delenv("RMACHECK_TRACEBACK", raising=False)
    outcome = rmacheck("rules")
    assert outcome.status == 2
    assert outcome.stderr.startswith("rmacheck: internal error: KeyError: 'window' (")
    assert "Please report it" in outcome.stderr
    monkeypatch.setenv("RMACHECK_TRACEBACK", "1")
    assert rmacheck("rules").stderr.startswith("Traceback")


def test_ctrl_c_is_quiet(monkeypatch):
    monkeypatch.setattr("rmacheck.cli.rules.main", raising(KeyboardInterrupt()))
    outcome = rmacheck("rules")
    assert (outcome.status, outcome.stderr) == (130, "")


def test_ctrl_c_is_quiet_while_the_package_loads():
    script = """
import runpy, sys
def interrupt(event, details):
    if event == "import" and details[0] == "rmacheck.cli.parser":
        raise KeyboardInterrupt
sys.addaudithook(interrupt)
runpy.run_module("rmacheck")
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, check=False)
    assert (done.returncode, done.stderr) == (130, b"")


def test_ctrl_c_ends_a_scan_even_within_a_callback(here):
    script = """
import ctypes, signal
import rmacheck.scan.driver
from rmacheck.cli.main import main
signal.signal(signal.SIGINT, signal.default_int_handler)
rmacheck.scan.driver.scan = lambda *_: ctypes.CFUNCTYPE(None)(lambda: signal.raise_signal(signal.SIGINT))()
main(["scan"])
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, check=False)
    assert (done.returncode, done.stderr) == (-signal.SIGINT, b"")


@pytest.mark.parametrize(("redirection", "complaint"), [(">&-", "is closed"), (">/dev/full", "No space left")])
def test_unusable_output_gets_one_line(redirection, complaint):
    done = subprocess.run(["sh", "-c", f'"$@" {redirection}', "sh", *RMACHECK, "rules"], capture_output=True, text=True)
    (line,) = done.stderr.splitlines()
    assert complaint in line
    assert done.returncode == 2


@pytest.mark.parametrize(("arguments", "status"), [(["scan"], 1), (["rules"], 0), (["--help"], 0), (["--version"], 0)])
def test_a_closed_pipe_is_quiet_and_keeps_the_status(here, arguments, status):
    write_files(here, {"a.py": FAULTY})
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*RMACHECK, *arguments], stdout=writer, stderr=subprocess.PIPE, check=False)
    os.close(writer)
    assert (done.returncode, done.stderr) == (status, b"")


@pytest.mark.parametrize(("no_color", "is_coloured"), [("", True), ("1", False)])
def test_a_terminal_gets_colour_unless_no_color_is_set(here, no_color, is_coloured):
    ours, theirs = pty.openpty()
    subprocess.run([*RMACHECK, "scan"], stdout=theirs, env={**os.environ, "TERM": "xterm", "NO_COLOR": no_color})
    text = os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)
    assert (b"\x1b[" in text) is is_coloured


def test_a_report_to_dev_stdout_keeps_the_log_that_it_leads_to(here):
    write_files(here, {"a.py": FAULTY, "log": "earlier\n"})
    with open("log", "a") as log:
        subprocess.run([*RMACHECK, "scan", "--output-file", "/dev/stdout"], stdout=log, stderr=subprocess.DEVNULL)
    assert (here / "log").read_text().startswith("earlier\nerror[no-sync]")


def test_help_loads_no_parser_and_no_numpy():
    command = [sys.executable, "-X", "importtime", "-m", "rmacheck", "scan", "--help"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    loaded = {line.rpartition("|")[2].strip() for line in lines}
    assert "rmacheck.cli.reporting" in loaded
    assert not loaded & {"clang", "networkx", "numpy", "rmacheck.interpreter"}


def test_rules_lists_every_rule():
    rows = {line.split()[0]: line.split()[1:3] for line in rmacheck("rules").stdout.splitlines() if line}
    assert rows.keys() > pages().keys()
    assert rows["no-sync"] == ["error", "1"]


def test_explain_prints_the_page_of_each_rule_with_the_code():
    text = rmacheck("explain", "1").stdout
    assert [line for line in text.splitlines() if line[2:] in pages()] == ["# epoch-not-closed", "# no-sync"]
    assert "Severity: error. foMPI code: 1 (foMPI_ERROR_RMA_NO_SYNC)." in text
    assert pages()["no-sync"].body.strip() in text
