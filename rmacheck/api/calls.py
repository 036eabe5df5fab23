"""The table of all dialects' calls."""

from __future__ import annotations

from rmacheck.api.dialects.known import DIALECTS

CALLS = {name: spec for dialect in DIALECTS for name, spec in dialect.calls.items()}

# The calls that begin an epoch, with those that end it.
BRACKETS = {
    "Win_lock": "Win_unlock",
    "Win_lock_all": "Win_unlock_all",
    "Win_start": "Win_complete",
    "Win_post": "Win_wait",
}
