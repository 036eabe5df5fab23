"""Lowers a whole function, or the initializer of a global variable."""

from __future__ import annotations

from itertools import pairwise

from rmacheck.frontends.c.lowering import declarations, initializers, lambdas, objects, openmp, statements
from rmacheck.frontends.c.lowering.context import Context
from rmacheck.frontends.c.lowering.elements import element_of
from rmacheck.frontends.c.syntax import kinds
from rmacheck.frontends.c.syntax.classes import is_generated
from rmacheck.frontends.c.syntax.kinds import Kind, TypeKind
from rmacheck.frontends.c.syntax.nodes import Node
from rmacheck.ir.expressions import POINTER, Expression, Global, Load, Unknown
from rmacheck.ir.instructions import Return, Set
from rmacheck.ir.program import Variable

_TEST_RUNNER = "__rmacheck_run"  # of our `gtest.h`. It stands where its caller does, at the user's macro


def emit_function(context: Context) -> None:
    node = context.node
    context.is_library |= is_generated(node) or node.name == _TEST_RUNNER
    _take_parameters(context)
    if node.body is None:
        return
    context.directives = openmp.find_directives(node, context.symbols.pragmas)
    if context.result is not None:
        context.returned_variable = _returned_variable(node)
    with context.scope(node.body) as scope:
        context.outermost_depth = len(context.scopes) + 1
        if node.owner is not None and node.kind == Kind.DESTRUCTOR:
            record = node.owner.type
            scope.cleanups.append(lambda: objects.destroy_parts(context, context.this, record))
        elif node.owner is not None and is_constructor(node):
            _run_initializers(context, node.owner)
        elif node.name == "main":
            _start_globals(context)
        statements.statement(context, node.body)
    if node.end is not None:
        context.location = node.end.source.location(max(node.end.offset - 1, 0))
    if node.type.result.kind != TypeKind.VOID and node.name != "main":  # its `return` may not have been understood
        context.builder.terminate(Return(context.location, Unknown()))


def emit_initializer(context: Context) -> None:
    node = context.node
    assert node.initializer is not None
    address = Global(context.symbols.variable_name(node))
    with context.scope(node) as scope:
        scope.is_lasting = True  # for compound literals, and temporaries that a reference is bound to
        initializers.initialize(context, address, node.type, node.initializer, scope=scope)


def is_constructor(function: Node) -> bool:
    if function.kind == Kind.FUNCTION_TEMPLATE and function.owner is not None:
        return function.name.partition("<")[0] == function.owner.name
    return function.kind == Kind.CONSTRUCTOR


def _start_globals(context: Context) -> None:
    """A global is initialized at its first use, which for one that calls MPI must come before all else."""
    symbols = context.symbols
    for variable in (each for each in symbols.definitions if each.kind == Kind.VARIABLE and each.initializer):
        calls = {each.name for each in variable.walk() if each.kind == Kind.CALL}
        if calls and not calls.isdisjoint(symbols.communicating_names):
            context.emit(Set(context.location, context.builder.new_temp(), Global(symbols.variable_name(variable))))


def _take_parameters(context: Context) -> None:
    node = context.node

    def hidden() -> Expression:
        return Load(context.builder.add_parameter(Variable("", POINTER.size, context.location)), POINTER)

    if lambdas.is_of_closure(node):
        context.closure = hidden()
        context.this = lambdas.captured(context, None)
        enclosing = node
        while lambdas.is_of_closure(enclosing) and enclosing.owner and enclosing.owner.parent:
            enclosing = enclosing.owner.parent
        context.this_type = enclosing.owner.type if enclosing.owner else None
    elif node.owner is not None:
        context.this, context.this_type = hidden(), node.owner.type
    if node.type.result.is_object:
        context.result = hidden()
    for parameter in node.arguments:
        ctype = parameter.type
        is_indirect = ctype.is_reference or ctype.is_object
        is_pointer = is_indirect or ctype.is_pointer or ctype.is_function
        size, element = (POINTER.size, None) if is_pointer else (ctype.size, element_of(ctype))
        local = context.builder.add_parameter(Variable(parameter.name, size, context.at(parameter), element))
        context.variables[parameter] = Load(local, POINTER) if is_indirect else local
    for parameter in node.arguments:
        declarations.note_lengths(context, parameter)


def _run_initializers(context: Context, owner: Node) -> None:
    written: dict[Node | None, Node] = {}
    for name, initializer in pairwise(context.node.children):
        if initializer.kind in kinds.EXPRESSIONS:
            written[name.referenced if name.kind == Kind.MEMBER_NAME else initializer.type.declaration] = initializer
    if owner in written:  # it delegates to another constructor
        with context.scope():
            initializers.initialize(context, context.this, owner.type, written[owner])
    else:
        objects.construct_parts(context, context.this, owner.type, written)


def _returned_variable(function: Node) -> Node | None:
    """The local that every `return` names. Compilers build it in the caller, and classes without moves rely on that."""
    returned = set()
    for statement in function.walk():
        if statement.kind == Kind.RETURN and statement.operands:
            maker = statement.operands[0].bare
            is_copy = maker.kind == Kind.CALL and len(maker.operands) == 1 and maker.operands[0].bare.kind == Kind.NAME
            returned.add(maker.operands[0].bare.referenced if is_copy else None)
    variable = returned.pop() if len(returned) == 1 else None
    if variable is None or variable.kind != Kind.VARIABLE or variable.holds("Cursor_hasVarDeclGlobalStorage"):
        return None
    is_own = variable.parent is function and variable.type.unqualified is function.type.result.unqualified
    return variable if is_own else None
