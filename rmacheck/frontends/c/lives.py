"""Runs a class that owns a window through its life: construct, create the window, use it, destroy."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from rmacheck.api.calls import CALLS
from rmacheck.api.signature import Kind as CallKind
from rmacheck.frontends.c.linking import CProgram
from rmacheck.frontends.c.lowering.context import Context
from rmacheck.frontends.c.symbols import Symbols
from rmacheck.frontends.c.syntax.kinds import Kind
from rmacheck.frontends.c.syntax.nodes import Node
from rmacheck.frontends.c.text import NAME
from rmacheck.ir.expressions import Unknown
from rmacheck.ir.instructions import MpiCall
from rmacheck.ir.program import Function

_EPOCH_RULES = frozenset({"lock-not-held", "no-sync", "sync-conflict"})
_LOCKS = (("Win_lock", "Win_unlock"), ("Win_lock_all", "Win_unlock_all"))
_ACTIVE_CALLS = frozenset({"Win_fence", "Win_start", "Win_complete", "Win_post", "Win_wait", "Win_test", "Win_free"})


class Lives:
    """There are none unless the destructor frees a window, and the class leaves no doubt about how to get there.

    Each is located at the method that it is for, and so is not run where a program has reached that.
    """

    def __init__(self, destructor: Node, symbols: Symbols, program: CProgram) -> None:
        self._destructor, self._symbols, self._program = destructor, symbols, program
        self._methods = symbols.classes.methods(destructor.owner)

    def __iter__(self) -> Iterator[Function]:
        owner, start = self._destructor.owner, self._start()
        if owner is None or not start:
            return
        yield self._life(owner, f"the life of {owner.name}", [*start, self._destructor])
        for method in self._uses(owner, start):
            life = self._life(owner, f"a use of {owner.name}::{method.name}", [*start, method])
            life.only_errors_of = _EPOCH_RULES
            yield life

    def _start(self) -> list[Node]:
        if "Win_free" not in self._calls_in(self._destructor):
            return []
        methods = [each for each in self._methods if each.owner is not None]
        creators = [each for each in methods if self._calls_any(each, CallKind.WINDOW_CREATE)]
        if len(creators) != 1:
            return []
        if creators[0].kind == Kind.CONSTRUCTOR:
            return creators
        constructors = [each for each in methods if each.kind == Kind.CONSTRUCTOR]
        return [constructors[0], creators[0]] if constructors and not creators[0].type.result.is_object else []

    def _uses(self, owner: Node, start: list[Node]) -> list[Node]:
        """The methods that find the epochs as the start left them, because nobody else can open or close one."""
        windows = [each for each in owner.children if each.kind == Kind.FIELD and "MPI_Win" in each.text]
        has_friends = any(each.kind in (Kind.FRIEND, Kind.BASE) for each in owner.children)
        if len(windows) != 1 or not windows[0].is_private or has_friends:
            return []
        others = [each for each in self._methods if each not in (*start, self._destructor)]
        if not all(self._keeps_epochs(each, windows[0].name) for each in others):
            return []
        public = (each for each in others if each.kind == Kind.METHOD and each.is_public and each.owner is not None)
        return [each for each in public if self._calls_any(each, CallKind.OPERATION)]

    def _keeps_epochs(self, method: Node, window: str) -> bool:
        if method.holds("CXXMethod_isDeleted"):
            return True
        if (definition := method.definition) is None:
            return False
        calls = self._calls_in(method)
        locks = [(lock in calls, unlock in calls) for lock, unlock in _LOCKS]
        is_whole = all(has_lock == has_unlock for has_lock, has_unlock in locks) and calls.isdisjoint(_ACTIVE_CALLS)
        if not is_whole or (any(map(any, locks)) and not self._calls_any(method, CallKind.OPERATION)):
            return False
        # Each mention of the window is in an MPI call, so the handle goes nowhere else.
        mentions = NAME.findall(definition.text).count(window)
        return mentions <= sum("win" in call.arguments for call in self._mpi_calls(method))

    def _life(self, owner: Node, title: str, stages: Sequence[Node]) -> Function:
        def emit_body(context: Context) -> None:
            this = context.declare(owner.name, owner.type)
            for stage in stages:
                result = [context.declare("", stage.type.result)] if stage.type.result.is_object else []
                arguments = (Unknown() for _ in stage.arguments)
                context.builder.call(context.location, self._symbols.function_name(stage), this, *result, *arguments)

        life = self._program.function(self._symbols.generate(title, stages[-1].definition or stages[-1], emit_body))
        assert life is not None
        return life

    def _mpi_calls(self, method: Node) -> list[MpiCall]:
        function = self._program.function(self._symbols.function_name(method))
        steps = function.instructions() if function else ()
        return [step for step in steps if isinstance(step, MpiCall)]

    def _calls_in(self, method: Node) -> set[str]:
        return {call.name for call in self._mpi_calls(method)}

    def _calls_any(self, method: Node, kind: CallKind) -> bool:
        return any(CALLS[name].kind is kind for name in self._calls_in(method))
