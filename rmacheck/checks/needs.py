"""What each rule must see of a large trace. One that is not listed gets everything, which is slow and never wrong."""

from __future__ import annotations

from collections.abc import Iterable

from rmacheck.model.run import Need

_NEEDS = {
    **dict.fromkeys(
        (
            *("no-sync", "lock-not-held", "sync-conflict", "epoch-not-closed", "bad-assertion"),
            *("pscw-mismatch", "collective-mismatch", "deadlock"),
            *("window-race", "origin-race", "missing-win-sync"),
            *("invalid-window", "window-leak", "request-leak", "buffer-expired", "unreachable-window"),
            *("out-of-bounds", "unattached-memory", "not-symmetric", "window-size", "invalid-argument"),
            *("datatype-mismatch", "datatype-not-supported", "op-not-supported"),
            *("address-kind", "missing-asynchronous", "name-truncated", "shared-comm-not-split"),
        ),
        Need.SUSPECTS,
    ),
    "uninitialized-window": Need.FIRST_USES,
    "separate-model": Need.WINDOW_MEMORY,
}


def need_of(rules: Iterable[str]) -> Need:
    return max((_NEEDS.get(rule, Need.EVERYTHING) for rule in rules), default=Need.SUSPECTS)
