"""The exit statuses."""

from enum import IntEnum


class Status(IntEnum):
    CLEAN = 0
    FINDINGS = 1
    FAILURE = 2  # rmacheck could not do its job
    INTERRUPTED = 130  # what a shell reports for Ctrl-C
