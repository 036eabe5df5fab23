"""Chooses the modules to instrument: the user's own, and all of an installed package that makes RMA calls."""

from __future__ import annotations

import os
import site
import sys
from types import CodeType, FunctionType

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from .compiling import Compiler, Preparation

_PYTEST_LOADER = "_pytest.assertion.rewrite"
_NEVER = ("mpi4py", "numpy", "_pytest")
_RMA_NAMES = frozenset(
    """Fence Lock_all Unlock_all Flush_all Flush_local Flush_local_all Shared_query Allocate_shared Create_dynamic
    Rput Rget Raccumulate Rget_accumulate Get_accumulate Fetch_and_op Compare_and_swap""".split()  # noqa: SIM905
)
# Other libraries have these too, so they count only beside one of the next.
_COMMON_NAMES = frozenset(("Win", "Put", "Get", "Accumulate"))
_COMPANIONS = frozenset(("MPI", "mpi4py", "mpi4py.MPI", "Unlock", "Flush", "Complete"))
_NAMES = _RMA_NAMES | _COMMON_NAMES | _COMPANIONS


class Modules:
    """Only code that is imported anyway is looked at. So a package may show its RMA calls after some of its modules."""

    def __init__(self, compiler: Compiler, preceded: Callable[..., Any]) -> None:
        self._compiler, self._preceded = compiler, preceded
        self._standard = os.path.join(os.path.realpath(os.path.dirname(os.__file__)), "")
        self._sites = [
            os.path.join(os.path.realpath(folder), "")
            for folder in (*site.getsitepackages(), site.getusersitepackages())
            if os.path.realpath(folder) != os.path.realpath(sys.prefix)
        ]
        self._chosen: set[str] = set()
        self._passed: dict[str, list[tuple[CodeType, Preparation | None]]] = {}  # by package

    def instrument(self, code: CodeType, prepare: Preparation | None = None) -> CodeType:
        path = code.co_filename
        if path.endswith("/numba/__init__.py"):
            sys.addaudithook(self._show_numba_plain_code)
        elif path.endswith("/_pytest/assertion/rewrite.py") and _PYTEST_LOADER in sys.modules:
            # Its loader compiles and caches as ever, and only what it runs is replaced.
            vars(sys.modules[_PYTEST_LOADER])["exec"] = self._preceded(exec, self._instrument_test)
        package = self._package_of(path)
        if package in _NEVER or (package is None and os.path.realpath(path).startswith(self._standard)):
            return code
        if package is not None and package not in self._chosen:
            if not _makes_rma_calls(code):
                self._passed.setdefault(package, []).append((code, prepare))
                return code
            self._chosen.add(package)
            self._compiler.retrofit(self._passed.pop(package, []))
        return self._compiler.instrumented(code, prepare)

    def _package_of(self, path: str) -> str | None:
        """The top-level name of an installed module."""
        for form in (str, os.path.realpath):
            full = form(path)
            for folder in ("/site-packages/", "/dist-packages/", *self._sites):
                if folder in full:
                    return full.rpartition(folder)[2].partition("/")[0]
        return None

    def _instrument_test(self, code: CodeType) -> CodeType:
        loading = sys._getframe(1)
        rewrite_asserts = loading.f_globals.get("rewrite_asserts")
        config = getattr(loading.f_locals.get("self"), "config", None)
        if type(code) is not CodeType or rewrite_asserts is None or config is None:
            return code
        return self.instrument(code, lambda tree, source, name: rewrite_asserts(tree, source, name, config))

    def _show_numba_plain_code(self, event: str, arguments: tuple[object, ...]) -> None:
        """Numba compiles a function from its bytecode, and could make nothing of the hooks."""
        if event != "object.__getattr__" or arguments[1] != "__code__" or type(arguments[0]) is not FunctionType:
            return
        reader = sys._getframe().f_back
        if reader and reader.f_globals.get("__name__", "").startswith("numba."):
            self._compiler.restore(arguments[0])


def _makes_rma_calls(module: CodeType) -> bool:
    names: set[str] = set()
    codes = [module]
    for code in codes:
        names |= _NAMES.intersection(code.co_names)
        codes += [constant for constant in code.co_consts if type(constant) is CodeType]
    return bool(names & _RMA_NAMES or (names & _COMMON_NAMES and names & _COMPANIONS))
