"""The functions and variables of one parsed file, by their names in the IR, each lowered when first needed."""

from __future__ import annotations

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterator
from functools import cached_property

from rmacheck.frontends.c.index import ProjectIndex
from rmacheck.frontends.c.lowering import declarations, functions, recovery
from rmacheck.frontends.c.lowering.context import Context
from rmacheck.frontends.c.lowering.elements import element_of
from rmacheck.frontends.c.mentions import Mentions
from rmacheck.frontends.c.pragmas import Pragmas
from rmacheck.frontends.c.syntax import kinds
from rmacheck.frontends.c.syntax.classes import Classes, declarations_in
from rmacheck.frontends.c.syntax.kinds import Kind
from rmacheck.frontends.c.syntax.nodes import Node, Position
from rmacheck.frontends.c.syntax.tree import Tree
from rmacheck.frontends.c.syntax.types import UNKNOWN_TYPE, CType
from rmacheck.frontends.c.text import NAME, SourceText
from rmacheck.frontends.sources import UnreadableError
from rmacheck.ir.expressions import INT
from rmacheck.ir.instructions import Opaque
from rmacheck.ir.program import Function, GlobalVariable, Variable
from rmacheck.model.findings import Skipped
from rmacheck.model.location import Location
from rmacheck.model.memory import Storage


class Names:
    """Gives each declaration one readable name, which is the same in all files that declare it."""

    def __init__(self) -> None:
        self._names: dict[Hashable, str] = {}
        self._uses: Counter[str] = Counter()
        self.words: dict[str, frozenset[str]] = {}  # what a file that defines an external name must write

    def give(self, key: Hashable, title: str) -> str:
        if key not in self._names:
            self._uses[title] += 1
            self._names[key] = title if self._uses[title] == 1 else f"{title}#{self._uses[title]}"
        return self._names[key]


