import io

import pytest

from rmacheck.cli.progress import Progress


class Terminal(io.StringIO):
    def isatty(self):
        return True


def shown(stream, times):
    """What a progress line writes when one more file is done at each of these times."""
    now = 0.0
    with Progress(stream, "scanning", "files", lambda: now) as progress:
        for done, now in enumerate(times, 1):  # noqa: B007 (the clock reads it)
            progress(done, 1200)
    return stream.getvalue()


@pytest.fixture(autouse=True)
def capable_terminal(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")


def test_long_work_shows_a_line_now_and_then_and_erases_it():
    lines = shown(Terminal(), [0.5, 1.5, 1.51, 2.0]).split("\r\x1b[K")
    assert lines == ["", "scanning: 2 of 1,200 files", "scanning: 4 of 1,200 files", ""]


def test_short_work_shows_nothing():
    assert shown(Terminal(), [0.1, 0.9]) == ""


def test_a_pipe_gets_nothing():
    assert shown(io.StringIO(), [5.0, 9.0]) == ""


def test_a_dumb_terminal_gets_nothing(monkeypatch):
    monkeypatch.setenv("TERM", "dumb")
    assert shown(Terminal(), [5.0, 9.0]) == ""
