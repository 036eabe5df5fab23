import os
import pty
import subprocess
import sys

import pytest

from tests.support.command import rmacheck, scan_json

NARROW = b"""\
! Gr\xfc\xdfe \x1b[2J\x0c
subroutine push(x, win)
\tuse mpi
\tinteger :: x, win, ierr
\tcall MPI_Put(x, 1, MPI_INTEGER, 0, 7, 1, MPI_INTEGER, win, ierr) ! \xe9
end subroutine"""
WIDE = NARROW.replace(b"7", b"7_MPI_ADDRESS_KIND")
SAVED_AS = {
    "LF": lambda text: text,
    "BOM and CRLF": lambda text: b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n"),
    "mixed": lambda text: text.replace(b"\n", b"\r\n", 2) + b"\n",
}


@pytest.fixture
def source(here):
    (here / "a.f90").write_bytes(NARROW)
    return here / "a.f90"


@pytest.mark.parametrize("saved", SAVED_AS.values(), ids=SAVED_AS)
def test_a_fix_keeps_every_other_byte_and_the_mode(source, saved):
    source.write_bytes(saved(NARROW))
    source.chmod(0o750)
    outcome = scan_json("--fix")
    assert (outcome.status, outcome.json["notices"]) == (0, ["repaired 1 finding in 1 file"])
    assert (source.read_bytes(), source.stat().st_mode & 0o777) == (saved(WIDE), 0o750)


@pytest.mark.parametrize("saved", SAVED_AS.values(), ids=SAVED_AS)
def test_a_diff_changes_nothing_and_git_applies_it(here, saved):
    source = here / 'a "b"\x1b é.f90'
    source.write_bytes(saved(NARROW))
    done = subprocess.run([sys.executable, "-m", "rmacheck", "scan", "--diff"], capture_output=True)
    assert (done.returncode, done.stderr) == (1, b"--fix would repair 1 finding in 1 file.\n")
    assert source.read_bytes() == saved(NARROW)
    subprocess.run(["git", "apply"], input=done.stdout, check=True, capture_output=True)
    assert source.read_bytes() == saved(WIDE)


def test_a_diff_on_a_terminal_spells_out_control_characters(source):
    source.write_bytes(NARROW.replace(b"\xe9", b"\x1b[2J"))
    ours, theirs = pty.openpty()
    subprocess.run([sys.executable, "-m", "rmacheck", "scan", "--diff"], stdout=theirs, stderr=subprocess.DEVNULL)
    text = os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)
    assert b"\\x1b[2J" in text
    assert b"\x1b[2J" not in text


def test_a_diff_with_nothing_to_repair_succeeds(source):
    source.write_bytes(WIDE)
    outcome = rmacheck("scan", "--diff")
    assert (outcome.status, outcome.stdout) == (0, "")


def test_a_scan_says_what_a_fix_would_do(source):
    assert scan_json().json["notices"] == ["--fix repairs 1 finding, and --diff shows how"]
    assert source.read_bytes() == NARROW


def test_findings_in_the_baseline_are_repaired_but_not_advertised(source):
    rmacheck("scan", "--baseline", "known.json", "--update-baseline")
    assert scan_json("--baseline", "known.json").json["notices"] == ["the baseline hides 1 finding"]
    rmacheck("scan", "--baseline", "known.json", "--fix")
    assert source.read_bytes() == WIDE


def test_only_named_files_change_and_a_link_stays_a_link(here, source):
    (here / "rmacheck.toml").touch()
    (here / "b.f90").write_bytes(NARROW.replace(b"push", b"other"))
    (here / "link.f90").symlink_to(source)
    rmacheck("scan", "--fix", "link.f90")
    assert (here / "link.f90").is_symlink()
    assert source.read_bytes() == WIDE
    assert b"_KIND" not in (here / "b.f90").read_bytes()


def test_a_failed_write_leaves_the_file_whole(here, source, monkeypatch):
    def fsync(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", fsync)
    outcome = scan_json("--fix", "--no-cache")
    assert (outcome.status, outcome.json["notices"]) == (2, ["a.f90 was not repaired: No space left on device"])
    assert [path.read_bytes() for path in here.iterdir()] == [NARROW]
