"""What the analysis of a Python file rests on, judged by its words. It errs toward more."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from pathlib import PurePath

from rmacheck.frontends.python.project import Project
from rmacheck.ir.program import Question

_WORD = re.compile(r"\w+")


class Dependencies:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._modules = project.modules
        self._named_by: dict[str, set[str]] = {}

    def questions(self, path: str) -> set[Question]:
        reached, pending = {path}, [path]
        while pending:
            fresh = self._importable_from(pending.pop()) - reached
            reached |= fresh
            pending += fresh
        return {("layout",), ("imported", path), *(("text", each) for each in reached)}

    def answer(self, question: Question) -> Iterator[str]:
        match question:
            case ("layout",):
                yield repr(self._modules.keys)
            case "imported", path if path in self._modules.keys:
                module = self._modules.at(path)
                yield str(module and self._project.is_imported(module))
            case "text", path:
                yield self._modules.text(path)

    def _importable_from(self, path: str) -> set[str]:
        """The modules that the file names, and the packages that hold it."""
        if path not in self._named_by:
            words = self._by_name.keys() & _WORD.findall(self._modules.text(path))
            packages = (os.path.join(folder, "__init__.py") for folder in PurePath(path).parents)
            named = (each for word in words for each in self._by_name[word])
            self._named_by[path] = {*named, *(self._modules.keys.keys() & packages)}
        return self._named_by[path]

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        paths = defaultdict(list)
        for path, key in self._modules.keys.items():
            paths[key.rpartition("/")[2]].append(path)
        return paths
