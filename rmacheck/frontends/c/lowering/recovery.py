"""Stands in for what clang could not read, so that nothing vanishes in silence."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Sequence

from rmacheck.analysis.mentions import above
from rmacheck.api.spellings import find_call
from rmacheck.frontends.c.includes import is_own
from rmacheck.frontends.c.lowering import calls, expressions, places
from rmacheck.frontends.c.lowering.context import Context
from rmacheck.frontends.c.syntax.kinds import Kind
from rmacheck.frontends.c.syntax.nodes import Node, Position
from rmacheck.frontends.c.text import NAME, SourceText, blank
from rmacheck.ir.expressions import Constant, Expression, Global, Unknown
from rmacheck.ir.instructions import Opaque, Return, Stop
from rmacheck.model.findings import Skipped

_WRITING_OPERATOR = re.compile(r"(?<![=!<>])=(?!=)|>>|<<|\+\+|--|[\w)\]]\s*[(\[]")
_COMPUTING_OPERATOR = re.compile(r"\s*(?:[-+*/%<>]|[=!<>]=)\s*")
_MEMBER = re.compile(r"(?:\.|->)\s*(?:\w+|operator\s*[^\w\s]{1,3})$")
_NAMING = Kind.NAME, Kind.MEMBER, Kind.OVERLOADED_NAME, Kind.TYPE_NAME
_LEAVES = re.compile(r"[\s;]*(return|throw)\b")


def is_library(declaration: Node) -> bool:
    return declaration.position is None or is_own(declaration.position.source)


def reach(context: Context, node: Node) -> Expression:
    """What unseen code gets from an operand that it may take by reference."""
    bare = node.bare
    if bare.type.is_record or (places.is_lvalue(bare) and not bare.type.is_const):
        return places.place(context, bare)
    return expressions.value(context, node)


def unexposed(context: Context, node: Node) -> Expression:
    """An expression that libclang has no kind for. Most are what is left of one with an error."""
    operands = node.operands
    if not node.type.kind and len(operands) == 1:
        return expressions.value(context, operands[0])
    if operands and _is_callee(operands[0], node):
        return calls.call_of(context, node, operands[0].bare, operands[1:])
    if (number := node.constant) is not None:  # such as `offsetof`
        is_made_up = any(each.type.has_unknown_part for each in node.children)
        return Unknown() if is_made_up else Constant(number)
    if operands:
        is_call = node.type.size is not None or _WRITING_OPERATOR.search(node.text)
        may_write = is_call and not _only_computes(operands)
        values = [reach(context, each) if may_write else expressions.value(context, each) for each in operands]
        context.builder.call(context.at(node), "?", *(values if may_write else ()))
    elif node.start and node.end and node.tree.errors:
        lost(context, node.start, node.end.offset)
    return Unknown()


def _only_computes(operands: Sequence[Node]) -> bool:
    end, start = operands[0].end, operands[-1].start
    if len(operands) != 2 or end is None or start is None or end.source is not start.source:
        return False
    return bool(_COMPUTING_OPERATOR.fullmatch(end.source.code, end.offset, start.offset))


def beware_of_macro(context: Context, function: Node, arguments: Sequence[Node]) -> None:
    """What no header declares may be a macro of one that is missing, and assign to its arguments."""
    is_undeclared = function.tree.empty_includes and function.definition is None and not function.type.parameters
    for argument in (each.bare for each in arguments if is_undeclared):
        if argument.kind in (Kind.NAME, Kind.MEMBER) and places.is_place(argument) and not argument.type.is_array:
            context.builder.call(context.location, "__rmacheck_may_set", places.target(context, argument))
        elif argument.kind == Kind.CALL and not find_call(argument.name):  # it may end the program if that sets nothing
            for output in (each for each in argument.arguments if each.type.is_pointer and each.type.target.is_pointer):
                if all(each.kind != Kind.CALL for each in output.walk()):
                    context.builder.call(context.location, "__rmacheck_may_set", expressions.value(context, output))


def is_member(node: Node) -> bool:
    """Whether this is what is left of naming a member that clang does not know."""
    if node.kind != Kind.UNEXPOSED or len(node.operands) != 1 or node.is_implicit or not node.tree.errors:
        return False
    return node.start == node.operands[0].start and bool(_MEMBER.search(node.text))


def _is_callee(operand: Node, whole: Node) -> bool:
    bare = operand.bare
    if bare.kind not in (Kind.NAME, Kind.MEMBER) or bare.start != whole.start:
        return False
    return bare.referenced is not None and bare.referenced.kind in (Kind.OVERLOADED_NAME, Kind.FUNCTION, Kind.METHOD)


def between(context: Context, start: Position | None, end: Position | None) -> None:
    """Account for the statements that clang dropped from the text between two that it kept."""
    if start is None or end is None or start.source is not end.source or start.offset >= end.offset:
        return
    for source, offset, why in context.node.tree.empty_includes:
        if source is start.source and start.offset <= offset < end.offset:
            reason = f"{why}, so its statements are missing here; name its folder with -I"
            context.exposed.update(reaches := tuple(context.variables.values()))
            context.emit(Opaque(source.location(offset), reason, reaches, may_call_mpi=True))
            context.symbols.unread.append(Skipped(source.location(offset), reason))
    if not context.node.tree.errors or start.source.statements[start.offset : end.offset].isspace():
        return
    if _complaint(context, start, end.offset) or _names_mpi(context, _code(context, start, end.offset)):
        lost(context, start, end.offset)


def within(context: Context, node: Node) -> None:
    """Account for the parts that clang dropped from a statement: an initializer, an argument, a macro's call."""
    if node.start is None or node.end is None:
        return
    is_invalid = node.kind == Kind.DECLARATIONS and any(each.holds("isInvalidDeclaration") for each in node.children)
    if is_invalid or _complaint(context, node.start, node.end.offset):
        kept = {each.name for each in node.walk() if each.kind in _NAMING}
        words = set(NAME.findall(_code(context, node.start, node.end.offset)))
        if node.kind == Kind.DECLARATIONS or any(find_call(word) for word in words - kept):
            lost(context, node.start, node.end.offset, frozenset(kept))


