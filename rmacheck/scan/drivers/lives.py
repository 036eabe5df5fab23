"""The most general client of a type that owns a window: create it, use it in each way, destroy it.

Its epochs are judged only if the type leaves no doubt that a caller may make that sequence.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from rmacheck.api.calls import BRACKETS, CALLS, creates_window
from rmacheck.api.signature import Kind
from rmacheck.ir.clients import Exposure, Life, Method, Owner, Proviso, Role

_EPOCH_RULES = ("epoch-not-closed", "lock-not-held", "no-sync", "sync-conflict")
_SIZE_RULES = ("out-of-bounds",)
_LOCKS = {"Win_lock": "Win_unlock", "Win_lock_all": "Win_unlock_all"}
_PASSIVE = frozenset({*_LOCKS, *_LOCKS.values(), *(name for name in CALLS if name.startswith("Win_flush"))})
_ACTIVE = frozenset({"Win_fence", "Win_start", "Win_complete", "Win_post", "Win_wait", "Win_test", "Win_free"})


def lives(owner: Owner) -> Iterator[tuple[Life, Proviso]]:
    if not (start := _start(owner)):
        return
    creators = [each for each in owner.methods if _creates(each) and not each.is_helper]
    proviso = Proviso(stays_alone=len(creators) > 1, start=" ".join(each.name for each in start))
    certain = [] if owner.exposure is Exposure.UNKNOWN else list(_certain_lives(owner, start))
    yield from ((life, proviso._replace(only_errors_of=rules)) for life, rules in certain)
    if not (owner.can_run_on_all_ranks or proviso.stays_alone):
        made = {life.use for life, _ in certain}
        yield from ((x, proviso._replace(only_errors_of=())) for x in _likely_lives(owner, start) if x.use not in made)


def _likely_lives(owner: Owner, start: Sequence[Method]) -> Iterator[Life]:
    """They may lack an epoch that a caller has to open, which does not change where an operation goes."""
    if end := _end(owner, start):
        yield Life(start, end=end)
    for each in _in_role(owner, Role.PUBLIC):
        if _operates(each) and not (each.is_helper or _creates(each) or "Win_free" in each.calls):
            yield Life(start, each, is_used_by_all=not each.calls.isdisjoint(_ACTIVE))


def _certain_lives(owner: Owner, start: Sequence[Method]) -> Iterator[tuple[Life, tuple[str, ...] | None]]:
    """Each with the rules whose errors count in it, or None if all findings do."""
    # A method that creates the window later may need others before it, which would tell the ranks apart.
    is_alone = not owner.can_run_on_all_ranks or any(each.role is Role.PUBLIC for each in start)
    end = _end(owner, start)
    others = [each for each in owner.methods if each not in (*start, *end)]
    public = [each for each in others if each.role is Role.PUBLIC and "Win_free" not in each.calls]
    is_stateless = all(map(_leaves_no_epoch, public))
    # The last step of a life may count on an epoch that another method has opened, unless the language calls it.
    end = end if is_stateless or all(each.role is not Role.PUBLIC for each in end) else []
    chosen = [Life(start, end=end, is_alone=is_alone)] if end or not is_alone else []
    # A block that opens an epoch on an older window says nothing of which methods belong inside it.
    if is_stateless and not any(each.role is Role.ENTER and not _creates(each) for each in start):
        chosen += (Life(start, each, is_alone=is_alone) for each in _uses(owner, public, others))
    for life in chosen:
        # A destructor has to suit any state. Other methods may expect some that a step left out would have made.
        is_sure = not is_alone or any(each.role is Role.DESTRUCTOR for each in life.end)
        yield life, None if is_sure else _EPOCH_RULES
    # Each rank has its own arguments, since they may tell it from the others. But sizes may well be the same.
    if not is_alone and any(each.has_inputs for each in start):
        yield from ((replace(life, has_equal_inputs=True), _SIZE_RULES) for life in chosen[1:] or chosen)


def _start(owner: Owner) -> list[Method]:
    constructors, entering = _in_role(owner, Role.CONSTRUCTOR), [x for x in _in_role(owner, Role.ENTER) if x.calls]
    if creating := [*filter(_creates, constructors)]:
        return [creating[0], *entering]
    creating = [*filter(_creates, entering)] or [*filter(_creates, _in_role(owner, Role.PUBLIC))]
    return [constructors[0], *creating] if constructors and len(creating) == 1 else []


def _end(owner: Owner, start: Sequence[Method]) -> list[Method]:
    def freeing(role: Role) -> list[Method]:
        return [each for each in _in_role(owner, role) if "Win_free" in each.calls and not _creates(each)]

    destructors = _in_role(owner, Role.DESTRUCTOR)
    if start[-1].role is Role.ENTER:
        return freeing(Role.EXIT) and [*freeing(Role.EXIT), *destructors]
    # Where a caller can create the window anew, it may have to do so before the destructor runs.
    if freeing(Role.DESTRUCTOR) and any(map(_creates, _in_role(owner, Role.PUBLIC))):
        return destructors
    if len(closing := freeing(Role.PUBLIC) or freeing(Role.EXIT)) == 1:
        return [*closing, *destructors]
    return freeing(Role.DESTRUCTOR)


def _uses(owner: Owner, public: Sequence[Method], others: Sequence[Method]) -> list[Method]:
    """The methods that one rank can call, and that find the epochs as the start left them."""
    public = [each for each in public if not each.is_helper or not each.calls.isdisjoint(_LOCKS)]
    if owner.exposure is Exposure.SEALED and all(map(_only_operates, others)):
        return [each for each in public if _operates(each)]
    if owner.exposure is Exposure.UNUSED:
        return [each for each in public if each.calls & _PASSIVE and not each.is_collective]
    return []


def _leaves_no_epoch(method: Method) -> bool:
    calls = method.calls
    return "Win_fence" not in calls and all(
        (opener in calls) == (closer in calls) for opener, closer in BRACKETS.items()
    )


def _only_operates(method: Method) -> bool:
    """One that locks and unlocks with nothing between may do either at its caller's wish."""
    is_switch = not method.calls.isdisjoint(_LOCKS) and not _operates(method)
    return _leaves_no_epoch(method) and method.calls.isdisjoint(_ACTIVE) and not is_switch


def _in_role(owner: Owner, role: Role) -> list[Method]:
    return [each for each in owner.methods if each.role is role]


def _creates(method: Method) -> bool:
    return creates_window(method.calls)


def _operates(method: Method) -> bool:
    return any(CALLS[name].kind is Kind.OPERATION for name in method.calls)
