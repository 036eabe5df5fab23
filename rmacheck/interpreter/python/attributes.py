"""Attributes of every kind of object, and classes."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple, TypeGuard

from rmacheck.api.mpi4py import WINDOW_CONSTRUCTORS
from rmacheck.interpreter.python import (
    aliases,
    calls,
    dtypes,
    enumerations,
    handles,
    hooks,
    indexing,
    modules,
    records,
    subclasses,
    unseen,
)
from rmacheck.interpreter.python.arrays import Array
from rmacheck.interpreter.python.objects import (
    NONE,
    Class,
    Collection,
    Descriptor,
    External,
    Function,
    Instance,
    Module,
    Namespace,
    Partial,
    Super,
    Wrapper,
    type_name,
)
from rmacheck.interpreter.python.runtime import NATIVES, Arguments, Python, intrinsic, native
from rmacheck.interpreter.symbols import sole_unknown
from rmacheck.interpreter.values import Steps, Value

_WHOLE_ARRAY_METHODS = frozenset(("all", "any", "astype", "copy", "fill", "max", "mean", "min", "sum", "tolist"))


class _Attribute(NamedTuple):
    owner: Namespace
    name: str

    def get(self) -> Value | None:
        return self.owner.attributes.get(self.name)

    def put(self, value: Value) -> None:
        self.owner.attributes[self.name] = value


@intrinsic("getattr")
def _get_quickly(py: Python, owner: Value, name: str) -> Steps[Value] | Value:
    if type(owner) is Instance and name in owner.attributes and not owner.cls.find("__getattribute__"):
        if py.ahead_since:
            py.note_read((owner, name))
        return owner.attributes[name]
    return get(py, owner, name)


def get(py: Python, owner: Value, name: str) -> Steps[Value]:
    if unseen.is_unknown(owner):
        if name[0].isupper() or _may_be_instance(owner):
            py.rank.insist_on(owner)
        owner = handles.from_outside(py, owner, name) or owner
        # Other attributes of a buffer say what kind of object it is, which is still not known.
        owner = unseen.as_used(py, owner) if name in _WHOLE_ARRAY_METHODS else owner
    found = yield from find(py, owner, name)
    if found is not None:
        return found
    if unseen.is_unknown(owner):
        return unseen.load(py, owner, name)
    is_input = isinstance(owner, Instance) and owner.is_input
    sharing = [owner] if type_name(owner) == "ndarray" else []  # such as `real`, which is a view
    value = py.symbols.named((owner, name), is_input=True) if is_input else py.unknown(sharing)
    py.origins[value] = owner, name
    if isinstance(owner, Instance):
        owner.attributes[name] = value
    return value


@intrinsic("window_method")
def _window_method(py: Python, owner: Value, name: str) -> Steps[Value]:
    """The source shows that the owner is a window, or the class of windows."""
    py.result_name = py.text()
    py.rank.insist_on(owner)
    if unseen.is_unknown(owner):
        is_class = name in WINDOW_CONSTRUCTORS or py.origins.get(owner, (0, ""))[1] == "Win"
        owner = External(handles.WIN) if is_class else handles.adopt(py, owner, handles.WIN)
    return (yield from get(py, owner, name))


def _may_be_instance(value: Value) -> bool:
    symbol = sole_unknown(value)
    return symbol is not None and any(isinstance(each, Instance | handles.Handle) for each in symbol.candidates)


def find(py: Python, owner: Value, name: str) -> Steps[Value | None]:
    """None if the object is not known to have the attribute."""
    if isinstance(owner, Namespace):
        py.note_read((owner, name))
    match owner:
        case Instance():
            return (yield from hooks.look_up(py, owner, name))
        case Class(metaclass=Class() as metaclass) if metaclass.find("__getattribute__"):
            return None
        case Class():
            found = owner.name.rpartition(":")[2].rpartition(".")[2] if name == "__name__" else owner.find(name)
            if found is None and owner.metaclass and (found := owner.metaclass.find(name)) is not None:
                return Partial(found, [owner]) if isinstance(found, Function) else found
            return None if found is None else (yield from _bound(py, found, None, owner))
        case Super():
            return (yield from _of_base(py, owner, name))
        case Module():
            return (yield from modules.variable(py, owner, name))
        case External():
            return (yield from external(py, f"{owner.name}.{name}"))
        case Array(extension=Instance() as extension) if name in extension.attributes:
            return extension.attributes[name]
        case Array(extension=Instance(cls=cls)) if (found := cls.find(name)) is not None:
            return (yield from _bound(py, found, owner, cls))
    key = f"{type_name(owner)}.{name}"
    if key not in NATIVES:
        return indexing.get(py, owner, name, py.text()) if _is_field(owner, name) else None
    if NATIVES[key].is_attribute:
        return (yield from NATIVES[key].run(py, Arguments([owner], texts={0: py.text().rpartition(".")[0]})))
    return Partial(External(key), [owner])


def _is_field(owner: Value, name: str) -> TypeGuard[Array]:
    """A record array has its fields as attributes."""
    return isinstance(owner, Array) and any(each.name == name for each in owner.dtype.fields or ())


def external(py: Python, name: str) -> Steps[Value]:
    name = dtypes.ALIASES.get(name) or handles.canonical_name(name)
    if name in NATIVES and NATIVES[name].is_attribute and NATIVES[name].accepts(Arguments()):
        return (yield from NATIVES[name].run(py, Arguments()))
    return External(name)


def of_instance(py: Python, instance: Instance, name: str) -> Steps[Value | None]:
    """What `object` finds."""
    if name in instance.attributes:
        return instance.attributes[name]
    if name == "__class__":
        return instance.cls
    if name == "__dict__":
        return records.Variables(instance)
    found = instance.cls.find(name)
    if found is None:
        if name in ("addCleanup", "doCleanups", "subTest"):
            return External(f"unittest.TestCase.{name}")
        if f"NamedTuple.{name}" in NATIVES and instance.cls.is_tuple:
            return Partial(External(f"NamedTuple.{name}"), [instance])
        return None
    if instance.is_open and not isinstance(found, Function | Wrapper | Descriptor | Class):
        return None  # the class's value may be just a default
    if py.mode == "life" and _is_placeholder(found):
        return None  # the caller may use a subclass that sets it
    if isinstance(found, Instance) and found.cls.find("__get__"):
        return None
    value = yield from _bound(py, found, instance, instance.cls)
    if isinstance(found, Descriptor) and found.kind == "cached_property":
        instance.attributes[name] = value
    return value


def _is_placeholder(value: Value) -> bool:
    if isinstance(value, Collection):
        return value.kind == "tuple" and value.truth() is False
    return type(value) is int and value == 0


def _of_base(py: Python, proxy: Super, name: str) -> Steps[Value | None]:
    receiver = proxy.receiver
    if isinstance(receiver, Array):
        return (yield from get(py, replace(receiver, extension=None), name))
    cls = receiver.cls if isinstance(receiver, Instance) else receiver
    if not isinstance(cls, Class):
        return None
    if name == "__call__" and cls is receiver and cls.metaclass:
        return Partial(External("rmacheck.construct"), [cls])
    if (found := cls.find(name, after=proxy.after)) is not None:
        return (yield from _bound(py, found, receiver if isinstance(receiver, Instance) else None, cls))
    if name in ("__getattribute__", "__setattr__", "__delattr__"):
        return Partial(External(f"builtins.object.{name}"), [receiver])
    if name == "__new__" and subclasses.can_be_made(cls):
        return External("numpy.ndarray.__new__" if subclasses.is_array_class(cls) else "builtins.object.__new__")
    return External("rmacheck.nothing") if all(map(calls.is_inert, cls.foreign_bases())) else None


def _bound(py: Python, found: Value, instance: Instance | Array | None, cls: Class) -> Steps[Value]:
    match found:
        case Descriptor(kind="staticmethod"):
            return found.function
        case Descriptor(kind="classmethod"):
            return Partial(found.function, [cls])
        case Descriptor() if instance:
            return (yield from calls.apply(py, found.function, instance))
    return Partial(found, [instance]) if instance and isinstance(found, Function | Wrapper) else found


def special(value: Value, name: str) -> Value | None:
    """The method by which an object takes part in an operator or statement."""
    if isinstance(value, Instance):
        found = value.cls.find(name)
        return None if found is None else Partial(found, [value])
    key = f"{type_name(value)}.{name}"
    return Partial(External(key), [value]) if key in NATIVES else None


@intrinsic("setattr")
def put(py: Python, owner: Value, name: str, value: Value) -> Steps[Value]:
    if isinstance(owner, Instance) and isinstance(hook := owner.cls.find("__setattr__"), Function):
        return calls.apply(py, hook, owner, name, value)
    return put_plainly(py, owner, name, value)


def put_plainly(py: Python, owner: Value, name: str, value: Value) -> Steps[Value]:
    found = owner.cls.find(name) if isinstance(owner, Instance) else None
    if isinstance(owner, Class) and value is enumerations.AUTO:
        value = enumerations.next_value(owner, name)
    if isinstance(found, Descriptor) and found.setter:
        yield from calls.apply(py, found.setter, owner, value)
    elif isinstance(found, Instance) and (hook := special(found, "__set__")):
        yield from calls.apply(py, hook, owner, value)
    elif isinstance(owner, Namespace):
        old = owner.attributes.get(name, py.unknown() if owner.is_open else found)
        if old is not None and py.heap.doubt is None:
            py.heap.reassigned[_Attribute(owner, name)] = py.heap.now()
        owner.attributes[name] = py.replacing(old, value, owner.born, (owner, name))
    elif isinstance(owner, Module):
        yield from modules.assign(py, owner, name, value)
    elif setter := special(owner, f"{name}="):
        yield from calls.call(py, setter, Arguments([value], callee_text=py.text()))
    elif isinstance(owner, Array) and owner.extension:
        yield from put(py, owner.extension, name, value)
    elif _is_field(owner, name):
        indexing.put(py, owner, name, value, py.text())
    else:
        py.rank.insist_on(owner)
        if unseen.is_unknown(owner):
            aliases.set_attribute(py, owner, name, value)
        unseen.store(py, owner, name, value)
    return NONE


@intrinsic("delattr")
@native("builtins", "delattr")
def _delete(py: Python, owner: Value, name: Value) -> Steps[Value] | None:
    if isinstance(owner, Instance) and (hook := special(owner, "__delattr__")):
        return calls.apply(py, hook, name)
    _delete_plainly(py, owner, name)
    return None


@native("builtins.object", "__delattr__")
def _delete_plainly(py: Python, owner: Value, name: Value) -> None:
    if isinstance(owner, Namespace) and isinstance(name, str) and not py.is_in_doubt(owner.born):
        owner.attributes.pop(name, None)


@intrinsic("class")
def _class(py: Python, name: str, *bases: Value) -> Value:
    inherited = (base.metaclass for base in bases if isinstance(base, Class) and base.metaclass)
    py.classes[name] = Class(name=name, bases=bases, born=py.heap.now(), metaclass=next(inherited, None))
    return py.classes[name]


@intrinsic("metaclass")
def _metaclass(py: Python, cls: Value, metaclass: Value) -> None:
    if isinstance(cls, Class) and isinstance(metaclass, Class):
        cls.metaclass = metaclass


@intrinsic("class_named")
def class_named(py: Python, name: str) -> Class:
    """A class whose definition has not run, as in a function that was not called, is empty."""
    return py.classes.get(name) or Class(name=name, bases=[py.unknown()], born=0)


@intrinsic("class_variable")
def _class_variable(py: Python, cls: Class, name: str) -> Value | None:
    return cls.attributes.get(name) if isinstance(cls, Class) else None


@intrinsic("field")
def _field(py: Python, cls: Value, name: str) -> None:
    if isinstance(cls, Class):
        cls.fields.append(name)


@intrinsic("super")
def proxy_of_bases(py: Python, name: str, receiver: Value) -> Value:
    return Super(class_named(py, name), receiver)
