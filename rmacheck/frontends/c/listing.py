"""A file of C or C++ as a listing."""

from __future__ import annotations

import re
from collections.abc import Iterator

from rmacheck.frontends.c.index import is_header
from rmacheck.frontends.c.outline import CLASS, INITIALIZER_LIST, function_names, top_level
from rmacheck.frontends.c.text import NAME, SourceText
from rmacheck.ir.listing import REST, UNNAMED, Line, Listing, Notation, Routine

_STATEMENT = re.compile(r"[^;{}\s][^;{}]*")
_NOISE = re.compile(
    r"\b\w+_cast\s*<[^()]*>|\b\w+\s*::|::|##(?=\s*__VA)|^(?:\s*(?:else|do|case [^:]*:|\w+\s*:(?!:))(?!\w))+"
)
_ARGUMENTS_OF_TEMPLATE = re.compile(r"(?<=\w)\s*<[\w\s,*&]*>")
_TYPE = re.compile(
    r"\s*(?!(?:return|delete|throw|goto|new|co_return)\b)(?:(\w++)[\s*&]++(?=\w))+(?=\w++\s*(?:[\[=,(]|$))"
)
_RANGE = re.compile(r"\s*for\s*\([^:]*?(\w+)\s*:([^()]*)\)")
_CHOICE = re.compile(r"(\s*return\b|[^=?]*=(?!=))([^?]*)\?([^?:]*):(.*)", re.DOTALL)
_MACRO = re.compile(r"\s*(\w+)(?:\(([^)]*)\))?")
_DELIMITER = re.compile(r"[][(),]")


def listing_of(source: SourceText) -> Listing:
    listing = Listing(source.path, Notation(has_bare_fields=not source.path.endswith(".c")), [Routine()])
    _add_declarations(listing, source, 0, len(source.text), is_class=False)
    for directive in (each for each in source.directives if each.word == "define"):
        if head := _MACRO.match(directive.rest):
            parameters = [_rest(each) if "..." in each else each.strip() for each in (head[2] or "").split(",")]
            listing.routines.append(macro := Routine([head[1]], parameters, is_macro=True))
            _add_lines(macro, source, directive.rest[head.end() :], directive.end - len(directive.rest) + head.end())
    return listing


def _add_declarations(listing: Listing, source: SourceText, begin: int, finish: int, *, is_class: bool) -> None:
    for start, opened, end in top_level(source.statements, begin, finish):
        head, body = source.statements[start:opened], source.statements[opened:end]
        if body and CLASS.search(head[-1000:]):
            _add_declarations(listing, source, opened + 1, end, is_class=True)
        elif body and "(" in head and not head.rstrip().endswith("="):
            listing.routines.append(routine := _function(source, head, start))
            routine.is_partial = any(opened < each.start < end for each in source.directives if each.word == "include")
            _add_lines(routine, source, body, opened)
        elif "(" not in head.partition("=")[0] or not _TYPE.match(_plain(head)):  # else it is a prototype
            _add_lines(outside := Routine(), source, head + body, start)
            listing.routines[0].lines += outside.lines
            # A source may define the methods of other classes than its own.
            is_own = is_header(source.path) if is_class else "static" in head.split()
            listing.own |= outside.own if is_own else set()


def _function(source: SourceText, head: str, start: int) -> Routine:
    declarator = INITIALIZER_LIST.split(head)[0]
    names = [name for _, name in function_names(declarator)][-1:]
    listed = re.search(rf"\b{names[0]}\s*\((.*)", _plain(declarator), re.DOTALL) if names else None
    items = (re.split(r"[=[]", item)[0] for item in _items(listed[1] if listed else ""))
    routine = Routine(names, [_rest(item) if "..." in item else ["", *NAME.findall(item)][-1] for item in items])
    line = source.location(start + len(declarator)).line
    for member in _items(head[len(declarator) + 1 :].partition(":")[2].replace("{", "(").replace("}", ")")):
        name, _, value = _plain(member).strip().partition("(")
        is_base = "," in value or name[:1].isupper()
        routine.lines += [Line(f"{name}({value}" if is_base else f"this.{name} = ({value}", line, line)] * bool(value)
    return routine


def _rest(parameter: str) -> str:
    """What C takes for `...` is printed. A template's pack may go anywhere."""
    return REST if parameter.strip() == "..." else UNNAMED


def _add_lines(routine: Routine, source: SourceText, code: str, offset: int) -> None:
    for match in _STATEMENT.finditer(code):
        first = source.location(offset + match.start()).line
        texts = (each for text in _without_declarations(routine, _plain(match[0])) for each in _either_way(text))
        routine.lines += (Line(text, first, first + match[0].count("\n")) for text in texts)


def _either_way(text: str) -> list[str]:
    """A choice of values as one statement for each."""
    choice = _CHOICE.fullmatch(text)
    if choice is None or any(each.count("(") != each.count(")") for each in choice.groups()):
        return [text]
    return [f"if ({choice[2]})", choice[1] + choice[3], *_either_way(choice[1] + choice[4])]


def _plain(text: str) -> str:
    text = _NOISE.sub(" ", text).replace("->", ".")
    while "<" in text and (shorter := _ARGUMENTS_OF_TEMPLATE.sub(" ", text)) != text:
        text = shorter
    return text


def _without_declarations(routine: Routine, text: str) -> Iterator[str]:
    if loop := _RANGE.match(text):
        routine.own.add(loop[1])
        yield from (f"{loop[1]} = &{loop[2]}", text[loop.end() :])
    elif not (declared := _TYPE.match(text)):
        yield text
    else:
        for item in _items(text[declared.end(1) :]):
            if name := NAME.search(item):
                routine.own.update(() if "extern" in declared[0] else [name[0]])
                rest = item[name.end() :].strip()
                if rest.startswith("("):
                    yield declared[1] + rest
                elif value := rest.partition("=")[2]:
                    yield f"{name[0]} = {'&' * ('&' in item[: name.start()])}{value}"


def _items(text: str) -> Iterator[str]:
    """Those between the commas, up to a bracket that closes an earlier one."""
    start = depth = 0
    for match in _DELIMITER.finditer(text):
        depth += (match[0] in "([") - (match[0] in ")]")
        if depth < 0 or (depth == 0 and match[0] == ","):
            yield text[start : match.start()]
            start = match.end()
        if depth < 0:
            return
    yield text[start:]
