"""The project's Python files, parsed when first needed, and which of them an import names."""

from __future__ import annotations

import ast
import os
import re
import sys
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import PurePath

from rmacheck.frontends.sources import UnreadableError, plain_name, read_source
from rmacheck.model.location import Location

# By the minor version that brought it, the newest first. It is sought only in a line that did not parse.
_NEW_SYNTAX = {
    14: r"""(?<![\w"'])(?i:r?tr?)["']|^\s*except\*?\s+[\w.]+\s*,\s*(\w+\.)*[A-Z]""",
    13: r"^\s*(async\s+)?(def|class|type)\s+\w+\s*\[[^]]*=",
    12: r"""^\s*(async\s+)?(def|class)\s+\w+\s*\[|^\s*type\s+\w+\s*[=[]|\b(?i:r?fr?)(["'])[^{]*\{[^}]*(\3|\\|#|$)""",
}


@dataclass(eq=False)
class Module:
    key: str  # its path from the project's root without the suffix, or its folder's if it is a package
    path: str
    tree: ast.Module
    lines: Sequence[str] = field(repr=False)

    @property
    def package(self) -> str:
        """The key of the folder that holds the file."""
        return self.key if PurePath(self.path).stem == "__init__" else self.key.rpartition("/")[0]

    def location(self, node: ast.AST) -> Location:
        if not isinstance(node, ast.expr | ast.stmt):
            return Location(self.path, 1, 1)
        is_ascii = self.lines[node.lineno - 1].isascii()
        column = node.col_offset if is_ascii else len(self._cut(node.lineno, 0, node.col_offset))
        return Location(self.path, node.lineno, column + 1)

    def text(self, node: ast.expr) -> str:
        """The node's source, on one line."""
        last = node.end_lineno or node.lineno
        if last == node.lineno:
            return self._cut(last, node.col_offset, node.end_col_offset).strip()
        return " ".join(
            self._cut(
                line, node.col_offset if line == node.lineno else 0, node.end_col_offset if line == last else None
            ).strip()
            for line in range(node.lineno, last + 1)
        )

    def _cut(self, line: int, start: int, end: int | None) -> str:
        # `ast` counts columns in UTF-8 bytes.
        text = self.lines[line - 1]
        return text[start:end] if text.isascii() else text.encode()[start:end].decode()


