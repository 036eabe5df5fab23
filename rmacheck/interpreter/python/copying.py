"""Copies of objects, as `copy` and `pickle` make them."""

from __future__ import annotations

from dataclasses import replace

from rmacheck.interpreter.python import arrays, calls, dictionaries, dtypes, unseen
from rmacheck.interpreter.python.objects import NONE, Collection, Dictionary, External, Instance, Object, type_name
from rmacheck.interpreter.python.runtime import Python, native
from rmacheck.interpreter.values import Steps, Value

_DEEPEST = 8
_HOOKS = "__copy__ __deepcopy__ __del__ __getstate__ __new__ __reduce__ __reduce_ex__ __setstate__"


def _is_data(value: Value) -> bool:
    """Whether a copy has just its attributes, with no code of the program's in between."""
    return isinstance(value, Instance) and not value.is_open and not any(map(value.cls.find, _HOOKS.split()))


def _is_constant(value: Value) -> bool:
    return not isinstance(value, Object) or value is NONE or isinstance(value, External | dtypes.DType)


def can_copy(py: Python, value: Value) -> bool:
    plain = arrays.Array | arrays.Allocation | Collection | Dictionary
    return all(_is_constant(each) or isinstance(each, plain) or _is_data(each) for each in py.heap.reach([value]))


def copied(py: Python, whole: Value, text: str = "", *, is_received: bool = False) -> Value:
    copies: dict[Value, Value] = {}

    def copy(value: Value, depth: int) -> Value:
        if _is_constant(value):
            return value
        if value not in copies:
            copies[value] = py.unknown()  # for an object that holds itself
            if depth < _DEEPEST and (made := make(value, depth + 1)):
                copies[value] = made
        return copies[value]

    def make(value: Value, depth: int) -> Object | None:
        if isinstance(value, arrays.Array):
            return arrays.copy_of(py, value, text)
        if isinstance(value, Collection):
            py.rank.world.steps += len(value.items)
            items = [copy(item, depth) for item in value.items[: arrays.MOST_KEPT]]
            is_exact = value.is_exact and len(items) == len(value.items)
            return Collection(value.kind, items, py.heap.now(), is_exact=is_exact, most=value.most)
        if isinstance(value, Dictionary):
            made = dictionaries.dictionary_of(py, ((key, copy(item, depth)) for key, item in value.entries.values()))
            made.is_exact &= value.is_exact
            made.factory = value.factory
            return made
        if not isinstance(value, Instance) or not _is_data(value):
            return None
        cls = py.classes.get(value.cls.name, value.cls) if is_received else value.cls
        if is_received and cls.name not in py.classes and not (cls.is_tuple or cls.is_record):
            return None  # the sender's class has that rank's variables
        fields = {name: copy(item, depth) for name, item in value.attributes.items()}
        return replace(value, cls=cls, born=py.heap.now(), attributes=fields)

    return copy(whole, 0)


@native("copy", "deepcopy")
def _deep_copy(py: Python, x: Value) -> Value:
    if can_copy(py, x):
        return copied(py, x, py.arguments.texts.get(0, ""))
    return unseen.hand_over(py, [x], "it is given to `deepcopy`")


@native("copy", "copy")
def _shallow_copy(py: Python, x: Value) -> Steps[Value]:
    if type_name(x) in ("ndarray", "bytearray", "list", "set", "dict"):
        return (yield from calls.apply(py, External(f"{type_name(x)}.copy"), x))
    if isinstance(x, Instance) and _is_data(x):
        return replace(x, born=py.heap.now(), attributes=dict(x.attributes))
    return unseen.hand_over(py, [x], "it is given to `copy`")


@native("pickle", "dump dumps")
def _dump(py: Python, obj: Value, *rest: Value, **options: Value) -> Value:
    """It reads the arrays inside an object too."""
    if isinstance(obj, Object) and can_copy(py, obj):
        obj = py.tuple_of(*(each for each in py.heap.reach([obj]) if isinstance(each, arrays.Array)))
    return unseen.call_unknown(py, External(py.native_name), replace(py.arguments, positional=[obj, *rest]))
