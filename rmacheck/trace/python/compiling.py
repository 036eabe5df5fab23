"""Compiles the instrumented form of a module."""

from __future__ import annotations

import _warnings
import ast
import gc
import os
import sys
import zlib
from types import CodeType, FunctionType
from zipimport import zipimporter

from .rewriting import HOOKS, rewrite

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence
    from typing import Any

    Preparation = Callable[[ast.Module, bytes, str], object]  # what the module's own loader does to its tree

# The user has had the compiler's warnings once. `catch_warnings` would disturb other threads, and repeat old warnings.
_QUIET_NAME = "<rmacheck>"
_QUIET = ("ignore", None, Warning, _QUIET_NAME, 0)


class Compiler:
    def __init__(self, hooks: object, codes: dict[int, Any], checksums: dict[str, int]) -> None:
        """It adds its code objects to `codes`, by `id`, and each source's checksum to `checksums`, by path."""
        self._hooks, self._codes, self._checksums = hooks, codes, checksums
        self._modules: dict[str, tuple[CodeType, CodeType]] = {}  # by path: the instrumented and the plain code
        # A function that is pickled with its code, as cloudpickle does, loads anywhere and runs its plain statements.
        type(hooks).__reduce__ = lambda self: (type, ("NoHooks", (), {"off": True}))  # type: ignore[method-assign]

    def instrumented(self, plain: CodeType, prepare: Preparation | None = None) -> CodeType:
        """The plain code must serve if the source is gone, or is too deeply nested."""
        path = plain.co_filename
        filters: Any = getattr(sys.modules.get("warnings"), "filters", _warnings.filters)
        filters.insert(0, _QUIET)
        try:
            source = _source_at(path)
            tree = ast.parse(source, _QUIET_NAME)
            if prepare:
                prepare(tree, source, _QUIET_NAME)
            code: CodeType = self._bound(compile(rewrite(tree), _QUIET_NAME, "exec", dont_inherit=True), path)
        except (OSError, ImportError, SyntaxError, ValueError, TypeError, RecursionError):
            return plain
        finally:
            filters.remove(_QUIET)
        self._modules[path] = code, plain
        self._codes.update((id(each), each) for each in (code, *_nested(code)))
        self._checksums[path] = zlib.crc32(source)
        return code

    def retrofit(self, modules: Sequence[tuple[CodeType, Preparation | None]]) -> None:
        """Instrument the functions of modules that have already run. Calls that are under way stay plain."""
        twins: dict[int, CodeType] = {}
        for plain, prepare in modules:
            olds, news = _by_name(plain), _by_name(self.instrumented(plain, prepare))
            for key, old in olds.items():
                if len(old) == len(new := news.get(key, [])):
                    twins.update(
                        (id(one), other) for one, other in zip(old, new) if one.co_freevars == other.co_freevars
                    )
        for each in gc.get_objects() if twins else ():
            if type(each) is FunctionType and id(each.__code__) in twins:
                each.__code__ = twins[id(each.__code__)]

    def restore(self, function: FunctionType) -> None:
        """Give a function its plain code back."""
        code = function.__code__
        if code.co_filename in self._modules:
            instrumented, plain = (_by_name(module).get(_name(code), []) for module in self._modules[code.co_filename])
            if code in instrumented and len(instrumented) == len(plain):
                function.__code__ = plain[instrumented.index(code)]

    def _bound(self, constant: Any, path: str) -> Any:
        if isinstance(constant, CodeType):
            constants = tuple(self._bound(each, path) for each in constant.co_consts)
            return constant.replace(co_consts=constants, co_filename=path)
        return self._hooks if isinstance(constant, str) and constant == HOOKS else constant


def _source_at(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read()
    except NotADirectoryError:  # it lies in an archive, such as an egg
        return zipimporter(os.path.dirname(path)).get_data(path)


def _name(code: CodeType) -> tuple[str, int]:
    return code.co_name, code.co_firstlineno


def _by_name(module: CodeType) -> dict[tuple[str, int], list[CodeType]]:
    """Its functions by name and first line. Only lambdas share both."""
    functions: dict[tuple[str, int], list[CodeType]] = {}
    for code in _nested(module):
        if code not in (namesakes := functions.setdefault(_name(code), [])):
            namesakes.append(code)
    return functions


def _nested(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from _nested(constant)