class Modules:
    def __init__(self, paths: Sequence[str]) -> None:
        root = PurePath(os.path.commonpath([os.path.dirname(path) for path in paths] or ["/"]))
        while str(root / "__init__.py") in paths and root != root.parent:
            root = root.parent
        self._root_name = root.name
        # A template stands for the module that is made of it, unless that is at hand.
        known = set(paths)
        names = {path: path if plain_name(path) in known else plain_name(path) for path in paths}
        self.keys = {path: _key(PurePath(name).relative_to(root).as_posix()) for path, name in names.items()}
        self._paths = {key: path for path, key in self.keys.items()}
        self._by_name: dict[str, list[str]] = {}  # the keys, by their last part
        for key in self._paths:
            self._by_name.setdefault(key.rpartition("/")[2], []).append(key)
        self._folders = {folder for key in self._paths for folder in _enclosing(key.rpartition("/")[0])}
        self._texts: dict[str, str] = {}
        self._parsed: dict[str, Module | None] = {}
        self._empty: dict[str, Module] = {}
        self._resolved: dict[tuple[str, str, int], str | None] = {}
        self.problems: dict[str, tuple[int, str]] = {}  # by path: the line, and why the file cannot be used

    def text(self, path: str) -> str:
        if path not in self._texts:
            try:
                self._texts[path] = read_source(path)
            except UnreadableError as error:
                self._texts[path] = ""
                self.problems[path] = 1, str(error)
        return self._texts[path]

    def at(self, path: str) -> Module | None:
        if path not in self._parsed:
            self._parsed[path] = self._parse(path)
        return self._parsed[path]

    def is_parsed(self, path: str) -> bool:
        return path in self._parsed

    def named(self, key: str) -> Module | None:
        """A folder without `__init__.py` is an empty module."""
        if key in self._paths:
            return self.at(self._paths[key])
        if key in self._folders and key not in self._empty:
            self._empty[key] = Module(key, f"{key}/__init__.py", ast.Module([], []), [""])
        return self._empty.get(key)

    def conftests(self, path: str) -> list[str]:
        """The paths of the files that configure pytest for this one, the outermost first."""
        candidates = (os.path.join(folder, "conftest.py") for folder in reversed(PurePath(path).parents))
        return [each for each in candidates if each in self.keys and each != path]

    def imported(self, importer: Module, dotted: str, level: int = 0) -> Module | None:
        key = self.resolve(importer, dotted, level)
        return None if key is None else self.named(key)

    def resolve(self, importer: Module, dotted: str, level: int = 0) -> str | None:
        """The key of the module that an import names; None if it is outside the project."""
        if (question := (importer.package, dotted, level)) not in self._resolved:
            self._resolved[question] = self._resolve(*question)
        return self._resolved[question]

    def _resolve(self, package: str, dotted: str, level: int) -> str | None:
        tail = dotted.replace(".", "/")
        folders = list(_enclosing(package))
        if level:
            candidates = [f"{folder}/{tail}".strip("/") for folder in folders[level - 1 : level]]
        elif tail.partition("/")[0] in ("mpi4py", "numpy"):
            return None  # modelled, even in a project that holds their source
        else:
            # A package's own folder is not on the search path, but an installed copy of the project may be.
            candidates = [f"{folder}/{tail}".strip("/") for folder in folders if not self._is_package(folder)]
            candidates += [
                key for key in self._by_name.get(tail.rpartition("/")[2], ()) if self._is_importable_as(key, tail)
            ]
            # The root may be a namespace package, which has no `__init__.py`.
            candidates += [tail.partition("/")[2]] if tail.startswith(f"{self._root_name}/") else []
        return next((key for key in candidates if key in self._paths or key in self._folders), None)

    def _is_package(self, key: str) -> bool:
        return self._paths.get(key, "").endswith("__init__.py")

    def _is_importable_as(self, key: str, tail: str) -> bool:
        if not key.endswith(f"/{tail}"):
            return False
        folder = key.removesuffix(f"/{tail}")
        return not self._is_package(folder) and ("/" in tail or self._is_package(key))

    def _parse(self, path: str) -> Module | None:
        text = self.text(path)
        try:
            with warnings.catch_warnings(action="ignore"):
                return Module(self.keys[path], path, ast.parse(text), text.split("\n"))
        except SyntaxError as error:
            self.problems[path] = error.lineno or 1, _explain(error, text)
        except (RecursionError, MemoryError):
            self.problems[path] = 1, "the file is nested too deeply"
        return None


def _explain(error: SyntaxError, text: str) -> str:
    own, line = sys.version_info.minor, "".join(text.split("\n")[(error.lineno or 1) - 1 :][:1])
    needed = next((minor for minor, form in _NEW_SYNTAX.items() if minor > own and re.search(form, line)), None)
    if needed is None:
        return f"line {error.lineno} is not valid Python 3.{own}: {error.msg}"
    return (
        f"line {error.lineno} seems to need Python 3.{needed}, and rmacheck runs on 3.{own}; "
        f"install it under Python 3.{needed} or later, or set `language_version` in the hook"
    )


def _key(name: str) -> str:
    """A script without a suffix cannot be imported, and must not take the key of a package beside it."""
    stem, suffix = os.path.splitext(name)
    return stem.removesuffix("/__init__") if suffix.lower() == ".py" else f"{name}.script"


def _enclosing(folder: str) -> Iterator[str]:
    """A folder's key and those above it, up to the root's empty one."""
    yield folder
    while folder:
        yield (folder := folder.rpartition("/")[0])
