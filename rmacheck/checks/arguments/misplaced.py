"""Arguments that stand in the place of others, which compilers do not see in Fortran's older bindings."""

from __future__ import annotations

from rmacheck.checks.registry import Fault, shared
from rmacheck.graph.event_graph import EventGraph
from rmacheck.model.events import Event, WindowEvent
from rmacheck.model.location import LIBRARY

_WORDS = {"target": "rank", "win": "window"}


@shared
def _window_names(graph: EventGraph) -> set[tuple[str, str]]:
    known = (each for each in graph.events(WindowEvent) if each.window.flavor)
    return {(each.site.location.path, each.site.variable("win").lower()) for each in known}


def misplaced_window(graph: EventGraph, call: Event) -> Fault | None:
    """For a call whose window is none, or that lacks an argument."""
    site, names = call.site, _window_names(graph)
    roles = [role for role in site.texts if role not in ("ierror", "fetched", LIBRARY)]
    holding = [role for role in roles if site.text(role) and (site.location.path, site.text(role).lower()) in names]
    if len(holding) != 1 or "win" in holding or "win" not in roles:
        return None
    role, window = holding[0], f"`{site.text(holding[0])}`"
    found = f"{site.title} has the window {window} in the place of its {_word(role)}"
    order = f"the order is {', '.join(map(_word, roles))}"
    if site.is_fortran and "ierror" not in site.texts and roles.index(role) + 1 == roles.index("win"):
        given = (site.text(each).upper() for each in roles[: roles.index(role)])
        lacks_assertion = role == "assertion" and not any("MODE_" in each for each in given)
        lacking = "the assertion, 0 if there is none," if lacks_assertion else "the missing argument"
        return Fault(
            at=call,
            message=f"{found}: an argument is missing",
            help=f"pass {lacking} before {window}; {order}",
            is_local=True,
        )
    other = f"`{site.text('win')}`"
    return Fault(
        at=call,
        message=f"{found}, and {other} as its window",
        help=f"swap {window} and {other}; {order}",
        is_local=True,
    )


def _word(role: str) -> str:
    return _WORDS.get(role, role.replace("_", " "))
