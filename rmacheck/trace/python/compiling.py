"""Compiles the instrumented form of a module."""

from __future__ import annotations

import _warnings
import ast
import sys
from types import CodeType, FunctionType

from .rewriting import HOOKS, rewrite

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

# The user has had the compiler's warnings once. `catch_warnings` would disturb other threads, and repeat old warnings.
_QUIET_NAME = "<rmacheck>"
_QUIET = ("ignore", None, Warning, _QUIET_NAME, 0)


class Compiler:
    def __init__(self, hooks: object) -> None:
        self._hooks = hooks
        self._modules: dict[str, tuple[CodeType, CodeType]] = {}  # by path: the instrumented and the plain code
        # A function that is pickled with its code, as cloudpickle does, loads anywhere and runs its plain statements.
        type(hooks).__reduce__ = lambda self: (type, ("NoHooks", (), {"off": True}))  # type: ignore[method-assign]

    def instrumented(self, plain: CodeType) -> CodeType:
        """The plain code must serve if the source is gone, or is too deeply nested."""
        path = plain.co_filename
        filters: Any = getattr(sys.modules.get("warnings"), "filters", _warnings.filters)
        filters.insert(0, _QUIET)
        try:
            with open(path, "rb") as file:
                tree = rewrite(ast.parse(file.read(), _QUIET_NAME))
            code: CodeType = self._bound(compile(tree, _QUIET_NAME, "exec", dont_inherit=True), path)
        except (OSError, SyntaxError, ValueError, RecursionError):
            return plain
        finally:
            filters.remove(_QUIET)
        self._modules[path] = code, plain
        return code

    def restore(self, function: FunctionType) -> None:
        """Give a function its plain code back."""
        code = function.__code__
        if code.co_filename in self._modules:
            instrumented, plain = (_namesakes(code, module) for module in self._modules[code.co_filename])
            if code in instrumented and len(instrumented) == len(plain):
                function.__code__ = plain[instrumented.index(code)]

    def _bound(self, constant: Any, path: str) -> Any:
        if isinstance(constant, CodeType):
            constants = tuple(self._bound(each, path) for each in constant.co_consts)
            return constant.replace(co_consts=constants, co_filename=path)
        return self._hooks if isinstance(constant, str) and constant == HOOKS else constant


def _namesakes(code: CodeType, module: CodeType) -> list[CodeType]:
    """The functions with that name and first line. Only lambdas share both."""
    key = code.co_name, code.co_firstlineno
    return list(dict.fromkeys(each for each in _nested(module) if (each.co_name, each.co_firstlineno) == key))


def _nested(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from _nested(constant)
