"""Rewrites a syntax tree so that what may touch an array passes through the shim's hooks.

Each such statement stands twice: `if hooks.off: y = a[i] + b`, `else: y = hooks.operate(ADD, hooks.indexed(a)[i], b)`.
A hook returns its argument unless that is an array, and then a stand-in that lives until the operation is done. So each
operand is still evaluated once and in its turn, and no name holds it longer.
"""

from __future__ import annotations

import ast

from .operators import OPERATORS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypeVar

    Node = TypeVar("Node", bound=ast.AST)

# The constant that the hooks take the place of after compiling. A name could be shadowed, and is gone at shutdown.
HOOKS = "\0rmacheck hooks"

_SIMPLE_STATEMENTS = (ast.Assign, ast.AugAssign, ast.AnnAssign, ast.Expr, ast.Return, ast.Raise, ast.Assert)
_HEADS = {
    "If": "test",
    "While": "test",
    "For": "iter",
    "withitem": "context_expr",
    "Match": "subject",
    "Lambda": "body",
}
_HANDLES = ("ctypes", "flat")  # through which an array's items are reached unseen
_REFERENCES = (ast.Name, ast.Attribute, ast.Subscript, ast.Call)


def rewrite(tree: ast.Module) -> ast.Module:
    _Guarding().visit(tree)
    return tree


class _Guarding(ast.NodeTransformer):
    """Puts a hooked twin beside each simple statement, head of a compound one, and body of a lambda."""

    def visit(self, node: ast.AST) -> ast.AST:
        annotations = {name: value for name, value in ast.iter_fields(node) if name in ("annotation", "returns")}
        vars(node).update(dict.fromkeys(annotations))  # their text may be kept
        self.generic_visit(node)
        vars(node).update(annotations)
        if isinstance(node, _SIMPLE_STATEMENTS):
            hooking = _Hooking()
            twin = hooking.visit(_copy(node))
            return _at(node, ast.If(_hook("off", node), [node], [twin])) if hooking.has_hooked else node
        if field := _HEADS.get(type(node).__name__):
            hooking, head = _Hooking(), getattr(node, field)
            twin = hooking.visit(_copy(head))
            twin = hooking.tested(twin) if field == "test" else hooking.iterated(twin) if field == "iter" else twin
            if hooking.has_hooked:
                setattr(node, field, _at(head, ast.IfExp(_hook("off", head), head, twin)))
        return node


