"""Expands fypp templates. Each line keeps the place where it was written, which may be in a macro's definition."""

from __future__ import annotations

import re
from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from rmacheck.frontends.fortran.source.lines import Line
from rmacheck.frontends.fortran.source.template_values import Callee, TemplateError, bind, evaluate
from rmacheck.frontends.fortran.syntax.text import split
from rmacheck.frontends.sources import UnreadableError

MAX_STEPS = 500_000
MAX_DEPTH = 40

_DIRECTIVE_START = re.compile(r"\n[ \t]*+[#$@]:")
_DIRECTIVE = re.compile(r"\s*(?:#:\s*(\w+)|([$@]):|#!)(.*)")
_SUBSTITUTION = re.compile(r"\$\{(.*?)\}\$|@\{(.*?)\}@")
_INLINE_IF = re.compile(r"#\{if (.*?)\}#(.*?)(?:#\{else\}#(.*?))?#\{endif\}#")
_HEAD = re.compile(r"(\w+)\s*(?:\((.*)\))?\s*")
_NUMBER = re.compile(r"[0-9]{1,30}")
_OPENERS = frozenset({"if", "for", "def", "call", "block", "mute"})
_DIVIDERS = frozenset({"elif", "else", "nextarg", "contains"})

Variables = ChainMap[str, Any]


class _Expansion(str):
    """The text that a macro gives, with the lines that it is made of."""

    lines: list[Line]

    @staticmethod
    def of(lines: list[Line]) -> _Expansion:
        expansion = _Expansion("\n".join(line.text for line in lines))
        expansion.lines = lines
        return expansion


@dataclass
class _Node:
    line: Line
    keyword: str  # empty for plain text
    argument: str
    body: list[_Node] = field(default_factory=list)
    alternatives: list[_Node] = field(default_factory=list)  # what follows each `elif`, `else` or `nextarg`


def is_template(text: str) -> bool:
    return _DIRECTIVE_START.search(f"\n{text}") is not None


def expand_template(
    lines: list[Line], defines: Mapping[str, str], include: Callable[[str, str], list[Line] | None]
) -> list[Line]:
    """`include` gives the lines of a named file, as seen from another."""
    given = {name: int(value) if _NUMBER.fullmatch(value) else value for name, value in defines.items()}
    return _Expander(include).render(_parse(lines), ChainMap(given))


def _nodes(lines: list[Line]) -> Iterator[_Node]:
    remaining = iter(lines)
    for line in remaining:
        if not (match := _DIRECTIVE.match(line.text)):
            yield _Node(line, "", line.text)
        elif keyword := match[1] or match[2]:
            argument = match[3].strip()
            while argument.endswith("&") and (following := next(remaining, None)):
                argument = argument[:-1] + following.text.strip().removeprefix("&")
            yield _Node(line, keyword, argument)


def _parse(lines: list[Line]) -> list[_Node]:
    top: list[_Node] = []
    open_nodes: list[_Node] = []
    for node in _nodes(lines):
        if open_nodes and node.keyword.startswith("end"):
            open_nodes.pop()
        elif open_nodes and node.keyword in _DIVIDERS:
            open_nodes[-1].alternatives.append(node)
        else:
            ([open_nodes[-1], *open_nodes[-1].alternatives][-1].body if open_nodes else top).append(node)
            if node.keyword in _OPENERS:
                open_nodes.append(node)
    return top


