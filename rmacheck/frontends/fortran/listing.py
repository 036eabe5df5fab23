"""A file of Fortran as a listing."""

from __future__ import annotations

import re
from collections.abc import Iterator

from rmacheck.frontends.fortran.source.files import MACRO, File
from rmacheck.frontends.fortran.source.preprocessor import included_name
from rmacheck.frontends.fortran.syntax.outline import PROCEDURES, Scope, ScopeKind, outline
from rmacheck.frontends.fortran.syntax.statements import Statement, read_statements
from rmacheck.frontends.fortran.syntax.text import TYPE_SPEC, Form, split, words
from rmacheck.ir.listing import Line, Listing, Notation, Routine

_NOTATION = Notation(has_keyword_arguments=True, has_round_subscripts=True, passes_receiver=True)
_SPELLING = re.compile(r"""'[^']*'|"[^"]*"|\bcall\b|\bthen$|%|/=|=>|\.(?:eq|ne|[lg][te]|and|or|not)\.""")
_PLAIN = {"%": ".", "=>": "= &", "/=": "!=", ".and.": "&&", ".or.": "||", ".not.": "!"}
_DECLARATION = Form(rf"{TYPE_SPEC}(?:(?: ,.*?)? ::|(?<=\))|\s) (\w.*)")
_ATTRIBUTE = re.compile(r"(?:public|private|protected|import|intent|optional|save|dimension|volatile|use)\b(?!\s*=)")
_RENAME = re.compile(r"\w+\s*=>\s*\w+")
_OUTPUT = Form(r"(?:if \(~*\) )?(?:\w*write \(~*\)|print\b)[^=]*")
_ASSOCIATE = Form("associate <>")
_BINDING = Form(r"(?:module procedure|procedure|generic)\b(?: \(~*\))?(?: (,.*?))? (?:::)? (?:(\w+) =>)? ([\w\s,]+)")


def listing_of(file: File) -> Listing:
    listing = Listing(file.path, _NOTATION, [Routine()])
    # Both sides of each `#if` are read, so an include is all that is left of the directives.
    lines = (
        line._replace(text=f"      include '{name}'") if (name := included_name(line.text)) else line
        for before, line in zip([None, *file.lines], file.lines, strict=False)
        if included_name(line.text) or not (line.text.lstrip().startswith("#") or (before and before.text[-1:] == "\\"))
    )
    _add_scope(listing, outline(file.path, read_statements(list(lines), file.is_fixed)), listing.routines[0])
    for macro in MACRO.finditer(file.code):
        listed, _, body = macro[2][1:].partition(")") if macro[2][:1] == "(" else ("", "", macro[2])
        first, last = (file.code.count("\n", 0, at) + 1 for at in macro.span())
        statements = [Line(_plain(each), first, last) for each in body.split(";")]
        listing.routines.append(Routine([macro[1]], split(listed), None, statements, is_macro=True))
    return listing


def _add_scope(listing: Listing, scope: Scope, routine: Routine) -> None:
    if scope.kind in (*PROCEDURES, ScopeKind.PROGRAM):
        host = routine if routine.names else None
        listing.routines.append(routine := Routine([scope.name], scope.dummies, host, own={scope.result}))
        routine.is_partial = scope.kind is ScopeKind.SEPARATE or bool(scope.entries or scope.entered)
        last = (scope.end or scope.head).location.line
        routine.lines += [Line(f"return {scope.result}", last, last)] * bool(scope.result)
    if scope.kind is ScopeKind.INTERFACE and scope.name:
        listing.aliases += ((scope.name, each.name) for each in scope.children)
    for statement in scope.statements:
        first, last = (statement.lines[at].number for at in (0, -1))
        routine.lines += (Line(_plain(text), first, last) for text in _texts(listing, scope, routine, statement))
    for child in scope.children if scope.kind is not ScopeKind.INTERFACE else ():
        _add_scope(listing, child, routine)


def _texts(listing: Listing, scope: Scope, routine: Routine, statement: Statement) -> Iterator[str]:
    text = statement.text.lower()
    if scope.kind in (ScopeKind.INTERFACE, ScopeKind.TYPE) and (binding := _BINDING(text)):
        targets = split(binding[3])
        if "pass" in binding[1]:  # its arguments have other places
            listing.aliases += ((binding[2] or each, "?") for each in targets)
        elif alias := binding[2] or (scope.name if scope.kind is ScopeKind.INTERFACE else ""):
            listing.aliases += ((alias, each) for each in targets)
        yield from targets if "pass" in binding[1] or "(" in scope.name else ()
    elif _ATTRIBUTE.match(text):
        yield from _RENAME.findall(text)
    elif text.startswith("include"):
        routine.is_partial |= "mpif" not in text
    elif text.startswith("associate") and (pairs := _ASSOCIATE(text)):
        routine.own.update(each.partition("=>")[0].strip() for each in split(pairs[1]))
        yield from split(pairs[1])
    elif declared := _DECLARATION(text):
        names = {name for item in split(declared[1]) for name in words(re.split(r"[(=*[]", item)[0])}
        (routine.own if routine.names else listing.own).update(() if scope.kind is ScopeKind.TYPE else names)
    elif not _OUTPUT(text):
        yield text


def _plain(text: str) -> str:
    return _SPELLING.sub(lambda match: _PLAIN.get(match[0], "==" if match[0][0] == "." else " "), text)
