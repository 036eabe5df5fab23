"""Reports a class whose methods make calls on windows, and builds a life of one of its objects."""

from __future__ import annotations

from rmacheck.frontends.c.linking import CProgram
from rmacheck.frontends.c.lowering.context import Context
from rmacheck.frontends.c.symbols import Symbols
from rmacheck.frontends.c.syntax.kinds import Kind
from rmacheck.frontends.c.syntax.nodes import Node
from rmacheck.frontends.c.text import NAME
from rmacheck.ir.clients import Exposure, Life, Method, Owner, Role
from rmacheck.ir.instructions import MpiCall
from rmacheck.ir.lives import add_arguments, stages
from rmacheck.ir.program import Function


class Class:
    def __init__(self, node: Node, symbols: Symbols, program: CProgram) -> None:
        self._node, self._symbols, self._program = node, symbols, program
        self._methods = {
            Method(each.name, self._role(each), frozenset(call.name for call in self._mpi_calls(each))): each
            for each in symbols.classes.methods(node)
            if not each.holds("CXXMethod_isDeleted")
        }

    def as_owner(self) -> Owner:
        return Owner(list(self._methods), Exposure.SEALED if self._is_sealed() else Exposure.OPEN, self._build)

    def _role(self, method: Node) -> Role:
        if method.owner is None:  # it is static
            return Role.PRIVATE
        if method.kind in (Kind.CONSTRUCTOR, Kind.DESTRUCTOR):
            return Role.CONSTRUCTOR if method.kind == Kind.CONSTRUCTOR else Role.DESTRUCTOR
        # One that returns an object may make its window for that one.
        is_factory = method.type.result.is_object and any("comm" in x.arguments for x in self._mpi_calls(method))
        return Role.PUBLIC if method.kind == Kind.METHOD and method.is_public and not is_factory else Role.PRIVATE

    def _is_sealed(self) -> bool:
        windows = [each for each in self._node.children if each.kind == Kind.FIELD and "MPI_Win" in each.text]
        has_friends = any(each.kind in (Kind.FRIEND, Kind.BASE) for each in self._node.children)
        if len(windows) != 1 or not windows[0].is_private or has_friends:
            return False
        ends = {"Win_free", "Win_create", "Win_allocate", "Win_allocate_shared", "Win_create_dynamic"}
        others = (node for method, node in self._methods.items() if method.calls.isdisjoint(ends))
        return all(self._keeps_handle(each, windows[0].name) for each in others)

    def _keeps_handle(self, method: Node, window: str) -> bool:
        """Whether each mention of the window is in an MPI call."""
        if (definition := method.definition) is None:
            return False
        mentions = NAME.findall(definition.text).count(window)
        return mentions <= sum("win" in call.arguments for call in self._mpi_calls(method))

    def _build(self, life: Life) -> Function:
        """It is located at its last method, and so is not run where a program has reached that."""
        owner = self._node
        nodes = [self._methods[each] for each in life.methods]

        def emit_body(context: Context) -> None:
            given = add_arguments(context.builder, sum(len(each.arguments) for each in nodes))
            this = context.declare(owner.name, owner.type)
            for stage in map(self._methods.__getitem__, stages(context.builder, life)):
                result = [context.declare("", stage.type.result)] if stage.type.result.is_object else []
                arguments = (next(given) for _ in stage.arguments)
                context.builder.call(context.location, self._symbols.function_name(stage), this, *result, *arguments)

        title = f"a use of {owner.name}::{life.use.name}" if life.use else f"the life of {owner.name}"
        driver = self._program.function(self._symbols.generate(title, nodes[-1].definition or nodes[-1], emit_body))
        assert driver is not None
        return driver

    def _mpi_calls(self, method: Node) -> list[MpiCall]:
        function = self._program.function(self._symbols.function_name(method))
        steps = function.instructions() if function else ()
        return [step for step in steps if isinstance(step, MpiCall)]