class _Expander:
    def __init__(self, include: Callable[[str, str], list[Line] | None]) -> None:
        self._include = include
        self._steps = 0
        self._depth = 0

    def render(self, nodes: list[_Node], variables: Variables) -> list[Line]:
        self._steps += len(nodes) + 1
        self._depth += 1
        if self._steps > MAX_STEPS or self._depth > MAX_DEPTH:
            raise UnreadableError(f"the template takes over {MAX_STEPS} steps, or nests over {MAX_DEPTH} deep")
        lines = []
        for node in nodes:
            try:
                lines += self._render_node(node, variables)
            except TemplateError:
                # What is left stands for code that was not seen: it becomes a statement that cannot be read.
                if node.keyword != "set":
                    lines.append(node.line._replace(text=node.line.text.replace("#", "?")))
        self._depth -= 1
        return lines

    def _render_node(self, node: _Node, variables: Variables) -> list[Line]:
        match node.keyword:
            case "":
                return _as_lines(self._substitute(node.argument, node, variables), node.line)
            case "$":
                return _as_lines(_evaluate(node.argument, node, variables), node.line)
            case "@":
                # Like a cpp macro, a direct call stands where it is used.
                body = _as_lines(self._call_directly(node.argument, node, variables), node.line)
                return [
                    node.line._replace(text=each.text, macros=((each.path, each.number), *each.macros)) for each in body
                ]
            case "set":
                names, _, value = node.argument.partition("=")
                variables.update(bind(names, _evaluate(value or "None", node, variables)))
            case "if":
                sides = (side for side in [node, *node.alternatives] if _holds(side, variables))
                return next((self.render(side.body, variables) for side in sides), [])
            case "for":
                names, _, items = node.argument.partition(" in ")
                lines = []
                for item in _evaluate(f"list({items})", node, variables):
                    variables.update(bind(names, item))
                    lines += self.render(node.body, variables)
                return lines
            case "def" if head := _HEAD.fullmatch(node.argument):
                variables[head[1]] = self._macro(node, split(head[2] or ""), variables)
            case "call" | "block" if head := _HEAD.fullmatch(node.argument):
                parts = [part for part in [node, *node.alternatives] if part.body]
                bodies = [_Expansion.of(self.render(part.body, variables)) for part in parts]
                call = f"{head[1]}({', '.join([*split(head[2] or ''), *(f'_{at}' for at in range(len(bodies)))])})"
                scope = variables.new_child({f"_{at}": body for at, body in enumerate(bodies)})
                return _as_lines(_evaluate(call, node, scope), node.line)
            case "mute":
                self.render(node.body, variables)
            case "include":
                return self.render(_parse(self._include(node.argument.strip("'\""), node.line.path) or []), variables)
        return []

    def _macro(self, node: _Node, parameters: list[str], variables: Variables) -> Callee:
        def call(*arguments: Any, **keywords: Any) -> _Expansion:
            given = {}
            for position, parameter in enumerate(parameters):
                name, _, default = parameter.partition("=")
                if position < len(arguments):
                    given[name.strip()] = arguments[position]
                elif default:
                    given[name.strip()] = _evaluate(default, node, variables)
            return _Expansion.of(self.render(node.body, variables.new_child(given | keywords)))

        return Callee(call)

    def _call_directly(self, text: str, node: _Node, variables: Variables) -> Any:
        if not (head := _HEAD.fullmatch(self._substitute(text, node, variables).strip())):
            raise TemplateError(text)
        arguments = (repr(argument.removeprefix("{").removesuffix("}")) for argument in split(head[2] or ""))
        return _evaluate(f"{head[1]}({', '.join(arguments)})", node, variables)

    def _substitute(self, text: str, node: _Node, variables: Variables) -> str:
        def value(match: re.Match[str]) -> str:
            found = _evaluate(match[1], node, variables) if match[1] else self._call_directly(match[2], node, variables)
            return "" if found is None else str(found)

        text = _INLINE_IF.sub(lambda match: match[2] if _evaluate(match[1], node, variables) else match[3] or "", text)
        return _SUBSTITUTION.sub(value, text)


def _evaluate(text: str, node: _Node, variables: Variables) -> Any:
    predefined = {
        "defined": Callee(variables.__contains__),
        "getvar": Callee(variables.get),
        "_FILE_": "file",
        "_LINE_": node.line.number,
    }
    return evaluate(text, variables.new_child(predefined))


def _holds(side: _Node, variables: Variables) -> bool:
    """A variable that only the build defines counts as false."""
    with suppress(TemplateError):
        return side.keyword == "else" or bool(_evaluate(side.argument, side, variables))
    return False


def _as_lines(value: Any, at: Line) -> list[Line]:
    if isinstance(value, _Expansion):
        return value.lines
    return [] if value is None else [at._replace(text=text) for text in str(value).split("\n")]
