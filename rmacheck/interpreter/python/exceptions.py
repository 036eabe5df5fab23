"""Raising and catching. Within one function these are jumps in the IR."""

from __future__ import annotations

import builtins
from typing import NoReturn

from rmacheck.interpreter.python import calls
from rmacheck.interpreter.python.cursors import Failing
from rmacheck.interpreter.python.objects import STOP_ITERATION, Class, External, Instance, Thrown, exact_items
from rmacheck.interpreter.python.runtime import Python, intrinsic
from rmacheck.interpreter.signals import Exited
from rmacheck.interpreter.unseen import call_unseen
from rmacheck.interpreter.values import Value


@intrinsic("raise")
def _raise(py: Python, exception: Value) -> None:
    """Returns, and so lets the path fail, if no handler waits or it is in doubt whether this code runs."""
    if py.catchers and py.catchers[-1] is py.rank.summary:
        raise calls.Raised(exception if isinstance(exception, Thrown) else Thrown(exception))


@intrinsic("note_raise")
def _note_raise(py: Python) -> None:
    if py.rank.summary is None:
        py.rank.stream.throws[py.rank.site()] = None


@intrinsic("stop")
def _stop(py: Python) -> Value:
    return Thrown(STOP_ITERATION)


def pass_on(py: Python, thrown: Thrown) -> NoReturn:
    _raise(py, thrown)
    raise Exited(is_failure=True)


@intrinsic("has_raised")
def _has_raised(py: Python, result: Value) -> Value:
    return int(isinstance(result, Thrown))


@intrinsic("has_failed")
def _has_failed(py: Python, result: Value) -> Value:
    """For an error that a caller awaits. A summary would drop the path that leads there."""
    if isinstance(result, Thrown):
        py.insist_on_path()
    return _has_raised(py, result)


@intrinsic("pass_error")
def pass_error(py: Python, result: Value) -> Value:
    if isinstance(result, Thrown):
        if py.catchers and py.catchers[-1] is not py.rank.summary:
            py.insist_on_path()
        pass_on(py, result)
    return result


def may_fail(py: Python, *values: Value) -> None:
    """It is not known whether the iterators among these are taken as far as their errors."""
    for each in values if py.catchers else ():
        if isinstance(each, Failing):
            wordings = "the iterator does not fail", "the iterator fails"
            if py.rank.guess((py.rank.frame.location, "fails"), py.either(), False, wordings):
                pass_error(py, each.error)


@intrinsic("may_be_interrupted")
def _may_be_interrupted(py: Python) -> Value:
    """Only a function that is analysed on its own runs the handlers for exceptions that nothing is seen to raise."""
    return py.symbols.fresh(0, 1) if py.mode == "entry" else 0


@intrinsic("interrupt")
def _interrupt(py: Python) -> Value:
    return call_unseen(py.rank, (), "it is not known where the exception was raised", may_use_any_window=True)


@intrinsic("catches")
def catches(py: Python, caught: Value, exception: Value) -> Value:
    exception = exception.exception if isinstance(exception, Thrown) else exception
    kind = exception.cls if isinstance(exception, Instance) else exception
    answers = [_is_subclass(kind, each) for each in exact_items(caught) or [caught]]
    return 1 if True in answers else py.either() if None in answers else 0


def _is_subclass(kind: Value, caught: Value) -> bool | None:
    if kind == caught or caught in (External("builtins.Exception"), External("builtins.BaseException")):
        return True
    if isinstance(kind, Class):
        return any(_is_subclass(base, caught) for base in kind.bases)
    if not isinstance(kind, External) or not isinstance(caught, External | Class):
        return None
    raised, handled = _built_in(kind), _built_in(caught)
    return bool(raised and handled and issubclass(raised, handled))


def _built_in(kind: Value) -> type | None:
    found = getattr(builtins, kind.name.removeprefix("builtins."), None) if isinstance(kind, External) else None
    return found if isinstance(found, type) else None
