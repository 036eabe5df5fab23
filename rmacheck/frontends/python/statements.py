"""Lowers statements, and whole functions."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from contextlib import nullcontext
from functools import partial
from itertools import groupby

from rmacheck.frontends.python.context import ClassBody, Cleanup, Context, Handlers, Loop
from rmacheck.frontends.python.expressions import (
    OPERATORS,
    assign,
    branch,
    evaluate,
    function_value,
    iterate,
    signature_of,
)
from rmacheck.frontends.python.failures import fail_assertion, handlers_of, load, operation, subscript, throw_if_by_zero
from rmacheck.frontends.python.imports import imported_value, lower_import
from rmacheck.frontends.python.mentions import imports_of
from rmacheck.frontends.python.scopes import bound_by
from rmacheck.frontends.python.syntax import (
    Definition,
    applied_decorators,
    asserts_flag,
    called_name,
    defaults_of,
    evaluated,
    expects_failure,
    heading_of,
    last_name,
    parameters_of,
)
from rmacheck.ir.expressions import DYNAMIC, Binary, Constant, Expression, Load, Unary, Unknown
from rmacheck.ir.instructions import Return, Stop
from rmacheck.ir.program import Function
from rmacheck.model.location import Location

_DROPS_NOTHING = Definition | ast.Import | ast.ImportFrom | ast.Pass | ast.Global | ast.Nonlocal
_LEAVING = ast.Break | ast.Return | ast.Yield | ast.YieldFrom
_EXITS = frozenset({"sys.exit", "exit", "quit", "SystemExit"})
_FAILURES = frozenset(
    {"os._exit", "os.abort", "self.fail", "self.skipTest", "pytest.fail", "pytest.skip", "pytest.xfail"}
)


def lower_function(context: Context) -> Function:
    _start_unbound(context)
    match node := context.scope.node:
        case ast.Module():
            deferred = context.deferral.deferred(context.module)
            put_off = set(deferred.values())
            for statement in node.body:
                if isinstance(statement, ast.Import | ast.ImportFrom):
                    with context.at(statement):
                        lower_import(context, statement, deferred)
                elif statement not in put_off:
                    _top_level(context, statement)
            if context.scopes.variables:
                with context.when(Unary("not", context.intrinsic("runs_scripts"))):
                    _leave_to_callers(context, context.scopes.variables)
        case ast.Lambda():
            context.builder.terminate(Return(context.location, evaluate(context, node.body)))
        case _:
            _block(context, node.body)
    lines = (getattr(each, "end_lineno", 1) for each in (node.body[-1:] if isinstance(node, ast.Module) else [node]))
    context.location = Location(context.module.path, max(lines, default=1), 1)
    context.builder.terminate(Return(context.location, context.none()))
    return context.builder.finish(context.location)


def _start_unbound(context: Context) -> None:
    """What is merely not initialized would count as bound after any branch that may assign it."""
    if not (probed := context.scopes.mentions.probed):
        return
    if isinstance(node := context.scope.node, ast.Module):
        own = context.scopes.globals - context.deferral.deferred(context.module).keys()
    else:
        own = context.scope.locals - {each.arg for each in parameters_of(node)}
    for name in sorted(own & probed):
        context.unbind(name)


def lower_deferred(context: Context, name: str, statement: ast.stmt) -> Function:
    """What binds a global at its first use."""
    context.is_deferred = True
    context.builder.location = Location(context.module.path, 1)  # where no function stands, since none is entered
    if isinstance(statement, ast.Import | ast.ImportFrom):
        context.store_name(name, imported_value(context, dict(imports_of(statement))[name]))
    else:
        _block(context, [statement])
        if not isinstance(statement, Definition) or heading_of(statement):
            context.intrinsic("defined", context.address_of(name))
    return context.builder.finish(context.location, is_library=True)


def _top_level(context: Context, statement: ast.stmt) -> None:
    """A function that is analysed on its own needs its module's definitions, but not the script around them."""
    if isinstance(statement, ast.ClassDef) or not context.effects.communicates([statement]):
        _block(context, [statement])
        return
    with context.at(statement):
        run, left_out, after = context.new_blocks(3)
        context.builder.branch(context.location, context.intrinsic("runs_scripts"), run, left_out)
        context.builder.current = left_out
        _leave_to_callers(context, {name for node in evaluated([statement]) for name in bound_by(node)})
        context.jump(after)
        context.builder.current = run
        _block(context, [statement])
        context.enter(after)


def _leave_to_callers(context: Context, names: set[str]) -> None:
    for name in sorted(names):
        context.store_name(name, context.intrinsic("outside", name))