class _Hooking(ast.NodeTransformer):
    has_hooked = False

    def tested(self, test: ast.expr) -> ast.expr:
        if isinstance(test, ast.BoolOp):
            test.values = [self.tested(value) for value in test.values]
        return self._call("tested", test, test) if isinstance(test, _REFERENCES) else test

    def iterated(self, values: ast.expr) -> ast.expr:
        return self._call("iterated", values, values) if isinstance(values, _REFERENCES) else values

    def visit_Lambda(self, node: ast.Lambda) -> ast.AST:
        return node  # it runs at another time, and has its own twin

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        if node.value:
            node.value, node.target = self.visit(node.value), self.visit(node.target)
        return node

    def visit_Assign(self, node: ast.Assign) -> ast.AST:
        self.generic_visit(node)
        if all(isinstance(target, (ast.Tuple, ast.List)) for target in node.targets):
            node.value = self.iterated(node.value)
        if isinstance(node.value, (*_REFERENCES, ast.BinOp, ast.Tuple)) and type(node.targets[0]) is not ast.Subscript:
            self.has_hooked = True
            node.targets.append(_hook("bound", node, ast.Store()))  # last, when the old value is gone
        return node

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST:
        target, node.value = node.target, self.visit(node.value)
        if isinstance(target, ast.Name):
            old = _at(target, ast.Name(target.id, ast.Load()))
            new = self._operate(f"InPlace{type(node.op).__name__}", node, old, node.value)
            update = _at(node, ast.Assign([target], new))
            if isinstance(node.op, ast.Add) and not isinstance(node.value, ast.Constant):
                # Only the interpreter itself can append to a string without copying it.
                return _at(node, ast.If(self._call("is_text", target, old), [node], [update]))
            return update
        self.generic_visit(target)
        # The garbage collector cannot see through a stand-in that a suspended generator holds.
        if not any(isinstance(part, (ast.Yield, ast.YieldFrom, ast.Await)) for part in ast.walk(node)):
            target.value = self._call("updated", target.value, target.value)
        return node

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        if isinstance(node.value, ast.Attribute) and node.value.attr == "flat":  # these items are seen
            node.value.value, node.slice = self.visit(node.value.value), self.visit(node.slice)
        else:
            self.generic_visit(node)
        if not isinstance(node.ctx, ast.Del) and _may_be_array(node.value):
            node.value = self._call("indexed", node.value, node.value)
        return node

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        return self._operation(node, node.op, node.left, node.right)

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.op, ast.Not):
            node.operand = self.tested(node.operand)
        return self._operation(node, node.op, node.operand)

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)
        return self._operation(node, node.ops[0], node.left, *node.comparators) if len(node.ops) == 1 else node

    def visit_IfExp(self, node: ast.IfExp | ast.Assert) -> ast.AST:
        self.generic_visit(node)
        node.test = self.tested(node.test)
        return node

    visit_Assert = visit_IfExp  # noqa: N815

    def visit_comprehension(self, node: ast.comprehension) -> ast.AST:
        self.generic_visit(node)
        if not node.is_async:
            node.iter = self.iterated(node.iter)
        return node

    def visit_FormattedValue(self, node: ast.FormattedValue) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.value, _REFERENCES) and not node.format_spec:
            node.value = self._call("shown", node.value, node.value)
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        function = node.func
        arguments = [*node.args, *(keyword.value for keyword in node.keywords)]
        takes_array = not all(isinstance(each, (ast.Constant, ast.JoinedStr, ast.Lambda)) for each in arguments)
        if not isinstance(function, ast.Attribute):
            # In an assertion, pytest gives each bound method a name before it calls it.
            if isinstance(function, _REFERENCES) and (takes_array or getattr(function, "id", "").startswith("@py_")):
                node.func = self._call("callee", function, function)
        elif _may_be_array(function.value):
            # It stays a method call, for which tracebacks name another line than for other calls.
            function.value = self._call("taker" if takes_array else "receiver", function.value, function.value)
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        self.generic_visit(node)
        if node.attr in _HANDLES and isinstance(node.value, _REFERENCES):
            node.value = self._call("exposed", node.value, node.value)
        return node

    def _operation(self, node: ast.expr, operator: ast.AST, *operands: ast.expr) -> ast.expr:
        name = type(operator).__name__
        is_numeric = not any(_is_text(operand) for operand in operands)
        if name in OPERATORS and is_numeric and any(map(_may_be_array, operands)):
            return self._operate(name, node, *operands)
        return node

    def _operate(self, operator: str, place: ast.AST, *operands: ast.expr) -> ast.expr:
        return self._call("operate", place, _at(place, ast.Constant(OPERATORS.index(operator))), *operands)

    def _call(self, hook: str, place: ast.AST, *arguments: ast.expr) -> ast.expr:
        self.has_hooked = True
        return _at(place, ast.Call(_hook(hook, place), list(arguments), []))


def _may_be_array(node: ast.expr) -> bool:
    return isinstance(node, (*_REFERENCES, ast.IfExp, ast.BoolOp, ast.NamedExpr))


def _is_text(node: ast.expr) -> bool:
    return isinstance(node, ast.JoinedStr) or (isinstance(node, ast.Constant) and isinstance(node.value, str))


def _hook(name: str, place: Any, context: ast.expr_context | None = None) -> ast.expr:
    """It has no width: a method call would take its position from a name that ends on a later line."""
    line, column = place.lineno, place.col_offset
    position = {"lineno": line, "end_lineno": line, "col_offset": column, "end_col_offset": column}
    return ast.Attribute(ast.Constant(HOOKS, **position), name, context or ast.Load(), **position)


def _at(place: ast.AST, node: Node) -> Node:
    return ast.copy_location(node, place)


def _copy(node: Any) -> Any:
    """Several times as fast as `copy.deepcopy`."""
    if isinstance(node, list):
        return [_copy(each) for each in node]
    if isinstance(node, ast.AST):
        return type(node)(**{name: _copy(value) for name, value in vars(node).items()})
    return node
