"""Lowers expressions and the targets of assignments. Operands are evaluated in Python's order."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import partial

from rmacheck.frontends.python import failures, syntax
from rmacheck.frontends.python.context import Context, Handlers, Loop
from rmacheck.frontends.python.scopes import Scope
from rmacheck.ir.expressions import DYNAMIC, Binary, Constant, Expression, FunctionName, Load, Unary, Unknown
from rmacheck.ir.instructions import Return

OPERATORS: dict[type[ast.AST], str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.FloorDiv: "//",
    ast.Mod: "%",
    ast.Pow: "**",
    ast.BitAnd: "&",
    ast.BitOr: "|",
    ast.BitXor: "^",
    ast.LShift: "<<",
    ast.RShift: ">>",
    ast.MatMult: "@",
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.Is: "is",
    ast.IsNot: "is not",
    ast.In: "in",
    ast.NotIn: "not in",
    ast.USub: "-",
    ast.UAdd: "+",
    ast.Invert: "~",
}


def evaluate(context: Context, node: ast.expr | None) -> Expression:
    """A missing expression is `None`."""
    if node is None:
        return context.none()
    with context.at(node):
        return _evaluate(context, node)


def _used(context: Context, node: ast.expr | None) -> Expression:
    """For a value that is used within its statement, before any store. A local then needs no step of its own."""
    if isinstance(node, ast.Name) and context.is_steady(node.id) and node.id not in context.scopes.mentions.probed:
        return Load(context.address_of(node.id), DYNAMIC)
    return evaluate(context, node)


def _evaluate(context: Context, node: ast.expr) -> Expression:
    text = context.module.text
    match node:
        case ast.Constant(value=value):
            return _constant(context, value)
        case ast.Name(id=name):
            return failures.load(context, name)
        case ast.Attribute(value=owner, attr=name):
            return failures.operation(context, "getattr", _used(context, owner), name, texts=[text(node)])
        case ast.Subscript(value=owner, slice=index):
            return failures.subscript(context, _used(context, owner), _used(context, index), [text(node)])
        case ast.Slice():
            return _operate(context, "slice", [], [node.lower, node.upper, node.step])
        case ast.Call():
            return _call(context, node)
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            return context.intrinsic("flag", Unary("not", _truth(context, operand)))
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int(number) | float(number))):
            return Constant(-number)
        case ast.UnaryOp(op=operator, operand=operand):
            return failures.operation(
                context, "unary", OPERATORS[type(operator)], _used(context, operand), texts=[text(operand)]
            )
        case (
            ast.BinOp(left=left, op=operator, right=right) | ast.Compare(left=left, ops=[operator], comparators=[right])
        ):
            sign, sides = OPERATORS[type(operator)], (_used(context, left), _used(context, right))
            failures.throw_if_by_zero(context, sign, *sides)
            return failures.operation(context, "binary", sign, *sides, texts=[text(left), text(right)])
        case ast.Compare():
            return _chain(context, node)
        case ast.BoolOp():
            return _short_circuit(context, node)
        case ast.IfExp():
            return _choice(context, node)
        case ast.NamedExpr(target=target, value=value):
            assign(context, target, result := evaluate(context, value))
            return result
        case ast.List(elts=items) | ast.Tuple(elts=items) | ast.Set(elts=items):
            return _display(context, type(node).__name__.lower(), items)
        case ast.Dict():
            return _dictionary(context, node)
        case ast.GeneratorExp() if node in context.assigned and context.effects.communicates([node.elt]):
            return context.intrinsic("postpone")
        case ast.ListComp() | ast.SetComp() | ast.GeneratorExp() | ast.DictComp():
            return _comprehension(context, node)
        case ast.JoinedStr(values=parts):
            return _operate(context, "format", [], parts)
        case ast.FormattedValue(value=value, format_spec=None, conversion=-1):
            return evaluate(context, value)
        case ast.Await(value=value):
            return evaluate(context, value)
        case ast.FormattedValue(value=value):
            return _operate(context, "format", [], [value, None])
        case ast.Lambda():
            return function_value(context, node)
        case ast.Yield(value=value):
            return _yield(context, evaluate(context, value))
        case ast.YieldFrom(value=value):
            iterate(context, value, partial(_yield, context))
    return Unknown()


def _yield(context: Context, item: Expression) -> Expression:
    """A generator that is closed here runs its `finally` and leaves its `with`. A manager may raise here."""
    can_clean_up = context.sees_exceptions
    sent = context.intrinsic("yield", item, Constant(int(can_clean_up)))
    if can_clean_up:
        with context.when(context.intrinsic("is_closed")):
            context.unwind()
            context.builder.terminate(Return(context.location, context.none()))
        with context.when(context.intrinsic("has_raised", thrown := context.intrinsic("thrown_in"))):
            context.throw(thrown)
    return sent


def _operate(
    context: Context, name: str, first: list[str], operands: Sequence[ast.expr | None], texts: Sequence[str] = ()
) -> Expression:
    return context.intrinsic(name, *first, *[_used(context, each) for each in operands], texts=texts)


def _constant(context: Context, value: object) -> Expression:
    match value:
        case bool():
            return context.intrinsic("flag", Constant(int(value)))
        case int() | float() | str():
            return Constant(value)
        case bytes():
            return context.intrinsic("bytes", value.decode("latin-1"))
        case None:
            return context.none()
    return context.load_name("Ellipsis") if value is Ellipsis else Unknown()


def _truth(context: Context, node: ast.expr) -> Expression:
    match node:
        case ast.Constant(value=value):
            return Constant(int(bool(value)))
        case ast.Compare(
            left=ast.Name(id=name), ops=[ast.Lt() | ast.LtE() | ast.Gt() | ast.GtE() as operator], comparators=[bound]
        ) if name in context.scope.counters:
            # The shape by which the interpreter knows a counted loop.
            limit = context.intrinsic("number", evaluate(context, bound))
            return Binary(OPERATORS[type(operator)], Load(context.address_of(name), DYNAMIC), limit)
    return failures.operation(context, "truth", _used(context, node), texts=[context.module.text(node)])


def branch(context: Context, test: ast.expr, then: int, otherwise: int) -> None:
    match test:
        case ast.UnaryOp(op=ast.Not(), operand=ast.BoolOp() as negated):
            branch(context, negated, otherwise, then)
        case ast.BoolOp(op=operator, values=[*first, last]):
            for operand in first:
                (rest,) = context.new_blocks(1)
                branch(context, operand, *((rest, otherwise) if isinstance(operator, ast.And) else (then, rest)))
                context.builder.current = rest
            branch(context, last, then, otherwise)
        case _:
            condition = _truth(context, test)
            context.builder.branch(context.module.location(test), condition, then, otherwise, context.module.text(test))


def _choice(context: Context, node: ast.IfExp) -> Expression:
    result = context.new_variable()
    then, otherwise, after = context.new_blocks(3)
    branch(context, node.test, then, otherwise)
    for block, value in ((then, node.body), (otherwise, node.orelse)):
        context.builder.current = block
        context.write(result, evaluate(context, value))
        context.jump(after)
    context.builder.current = after
    return context.read(result)


def _short_circuit(context: Context, node: ast.BoolOp) -> Expression:
    result = context.new_variable()
    (after,) = context.new_blocks(1)
    for operand in node.values[:-1]:
        context.write(result, value := evaluate(context, operand))
        if isinstance(node.op, ast.Or) and isinstance(last := node.values[-1], ast.Dict) and not last.keys:
            value = context.intrinsic("document_or_empty", value)
        (rest,) = context.new_blocks(1)
        then, otherwise = (rest, after) if isinstance(node.op, ast.And) else (after, rest)
        text = context.module.text(operand)
        context.builder.branch(
            context.location, failures.operation(context, "truth", value, texts=[text]), then, otherwise, text
        )
        context.builder.current = rest
    context.write(result, evaluate(context, node.values[-1]))
    context.enter(after)
    return context.read(result)


def _chain(context: Context, node: ast.Compare) -> Expression:
    operands = [node.left, *node.comparators]
    values = [evaluate(context, operand) for operand in operands]
    result: Expression = Constant(1)
    for at, operator in enumerate(node.ops):
        texts = [context.module.text(operand) for operand in operands[at : at + 2]]
        link = failures.operation(context, "binary", OPERATORS[type(operator)], *values[at : at + 2], texts=texts)
        result = Binary("and", result, context.intrinsic("truth", link, texts=texts))
    return context.intrinsic("flag", result)


def _spread(
    context: Context, items: Sequence[ast.expr], keywords: Sequence[ast.keyword] = ()
) -> tuple[str, list[Expression], list[str]]:
    """A shape with a word for each argument (`_`, `*`, `**` or `keyword=`), their values, and their texts."""
    words = ["*" if isinstance(item, ast.Starred) else "_" for item in items]
    words += [f"{keyword.arg}=" if keyword.arg else "**" for keyword in keywords]
    nodes = [item.value if isinstance(item, ast.Starred) else item for item in items]
    context.consumed.update(item.value for item in items if isinstance(item, ast.Starred))
    nodes += [keyword.value for keyword in keywords]
    return " ".join(words), [_used(context, node) for node in nodes], [context.module.text(node) for node in nodes]


def _display(context: Context, kind: str, items: Sequence[ast.expr]) -> Expression:
    shape, values, texts = _spread(context, items)
    emit = partial(failures.operation, context) if "*" in shape else context.intrinsic
    return emit("display", kind, shape, *values, texts=texts)


def _dictionary(context: Context, node: ast.Dict) -> Expression:
    entries = list(zip(node.keys, node.values, strict=True))
    plain = node.keys.index(None) if None in node.keys else len(entries)
    result = _operate(context, "dict", [], [part for entry in entries[:plain] for part in entry])
    for key, value in entries[plain:]:
        if key is None:
            context.intrinsic(
                "call", failures.operation(context, "getattr", result, "update"), "_", evaluate(context, value)
            )
        else:
            failures.operation(context, "setitem", result, evaluate(context, key), evaluate(context, value))
    return result


def _comprehension(context: Context, node: ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp) -> Expression:
    """A generator expression is run at once."""
    if isinstance(node, ast.DictComp | ast.GeneratorExp):
        result: Expression = context.intrinsic("dict" if isinstance(node, ast.DictComp) else "yielded")
    else:
        result = _display(context, "set" if isinstance(node, ast.SetComp) else "list", ())

    def nest(depth: int) -> None:
        if depth < len(node.generators):
            iterate(context, node.generators[depth].iter, partial(step, depth), items=None if depth else source)
        elif isinstance(node, ast.DictComp):
            failures.operation(context, "setitem", result, evaluate(context, node.key), evaluate(context, node.value))
        else:
            context.intrinsic("append", result, evaluate(context, node.elt))

    def step(depth: int, item: Expression) -> None:
        assign(context, node.generators[depth].target, item)
        (after,) = context.new_blocks(1)
        for test in node.generators[depth].ifs:
            (kept,) = context.new_blocks(1)
            branch(context, test, kept, after)
            context.builder.current = kept
        nest(depth + 1)
        context.enter(after)

    is_ahead = isinstance(node, ast.GeneratorExp) and node not in context.consumed
    postponing = failures.postponing(context) if is_ahead else None
    source = evaluate(context, node.generators[0].iter) if postponing else None  # its errors come at once
    with _running_ahead(context, result, postponing) if is_ahead else nullcontext():
        nest(0)
    if isinstance(node, ast.GeneratorExp) and is_ahead:
        if node in context.assigned and _may_see_later_stores(context, node):
            context.intrinsic("forget_yielded", result)
        else:
            context.intrinsic("drawn_from", result, *map(context.load_name, _containers_in(node)))
    return context.intrinsic("fail_later", result, context.read(postponing.exception)) if postponing else result


@contextmanager
def _running_ahead(context: Context, items: Expression, postponing: Handlers | None) -> Iterator[None]:
    start = context.intrinsic("run_ahead", items)
    outer, context.is_ahead = context.is_ahead, True
    if postponing:
        context.write(postponing.exception, context.none())
    with context.within(postponing) if postponing else nullcontext():
        yield
    if postponing:
        context.enter(postponing.block)
    context.intrinsic("catch_up", start)
    context.is_ahead = outer


def _containers_in(node: ast.GeneratorExp) -> list[str]:
    """The variables whose items it reads. Its own have a dot."""
    indexed = (each.value for each in syntax.evaluated([node]) if isinstance(each, ast.Subscript))
    sources = (*(loop.iter for loop in node.generators), *indexed)
    return sorted({each.id for each in sources if isinstance(each, ast.Name) and "." not in each.id})


def _may_see_later_stores(context: Context, node: ast.GeneratorExp) -> bool:
    """Only its first iterable is really evaluated at once."""
    names = {each for each in ast.walk(node) if isinstance(each, ast.Name)}
    read = {each.id for each in names.difference(ast.walk(node.generators[0].iter))}
    latest = (next((each for each in context.stores.get(name, ()) if each not in names), node) for name in read)
    return any(each.lineno > node.lineno for each in latest)


def iterate(
    context: Context,
    iterable: ast.expr,
    body: Callable[[Expression], object],
    exhausted: Callable[[], object] | None = None,
    *,
    is_plain: bool = False,
    items: Expression | None = None,
) -> None:
    """A counted loop over the items by index, unless they come from a generator that has to be run step by step.

    `is_plain` if it takes all items, with no communication between them. `items` if it is evaluated already.
    """
    is_stepped = context.effects.is_communicating_generator(iterable)
    text = context.module.text(iterable)
    is_range = isinstance(iterable, ast.Call) and isinstance(iterable.func, ast.Name) and iterable.func.id == "range"
    items = items or evaluate(context, iterable)
    if is_plain and not is_range:
        context.intrinsic("make_accesses", items)
    loop_over(context, items, body, exhausted, text, is_stepped, is_range)


def loop_over(
    context: Context,
    iterable: Expression,
    body: Callable[[Expression], object],
    exhausted: Callable[[], object] | None = None,
    text: str = "",
    is_stepped: bool = False,
    has_fixed_count: bool = False,
) -> None:
    items = failures.operation(context, "iterate", iterable, texts=[text])
    context.write(index := context.new_variable(), Constant(0))
    count = context.intrinsic("count", items, Constant(0)) if has_fixed_count else None
    head, first, following, done, after = context.new_blocks(5)
    context.enter(head)
    position = Load(index, DYNAMIC)
    if is_stepped:
        goes_on: Expression = failures.operation(context, "advance", items, position)
    else:
        goes_on = Binary("<", position, count or context.intrinsic("count", items, position))
    context.builder.branch(context.location, goes_on, first, done, f"`{text}` has another item")
    context.builder.current = first
    with context.within(Loop(following, after)):
        body(failures.operation(context, "item", items, Load(index, DYNAMIC), texts=[text]))
    context.enter(following)
    context.write(index, Binary("+", Load(index, DYNAMIC), Constant(1)))
    context.jump(head)
    context.builder.current = done
    if exhausted:
        exhausted()
    context.enter(after)


def _call(context: Context, node: ast.Call) -> Expression:
    match node.func:
        case ast.Name(id="super") if not node.args:
            return _super(context)
        case ast.Name(id="dict" | "list" | "max" | "min" | "set" | "sorted" | "sum" | "tuple"):
            context.consumed.update(node.args[:1])
            callee = evaluate(context, node.func)
        case ast.Attribute(value=owner, attr=name) if node in context.window_calls:
            callee = context.intrinsic(
                "window_method", _used(context, owner), name, texts=[context.assigned.get(node, "")]
            )
        case _:
            callee = evaluate(context, node.func)
    shape, values, texts = _spread(context, node.args, node.keywords)
    if node in context.consumed:
        context.intrinsic("will_drain", callee)
    return failures.call(context, node, [callee, shape, *values], [context.module.text(node.func), *texts])


def _super(context: Context) -> Expression:
    node, owner = context.scope.node, context.scope.owner
    if owner is None or isinstance(node, ast.Module) or not (parameters := syntax.parameters_of(node)):
        return Unknown()
    return context.intrinsic("super", context.scopes.class_names[owner], context.load_name(parameters[0].arg))


def _is_suspended(context: Context, scope: Scope) -> bool:
    """Whether it matters what a generator's caller does between two of its items. Others are run at once."""
    node = scope.node
    is_wrapped = bool(syntax.decorators_of(node) & {"contextmanager", *syntax.FIXTURE_DECORATORS})
    return scope.is_generator and (is_wrapped or context.effects.body_communicates(node))


