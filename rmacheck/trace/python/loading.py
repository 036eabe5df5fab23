"""Has the interpreter run instrumented code for the script and the user's modules."""

from __future__ import annotations

import contextlib
import os
import runpy
import site
import sys
from importlib.machinery import ExtensionFileLoader, ModuleSpec, SourceFileLoader
from types import CodeType, FunctionType, ModuleType

from . import SHIM_VARIABLE
from .compiling import Compiler
from .observer import Observer

_EXTENSION = "rmacheck_hooks"


def install() -> None:
    try:
        loader = ExtensionFileLoader(_EXTENSION, os.environ[SHIM_VARIABLE])
        shim = loader.create_module(ModuleSpec(_EXTENSION, loader, origin=loader.path))
    except (KeyError, ImportError, SystemError):  # this process has left the job's environment behind
        return
    hooks = shim.make_hooks(Observer(shim.layout_of))
    if hooks is None:
        return
    compiler = Compiler(hooks)
    instrument = _Modules(compiler).instrument
    # The originals run first, and with no frame of ours, so errors, warnings and cached bytecode stay as they are.
    SourceFileLoader.get_code = shim.followed(SourceFileLoader.get_code, instrument)  # type: ignore[method-assign]
    vars(runpy)["compile"] = shim.followed(compile, instrument)  # as in `python -m mpi4py script.py`
    if os.path.isfile(sys.argv[0]) and not sys.argv[0].startswith("-"):
        sys.path_hooks.insert(0, _Script(shim, compiler).claim)  # type: ignore[arg-type]


class _Modules:
    def __init__(self, compiler: Compiler) -> None:
        self._compiler = compiler
        libraries = [os.path.dirname(os.__file__), *site.getsitepackages(), site.getusersitepackages()]
        self._libraries = tuple(os.path.join(os.path.realpath(folder), "") for folder in libraries)

    def instrument(self, code: CodeType) -> CodeType:
        path = code.co_filename
        if path.endswith("/numba/__init__.py"):
            sys.addaudithook(self._show_numba_plain_code)
        is_installed = "/site-packages/" in path or "/dist-packages/" in path
        if is_installed or os.path.realpath(path).startswith(self._libraries):
            return code
        return self._compiler.instrumented(code)

    def _show_numba_plain_code(self, event: str, arguments: tuple[object, ...]) -> None:
        """Numba compiles a function from its bytecode, and could make nothing of the hooks."""
        if event != "object.__getattr__" or arguments[1] != "__code__" or type(arguments[0]) is not FunctionType:
            return
        reader = sys._getframe().f_back
        if reader and reader.f_globals.get("__name__", "").startswith("numba."):
            self._compiler.restore(arguments[0])


class _Script:
    """Runs `python script.py`, for which the interpreter has no hook.

    It does ask the path hooks whether the script is an archive, and if so leaves the rest to `runpy`.
    """

    def __init__(self, shim: ModuleType, compiler: Compiler) -> None:
        self._shim, self._compiler = shim, compiler
        self._run_module = vars(runpy)["_run_module_as_main"]

    def claim(self, path: str) -> object:
        if not isinstance(path, str) or os.path.abspath(path) != os.path.abspath(sys.argv[0]):
            raise ImportError
        try:
            with open(path, "rb") as file:
                plain = compile(file.read(), path, "exec", dont_inherit=True)
        except (OSError, SyntaxError, ValueError, RecursionError, MemoryError):
            raise ImportError from None  # the interpreter says it in its own words, or finds an archive after all
        self._code = self._compiler.instrumented(plain)
        vars(runpy)["_run_module_as_main"] = self._shim.script_runner(self)
        return self

    def enter(self) -> CodeType:
        """Make it look as if the script had been started in the usual way."""
        path = self._code.co_filename
        vars(runpy)["_run_module_as_main"] = self._run_module
        sys.path_hooks.remove(self.claim)  # type: ignore[arg-type]
        sys.path_importer_cache[path] = None
        sys.path[:1] = [] if getattr(sys.flags, "safe_path", False) else [os.path.dirname(os.path.realpath(path))]
        vars(sys.modules["__main__"]).update(
            __file__=path, __cached__=None, __loader__=SourceFileLoader("__main__", path)
        )
        return self._code

    def leave(self) -> None:
        for name in ("stderr", "stdout"):
            with contextlib.suppress(Exception):
                getattr(sys, name).flush()
