"""libclang's nodes. A native call is the main cost of lowering, so each is made late, and once."""

from __future__ import annotations

import codecs
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from rmacheck.api import constants
from rmacheck.frontends.c.syntax import kinds, native
from rmacheck.frontends.c.syntax.caching import cached
from rmacheck.frontends.c.syntax.kinds import Kind
from rmacheck.frontends.c.syntax.native import clang, take_text
from rmacheck.frontends.c.syntax.types import CType
from rmacheck.frontends.c.text import NAME, SourceText
from rmacheck.ir.expressions import Category
from rmacheck.model.location import Location

if TYPE_CHECKING:
    from rmacheck.frontends.c.syntax.tree import Tree


_BINARY_OPERATORS = kinds.BINARY_OPERATORS.split()
_UNARY_OPERATORS = kinds.UNARY_OPERATORS.split()
_EXTERNAL_LINKAGE = 4
_INTEGER_RESULT, _FLOAT_RESULT = 1, 2
_HANDLE_BITS = constants.MPI["WIN_NULL"] & 0xFF00_0000
_PUBLIC, _PRIVATE = 1, 3
_FIRST_USE = int(Kind.TYPE_NAME)  # the kinds before it are declarations
_PREPROCESSING = range(500, 504)


class Position(NamedTuple):
    source: SourceText
    offset: int

    @property
    def location(self) -> Location:
        return self.source.location(self.offset)


_COLLECT_CHILD = native.ChildVisitor(native.collect)


