"""Runs in each Python that the traced job starts, since this folder leads PYTHONPATH. Even Python 2 must parse it."""

import os
import sys


def _instrument(package_folder):
    # type: (str) -> None
    import runpy  # noqa: F401  (it is patched, so it must not be forgotten below)

    before = set(sys.modules)
    # The package is loaded alone, since rmacheck need not be installed in this Python.
    parent = sys.modules["_rmacheck"] = type(sys)("_rmacheck")
    parent.__path__ = [os.path.dirname(os.path.dirname(package_folder))]
    try:
        __import__("_rmacheck.trace.python.loading").trace.python.loading.install()
    finally:
        # The program may have modules of its own by these names.
        for name in set(sys.modules) - before:
            del sys.modules[name]


def _start():
    # type: () -> None
    folder = os.path.dirname(__file__)
    sys.path[:] = [entry for entry in sys.path if entry != folder]
    sys.path_importer_cache.pop(folder, None)
    try:
        is_supported = sys.version_info >= (3, 9) and sys.implementation.name == "cpython" and "t" not in sys.abiflags
        if is_supported:
            _instrument(os.path.dirname(folder))
    finally:
        # Give way to the user's own. If there is none, `site` expects just this ImportError.
        this_module = sys.modules.pop("sitecustomize")  # noqa: F841  (Python 2 would clear it while it runs)
        __import__("sitecustomize")


_start()