def _block(context: Context, statements: Sequence[ast.stmt]) -> None:
    for statement in statements:
        if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant):
            continue
        with context.at(statement), nullcontext() if isinstance(statement, _DROPS_NOTHING) else context.collecting():
            _statement(context, statement)


def _statement(context: Context, node: ast.stmt) -> None:
    match node:
        case ast.Expr(value=ast.Call() as call) | ast.Raise(exc=ast.Call() as call) if _ends_process(context, call):
            _end_process(context, call)
        case ast.Expr(value=ast.Call(args=[flag, *_]) as call) if asserts_flag(call, context.scope.node):
            _assume(context, flag, called_name(call) == "assertTrue")
        case ast.Expr(value=value):
            evaluate(context, value)
        case ast.Assign(targets=targets, value=value):
            if isinstance(targets[0], ast.Tuple | ast.List):
                context.consumed.add(value)
            if value not in context.consumed or not isinstance(value, ast.GeneratorExp):
                context.assigned[value] = context.module.text(targets[0])
            result = evaluate(context, value)
            for target in targets:
                assign(context, target, result, context.module.text(value))
        case ast.AnnAssign():
            _annotated(context, node)
        case ast.AugAssign():
            _augmented(context, node)
        case ast.Delete(targets=targets):
            for target in targets:
                _delete(context, target)
        case ast.If():
            _if(context, node)
        case ast.While():
            _while(context, node)
        case ast.For() | ast.AsyncFor():
            _for(context, node)
        case ast.Break() | ast.Continue():
            if isinstance(loop := context.unwind(Loop), Loop):
                context.jump(loop.after if isinstance(node, ast.Break) else loop.next)
        case ast.Return(value=value):
            result = evaluate(context, value)
            context.unwind()
            context.builder.terminate(Return(context.location, result))
        case ast.Raise(exc=exception) if _ends_iteration(context, exception):
            context.builder.terminate(Return(context.location, context.intrinsic("stop")))
        case ast.Raise(exc=exception):
            raised = evaluate(context, exception) if exception else context.handled or Unknown()
            context.intrinsic("note_raise")
            context.throw(raised)
        case ast.Assert(test=test):
            _assume(context, test, True)
        case ast.With() | ast.Try() if expects_failure(node):
            _expected_failure(context, node)
        case ast.With() | ast.AsyncWith():
            _with(context, node.items, node.body)
        case ast.Try() | ast.TryStar():
            _try(context, node)
        case ast.Match():
            _match(context, node)
        case ast.Import() | ast.ImportFrom():
            lower_import(context, node)
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            _define(context, node)


def _ends_iteration(context: Context, exception: ast.expr | None) -> bool:
    """That is no failure, so it is lowered as a result."""
    is_next = context.scope.name.endswith(".__next__") and not context.sees_exceptions
    return is_next and "StopIteration" in (last_name(exception), called_name(exception))


def _assume(context: Context, test: ast.expr, outcome: bool) -> None:
    holds, fails = context.new_blocks(2)
    branch(context, test, *((holds, fails) if outcome else (fails, holds)))
    context.builder.current = fails
    fail_assertion(context)
    context.enter(holds)


def _ends_process(context: Context, call: ast.Call) -> bool:
    return called_name(call) == "Abort" or context.module.text(call.func) in _EXITS | _FAILURES


def _end_process(context: Context, call: ast.Call) -> None:
    status = call.args[0] if call.args else None
    is_failure = isinstance(status, ast.JoinedStr | ast.UnaryOp) or bool(
        isinstance(status, ast.Constant) and status.value
    )
    if is_failure or context.module.text(call.func) not in _EXITS:
        context.fail()
        return
    value = evaluate(context, status)
    context.unwind()
    context.intrinsic("exit", value)
    context.builder.terminate(Stop(context.location, is_failure=False))


def _annotated(context: Context, node: ast.AnnAssign) -> None:
    if context.class_body and not {"ClassVar", "KW_ONLY"} & set(map(last_name, ast.walk(node.annotation))):
        context.intrinsic("field", context.class_body.value, last_name(node.target))
    if node.value:
        assign(context, node.target, evaluate(context, node.value))


def _augmented(context: Context, node: ast.AugAssign) -> None:
    operator = OPERATORS[type(node.op)]
    texts = [context.module.text(node.target), context.module.text(node.value)]

    def updated(old: Expression) -> Expression:
        throw_if_by_zero(context, operator, old, operand := evaluate(context, node.value))
        return operation(context, "update", operator, old, operand, texts=texts)

    match node.target:
        case ast.Name(id=name) if name in context.scope.counters:
            address = context.address_of(name)
            context.write(address, Binary(operator, Load(address, DYNAMIC), evaluate(context, node.value)))
        case ast.Name(id=name):
            context.store_name(name, updated(load(context, name)))
        case ast.Attribute(value=inner, attr=name):
            owner = evaluate(context, inner)
            operation(context, "setattr", owner, name, updated(operation(context, "getattr", owner, name)))
        case ast.Subscript(value=inner, slice=index):
            place = evaluate(context, inner), evaluate(context, index)
            result = updated(subscript(context, *place, texts))
            operation(context, "setitem", *place, result, texts=texts)


