"""libclang's types, whose properties are asked for late, and once."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rmacheck.frontends.c.syntax import kinds, native
from rmacheck.frontends.c.syntax.caching import cached
from rmacheck.frontends.c.syntax.kinds import TypeKind
from rmacheck.frontends.c.syntax.native import clang, take_text
from rmacheck.ir.expressions import DYNAMIC, INT, POINTER, Category, Type

if TYPE_CHECKING:
    from rmacheck.frontends.c.syntax.nodes import Node
    from rmacheck.frontends.c.syntax.tree import Tree

UNKNOWN_TYPE = "__rmacheck_unknown"  # stands in for each type whose declaration is missing

# Clang needs numbers for a missing constant and for the size of a missing type. They are so large that what is
# computed from them shows it: in a file with such names, no number of clang's from this one up is believed.
MADE_UP_NUMBER = 100_003
LEAST_DOUBTED = MADE_UP_NUMBER // 10

_COLLECT_FIELD = native.FieldVisitor(native.collect)


class CType:
    """A canonical type. libclang shows an array parameter with its written type, although it is a pointer."""

    def __init__(self, handle: native.Type, tree: Tree, *, is_doubted: bool = False) -> None:
        self.is_doubted = is_doubted  # clang's numbers for its bounds may be wrong
        self._handle = handle
        self._tree = tree
        self.kind: int = handle.kind
        self.is_array = self.kind in kinds.ARRAY_TYPES
        self.is_pointer = self.is_array or self.kind == TypeKind.POINTER
        self.is_reference = self.kind in kinds.REFERENCE_TYPES
        self.is_function = self.kind in kinds.FUNCTION_TYPES
        self.is_record = self.kind == TypeKind.RECORD

    @staticmethod
    def of(handle: native.Type, tree: Tree) -> CType:
        if (known := tree.types.get(handle.identity)) is None:
            canonical = clang.getCanonicalType(handle)
            known = tree.types[handle.identity] = tree.types.setdefault(canonical.identity, CType(canonical, tree))
        return known

    def doubted(self) -> CType:
        """A type of its own, since other arrays may really have these bounds."""
        return CType(self._handle, self._tree, is_doubted=True) if self.has_bounds else self

    @cached
    def has_bounds(self) -> bool:
        """Whether it is an array of fixed length, or points to one."""
        return (self.target if self.kind == TypeKind.POINTER else self).kind == TypeKind.FIXED_ARRAY

    def _derived(self, function: str, *arguments: int) -> CType:
        return CType.of(getattr(clang, function)(self._handle, *arguments), self._tree)

    @cached
    def name(self) -> str:
        return take_text(clang.getTypeSpelling(self._handle))

    @cached
    def is_const(self) -> bool:
        return bool(clang.isConstQualifiedType(self._handle))

    @cached
    def unqualified(self) -> CType:
        return self._derived("getUnqualifiedType") if self.kind and not self.is_doubted else self

    @cached
    def target(self) -> CType:
        """What a pointer or reference points to, or what an array holds."""
        target = self._derived("getElementType" if self.is_array else "getPointeeType")
        return target.doubted() if self.is_doubted else target

    @property
    def innermost(self) -> CType:
        return self.target.innermost if self.is_array else self

    @property
    def length(self) -> int | None:
        is_fixed = self.kind == TypeKind.FIXED_ARRAY and not self.is_doubted
        return self._tree.believed(clang.getArraySize(self._handle)) if is_fixed else None

    @cached
    def result(self) -> CType:
        return self._derived("getResultType")

    @cached
    def parameters(self) -> list[CType]:
        return [self._derived("getArgType", index) for index in range(clang.getNumArgTypes(self._handle))]

    @property
    def template_arguments(self) -> list[CType]:
        count = clang.Type_getNumTemplateArguments(self._handle)
        return [self._derived("Type_getTemplateArgumentAsType", index) for index in range(count)]

    @cached
    def declaration(self) -> Node | None:
        cursor = clang.getTypeDeclaration(self._handle)
        return None if cursor.kind in kinds.INVALID_KINDS else self._tree.root.wrap(cursor)

    @cached
    def fields(self) -> list[Node]:
        cursors: list[native.Cursor] = []
        if self.is_record:
            clang.Type_visitFields(self._handle, _COLLECT_FIELD, cursors)
        return [self._tree.root.wrap(cursor) for cursor in cursors]

    @cached
    def is_unknown(self) -> bool:
        return self.kind in (TypeKind.ENUM, TypeKind.RECORD) and self.unqualified.name.endswith(UNKNOWN_TYPE)

    @cached
    def is_handle(self) -> bool:
        return self.kind == TypeKind.UNEXPOSED and "_BitInt(" in self.name and "<" not in self.name

    @cached
    def has_unknown_part(self) -> bool:
        """Whether it is or holds a type whose size is made up."""
        if self.is_array:
            return self.target.has_unknown_part or (self.kind == TypeKind.FIXED_ARRAY and self.length is None)
        may_hold_one = self._tree.is_patched or self._tree.has_unknown_bound is not None
        return self.is_unknown or (may_hold_one and any(each.type.has_unknown_part for each in self.fields))

    @cached
    def is_object(self) -> bool:
        """Whether this is a class whose objects cannot be moved as plain bytes, and so are passed by address."""
        return self.is_record and not self.is_unknown and not clang.isPODType(self._handle)

    @cached
    def size(self) -> int | None:
        if self.is_array:
            return None if self.length is None or self.target.size is None else self.length * self.target.size
        if self.is_reference:
            return POINTER.size
        if self.is_handle:
            return INT.size
        is_broken = self.is_record and self.declaration and self.declaration.holds("isInvalidDeclaration")
        if is_broken or self.has_unknown_part:
            return None
        # libclang crashes when asked for the size of some placeholder types.
        is_sized = TypeKind.BOOL <= self.kind <= TypeKind.NULL_POINTER or self.kind in kinds.FLOATING_TYPES
        size = clang.Type_getSizeOf(self._handle) if is_sized or self.kind >= TypeKind.COMPLEX else -1
        return size if size >= 0 else None

    @property
    def alignment(self) -> int:
        return max(int(clang.Type_getAlignOf(self._handle)), 1) if self.size else 1

    @property
    def is_unsigned(self) -> bool:
        if self.kind == TypeKind.ENUM and self.declaration:
            return CType.of(clang.getEnumDeclIntegerType(self.declaration.cursor), self._tree).is_unsigned
        return self.kind in kinds.UNSIGNED_TYPES

    @cached
    def ir(self) -> Type:
        """The type of a value, in which an array or a function is its address."""
        if self.is_pointer or self.is_reference or self.is_function or self.kind in kinds.OTHER_ADDRESSES:
            return POINTER
        if self.is_record and not self.is_unknown:
            return Type(Category.AGGREGATE, self.size or 1)
        if not self.size:
            return DYNAMIC
        if self.kind == TypeKind.ATOMIC:
            return self._derived("Type_getValueType").ir
        if self.kind in kinds.UNSIGNED_TYPES or (self.size != INT.size and self.is_unsigned):
            return Type(Category.UNSIGNED, self.size)
        is_integer = self.kind in kinds.SIGNED_TYPES or self.kind == TypeKind.ENUM or self.is_handle
        return Type(Category.INTEGER if is_integer else Category.FLOAT, self.size)