def _kind_of(context: Context, scope: Scope) -> str:
    if scope.is_generator:
        return "coroutine" if _is_suspended(context, scope) else "generator"
    if "abstractmethod" in syntax.decorators_of(scope.node):
        return "abstract"
    match syntax.body_of(scope.node):
        case [ast.Raise(exc=error)] | [ast.Expr(value=ast.Constant()), ast.Raise(exc=error)] if scope.owner:
            if (syntax.called_name(error) or syntax.last_name(error)) in ("NotImplementedError", "NotImplemented"):
                return "unimplemented"
    return "function"


def signature_of(context: Context, node: syntax.Callable) -> str:
    """The kind of function and whether it communicates, then its parameters, with a bare `=` for a default."""
    scope, given = context.scopes.of[node], node.args
    positional = [*given.posonlyargs, *given.args]
    required = len(positional) - len(given.defaults)
    return " ".join(
        [
            _kind_of(context, scope),
            "mpi" if context.effects.body_communicates(node) else "local",
            *(each.arg + "=" * (at >= required) for at, each in enumerate(positional)),
            *([f"*{given.vararg.arg}"] if given.vararg else ["*"] * bool(given.kwonlyargs)),
            *(each.arg + "=" * bool(value) for each, value in zip(given.kwonlyargs, given.kw_defaults, strict=True)),
            *([f"**{given.kwarg.arg}"] if given.kwarg else []),
        ]
    )