def _delete(context: Context, target: ast.expr) -> None:
    match target:
        case ast.Name(id=name):
            context.unbind(name)
        case ast.Attribute(value=owner, attr=name):
            context.intrinsic("delattr", evaluate(context, owner), name)
        case ast.Subscript(value=owner, slice=index):
            subscript(context, evaluate(context, owner), evaluate(context, index), deletes=True)
        case ast.Tuple(elts=targets) | ast.List(elts=targets):
            for each in targets:
                _delete(context, each)


def _if(context: Context, node: ast.If) -> None:
    then, otherwise, after = context.new_blocks(3)
    branch(context, node.test, then, otherwise if node.orelse else after)
    for block, statements in ((then, node.body), (otherwise, node.orelse)):
        context.builder.current = block
        _block(context, statements)
        context.jump(after)
    context.builder.current = after


def _while(context: Context, node: ast.While) -> None:
    head, body, done, after = context.new_blocks(4)
    context.enter(head)
    branch(context, node.test, body, done)
    context.builder.current = body
    with context.within(Loop(head, after)):
        _block(context, node.body)
    context.jump(head)
    context.builder.current = done
    _block(context, node.orelse)
    context.enter(after)


def _for(context: Context, node: ast.For | ast.AsyncFor) -> None:
    may_pause = any(isinstance(each, _LEAVING) for each in evaluated(node.body))
    is_plain = not may_pause and not context.effects.communicates(node.body)
    body, exhausted = partial(_iteration, context, node), partial(_block, context, node.orelse)
    iterate(context, node.iter, body, exhausted, is_plain=is_plain)


def _iteration(context: Context, node: ast.For | ast.AsyncFor, item: Expression) -> None:
    assign(context, node.target, item)
    _block(context, node.body)


def _with(context: Context, items: Sequence[ast.withitem], body: Sequence[ast.stmt]) -> None:
    if not items:
        _block(context, body)
        return
    item = items[0]
    if isinstance(call := item.context_expr, ast.Call) and called_name(call) == "suppress" and not item.optional_vars:
        ignoring = ast.ExceptHandler(ast.copy_location(ast.Tuple(call.args, ast.Load()), call), None, [])
        inner: list[ast.stmt] = (
            [ast.copy_location(ast.With(list(items[1:]), list(body)), call)] if items[1:] else list(body)
        )
        _try_except(context, ast.Try(inner, [ignoring], [], []))
        return
    manager = evaluate(context, item.context_expr)
    entered = operation(context, "enter", manager)
    if item.optional_vars:
        assign(context, item.optional_vars, entered)

    def leave() -> None:
        with context.at(item.context_expr):
            context.intrinsic("leave", manager)

    handler, after = context.new_blocks(2)
    handlers = Handlers(handler, context.new_variable())
    with context.within(Cleanup(leave)), context.within(handlers):
        _with(context, items[1:], body)
    leave()
    context.jump(after)
    context.builder.current = handler
    exception = context.read(handlers.exception)
    with context.at(item.context_expr):
        is_swallowed = context.intrinsic("leave_with", manager, exception)
    with context.when(Unary("not", is_swallowed)):
        context.throw(exception)
    context.enter(after)


def _expected_failure(context: Context, node: ast.With | ast.Try) -> None:
    """It is not known which call fails, so the body is not run: what it names is out of sight from here on."""
    for part in evaluated(node.body):
        match part:
            case ast.Call(func=callee, args=arguments) if context.effects.communicates([callee]):
                receivers = [callee.value] if isinstance(callee, ast.Attribute) else []
                for each in (*receivers, *arguments):
                    if not any(isinstance(inner, ast.Call | ast.Starred) for inner in ast.walk(each)):
                        context.intrinsic("abandon", evaluate(context, each))
        for name in bound_by(part):
            context.store_name(name, Unknown())
    if isinstance(node, ast.Try):
        _block(context, node.finalbody)


def _try(context: Context, node: ast.Try | ast.TryStar) -> None:
    if not node.finalbody:
        _try_except(context, node)
        return
    finalize = partial(_block, context, node.finalbody)
    with context.within(Cleanup(finalize)):
        _try_except(context, node)
    finalize()