def vanished_from_macro(context: Context, block: Node) -> bool:
    """Whether clang dropped an MPI call from a block that a macro makes, whose statements all have one place."""
    start, end = block.start, block.end
    if (
        not (start and end)
        or start.source.code.startswith("{", start.offset)
        or not _complaint(context, start, end.offset)
    ):
        return False
    macros = context.symbols.pragmas.macros
    words = above(
        NAME.findall(_code(context, start, end.offset)),
        lambda fresh: (word for name in fresh & macros.keys() for word in NAME.findall(macros[name].body)),
    )
    kept = {each.name for each in context.node.walk() if each.kind in (Kind.NAME, Kind.OVERLOADED_NAME)}
    return any(map(find_call, words - kept))


def lost(context: Context, start: Position, end: int, kept: frozenset[str] = frozenset()) -> None:
    """Let a stretch of text change all that it names, but for the names in `kept`."""
    code = _code(context, start, end)
    first = NAME.search(code)
    if first is None:
        return
    words = set(NAME.findall(code)) - kept
    reaches = [address for declaration, address in context.variables.items() if declaration.name in words]
    reaches += (Global(context.symbols.variable_name(each)) for each in context.symbols.globals_named(words))
    if context.this_type is not None and context.this_type.declaration is not None:
        members = {"this", *(member.name for member in context.this_type.declaration.children)}
        reaches += [context.this] if members & words else []
    context.exposed.update(reaches)
    location = start.source.location(start.offset + first.start())
    reason = f"statement not understood: {_complaint(context, start, end) or 'it rests on a broken declaration'}"
    may_call_mpi = _names_mpi(context, " ".join(words))
    if any(map(find_call, words)):
        context.symbols.note_unread(start, end, reason)
    if reaches or may_call_mpi:
        context.emit(Opaque(location, reason, tuple(reaches), may_call_mpi))
    if leaves := _LEAVES.match(code):
        context.clean_up(0)
        context.builder.terminate(Return(location, Unknown()) if leaves[1] == "return" else Stop(location, True))


def _names_mpi(context: Context, code: str) -> bool:
    words = set(NAME.findall(code))
    return bool(words) and (any(map(find_call, words)) or not words.isdisjoint(context.symbols.communicating_names))


def _complaint(context: Context, start: Position, end: int) -> str | None:
    errors = context.symbols.errors_in(start.source)
    at = bisect_left(errors, start.offset, key=lambda error: error[0])
    return errors[at][1] if at < len(errors) and errors[at][0] <= end else None


def _code(context: Context, start: Position, end: int) -> str:
    return active_code(context.node, start.source, start.offset, end)


def active_code(function: Node, source: SourceText, start: int, end: int) -> str:
    """A stretch of a function with blanks for what `#if` left out."""
    code = source.statements[start:end]
    for stretch in function.tree.inactive(source):
        if start <= stretch.start < end:
            first, last = stretch.start - start, stretch.stop - start
            code = code[:first] + blank(code[first:last]) + code[last:]
    return code
