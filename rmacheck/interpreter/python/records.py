"""Objects that are made of named fields: data classes, named tuples and namespaces."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from rmacheck.interpreter.python import attributes, calls, copying, dictionaries, program_inputs, unseen
from rmacheck.interpreter.python.objects import (
    NONE,
    Class,
    Collection,
    Dictionary,
    External,
    Function,
    Instance,
    Object,
    exact_items,
)
from rmacheck.interpreter.python.runtime import Arguments, Python, native
from rmacheck.interpreter.values import Steps, Value
from rmacheck.model.numbers import Affine


@dataclass(eq=False)
class Field(Object):
    default: Value | None
    factory: Value | None
    is_parameter: bool
    is_keyword: bool


@dataclass(eq=False)
class Variables(Object):
    """The `__dict__` of an object."""

    kind = "__dict__"
    owner: Instance

    def holds(self) -> Iterable[Value]:
        return [self.owner]


@native("dataclasses", "dataclass")
def _data_class(py: Python, cls: Value = NONE, **options: Value) -> Value:
    if not isinstance(cls, Class):
        return External("dataclasses.dataclass")
    cls.is_record = True
    return cls


@native("dataclasses", "field")
def _field(
    py: Python, *, default: Value | None = None, default_factory: Value | None = None, init: Value = 1, **options: Value
) -> Value:
    return Field(default, default_factory, init != 0, options.get("kw_only", 0) != 0)


def _is_parameter(declared: Value | None) -> bool:
    return not isinstance(declared, Field) or declared.is_parameter


def initialize(py: Python, instance: Instance, arguments: Arguments) -> Steps[None]:
    declared = {name: instance.cls.find(name) for name in instance.cls.all_fields()}
    parameters = [name for name, each in declared.items() if _is_parameter(each)]
    parameters.sort(key=lambda name: isinstance(each := declared[name], Field) and each.is_keyword)
    given = instance.attributes = dict(zip(parameters, arguments.positional, strict=False)) | dict(arguments.keywords)
    for name, field in declared.items():
        if name in given:
            continue
        if arguments.spread and name in parameters:
            default = field.default if isinstance(field, Field) else field
            given[name] = program_inputs.spread_item(py, arguments, name, default)
        elif isinstance(field, Field) and field.factory is not None:
            given[name] = yield from calls.apply(py, field.factory)
        elif isinstance(field, Field):
            given[name] = py.unknown() if field.default is None else field.default
    if instance.cls.is_record and isinstance(instance.cls.find("__setattr__"), Function):
        instance.attributes = {}
        for name in declared:
            if (value := given.get(name, declared[name])) is not None:
                yield from attributes.put(py, instance, name, value)
    if finisher := attributes.special(instance, "__post_init__"):
        yield from calls.apply(py, finisher)


@native("collections", "namedtuple")
def _named_tuple(py: Python, typename: Value, field_names: Value) -> Value | None:
    names = field_names.replace(",", " ").split() if isinstance(field_names, str) else exact_items(field_names) or []
    fields = [name for name in names if isinstance(name, str)]
    if not fields or len(fields) < len(names):
        return None
    return Class(name=str(typename), bases=[External("typing.NamedTuple")], born=py.heap.now(), fields=fields)


def as_tuple(py: Python, record: Instance) -> Collection:
    values = (record.attributes.get(name, record.cls.find(name)) for name in record.cls.all_fields())
    return py.tuple_of(*(py.unknown([record]) if each is None or record.is_open else each for each in values))


@native("dataclasses", "fields")
def _declared(py: Python, record: Value) -> Value | None:
    cls = record.cls if isinstance(record, Instance) else record
    if not isinstance(cls, Class) or not all(map(calls.is_inert, cls.foreign_bases())):
        return None
    fields = py.tuple_of()
    for name in cls.all_fields():
        default = found.default if isinstance(found := cls.find(name), Field) else found
        known = {"name": name, "default": External("dataclasses.MISSING") if default is None else default}
        fields.items.append(Instance(cls=_plain_class(py), born=py.heap.now(), attributes=known, is_open=True))
    return fields


def _plain_class(py: Python) -> Class:
    return Class(name="SimpleNamespace", bases=[], born=py.heap.now(), is_record=True)


@native("types", "SimpleNamespace", takes_any=True)
@native("argparse", "Namespace", takes_any=True)
def _namespace(py: Python, /, *sources: Value, **values: Value) -> Value:
    others = [*sources, *py.arguments.spread]
    if len(others) == 1 and not values and isinstance(others[0], Affine) and others[0] in py.documents:
        return others[0]  # its attributes are inputs, as its items are
    return Instance(cls=_plain_class(py), born=py.heap.now(), attributes=values, strays=others, is_open=bool(others))


def _fields(py: Python, record: Value) -> dict[str, Value] | None:
    if not isinstance(record, Instance) or record.is_open or record.cls.find("__getattribute__"):
        return None
    return dict(zip(record.cls.all_fields(), as_tuple(py, record).items, strict=True))


@native("dataclasses", "replace")
@native("NamedTuple", "_replace")
def _replace(py: Python, record: Value, /, **changes: Value) -> Steps[Value]:
    fields = _fields(py, record)
    if fields is None or not isinstance(record, Instance):
        return unseen.hand_over(py, [record, *changes.values()], "it is given to `replace`")
    kept = {name: value for name, value in fields.items() if _is_parameter(record.cls.find(name))}
    return (yield from calls.call(py, record.cls, Arguments(keywords=kept | changes)))


@native("dataclasses", "asdict astuple")
@native("NamedTuple", "_asdict")
def _converted(py: Python, record: Value) -> Value:
    """Those of `dataclasses` make deep copies, and convert the records within too."""
    fields = _fields(py, record)
    if fields is not None and py.native_name.startswith("dataclasses."):
        is_flat = not any(isinstance(each, Instance) for each in py.heap.reach(fields.values()))
        is_known = is_flat and copying.can_copy(py, record)
        fields = {name: copying.copied(py, each) for name, each in fields.items()} if is_known else None
    if fields is None:
        return unseen.hand_over(py, [record], f"it is given to `{py.native_name}`")
    if py.native_name.endswith("tuple"):
        return py.tuple_of(*fields.values())
    return dictionaries.dictionary_of(py, fields.items())


@native("builtins", "vars")
def _variables(py: Python, owner: Value) -> Value | None:
    if program_inputs.is_command_line(py, owner):
        return owner  # its items are its attributes
    return Variables(owner) if isinstance(owner, Instance) else None


@native("__dict__", "__getitem__")
def _variable(py: Python, variables: Variables, name: Value) -> Steps[Value] | Value | None:
    owner = variables.owner
    if owner.cls.find("__getattribute__"):
        return owner.attributes.get(name) if isinstance(name, str) else None
    return attributes.get(py, owner, name) if isinstance(name, str) and name else None


@native("__dict__", "__setitem__")
def _set_variable(py: Python, variables: Variables, name: Value, value: Value) -> Steps[Value]:
    if isinstance(name, str):
        return (yield from attributes.put_plainly(py, variables.owner, name, value))
    return unseen.hand_over(py, [variables, value], "it is stored under a name that is not known")


@native("__dict__", "update")
def _update(py: Python, variables: Variables, source: Value = NONE, /, **named: Value) -> Steps[Value]:
    pairs: list[tuple[Value, Value]] = [*named.items()]
    if isinstance(source, Dictionary) and source.is_exact:
        pairs[:0] = source.entries.values()
    elif source is not NONE:
        pairs.insert(0, (NONE, source))
    for name, value in pairs:
        yield from _set_variable(py, variables, name, value)
    return NONE
