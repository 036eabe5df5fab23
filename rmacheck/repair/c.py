"""Repairs of C and C++ addresses that are cut to `int` on their way to a call."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from rmacheck.api.spellings import RMA_CALL_NAME, find_call
from rmacheck.model.findings import Finding
from rmacheck.repair.text import Repair, StoredText

_COMMENT_OR_STRING = re.compile(r"""//.*|/\*(?s:.*?)\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'""")
_NARROW = r"(?:unsigned[ \t]+int|unsigned|int|u?int32_t)\b"
_CAST = rf"(?P<cast>\([ \t]*{_NARROW}[ \t]*\)[ \t]*)"
# A variable with its members and subscripts. Without the cast, a pointer would not convert.
_ADDRESS = r"(?P<address>\w+)(?:(?:\.|->)\w+|\[[^][,;]*\])*"
_CAST_ARGUMENT = re.compile(rf"\s*{_CAST}{_ADDRESS}\s*")
_DECLARATION = re.compile(
    rf"[ \t]*(?:const[ \t]+)?(?P<type>{_NARROW})[ \t]+(?P<name>\w+)[ \t]*=[ \t]*{_CAST}?{_ADDRESS}[ \t]*;"
)

_Span = tuple[int, int]


def repair_cut_addresses(text: StoredText, findings: Sequence[Finding]) -> Repair | None:
    source = "\n".join(text.lines)
    code = _COMMENT_OR_STRING.sub(lambda match: re.sub(r".", " ", match[0]), source)
    displacements = list(_displacements(code))
    edits: dict[_Span, str] = {}
    places = set()
    for finding in findings:
        own = [span for line, span in displacements if line == finding.location.line]
        cut = finding.related[0].location if finding.related else None
        if len(own) == 1 and cut and cut.path == text.path:
            found = _without_cast(code, own[0]) or _widened(code, cut.line, own[0], [span for _, span in displacements])
            edits |= found
            places |= {finding.location} if found else set()
    for (start, end), replacement in sorted(edits.items(), reverse=True):
        source = source[:start] + replacement + source[end:]
    changes = {index: [line] for index, line in enumerate(source.split("\n")) if line != text.lines[index]}
    return text.repair(changes, frozenset(places)) if changes else None


def _displacements(code: str) -> Iterator[tuple[int, _Span]]:
    """The line of each call that has a target displacement, and where that argument stands."""
    for name in RMA_CALL_NAME.finditer(code):
        call = find_call(name[0])
        if call and "target_disp" in call.spec.roles and code[name.end() :].lstrip().startswith("("):
            arguments = list(_arguments(code, code.index("(", name.end())))
            if len(arguments) == len(call.spec.parameters):
                position = [parameter.role for parameter in call.spec.parameters].index("target_disp")
                yield code.count("\n", 0, name.start()) + 1, arguments[position]


def _arguments(code: str, opening: int) -> Iterator[_Span]:
    depth, start = 0, opening + 1
    for token in re.compile(r"[][(){},]").finditer(code, opening):
        depth += (token[0] in "([{") - (token[0] in ")]}")
        if depth == 0 or (depth == 1 and token[0] == ","):
            yield start, token.start()
            start = token.end()
        if depth == 0:
            return


def _without_cast(code: str, argument: _Span) -> dict[_Span, str]:
    cast = _CAST_ARGUMENT.fullmatch(code, *argument)
    return {cast.span("cast"): ""} if cast and _is_only_an_aint(code, cast["address"]) else {}


def _widened(code: str, line: int, argument: _Span, displacements: Sequence[_Span]) -> dict[_Span, str]:
    """Make the local variable declared on `line` an `MPI_Aint`, if it serves as nothing but a displacement."""
    start = sum(len(text) + 1 for text in code.split("\n")[: line - 1])
    declared = _DECLARATION.match(code, start)
    if not declared or code[slice(*argument)].strip() != declared["name"]:
        return {}
    if declared["cast"] and not _is_only_an_aint(code, declared["address"]):
        return {}
    end = _end_of_block(code, declared.end())
    uses = re.compile(rf"\b{declared['name']}\b").findall(code, declared.end(), end)
    passed = [
        span for span in displacements if start < span[0] < end and code[slice(*span)].strip() == declared["name"]
    ]
    if argument not in passed or len(uses) != len(passed) or re.search(rf"#\s*define\b.*\b{declared['name']}\b", code):
        return {}
    return {declared.span("type"): "MPI_Aint"} | ({declared.span("cast"): ""} if declared["cast"] else {})


def _is_only_an_aint(code: str, name: str) -> bool:
    """Whether the file declares the name as an `MPI_Aint` or an array of them, and as nothing else."""
    types = re.findall(rf"(\w+)(?:[ \t]+(?:[\w\[\]]+[ \t]*,[ \t]*)*|[ \t]*(\*)[ \t*]*){name}\b[ \t]*[][,;=)]", code)
    return set(types) == {("MPI_Aint", "")}


def _end_of_block(code: str, start: int) -> int:
    depth = 0
    for brace in re.compile(r"[{}]").finditer(code, start):
        depth += 1 if brace[0] == "{" else -1
        if depth < 0:
            return brace.start()
    return start  # not in a block, so other files may use the variable
