"""Finds the calls on windows in a file, without running or lowering it."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from rmacheck.api.mpi4py import METHODS, WINDOW_CONSTRUCTORS, WINDOW_ONLY
from rmacheck.frontends.python.syntax import expects_failure, last_name, walk

_METHODS = METHODS["Win"]

# Text without a match holds no call on a window.
MAY_HOLD_CALL = re.compile(rf"\.\s*(?:{'|'.join(_METHODS)}|free)\s*\(")
_SURE_CALL = rf"\.(?:{'|'.join(sorted(WINDOW_ONLY))})\s*\(|\bWin\.(?:Create|Allocate)"

# Other libraries use these names too, but seldom with the same arguments in a file that imports mpi4py.
_TELLING = frozenset({"Put", "Get", "Lock", "Unlock", "Flush", "Flush_local", "Start", "Post"})
_PAIRS = ({"Lock", "Unlock"}, {"Start", "Complete"}, {"Post", "Wait"})


def likely_call(text: str) -> re.Pattern[str]:
    """What is counted in a text that cannot be parsed."""
    on_window = rf"|(?:(?<=win)|(?<=window))\.(?:{'|'.join(sorted(_TELLING))}|Free)\s*\(" if "MPI" in text else ""
    return re.compile(_SURE_CALL + on_window)


def window_calls(tree: ast.Module) -> list[ast.Call]:
    """The calls on windows, but for those that a test expects to fail."""
    nodes = walk(tree)
    calls = [
        (node, node.func)
        for node in nodes
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and _fits(node, node.func.attr)
    ]
    names = _Names(nodes, calls)
    expected = {part for node in nodes if expects_failure(node) for part in _guarded(node)}
    found = [call for call, method in calls if names.is_window_call(method) and call not in expected]
    return sorted(found, key=lambda call: (call.lineno, call.col_offset))


def _guarded(statement: ast.AST) -> Iterator[ast.AST]:
    assert isinstance(statement, ast.With | ast.Try)
    return (part for inner in statement.body for part in walk(inner))


def _fits(call: ast.Call, name: str) -> bool:
    """Whether a window has a method of this name that takes these arguments."""
    method = _METHODS.get("Free" if name == "free" else name)
    if method is None:
        return False
    given = [keyword.arg for keyword in call.keywords]
    if None in given or any(isinstance(argument, ast.Starred) for argument in call.args):
        return True
    is_unbound = isinstance(call.func, ast.Attribute) and last_name(call.func.value) == "Win"
    count = len(call.args) - (is_unbound and name not in WINDOW_CONSTRUCTORS)
    rest = method.keywords[count:]
    required = {keyword.name for keyword in rest if keyword.is_required}
    return 0 <= count <= len(method.keywords) and required <= set(given) <= {keyword.name for keyword in rest}


class _Names:
    """The names, of variables and attributes alike, that stand for a window somewhere in a file."""

    def __init__(self, nodes: list[ast.AST], calls: list[tuple[ast.Call, ast.Attribute]]) -> None:
        self._classes = {"Win"}
        self._windows: set[str] = set()
        self._makers: set[str] = set()  # functions that return a window
        self._others: set[str] = set()  # names bound to something from another library
        self._uses_mpi4py = False
        self._flows: list[tuple[ast.AST, ast.AST]] = []
        self._imported: set[str] = set()
        for node in nodes:
            self._read(node)
        used: dict[str, set[str]] = {}
        for _, method in calls:
            used.setdefault(last_name(method.value), set()).add(method.attr)
        self._others |= {last_name(target) for target, value in self._flows if self._is_foreign(value)}
        self._windows |= {name for name, methods in used.items() if name and self._tell_of_window(name, methods)}
        self._follow_flows()

    def is_window_call(self, method: ast.Attribute) -> bool:
        if last_name(method.value) in self._classes:
            return True
        return method.attr in WINDOW_ONLY or (method.attr not in WINDOW_CONSTRUCTORS and self._is_window(method.value))

    def _read(self, node: ast.AST) -> None:
        match node:
            case ast.Import(names=aliases) | ast.ImportFrom(names=aliases):
                for alias in aliases:
                    source = f"{getattr(node, 'module', '')}.{alias.name}"
                    if "mpi4py" in source or alias.name == "MPI":
                        self._uses_mpi4py = True
                    elif isinstance(node, ast.Import):
                        self._imported.add(alias.asname or alias.name)
                    if alias.name == "Win" and alias.asname:
                        self._classes.add(alias.asname)
            case ast.ClassDef(name=name, bases=bases) if any(last_name(base) == "Win" for base in bases):
                self._classes.add(name)
            case ast.arg(arg=name, annotation=annotation) if _names_window_type(annotation):
                self._windows.add(name)
            case ast.AnnAssign(target=target, annotation=annotation) if _names_window_type(annotation):
                self._windows.add(last_name(target))
            case ast.Assign(targets=targets, value=value):
                self._flows += ((target, value) for target in targets)
            case ast.AnnAssign(target=target, value=ast.expr() as value) | ast.NamedExpr(target=target, value=value):
                self._flows.append((target, value))
            case ast.For(target=target, iter=value) | ast.comprehension(target=target, iter=value):
                self._flows.append((target, value))
            case ast.Call(func=ast.Attribute(value=target, attr="append" | "add"), args=[value]):
                self._flows.append((target, value))
            case ast.FunctionDef():
                self._flows += ((node, last.value) for last in node.body if isinstance(last, ast.Return) and last.value)

    def _is_foreign(self, value: ast.AST) -> bool:
        match value:
            case ast.Call(func=ast.Attribute(value=ast.Name(id=module), attr=name)):
                return module in self._imported and name[0].isupper()
        return False

    def _tell_of_window(self, name: str, methods: set[str]) -> bool:
        if methods & WINDOW_ONLY:
            return True
        if name in self._others or name in self._imported:
            return False
        return any(pair <= methods for pair in _PAIRS) or bool(self._uses_mpi4py and methods & _TELLING)

    def _follow_flows(self) -> None:
        size = -1
        while size != (size := len(self._windows) + len(self._makers) + len(self._classes)):
            for target, value in self._flows:
                self._flow(target, value)

    def _flow(self, target: ast.AST, value: ast.AST) -> None:
        if isinstance(target, ast.Tuple) and isinstance(value, ast.Tuple):
            for pair in zip(target.elts, value.elts, strict=False):
                self._flow(*pair)
        elif isinstance(target, ast.FunctionDef):
            if self._is_window(value):
                self._makers.add(target.name)
        elif name := last_name(target):
            if self._is_window(value):
                self._windows.add(name)
            elif last_name(value) in self._classes:
                self._classes.add(name)

    def _is_window(self, value: ast.AST) -> bool:
        """Whether the value is a window, or a collection of them."""
        match value:
            case ast.Call(func=ast.Attribute(value=owner, attr=name)) if name in WINDOW_CONSTRUCTORS:
                return last_name(owner) in self._classes
            case ast.Call(func=ast.Attribute(value=owner, attr="pop" | "values" | "get")):
                return self._is_window(owner)
            case ast.Call(func=callee):
                return last_name(callee) in self._makers or last_name(callee) in self._classes
            case ast.List(elts=[first, *_]) | ast.ListComp(elt=first) | ast.DictComp(value=first):
                return self._is_window(first)
            case ast.Tuple(elts=[_, *_] as items):
                return all(map(self._is_window, items))
            case ast.IfExp(body=one, orelse=other):
                return self._is_window(one) or self._is_window(other)
        return last_name(value) in self._windows


def _names_window_type(annotation: ast.expr | None) -> bool:
    if annotation is None:
        return False
    return re.fullmatch(r"['\"]?(Optional\[)?(\w+\.)*Win(\]| \| None)?['\"]?", ast.unparse(annotation)) is not None