class Symbols:
    def __init__(self, tree: Tree, names: Names, index: ProjectIndex) -> None:
        self.tree = tree
        self.classes = Classes(tree)
        self.lambdas: list[str] = []  # those in the functions that were lowered so far
        self.unread: list[Skipped] = []
        self._names = names
        self._index = index
        self._token = object()  # keeps this file's private names apart, and not the file alive
        self._is_listed = False
        self._named: dict[Node, str] = {}
        self._bodies: dict[str, tuple[str, Node, Callable[[Context], None]]] = {}
        self._storage: dict[str, Node] = {}
        self._functions: dict[str, Function] = {}
        self._variables: dict[str, GlobalVariable] = {}

    def defines(self, name: str) -> bool:
        if not self._is_listed and name in self._names.words:
            self._is_listed = True  # so far, only what was referred to has a name
            for node in self.definitions:
                if node.is_external:
                    (self.variable_name if node.kind == Kind.VARIABLE else self.function_name)(node)
                    if node.template and node.kind in kinds.FUNCTIONS:  # for files that see only its declaration
                        self._bodies[self._external_name(node)] = self._bodies[self.function_name(node)]
        return name in self._bodies or name in self._storage or name in self._variables

    def function(self, name: str) -> Function | None:
        if name not in self._functions and name in self._bodies:
            self._functions[name] = self._lower(*self._bodies[name])
        return self._functions.get(name)

    def variable(self, name: str) -> GlobalVariable | None:
        if name not in self._variables and name in self._storage:
            self._variables[name] = self._lower_variable(self._storage[name])
        return self._variables.get(name)

    def function_name(self, declaration: Node) -> str:
        if declaration not in self._named:
            definition = declaration.definition
            if definition is None and (declaration.name.startswith("__builtin_") or recovery.is_library(declaration)):
                name = _model_name(declaration)
            else:
                name = self._name(definition or declaration)
            if definition is not None:
                self._bodies[name] = (_title(definition), definition, functions.emit_function)
            self._named[declaration] = name
        return self._named[declaration]

    def method_name(self, method: Node, record: CType) -> str:
        is_of_template = method.definition is None and method.parent is not record.declaration
        return self._external_name(method, record.declaration) if is_of_template else self.function_name(method)

    def variable_name(self, declaration: Node) -> str:
        if declaration not in self._named:
            self._named[declaration] = name = self._name(declaration.first_declaration)
            is_defined_here = not declaration.holds("Cursor_hasVarDeclExternalStorage") and _is_free(declaration)
            if (definition := declaration.definition or (declaration if is_defined_here else None)) is not None:
                self._storage[name] = definition
        return self._named[declaration]

    def flag_name(self, declaration: Node) -> str:
        """A variable that starts at zero, to tell whether a static local has been initialized."""
        name = f"{self.variable_name(declaration)} is ready"
        variable = Variable("", INT.size, Location(self.tree.main.path, 1), storage=Storage.STATIC)
        self._variables.setdefault(name, GlobalVariable(variable))
        return name

    def generate(self, title: str, node: Node, emit_body: Callable[[Context], None]) -> str:
        """Name a function that the source implies."""
        name = self._names.give((self._token, title, node.cursor.declaration), title)
        self._bodies.setdefault(name, (title, node, emit_body))
        return name

    @cached_property
    def definitions(self) -> list[Node]:
        """The user's functions and variables, outside function bodies."""
        nodes = declarations_in(self.tree.root, lambda node: not recovery.is_library(node))
        return [
            node
            for node in nodes
            if node.kind == Kind.VARIABLE or (node.kind in kinds.FUNCTIONS and node.holds("isCursorDefinition"))
        ]

    def globals_named(self, words: Collection[str]) -> Iterator[Node]:
        return (node for node in self.definitions if node.kind == Kind.VARIABLE and node.name in words)

    def note_unread(self, start: Position, end: int, reason: str) -> None:
        """List the RMA calls in a stretch of text that was not lowered."""
        source = start.source
        sites = (site for site in source.call_sites if start.offset <= site < end)
        sites = (site for site in sites if not any(site in stretch for stretch in self.tree.inactive(source)))
        self.unread += (Skipped(source.location(site), reason) for site in sites)

    def errors_in(self, source: SourceText) -> list[tuple[int, str]]:
        return self._errors[source]

    def definition(self, name: str) -> Node | None:
        return self._bodies[name][1] if name in self._bodies else None

    def may_reach_rma(self, name: str) -> bool:
        """False if the text shows that a function does not. That of C++ does not show its implied calls."""
        return self.tree.is_cxx or (node := self.definition(name)) is None or node.name in self.mentions.to_rma

    @property
    def communicating_names(self) -> frozenset[str]:
        return self.mentions.to_mpi

    @cached_property
    def mentions(self) -> Mentions:
        functions = [node for node in self.definitions if node.kind != Kind.VARIABLE]
        return Mentions(self.tree, functions, self._index.rma_names_in(self.tree.main))

    @cached_property
    def pragmas(self) -> Pragmas:
        return Pragmas(self.tree)

    @cached_property
    def _threadprivate_names(self) -> set[str]:
        sources = (source for source in self.tree.files.values() if "threadprivate" in source.text)
        lists = (names for source in sources for names in re.findall(r"threadprivate\s*\(([^)]*)", source.text))
        return {name for names in lists for name in NAME.findall(names)}

    @cached_property
    def _errors(self) -> dict[SourceText, list[tuple[int, str]]]:
        errors = defaultdict(list)
        for message, (source, offset) in sorted(self.tree.errors, key=lambda error: error.position.offset):
            errors[source].append((offset, message))
        return errors

    def _name(self, declaration: Node) -> str:
        if not declaration.is_external or (declaration.template and declaration.definition):
            title = f"{os.path.basename(self.tree.main.path)}:{_title(declaration)}"
            return self._names.give((self._token, declaration.cursor.declaration), title)
        return self._external_name(declaration)

    def _external_name(self, declaration: Node, instance: Node | None = None) -> str:
        title, signature, parent = _title(declaration), declaration.signature, instance or declaration.parent
        written = declaration if instance else declaration.template
        if parent and parent.template and written and written.kind in kinds.METHODS:
            signature = f"{written.signature} #in {parent.signature}"  # a file may have no node for the instance's own
        # A library's model goes by the plain name, which a function of C++ must not take.
        is_overloadable = declaration.kind != Kind.VARIABLE and "#" in signature
        name = self._names.give(signature, f"{title}()" if is_overloadable else title)
        owner = [] if _is_free(declaration) or declaration.parent is None else [declaration.parent.name]
        self._names.words[name] = frozenset([*NAME.findall(declaration.name)[:1], *owner])
        return name

    def _lower(self, title: str, node: Node, emit_body: Callable[[Context], None]) -> Function:
        context = Context(self, title, node)
        try:
            emit_body(context)
        except (RecursionError, ValueError, IndexError, UnreadableError) as error:
            reason = "the code is nested too deeply" if isinstance(error, RecursionError) else "function not understood"
            context = Context(self, title, node)
            context.emit(Opaque(context.location, reason, may_call_mpi=True))
            if node.start and node.end:
                self.note_unread(node.start, node.end.offset, reason)
        if node.body is not None:
            node.body.forget_children()
        return context.builder.finish(context.location, is_library=context.is_library)

    def _lower_variable(self, node: Node) -> GlobalVariable:
        ctype = node.type
        location = node.position.location if node.position else Location(self.tree.main.path, 1)
        is_initialized = node.initializer is not None and not declarations.is_initialized_in_place(node)
        return GlobalVariable(
            Variable(node.name, ctype.size, location, element_of(ctype), Storage.STATIC),
            self._lower(node.name, node, functions.emit_initializer) if is_initialized else None,
            is_constant=is_initialized and (ctype.is_const or ctype.innermost.is_const),
            is_shared=node.is_external and node.first_declaration is not node,
            is_per_thread=node.holds("getCursorTLSKind") or node.name in self._threadprivate_names,
        )


def _model_name(function: Node) -> str:
    """For a function that our headers, or the compiler, declare without a body."""
    title = _title(function)
    if title == "std::abs":
        return function.name
    return f"std::{title}" if title.startswith(UNKNOWN_TYPE) else title.removeprefix("__builtin_")


def _is_free(declaration: Node) -> bool:
    return declaration.parent is None or declaration.parent.kind not in kinds.CLASSES


def _title(declaration: Node) -> str:
    parts, parent = [declaration.name], declaration.parent
    while parent is not None and (parent.kind == Kind.NAMESPACE or parent.kind in kinds.CLASSES):
        parts.append("lambda" if parent.name.startswith("(lambda") else parent.name)
        parent = parent.parent
    return "::".join(filter(None, reversed(parts)))
