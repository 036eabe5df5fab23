"""Has the interpreter run instrumented code for the script and the chosen modules."""

from __future__ import annotations

import contextlib
import os
import runpy
import sys
from importlib.machinery import ExtensionFileLoader, ModuleSpec, SourceFileLoader
from types import CodeType, ModuleType
from zipimport import zipimporter

from . import SHIM_VARIABLE
from .compiling import Compiler
from .modules import Modules
from .observer import Observer

_EXTENSION = "rmacheck_hooks"


def install() -> None:
    try:
        loader = ExtensionFileLoader(_EXTENSION, os.environ[SHIM_VARIABLE])
        with open("/proc/self/maps", "rb") as maps:
            if os.fsencode(os.path.basename(os.path.realpath(loader.path))) not in maps.read():
                return  # unless preloaded it would record nothing, and make this process look traced
        shim = loader.create_module(ModuleSpec(_EXTENSION, loader, origin=loader.path))
    except (KeyError, OSError, ImportError, SystemError):  # this process has left the job's environment behind
        return
    hooks = shim.make_hooks(observer := Observer(shim.layout_of))
    if hooks is None:
        return
    compiler = Compiler(hooks, observer.transparent, observer.checksums)
    instrument = Modules(compiler, shim.preceded).instrument
    # The originals run first, and with no frame of ours, so errors, warnings and cached bytecode stay as they are.
    for kind in (SourceFileLoader, zipimporter):
        kind.get_code = shim.followed(kind.get_code, instrument)  # type: ignore[method-assign]
    vars(runpy)["compile"] = shim.followed(compile, instrument)  # as in `python -m mpi4py script.py`
    if os.path.isfile(sys.argv[0]) and not sys.argv[0].startswith("-"):
        sys.path_hooks.insert(0, _Script(shim, compiler).claim)  # type: ignore[arg-type]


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
