"""What the analysis of a Python file rests on, judged by its words. It errs toward more."""

from __future__ import annotations

import ast
import os
import re
from collections.abc import Collection, Iterator
from pathlib import PurePath

from rmacheck.analysis.mentions import above
from rmacheck.frontends.extracts import KEPT, continued
from rmacheck.frontends.python.mentions import Code
from rmacheck.frontends.python.project import Project
from rmacheck.frontends.python.syntax import Definition, walk
from rmacheck.ir.program import Question
from rmacheck.model.location import Extract

_WORD = re.compile(r"\w+")
_PROSE = re.compile(
    r"#[^\n]*|(\"\"\"|''')(?:\\.|[^\\])*?(?:\1|\Z)|\"(?:\\.|[^\\\"\n])*+\"|'(?:\\.|[^\\'\n])*+'", re.DOTALL
)
_BY_NAME = re.compile(r"\b(?:import_module|__import__)\(|^pytest_plugins\b", re.MULTILINE)


class Dependencies:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._modules = project.modules
        self._imports: dict[str, set[str]] = {}
        self._lines: dict[str, list[str]] = {}
        self._named_by: dict[str, set[str]] = {}

    def questions(self, path: str) -> set[Question]:
        reached, pending = {path}, [path]
        while pending:
            fresh = self._importable_from(pending.pop()) - reached
            reached |= fresh
            pending += fresh
        return {("layout",), ("imported", path), *(("text", each) for each in reached)}

    def closer_questions(self, path: str) -> Iterator[Question]:
        """Of another file, the result rests on the functions that were lowered, and on what the others mention."""
        for question in self.questions(path):
            if question[0] != "text" or (other := question[1]) == path or other in self._modules.problems:
                yield question
            elif not self._modules.is_parsed(other):
                yield "imports", other
            else:
                yield "outline", other
                functions = enumerate(self._functions(other))
                yield from (("body", other, str(at)) for at, code in functions if code in self._project.used)

    def _functions(self, path: str) -> list[Code]:
        """The outermost ones whose bodies have lines of their own, and matter only by their names until they run."""
        module = self._modules.at(path)
        codes = self._project.mentions(module).of.values() if module else ()
        return [
            code
            for code in codes
            if isinstance(node := code.node, Definition) and code.outermost is code and not node.decorator_list
            if not code.module.lines[node.body[0].lineno - 1][: node.body[0].col_offset].strip()
            if not isinstance(node.body[-1], ast.Raise)
        ]

    def _extract(self, path: str) -> list[str]:
        if path not in self._lines:
            self._lines[path] = _without_comment_lines(self._modules.text(path)).split("\n")
        return self._lines[path]

    def answer(self, question: Question) -> Iterator[str | Extract]:
        match question:
            case "imports", path if path in self._modules.keys:
                yield self._project.surface(path)
            case "outline", path if path in self._modules.keys and (module := self._modules.at(path)):
                cut = {line for code in self._functions(path) for line in _body_lines(code)}
                lines = ("" if number in cut else line for number, line in enumerate(self._extract(path), 1))
                yield from (Extract(path, "\n".join(lines)), self._project.surface(path))
                yield "".join(code.summary for code in self._project.mentions(module).of.values())
            case "body", path, at if path in self._modules.keys:
                for body in map(_body_lines, self._functions(path)[int(at) : int(at) + 1]):
                    yield Extract(path, "\n".join(self._extract(path)[body.start - 1 : body.stop - 1]), body.start)
            case ("layout",):
                yield repr(self._modules.keys)
            case "imported", path if path in self._modules.keys:
                module = self._modules.at(path)
                yield repr((module and self._project.is_imported(module), path in self._project.too_far))
            case "text", path:
                yield Extract(path, "\n".join(self._extract(path)))

    def importers(self, paths: Collection[str]) -> set[str]:
        """The files that import one of these, however indirectly. Only those that name it are parsed."""
        others = self._modules.keys.keys() - paths

        def importers_of(fresh: set[str]) -> set[str]:
            naming = (path for path in others if self._importable_from(path) & fresh)
            return {path for path in naming if not fresh.isdisjoint(self._imported_by(path))}

        return above(paths, importers_of).difference(paths)

    def _imported_by(self, path: str) -> set[str]:
        if path not in self._imports:
            module, named = self._modules.at(path), self._importable_from(path)
            if module is None or _BY_NAME.search(self._modules.text(path)):
                return named
            keys = {module.key, *(self._modules.keys[each] for each in self._conftests(path))}
            for node in walk(module.tree):
                if isinstance(node, ast.Import):
                    keys.update(filter(None, (self._modules.resolve(module, alias.name) for alias in node.names)))
                elif isinstance(node, ast.ImportFrom):
                    key = self._modules.resolve(module, node.module or "", node.level)
                    keys.update([] if key is None else [key, *(f"{key}/{each.name}".strip("/") for each in node.names)])
            # Importing a module runs the packages above it, through which it may also name those beneath.
            packages = {str(above) for key in keys for above in PurePath(key).parents}
            inside = tuple(f"{key}/" for key in keys)
            self._imports[path] = {
                each for each in named if (key := self._modules.keys[each]) in keys | packages or key.startswith(inside)
            }
        return self._imports[path]

    def _importable_from(self, path: str) -> set[str]:
        """The modules that the file names, and the packages that hold it."""
        if path not in self._named_by:
            words = self._project.by_name.keys() & {
                *_WORD.findall(self._modules.text(path)),
                *self._project.plugin_names(path),
            }
            packages = (os.path.join(folder, "__init__.py") for folder in PurePath(path).parents)
            named = (each for word in words for each in self._project.by_name[word])
            self._named_by[path] = {*named, *(self._modules.keys.keys() & packages)}
        return self._named_by[path]

    def _conftests(self, path: str) -> list[str]:
        return self._modules.conftests(path) if "conftest" in self._project.plugin_names(path) else []


def _body_lines(code: Code) -> range:
    assert isinstance(code.node, Definition)
    return range(code.node.body[0].lineno, (code.node.end_lineno or 0) + 1)


def _without_comment_lines(text: str) -> str:
    """Those inside a statement stay, since a message may quote them."""
    text = continued(text)
    code = _PROSE.sub(lambda match: "" if match[0][0] == "#" else KEPT + f"\n{KEPT}" * match[0].count("\n"), text)
    lines, depth = [], 0
    for line, bare in zip(text.split("\n"), code.split("\n"), strict=True):
        lines.append(line + KEPT if depth or bare.strip() else "")
        depth += sum(map(bare.count, "([{")) - sum(map(bare.count, ")]}"))
    return "\n".join(lines)