class Node:
    """A declaration has one node, however it was reached."""

    def __init__(self, cursor: native.Cursor, tree: Tree) -> None:
        self.cursor = cursor
        self.kind: int = cursor.kind
        self.tree = tree

    def wrap(self, cursor: native.Cursor) -> Node:
        node = Node(cursor, self.tree)
        return self.tree.declarations.setdefault(cursor.declaration, node) if node.kind < _FIRST_USE else node

    def _related(self, cursor: native.Cursor) -> Node | None:
        return None if cursor.kind in kinds.INVALID_KINDS else self.wrap(cursor)

    def holds(self, question: str) -> bool:
        """The answer of one of libclang's predicates, such as `CXXMethod_isVirtual`."""
        return bool(getattr(clang, question)(self.cursor))

    @property
    def is_public(self) -> bool:
        return bool(clang.getCXXAccessSpecifier(self.cursor) == _PUBLIC)

    @property
    def is_private(self) -> bool:
        return bool(clang.getCXXAccessSpecifier(self.cursor) == _PRIVATE)

    @cached
    def children(self) -> list[Node]:
        cursors: list[native.Cursor] = []
        clang.visitChildren(self.cursor, _COLLECT_CHILD, cursors)
        return [self.wrap(cursor) for cursor in cursors if cursor.kind not in _PREPROCESSING]

    @cached
    def operands(self) -> list[Node]:
        return [child for child in self.children if child.kind in kinds.EXPRESSIONS]

    def forget_children(self) -> None:
        """Release the nodes beneath this one, which take more memory than their IR."""
        vars(self).pop("children", None)

    def walk(self) -> Iterator[Node]:
        pending = [self]
        while pending:
            yield (node := pending.pop())
            pending += reversed(node.children)

    @cached
    def name(self) -> str:
        return take_text(clang.getCursorSpelling(self.cursor))

    @cached
    def type(self) -> CType:
        if self.kind in kinds.CLASS_TEMPLATES:  # libclang gives it none, but its methods need its members
            ctype = CType(clang.getCursorType(self.cursor), self.tree)
            ctype.declaration, ctype.fields = self, [each for each in self.children if each.kind == Kind.FIELD]
            return ctype
        ctype = CType.of(clang.getCursorType(self.cursor), self.tree)
        if self.tree.has_unknown_bound is None or not ctype.has_bounds:
            return ctype
        if self.kind < _FIRST_USE:
            return ctype.doubted() if self.tree.has_unknown_bound(self) else ctype
        if self.kind in (Kind.NAME, Kind.MEMBER, Kind.TYPE_NAME) and self.referenced:
            declared = self.referenced.type
        elif self.kind == Kind.SUBSCRIPT and self.operands:
            declared = self.operands[0].bare.type.target
        else:
            declared = ctype if self.bare is self else self.bare.type
        return ctype if not declared.is_doubted else declared if declared.kind == ctype.kind else ctype.doubted()

    # Places

    @cached
    def _extent(self) -> native.Range:
        extent: native.Range = clang.getCursorExtent(self.cursor)
        return extent

    @cached
    def start(self) -> Position | None:
        return self.tree.known_position(self._extent.start) or self.tree.position(clang.getRangeStart(self._extent))

    @cached
    def end(self) -> Position | None:
        return self.tree.known_position(self._extent.end) or self.tree.position(clang.getRangeEnd(self._extent))

    @cached
    def position(self) -> Position | None:
        """That of the name, for what has one."""
        return self.tree.position(clang.getCursorLocation(self.cursor))

    @property
    def spelled_position(self) -> Position | None:
        return self.tree.spelled_position(clang.getCursorLocation(self.cursor))

    @property
    def text(self) -> str:
        if self.start is None or self.end is None:
            return ""
        source, offset = self.start
        if self.end.source is source and self.end.offset > offset:
            return source.excerpt(offset, self.end.offset)
        name = NAME.match(source.code, offset)
        return name[0] if name else ""

    # Expressions

    @cached
    def is_implicit(self) -> bool:
        """Whether this only wraps its operand, and has no text of its own."""
        if self.kind != Kind.UNEXPOSED or len(self.children) != 1 or not self.operands:
            return False
        outer, inner = self._extent, self.children[0]._extent
        return bool(outer.start == inner.start and outer.end == inner.end)

    @property
    def is_written(self) -> bool:
        return bool(self._extent.start)

    @property
    def bare(self) -> Node:
        """The expression inside parentheses and implicit conversions."""
        node = self
        while node.kind == Kind.PARENTHESES or node.is_implicit:
            node = node.children[0]
        return node

    @cached
    def operator(self) -> str:
        if self.kind == Kind.UNARY:
            return _UNARY_OPERATORS[int(clang.getCursorUnaryOperatorKind(self.cursor))]
        return _BINARY_OPERATORS[int(clang.getCursorBinaryOperatorKind(self.cursor))]

    @property
    def constant(self) -> int | float | None:
        result = clang.Cursor_Evaluate(self.cursor)
        if not result:
            return None
        kind, number = clang.EvalResult_getKind(result), None
        if kind == _INTEGER_RESULT:
            number = clang.EvalResult_getAsLongLong(result)
            if clang.EvalResult_isUnsignedInt(result):
                number %= 1 << 64
            if self.type.is_handle and number >> 20:  # its type is too narrow for the bits that all handles share
                number |= _HANDLE_BITS
        elif kind == _FLOAT_RESULT:
            number = clang.EvalResult_getAsDouble(result)
        clang.EvalResult_dispose(result)
        return number

    @property
    def string(self) -> str:
        """The value of a string literal."""
        escaped = self.name[self.name.index('"') + 1 : -1]
        return codecs.decode(escaped, "unicode_escape").encode("latin-1", "replace").decode(errors="replace")

    @cached
    def arguments(self) -> list[Node]:
        """Those of a call, or the parameters of a function."""
        count = clang.Cursor_getNumArguments(self.cursor)
        if count < 0:
            return [child for child in self.children if child.kind == Kind.PARAMETER]
        return [self.wrap(clang.Cursor_getArgument(self.cursor, index)) for index in range(count)]

    @cached
    def template_arguments(self) -> list[CType]:
        """Those of an instance of a function or a class."""
        indexes = range(clang.Cursor_getNumTemplateArguments(self.cursor))
        return [CType.of(clang.Cursor_getTemplateArgumentType(self.cursor, index), self.tree) for index in indexes]

    def is_same(self, other: Node) -> bool:
        """Whether two nodes are one statement or expression."""
        return bool(self.cursor.item == other.cursor.item)

    @cached
    def referenced(self) -> Node | None:
        return self._related(clang.getCursorReferenced(self.cursor))

    @property
    def overloads(self) -> list[Node]:
        count = clang.getNumOverloadedDecls(self.cursor)
        return [self.wrap(clang.getOverloadedDecl(self.cursor, index)) for index in range(count)]

    # Declarations

    @cached
    def definition(self) -> Node | None:
        return self._related(clang.getCursorDefinition(self.cursor))

    @cached
    def first_declaration(self) -> Node:
        return self.wrap(clang.getCanonicalCursor(self.cursor))

    @cached
    def parent(self) -> Node | None:
        return self._related(clang.getCursorSemanticParent(self.cursor))

    @cached
    def template(self) -> Node | None:
        """What this was instantiated from."""
        return self._related(clang.getSpecializedCursorTemplate(self.cursor))

    @cached
    def initializer(self) -> Node | None:
        if self.kind != Kind.FIELD:
            return self._related(clang.Cursor_getVarDeclInitializer(self.cursor))
        last = self.operands[-1] if self.operands and not self.holds("Cursor_isBitField") else None
        if last is None or (self.type.is_array and last.bare.kind not in (Kind.INITIALIZER_LIST, Kind.STRING)):
            return None
        return last if last.end and self.position and last.end.offset > self.position.offset else None

    @cached
    def body(self) -> Node | None:
        return next((child for child in self.children if child.kind in (Kind.BLOCK, Kind.TRY)), None)

    @cached
    def owner(self) -> Node | None:
        """The class whose object a function takes as `this`."""
        is_member = self.parent is not None and self.parent.kind in kinds.CLASSES
        return self.parent if is_member and not self.holds("CXXMethod_isStatic") else None

    @property
    def is_external(self) -> bool:
        return bool(clang.getCursorLinkage(self.cursor) == _EXTERNAL_LINKAGE)

    @property
    def signature(self) -> str:
        """What tells this declaration from all others, in every file."""
        name = take_text(clang.getCursorUSR(self.cursor))
        has_handle = " " in name and self.parent is not None  # libclang writes a blank for each
        return f"{name} {self.type.name} {self.parent.type.name}" if has_handle and self.parent else name

    @property
    def enumerator_value(self) -> int | None:
        number = clang.getEnumConstantDeclValue(self.cursor)
        if number < 0 and self.type.ir.category is Category.UNSIGNED:
            number %= 1 << 8 * self.type.ir.size
        return self.tree.believed(number)

    @cached
    def bit_width(self) -> int | None:
        """That of a bit-field, which is negative if it depends on a template parameter."""
        return int(clang.getFieldDeclBitWidth(self.cursor)) if self.holds("Cursor_isBitField") else None

    @cached
    def offset(self) -> int | None:
        """That of a field in its own record, if it is known and in whole bytes."""
        fields = self.parent.type.fields if self.parent and self.parent.type.has_unknown_part else []
        if self in fields and any(each.type.has_unknown_part for each in fields[: fields.index(self) + 1]):
            return None
        bits = clang.Cursor_getOffsetOfField(self.cursor)
        return None if bits < 0 or self.holds("Cursor_isBitField") else bits // 8
