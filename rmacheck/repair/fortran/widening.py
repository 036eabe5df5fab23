"""Widens a local variable, for an argument that the call writes or that is an array."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence

from rmacheck.frontends.fortran.lowering.program import FortranProgram
from rmacheck.frontends.fortran.names.declarations import Symbol
from rmacheck.frontends.fortran.source.preprocessor import UNSEEN_INCLUDE
from rmacheck.frontends.fortran.source.sites import without_comments
from rmacheck.frontends.fortran.syntax.outline import PROCEDURES, Scope, ScopeKind
from rmacheck.frontends.fortran.syntax.statements import Statement
from rmacheck.frontends.fortran.syntax.text import top_level
from rmacheck.repair.fortran.layout import Addition, Edit
from rmacheck.repair.fortran.uses import KIND, Use, item_spans, sees_address_kind, within

_LOCAL_SCOPES = PROCEDURES | {ScopeKind.PROGRAM, ScopeKind.BLOCK}
_PRIVATE_ATTRIBUTES = {"allocatable", "asynchronous", "dimension", "parameter", "save", "volatile"}
_DIRECTIVE = re.compile(r"\s*#(?!.*mpif\.h)")
# These match the top level of a statement.
_DECLARATION = re.compile(r"(integer(?:\s*\*\s*\d+|\s*\(~*\))?)(.*::)?\s*([^/*]*)", re.IGNORECASE)
_VARIABLE = re.compile(r"(\w+)\s*(?:\(~*\))?")
_GUARD = r"(?:if\s*\(~*\)\s*)?"
_ASSIGNMENT = re.compile(rf"{_GUARD}{_VARIABLE.pattern}\s*=(?![=>])", re.IGNORECASE)
# These match the text that precedes a name.
_LISTED = re.compile(r"(?:(?:de)?allocate\s*\(|dimension|save)(?:(?:[^()]|\([^()]*\))*,)?\s*", re.IGNORECASE)
_PRINTED = re.compile(r"(?:if\s*\(.*\)\s*)?(?:print\s*\*|write\s*\(\s*\*\s*,\s*\*\s*\))", re.IGNORECASE)


def variable_of(use: Use) -> Symbol | None:
    """The local variable that is the argument, if nothing but its own scope can depend on its kind."""
    name = _VARIABLE.fullmatch(top_level(use.text))
    symbol = use.program.resolver.find(use.scope, name[1].lower()) if name else None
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
        use.program.resolver.find(use.scope, symbol.key) is symbol and list(_mentions(use.text, symbol.key))
        for symbol in symbols
    )


def takes_any_kind(program: FortranProgram, symbol: Symbol, uses: Sequence[Use], widened: Collection[Symbol]) -> bool:
    """Whether each statement that names the variable is still right once it is wide, along with `widened`."""
    for scope, statement in _statements(symbol.scope):
        positions = list(_mentions(statement.text, symbol.key))
        if statement is symbol.statement:
            if len(positions) != 1:
                return False
        elif not all(_takes_any_kind_at(program, scope, statement, at, uses, widened) for at in positions):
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


def _takes_any_kind_at(
    program: FortranProgram,
    scope: Scope,
    statement: Statement,
    at: int,
    uses: Sequence[Use],
    widened: Collection[Symbol],
) -> bool:
    text = without_comments(statement.text, is_fixed=False)
    for use in uses:
        if use.statement is statement and use.start <= at < use.end:
            return _is_an_operand(text[use.start : at])
    if assignment := _ASSIGNMENT.match(top_level(text)):
        target = program.resolver.find(scope, assignment[1].lower())
        keeps_width = isinstance(target, Symbol) and (target in widened or KIND in target.type_spec.upper())
        is_read = at >= assignment.end() and _is_an_operand(text[assignment.end() : at])
        return at == assignment.start(1) or (is_read and keeps_width)
    if printed := _PRINTED.match(text[:at]):
        return _is_an_operand(text[printed.end() : at])
    return _LISTED.fullmatch(text[:at]) is not None


def _is_an_operand(before: str) -> bool:
    """Whether what follows this start of an expression is in no argument list, subscript or array constructor."""
    is_grouping: list[bool] = []
    for token in re.finditer(r"[\w)]?\s*\(/?|[][)]", before.replace(")", ") ")):
        if token[0] in ")]":
            is_grouping[-1:] = []
        else:
            is_grouping.append(token[0].strip() == "(")
    return all(is_grouping)


def _mentions(text: str, name: str) -> Iterator[int]:
    code = without_comments(text, is_fixed=False).lower()
    return (
        found.start() for found in re.finditer(rf"\b{name}\b", code) if not code[: found.start()].rstrip().endswith("%")
    )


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