def _try_except(context: Context, node: ast.Try | ast.TryStar) -> None:
    """Calls that are not followed succeed, so in a program only a `raise` leads to a handler."""
    if not node.handlers:
        _block(context, node.body)
        return
    first, after = context.new_blocks(2)
    handlers = handlers_of(context, node, first)
    if any(part in context.window_calls for part in evaluated(node.handlers)):
        with context.when(context.intrinsic("may_be_interrupted"), "an exception is raised"):
            context.write(handlers.exception, context.intrinsic("interrupt"))
            context.jump(first)
    with context.within(handlers):
        _block(context, node.body)
    _block(context, node.orelse)
    context.jump(after)
    context.builder.current = first
    outer, exception = context.handled, context.read(handlers.exception)
    for handler in node.handlers:
        caught = evaluate(context, handler.type) if handler.type else context.load_name("BaseException")
        with context.when(context.intrinsic("catches", caught, exception), "this handler catches it"):
            if handler.name:
                context.store_name(handler.name, Unknown())
            context.handled = exception
            _block(context, handler.body)
            context.handled = outer
            if handler.name in context.scopes.mentions.probed:
                context.unbind(handler.name)
            context.jump(after)
    context.throw(exception)
    context.builder.current = after


def _match(context: Context, node: ast.Match) -> None:
    subject = evaluate(context, node.subject)
    (after,) = context.new_blocks(1)
    for case in node.cases:
        body, following = context.new_blocks(2)
        with context.when(Unary("not", _matches(context, case.pattern, subject)), "the case does not match"):
            context.jump(following)
        branch(context, case.guard or ast.copy_location(ast.Constant(True), case.pattern), body, following)
        context.builder.current = body
        _block(context, case.body)
        context.jump(after)
        context.builder.current = following
    context.enter(after)


def _matches(context: Context, pattern: ast.pattern, subject: Expression) -> Expression:
    match pattern:
        case ast.MatchValue(value=value):
            return context.intrinsic("truth", context.intrinsic("binary", "==", subject, evaluate(context, value)))
        case ast.MatchSingleton(value=None):
            return context.intrinsic("binary", "is", subject, context.none())
        case ast.MatchOr(patterns=[first, *rest]):
            others = _matches(context, ast.MatchOr(rest), subject) if rest else Constant(0)
            return Binary("or", _matches(context, first, subject), others)
        case ast.MatchSequence(patterns=parts) if not any(isinstance(each, ast.MatchStar) for each in parts):
            context.write(result := context.new_variable(), Constant(0))
            fits: Expression = context.intrinsic("is_sequence", subject, Constant(len(parts)))
            with context.when(fits, "the case has that many items"):
                for at, part in enumerate(parts):
                    item = context.intrinsic("getitem", subject, Constant(at))
                    fits = Binary("and", fits, _matches(context, part, item))
                context.write(result, fits)
            return context.read(result)
        case ast.MatchAs(pattern=inner, name=name):
            if name:
                context.store_name(name, subject)
            return _matches(context, inner, subject) if inner else Constant(1)
    for name in (name for part in ast.walk(pattern) for name in bound_by(part)):
        context.store_name(name, Unknown())
    return Unknown()


def _define(context: Context, node: Definition | ast.ClassDef) -> None:
    decorators = [evaluate(context, decorator) for decorator in applied_decorators(node)]
    value = _class(context, node) if isinstance(node, ast.ClassDef) else function_value(context, node)
    for decorator in reversed(decorators):
        value = context.intrinsic("decorate", decorator, value)
    context.store_name(node.name, value)


def _class(context: Context, node: ast.ClassDef) -> Expression:
    bases = [evaluate(context, base) for base in node.bases]
    value = context.intrinsic("class", context.scopes.class_names[node], *bases)
    for keyword in node.keywords:
        if keyword.arg == "metaclass":
            context.intrinsic("metaclass", value, evaluate(context, keyword.value))
    outer, context.class_body = context.class_body, ClassBody(value)
    for is_plain, group in groupby(node.body, partial(_is_plain_method, context)):
        if is_plain:
            _methods(context, [each for each in group if isinstance(each, Definition)])
        else:
            _block(context, list(group))
    context.class_body = outer
    return value


def _is_plain_method(context: Context, node: ast.stmt) -> bool:
    if not isinstance(node, Definition) or context.scopes.of[node].free:
        return False
    return not defaults_of(node) and not applied_decorators(node)


def _methods(context: Context, nodes: list[Definition]) -> None:
    """All in one step."""
    assert context.class_body
    context.class_body.assigned.update(node.name for node in nodes)
    rows = ((node.name, context.scopes.of[node].name, signature_of(context, node)) for node in nodes)
    context.intrinsic("methods", context.class_body.value, "\0\0".join(map("\0".join, rows)))
