"""The members and bases of classes, which libclang does not list for an instance of a template."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

from rmacheck.frontends.c.syntax import kinds
from rmacheck.frontends.c.syntax.kinds import Kind
from rmacheck.frontends.c.syntax.nodes import Node
from rmacheck.frontends.c.syntax.tree import Tree
from rmacheck.frontends.c.syntax.types import CType
from rmacheck.ir.expressions import POINTER

_CONTAINERS = kinds.CLASSES | {Kind.NAMESPACE, Kind.LINKAGE_BLOCK, Kind.UNEXPOSED_DECLARATION, Kind.FRIEND}


class Base(NamedTuple):
    type: CType
    offset: int | None  # None for a virtual base with data, whose place depends on the whole object


def declarations_in(container: Node, is_wanted: Callable[[Node], bool]) -> Iterator[Node]:
    """What is declared outside function bodies."""
    for child in filter(is_wanted, container.children):
        yield child
        if child.kind in _CONTAINERS:
            yield from declarations_in(child, is_wanted)


class Classes:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._bases: dict[CType, list[Base]] = {}
        self._methods: dict[Node, list[Node]] = {}

    @cached_property
    def _instantiated(self) -> dict[Node, list[Node]]:
        """The methods that the file uses, of each instance."""
        methods = defaultdict(list)
        for node in self._tree.root.children:
            if node.kind in kinds.METHODS and node.parent and node.parent.template:
                methods[node.parent].append(node)
        return dict(methods)

    def methods(self, record: Node | None) -> list[Node]:
        """Those that the user wrote. The compiler's own have no body to lower."""
        if record is None:
            return []
        if record not in self._methods:
            members = dict.fromkeys([*record.children, *self._instantiated.get(record, ())])
            self._methods[record] = [
                each for each in members if each.kind in kinds.FUNCTIONS and not is_generated(each)
            ]
        return self._methods[record]

    def defined_elsewhere(self, record: CType) -> list[Node]:
        """The methods of an instance's template that another file defines. The instance has no node for them."""
        if record.declaration is None or (pattern := _pattern(record.declaration)) is record.declaration:
            return []
        return [each for each in self.methods(pattern) if each.definition is None]

    def destructor(self, record: CType) -> Node | None:
        methods = (*self.methods(record.declaration), *self.defined_elsewhere(record))
        return next((each for each in methods if each.kind == Kind.DESTRUCTOR), None)

    def constructor(self, record: CType, flavor: str) -> Node | None:
        """`flavor` is `Default`, `Copy` or `Move`."""
        methods = self.methods(record.declaration)
        return next((each for each in methods if each.holds(f"CXXConstructor_is{flavor}Constructor")), None)

    def parts(self, record: CType) -> list[CType]:
        fields = [] if is_union(record) else record.fields
        return [*(base.type for base in self.bases(record)), *(field.type.innermost for field in fields)]

    def needs_destruction(self, ctype: CType) -> bool:
        record = ctype.innermost
        return record.is_object and bool(
            self.destructor(record) or any(map(self.needs_destruction, self.parts(record)))
        )

    def is_assigned_as_bytes(self, record: CType) -> bool:
        """Or else part by part: one has an `operator=`, or there is a table pointer, which has to stay."""
        if not record.is_object:
            return True
        has_own = any(each.name == "operator=" for each in self.methods(record.declaration))
        is_special = has_own or self.destructor(record) or self._has_table(record)
        return not is_special and all(map(self.is_assigned_as_bytes, self.parts(record)))

    def is_polymorphic(self, record: CType) -> bool:
        declaration = record.declaration
        methods = [*declaration.children, *_pattern(declaration).children] if declaration else []
        inherits = any(self.is_polymorphic(base.type) for base in self.bases(record))
        return inherits or any(method.holds("CXXMethod_isVirtual") for method in methods)

    def find_base(self, derived: CType, base: CType) -> Base | None:
        if derived.declaration is base.declaration:
            return Base(base, 0)
        return next((each for each in self.ancestors(derived) if each.type.declaration is base.declaration), None)

    def ancestors(self, record: CType) -> Iterator[Base]:
        for base in self.bases(record):
            yield base
            for each in self.ancestors(base.type):
                yield Base(each.type, None if base.offset is None or each.offset is None else base.offset + each.offset)

    def bases(self, record: CType) -> list[Base]:
        if record not in self._bases:
            self._bases[record] = []  # a broken class may name itself as its base
            is_virtual = {
                base: each.holds("isVirtualBase")
                for each in _written_bases(record)
                if (base := each.type if each.type.is_record else self._substitute(each.type, record))
                and not base.is_unknown
            }
            self._bases[record] = self._lay_out(is_virtual, record)
        return self._bases[record]

    def has_diamond(self, record: CType) -> bool:
        classes = (record, *(base.type for base in self.ancestors(record)))
        shared = [base.type for each in classes for base in _written_bases(each) if base.holds("isVirtualBase")]
        return len(set(shared)) < len(shared)

    def _has_table(self, record: CType) -> bool:
        inherits = any(self._has_table(base.type) for base in self.bases(record))
        is_virtual = any(each.holds("isVirtualBase") for each in _written_bases(record))
        return inherits or is_virtual or self.is_polymorphic(record)

    def _has_data(self, record: CType) -> bool:
        return bool(record.fields) or any(each.type.fields for each in self.ancestors(record))

    def _lay_out(self, bases: dict[CType, bool], record: CType) -> list[Base]:
        """As the Itanium ABI does: the first base with a table pointer, or else its own, comes first."""
        apart = [base for base, is_virtual in bases.items() if is_virtual and self._has_data(base)]
        primary = next((base for base in bases if base not in apart and self._has_table(base)), None)
        end = self._data_size(primary) if primary else POINTER.size * self._has_table(record)
        placed = []
        for base in bases:
            offset = None if base in apart else 0
            if base is not primary and base not in apart and (size := self._data_size(base)):
                offset = -(-end // base.alignment) * base.alignment
                end = offset + size
            placed.append(Base(base, offset))
        return placed

    def _data_size(self, record: CType) -> int:
        if record.fields and not record.is_object:
            return record.size or 0
        ends = [(field.offset or 0) + (field.type.size or 0) for field in record.fields]
        ends += (base.offset + self._data_size(base.type) for base in self.bases(record) if base.offset is not None)
        return max([*ends, POINTER.size * self._has_table(record)])

    def _substitute(self, written: CType, instance: CType) -> CType | None:
        """The class that a base which depends on template parameters is in one instance."""
        if instance.declaration is None or not instance.is_record:
            return None
        parameters = [
            each for each in _pattern(instance.declaration).children if each.kind in kinds.TEMPLATE_PARAMETERS
        ]
        actual = dict(zip((parameter.type for parameter in parameters), instance.template_arguments, strict=False))
        if written in actual:
            return actual[written] if actual[written].is_record else None
        wanted = [actual.get(argument, argument) for argument in written.template_arguments]
        name = written.name.partition("<")[0].rpartition("::")[2]
        candidates = [each.type for each in self._instantiated if each.name == name and each.type is not instance]
        if not candidates:  # it has no method in use, and shows only where the instance is converted to it
            nodes = (node for method in self._instantiated.get(instance.declaration, ()) for node in method.walk())
            types = {(node.type.target if node.type.is_pointer else node.type).unqualified for node in nodes}
            candidates = [
                each
                for each in types
                if each.is_record and each.declaration and each.declaration.name == name and each is not instance
            ]
        exact = [each for each in candidates if each.template_arguments == wanted]
        return (exact or candidates)[0] if len(exact or candidates) == 1 else None


def is_generated(method: Node) -> bool:
    """Whether the compiler supplies a special member, asked to or not."""
    return (method.definition or method).holds("CXXMethod_isDefaulted") or method.holds("CXXMethod_isDeleted")


def is_union(record: CType) -> bool:
    return record.declaration is not None and record.declaration.kind == Kind.UNION


def _written_bases(record: CType) -> list[Node]:
    children = _pattern(record.declaration).children if record.declaration else []
    return [child for child in children if child.kind == Kind.BASE]


def _pattern(record: Node) -> Node:
    """The text of a class: its own, or that of its template."""
    if record.template is None or any(
        child.kind <= Kind.PARTIAL_SPECIALIZATION or child.kind == Kind.BASE for child in record.children
    ):
        return record
    return record.template.definition or record.template
