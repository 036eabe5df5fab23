"""Generators and context managers."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from rmacheck.interpreter.frames import Frame
from rmacheck.interpreter.python import attributes, calls, containers, lifetimes, unseen
from rmacheck.interpreter.python.objects import NONE, External, Instance, Object, Partial, Thrown
from rmacheck.interpreter.python.runtime import Arguments, Python, intrinsic, native
from rmacheck.interpreter.signals import NeedsFork
from rmacheck.interpreter.values import Steps, Value

if TYPE_CHECKING:
    from rmacheck.interpreter.summary import Summary


@dataclass(eq=False)
class Coroutine(Object):
    """A generator that runs item by item, because it matters what its caller does between two of them."""

    kind = "generator"

    steps: Steps[Value]
    arguments: Sequence[Value]
    born: int
    maker: Value  # a call of this gives another like it
    frame: Frame | None = None  # while it is suspended
    item: Value = NONE
    is_done: bool = False
    can_clean_up: bool = False  # it waits inside a `with` or a `try`

    def holds(self) -> Iterable[Value]:
        return [self.item, *(lifetimes.held_by(self.frame) if self.frame else () if self.is_done else self.arguments)]


@dataclass(frozen=True, slots=True)
class _Suspension:
    """What a coroutine yields in place of a condition to wait for."""

    item: Value
    summary: Summary | None
    can_clean_up: bool

    def __call__(self) -> bool:
        return True


@intrinsic("yield")
def _yield(py: Python, item: Value, can_clean_up: int) -> Steps[None]:
    if py.sinks and (sink := py.sinks[-1]) is not None:
        containers.append(py, sink, item)
    elif py.sinks:
        yield _Suspension(item, py.rank.summary, bool(can_clean_up))


@intrinsic("thrown_in")
def _thrown_in(py: Python) -> Value:
    thrown, py.thrown_in = py.thrown_in, NONE
    return thrown


@intrinsic("is_closed")
def _is_closed(py: Python) -> Value:
    is_closed, py.is_closing = py.is_closing, False
    return int(is_closed)


def resume(py: Python, coroutine: Coroutine) -> Steps[bool]:
    """Run it up to its next item; False if it has none."""
    if coroutine.is_done:
        return False
    rank = py.rank
    caller, summary = rank.frame, rank.summary
    if py.is_in_doubt(coroutine.born):
        py.insist_on_path()
    if coroutine.frame is None:
        py.suspended.append(coroutine.steps)
    else:
        coroutine.frame.caller, rank.frame = caller, coroutine.frame
    coroutine.is_done = True  # unless it gets as far as an item
    py.sinks.append(None)
    try:
        waited = next(coroutine.steps) if coroutine.frame is None else coroutine.steps.send(True)
        while not isinstance(waited, _Suspension) or waited.summary is not summary:
            if isinstance(waited, _Suspension) and waited.summary and waited.summary.omitted is None:
                raise NeedsFork(waited.summary.branches)
            py.skips += isinstance(waited, _Suspension)
            waited = coroutine.steps.send(isinstance(waited, _Suspension) or (yield waited))
        coroutine.frame, coroutine.item, coroutine.is_done = rank.frame, waited.item, False
        coroutine.can_clean_up = waited.can_clean_up
    except StopIteration:
        coroutine.frame = None
    finally:
        py.sinks.pop()
        rank.frame = caller
    if coroutine.can_clean_up and not coroutine.is_done:
        py.mortals.setdefault(coroutine, partial(_close, py, coroutine))
    else:
        py.mortals.pop(coroutine, None)
    return not coroutine.is_done


@native("generator", "close")
def _close(py: Python, coroutine: Coroutine) -> Steps[Value]:
    """Python also closes a generator when the last reference to it goes."""
    if coroutine.can_clean_up and not coroutine.is_done:
        py.is_closing = True
        yield from resume(py, coroutine)
    coroutine.is_done = True
    return NONE


@native("generator", "__next__ __enter__ send")
def _next_item(py: Python, coroutine: Coroutine, sent: Value = NONE) -> Steps[Value | None]:
    return coroutine.item if (yield from resume(py, coroutine)) else None


@native("generator", "__exit__")
def _finish(py: Python, coroutine: Coroutine, *exception: Value) -> Steps[Value]:
    yield from resume(py, coroutine)
    return NONE


@native("contextlib", "contextmanager")
def _context_manager(py: Python, function: Value) -> Value:
    """The coroutine that the function returns serves as the manager."""
    return function


@native("contextlib", "closing")
def _closing(py: Python, thing: Value) -> Steps[Value]:
    return ExitStack([(yield from attributes.get(py, thing, "close"))], thing)


@dataclass(eq=False)
class ExitStack(Object):
    kind = "ExitStack"

    callbacks: list[Value]
    entered: Value | None = None  # what `with` binds, if not the stack

    def holds(self) -> Iterable[Value]:
        return [*self.callbacks, self.entered or NONE]


@native("contextlib", "ExitStack nullcontext")
def _exit_stack(py: Python, enter_result: Value | None = None) -> Value:
    return ExitStack([], enter_result)


@native("contextlib", "suppress redirect_stdout redirect_stderr")
@native("unittest.TestCase", "subTest")
@native("warnings", "catch_warnings")
@native("numpy", "errstate printoptions")
def _inert_manager(py: Python, *operands: Value, **options: Value) -> Value:
    return ExitStack([], py.unknown())


@native("ExitStack", "__enter__")
def _enter_stack(py: Python, stack: ExitStack) -> Value:
    return stack if stack.entered is None else stack.entered


@native("ExitStack", "callback")
def _callback(py: Python, stack: ExitStack, callee: Value, /, *first: Value, **keywords: Value) -> Value:
    py.insist_on_path()
    stack.callbacks.append(Partial(callee, first, keywords))
    return callee


@native("ExitStack", "enter_context")
def _enter_context(py: Python, stack: ExitStack, manager: Value) -> Steps[Value]:
    _callback(py, stack, External("rmacheck.leave"), manager)
    return (yield from _enter(py, manager))


@native("ExitStack", "__exit__ close")
def _unwind(py: Python, stack: ExitStack, *exception: Value) -> Steps[Value]:
    while stack.callbacks:
        yield from calls.apply(py, stack.callbacks.pop())
    return NONE


@intrinsic("enter")
def _enter(py: Python, manager: Value) -> Steps[Value]:
    return (yield from _manage(py, manager, "__enter__"))


@intrinsic("leave")
@native("rmacheck", "leave")
def _leave(py: Python, manager: Value) -> Steps[Value]:
    return (yield from _manage(py, manager, "__exit__", NONE, NONE, NONE))


@intrinsic("leave_with")
def _leave_with(py: Python, manager: Value, exception: Value) -> Steps[Value]:
    """Whether the manager is known to swallow the exception."""
    if isinstance(manager, Coroutine):
        return (yield from _throw(py, manager, exception))
    raised = exception.exception if isinstance(exception, Thrown) else exception
    kind = raised.cls if isinstance(raised, Instance) else raised
    result = yield from _manage(py, manager, "__exit__", kind, raised, py.unknown())
    return int(isinstance(manager, Instance) and isinstance(result, int) and result != 0)


def _throw(py: Python, coroutine: Coroutine, exception: Value) -> Steps[int]:
    """Raise it where the generator waits. Returns whether that has handled it."""
    if coroutine.is_done or not coroutine.can_clean_up:
        coroutine.is_done = True
        return 0
    py.thrown_in = exception if isinstance(exception, Thrown) else Thrown(exception)
    return int(not isinstance((yield from calls.attempt(py, resume(py, coroutine))), Thrown))


@native("rmacheck", "within", takes_any=True)
def _within(py: Python, manager: Value, function: Value, /, *positional: Value, **keywords: Value) -> Steps[Value]:
    """A call of a function that a context manager decorates."""
    arguments = Arguments(positional, keywords, spread=py.arguments.spread)
    if isinstance(manager, Coroutine):
        manager = yield from calls.apply(py, manager.maker)
    yield from _enter(py, manager)
    py.kept.append(manager)
    try:
        result = yield from calls.call(py, function, arguments)
    except calls.Raised as raised:
        if not (yield from _leave_with(py, manager, raised.thrown)):
            raise
        return NONE
    py.kept.append(result)
    yield from _leave(py, manager)
    return result


def _manage(py: Python, manager: Value, name: str, *arguments: Value) -> Steps[Value]:
    py.rank.insist_on(manager)
    if method := attributes.special(manager, name):
        return (yield from calls.apply(py, method, *arguments))
    if (isinstance(manager, Object) and not isinstance(manager, External)) or manager in py.files:
        return manager
    return unseen.call_unknown(py, manager, Arguments(callee_text="with"))
