"""The table of epoch states, on one rank. A script is a list of calls, each with an optional target or group member."""

import pytest

from rmacheck.model.handles import PROC_NULL, Assertion, Flavor
from rmacheck.model.numbers import Affine, Symbol
from rmacheck.model.run import Ending
from tests.support.events import World

TARGETS = {"?": None, "null": PROC_NULL, "s": Affine(((Symbol(1), 1),)), "s+1": None}
TARGETS["s+1"] = TARGETS["s"] + 1
RULES = ("no-sync", "epoch-not-closed", "lock-not-held", "sync-conflict", "pscw-mismatch")


def findings(script, flavor):
    world = World(3, Ending.CUT)
    win, rank = world.window(flavor), world[0]
    for line, word in enumerate(script.split(), 1):
        name, _, argument = word.partition(":")
        target = TARGETS[argument] if argument in TARGETS else int(argument or 0)
        if name == "last_fence":
            rank.fence(win, Assertion.NOSUCCEED, line=line)
        elif name == "finalize":
            rank.finalize(line=line)
        elif name == "rput":
            rank.put(win, target, request=line, line=line)
        else:
            arguments = [(target,) if name in ("start", "post") else target] if argument else []
            getattr(rank, name)(win, *arguments, line=line)
    return world.findings(*RULES)


def faults(script, flavor):
    """Each rule that fires, with the number of the call that it blames."""
    return " ".join(f"{finding.rule}@{finding.location.line}" for finding in findings(script, flavor))


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("put:1", "no-sync@1"),
        ("put:null", ""),
        ("fence put:1 fence free", ""),
        ("fence last_fence put:1 fence", "no-sync@3"),
        ("fence lock:1 unlock:1 put:1", "no-sync@4"),
        ("fence put:1 lock:1 put:1 unlock:1 fence free", "sync-conflict@3"),
        ("fence put:1 start:1 complete", "sync-conflict@3"),
        ("fence put:1 post:1 wait", "sync-conflict@3"),
        ("fence put:1 free", "epoch-not-closed@3"),
        ("fence put:1 flush:1 fence", "lock-not-held@3"),
        ("fence rput:1 fence", "lock-not-held@2"),
        ("lock:1 lock:2 put:1 put:2 flush_all sync unlock:1 unlock:2 free", ""),
        ("lock:1 put:2 unlock:1", "no-sync@2"),
        ("lock:1 put:2 flush:2 unlock:2 free", "no-sync@2 epoch-not-closed@5"),
        ("lock:1 flush_local:2 unlock:1", "lock-not-held@2"),
        ("lock:1 unlock:2 free", "lock-not-held@2"),
        ("lock:1 unlock:1 unlock:1", "lock-not-held@3"),
        ("lock:1 unlock_all free", "lock-not-held@2"),
        ("lock:1 lock:1 unlock:1 unlock:1 free", "sync-conflict@2"),
        ("lock:1 put:1 lock:1 put:1 unlock:1 free", "sync-conflict@3"),
        ("lock:1 fence put:1 fence unlock:1 free", "sync-conflict@2"),
        ("lock:1 finalize", "epoch-not-closed@1"),
        ("lock:null put:null unlock:null free", ""),
        ("lock:9 put:0 unlock:0 free", ""),
        ("lock_all lock:1 put:1 unlock:1 put:2 unlock_all free", "sync-conflict@2"),
        ("lock_all unlock:1 free", "lock-not-held@2"),
        ("lock_all free", "epoch-not-closed@2"),
        ("put:1 flush:1 unlock:1", "no-sync@1"),
        ("sync", "lock-not-held@1"),
        ("post:1 start:1 put:1 complete wait free", ""),
        ("start:1 put:2 complete", "no-sync@2"),
        ("start:1 start:1 complete", "pscw-mismatch@2"),
        ("start:1 lock:1 unlock:1 complete", "sync-conflict@2"),
        ("post:1 post:1 wait", "pscw-mismatch@2"),
        ("post:1 fence", "sync-conflict@2"),
        ("post:1 test:0 free", "epoch-not-closed@3"),
        ("post:1 test:0 test:1 wait", "pscw-mismatch@4"),
        ("complete", "pscw-mismatch@1"),
        ("lock:? put:1 unlock:2 free", ""),
        ("lock:1 lock:2 unlock:? put:1 unlock:? free", ""),
        ("lock:s put:s+1 unlock:s", "no-sync@2"),
        ("lock:s lock:s", "sync-conflict@2"),
        ("escape put:1 unlock:1 free", ""),
        ("lock:1 escape free", ""),
    ],
)
def test_a_window_whose_creation_was_seen(script, expected):
    assert faults(script, Flavor.ALLOCATE) == expected


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("put:1 flush:1 sync", ""),
        ("lock:1 put:2 unlock:1 put:2 unlock:2", ""),
        ("complete wait", ""),
        ("lock:1 put:1", ""),
        ("unlock:1 put:1", "no-sync@2"),
        ("unlock:s flush:s", "lock-not-held@2"),
        ("unlock_all put:1", "no-sync@2"),
        ("lock:1 lock:1", "sync-conflict@2"),
        ("lock:1 unlock_all", "lock-not-held@2"),
        ("fence flush:1", "lock-not-held@2"),
        ("wait wait", "pscw-mismatch@2"),
        ("lock:1 free", "epoch-not-closed@2"),
    ],
)
def test_a_window_from_outside(script, expected):
    assert faults(script, None) == expected


@pytest.mark.parametrize(
    ("script", "advice"),
    [("fence put:1 flush:1 fence", "remove the call"), ("fence put:1 flush:1 unlock:1", "call MPI_Win_lock before")],
)
def test_a_flush_after_a_fence_lacks_its_lock_if_an_unlock_follows(script, advice):
    assert findings(script, Flavor.ALLOCATE)[0].help.startswith(advice)