def function_value(context: Context, node: syntax.Callable) -> Expression:
    scope = context.scopes.of[node]
    defaults = [evaluate(context, each) for each in syntax.defaults_of(node)]
    cells = map(context.address_of, scope.free)
    return context.intrinsic("function", FunctionName(scope.name), signature_of(context, node), *defaults, *cells)


def assign(context: Context, target: ast.expr, value: Expression, text: str = "") -> None:
    match target:
        case ast.Name(id=name):
            context.store_name(name, value)
        case ast.Attribute(value=owner, attr=name):
            failures.operation(
                context, "setattr", _used(context, owner), name, value, texts=[context.module.text(target)]
            )
        case ast.Subscript(value=owner, slice=index):
            operands = evaluate(context, owner), evaluate(context, index)
            with context.at(target):
                failures.operation(context, "setitem", *operands, value, texts=[context.module.text(target), text])
        case ast.Tuple(elts=targets) | ast.List(elts=targets):
            star = next((at for at, each in enumerate(targets) if isinstance(each, ast.Starred)), -1)
            items = failures.operation(context, "unpack", value, Constant(len(targets)), Constant(star))
            for at, each in enumerate(targets):
                assign(context, each, failures.operation(context, "item", items, Constant(at)))
        case ast.Starred(value=inner):
            assign(context, inner, value)
