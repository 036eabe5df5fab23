"""Widens a local variable, for an argument that the call writes or that is an array."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence

from rmacheck.frontends.fortran.lowering.program import FortranProgram
from rmacheck.frontends.fortran.names.declarations import Symbol
from rmacheck.frontends.fortran.source.preprocessor import UNSEEN_INCLUDE
from rmacheck.frontends.fortran.source.sites import without_comments
from rmacheck.frontends.fortran.syntax.actions import Action, Assignment, Head, Listing, parse_action
from rmacheck.frontends.fortran.syntax.expressions import Node, Operation, Reference
from rmacheck.frontends.fortran.syntax.outline import PROCEDURES, Scope, ScopeKind
from rmacheck.frontends.fortran.syntax.statements import Statement
from rmacheck.frontends.fortran.syntax.text import top_level
from rmacheck.repair.fortran.layout import Addition, Edit
from rmacheck.repair.fortran.uses import KIND, Use, item_spans, sees_address_kind, within

_LOCAL_SCOPES = PROCEDURES | {ScopeKind.PROGRAM, ScopeKind.BLOCK}
_PRIVATE_ATTRIBUTES = {"allocatable", "asynchronous", "dimension", "parameter", "save", "volatile"}
_DIRECTIVE = re.compile(r"\s*#(?!.*mpif\.h)")
_DIMENSION = re.compile(r"(?:dimension|save)\b", re.IGNORECASE)
# It matches the top level of a statement.
_DECLARATION = re.compile(r"(integer(?:\s*\*\s*\d+|\s*\(~*\))?)(.*::)?\s*([^/*]*)", re.IGNORECASE)


def variable_of(use: Use) -> Symbol | None:
    """The local variable that is the argument, if nothing but its own scope can depend on its kind."""
    symbol = use.program.resolver.find(use.scope, _variable_name(use.argument.node))
    if not isinstance(symbol, Symbol) or not symbol.type_spec or not symbol.attributes.keys() <= _PRIVATE_ATTRIBUTES:
        return None
    scope = symbol.scope
    if scope.kind not in _LOCAL_SCOPES or not _is_seen_whole(use.program, scope):
        return None
    later = scope.statements[scope.statements.index(symbol.statement) :]
    includes_mpi_later = any(statement.text.startswith("use ") for statement in later)
    return symbol if sees_address_kind(use.program, scope) and not includes_mpi_later else None


def is_widened_by(use: Use, symbols: Collection[Symbol]) -> bool:
    return any(
        use.program.resolver.find(use.scope, symbol.key) is symbol and _mentions(use.text, symbol.key)
        for symbol in symbols
    )


def takes_any_kind(program: FortranProgram, symbol: Symbol, uses: Sequence[Use], widened: Collection[Symbol]) -> bool:
    """Whether each statement that names the variable is still right once it is wide, along with `widened`."""
    for scope, statement in _statements(symbol.scope):
        if count := _mentions(statement.text, symbol.key):
            if statement is symbol.statement or _DIMENSION.match(statement.text):
                harmless = _mentions(top_level(statement.text), symbol.key)
            else:
                given = [use.argument.node for use in uses if use.statement is statement]
                given += _of_any_kind(program, scope, parse_action(statement.text), widened)
                harmless = sum(name == symbol.key for node in given for name in _operands(node))
            if harmless < count:
                return False
    return True


def redeclarations(symbols: Collection[Symbol]) -> list[Edit | Addition] | None:
    """None if a declaration has a form that is not rewritten."""
    changes: list[Edit | Addition] = []
    for statement in dict.fromkeys(symbol.statement for symbol in symbols):
        text = statement.text
        if not (parts := _DECLARATION.fullmatch(top_level(text))):
            return None
        names = {symbol.key for symbol in symbols if symbol.statement is statement}
        items = list(item_spans(text, *parts.span(3)))
        moved = [span for span in items if re.split(r"\W", text[slice(*span)].lower())[0] in names]
        wide = f"INTEGER(KIND={KIND})" if parts[1].isupper() else f"integer(kind={KIND})"
        if moved == items:
            changes.append(Edit(statement, *parts.span(1), wide))
            continue
        last_kept = max(span for span in items if span not in moved)
        for start, end in moved:
            # The comma goes too: the one that follows, or at the end of the list the one that precedes.
            span = (start, text.index(",", end) + 1) if start < last_kept[0] else (text.rindex(",", 0, start), end)
            changes.append(Edit(statement, *span, ""))
        attributes = text[slice(*parts.span(2))] if parts[2] else ""
        changes.append(Addition(statement, f"{wide}{attributes} {', '.join(text[slice(*span)] for span in moved)}"))
    return changes


def _of_any_kind(
    program: FortranProgram, scope: Scope, action: Action | None, widened: Collection[Symbol]
) -> list[Node]:
    """The expressions of a statement that may be wide."""
    match action:
        case Head("if", _, governed):
            return _of_any_kind(program, scope, governed, widened)
        case Assignment(target, source, False):
            symbol = program.resolver.find(scope, _variable_name(target.node))
            keeps_width = isinstance(symbol, Symbol) and (symbol in widened or KIND in symbol.type_spec.upper())
            return [target.node, source.node] if keeps_width else [target.node]
        case Listing("allocate" | "deallocate", items):
            return [each.node for each in items]
        case Listing("print" | "write", items, controls) if [each.text for each in controls] == ["*", "*"]:
            return [each.node for each in items]
    return []


def _variable_name(node: Node) -> str:
    return node.parts[0].name if isinstance(node, Reference) and len(node.parts) == 1 else ""


def _operands(node: Node) -> list[str]:
    """The names that are in no argument list, subscript or array constructor."""
    return (
        [name for each in node.operands for name in _operands(each)]
        if isinstance(node, Operation)
        else [_variable_name(node)]
    )


def _mentions(text: str, name: str) -> int:
    return re.findall(rf"(%\s*)?\b{name}\b", without_comments(text, is_fixed=False).lower()).count("")


def _statements(scope: Scope) -> Iterator[tuple[Scope, Statement]]:
    for inner in within(scope):
        yield from ((inner, statement) for statement in dict.fromkeys([inner.head, *inner.statements]))


def _is_seen_whole(program: FortranProgram, scope: Scope) -> bool:
    """Other macros or an included file could bring statements that were not looked at."""
    statements = [statement for _, statement in _statements(scope)]
    lines = [line for statement in statements for line in statement.lines]
    if scope.end is None or any(statement.text == UNSEEN_INCLUDE for statement in statements):
        return False
    written = program.resolver.files.get(scope.path).lines[lines[0].number - 1 : scope.end.lines[-1].number]
    is_plain = all(line.path == scope.path and not line.macros for line in lines)
    return is_plain and not any(_DIRECTIVE.match(line.text) for line in written)
