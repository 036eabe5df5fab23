"""Limits, and reasons for skipping, that are the same in several languages."""

from collections.abc import Callable, Mapping

# Past both, indirect callers are not run: those of a large project seldom get to its windows within their budget.
_MOST_CALLERS = 40  # files
_MOST_CALLERS_TEXT = 200_000  # characters in them

OPENACC = (
    "OpenACC directives are not followed, so the code of this file was analysed as if it ran on the host; "
    "make sure that its device work and copies are over before RMA calls use their memory"
)
# A large project has many such files, so a report lists only the first, with their number.
TOO_FAR = (
    "code here is so far above any RMA call that, in so large a project, it is run only where a nearer program gets "
    "to it; `rmacheck trace` checks a run of it"
)


def too_far(callers: Mapping[str, int], length_of: Callable[[str], int]) -> set[str]:
    """Of files with their distances from one with RMA calls, the indirect ones from where they become too many."""
    near: set[str] = set()
    for distance in sorted(set(callers.values())):
        paths = near | {path for path in callers if callers[path] == distance}
        if distance > 1 and len(paths) > _MOST_CALLERS and sum(map(length_of, paths)) > _MOST_CALLERS_TEXT:
            break
        near = paths
    return callers.keys() - near
