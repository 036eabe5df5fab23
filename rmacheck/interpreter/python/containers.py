"""Lists, tuples, sets and dictionaries, and subscripts in general."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence

from rmacheck.interpreter.python import attributes, calls, iteration, operators, records, unseen
from rmacheck.interpreter.python.objects import (
    NONE,
    Collection,
    Dictionary,
    External,
    Instance,
    Object,
    Series,
    Slice,
    exact_items,
)
from rmacheck.interpreter.python.runtime import MOST_ITEMS, Arguments, Python, as_number, intrinsic, native
from rmacheck.interpreter.symbols import settled
from rmacheck.interpreter.values import Steps, Value
from rmacheck.model.numbers import Affine


def key_of(value: Value) -> Hashable | None:
    """What is equal for equal values; None if it cannot be told which others the value equals."""
    value = settled(value)
    if isinstance(value, Collection):
        keys = tuple(map(key_of, value.items))
        return keys if value.is_exact and None not in keys else None
    if isinstance(value, Instance) and value.cls.find("__eq__"):
        return None
    return value.key() if isinstance(value, Object) else value if isinstance(value, int | float | str) else None


def collection_of(py: Python, kind: str, items: Sequence[Value]) -> Collection:
    collection = py.sequence(kind, () if kind == "set" else items)
    for item in items if kind == "set" else ():
        append(py, collection, item)
    return collection


def item_at(py: Python, items: Sequence[Value], index: Value) -> Value:
    index = settled(index)
    if isinstance(index, int) and -len(items) <= index < len(items):
        return items[index]
    if items and all(item is items[0] for item in items):
        return items[0]
    return py.unknown(items)


@intrinsic("display")
def _display(py: Python, kind: str, shape: str, *values: Value) -> Steps[Value]:
    texts = py.texts
    spread = yield from calls.spread(py, shape, values, ())
    collection = collection_of(py, kind, spread.values())
    collection.is_exact &= not spread.spread
    collection.texts = () if "*" in shape else texts
    return collection


@intrinsic("slice")
@native("builtins", "slice")
def _slice(py: Python, first: Value, stop: Value | None = None, step: Value = NONE) -> Value:
    return Slice(NONE, first, NONE) if stop is None else Slice(first, stop, step)


def _concrete(part: Slice) -> slice | None:
    ends = [None if end is NONE else settled(end) for end in (part.start, part.stop, part.step)]
    return slice(*ends) if all(isinstance(end, int | None) for end in ends) and ends[2] != 0 else None


def _name_of(index: Value) -> str:
    """An item of an unknown object is kept like an attribute."""
    index = settled(index)
    return f"[{index!r}]" if isinstance(index, int | str | Affine) else f"[{id(index)}]"


@intrinsic("getitem")
def get_item(py: Python, owner: Value, index: Value) -> Steps[Value | None]:
    if method := attributes.special(owner, "__getitem__"):
        return (yield from calls.call(py, method, Arguments([index], texts={-1: py.text()})))
    if isinstance(owner, Series) and (at := as_number(index)) is not None:
        return (yield from owner.item(owner.count + at if isinstance(at, int) and at < 0 else at))
    if isinstance(owner, Instance) and owner.cls.is_tuple:
        return _sequence_item(py, records.as_tuple(py, owner), index)
    if owner == External("os.environ"):
        return unseen.environment_variable(py, index)
    if owner == External("numpy.s_"):
        return index
    if isinstance(owner, External) and not owner.name.startswith(("sys.", "os.")):
        return owner  # a generic type
    py.rank.insist_on(owner)
    return unseen.load(py, py.plain(owner), _name_of(index)) if isinstance(owner, Affine | External) else None


@intrinsic("setitem")
def _set_item(py: Python, owner: Value, index: Value, value: Value) -> Steps[None]:
    if method := attributes.special(owner, "__setitem__"):
        yield from calls.call(py, method, Arguments([index, value], texts={-1: py.text(), 1: py.text(1)}))
    else:
        py.rank.insist_on(owner)
        unseen.forget(py, owner)
        unseen.store(py, owner, _name_of(index), value)


@intrinsic("delitem")
def _delete_item(py: Python, owner: Value, index: Value) -> Steps[None]:
    if method := attributes.special(owner, "__delitem__"):
        yield from calls.apply(py, method, index)


def _may_change(py: Python, collection: Collection) -> bool:
    """Whether its items are known, and will be after a change."""
    collection.is_exact &= not py.is_in_doubt(collection.born) and len(collection.items) < MOST_ITEMS
    return collection.is_exact


@native("list tuple", "__getitem__")
def _sequence_item(py: Python, owner: Collection, index: Value) -> Value:
    if not isinstance(index, Slice):
        return item_at(py, owner.items, operators.number_of(py, index) if owner.is_exact else NONE)
    part = _concrete(index) if owner.is_exact else None
    return py.sequence(owner.kind, owner.items[part or slice(None)], is_exact=part is not None)


@native("str", "__getitem__")
def _character(py: Python, owner: str, index: Value) -> Value | None:
    if isinstance(index, Slice):
        return owner[part] if (part := _concrete(index)) else None
    return item_at(py, owner, index)


@native("list", "__setitem__")
def _replace_item(py: Python, owner: Collection, index: Value, value: Value) -> Steps[None]:
    if isinstance(index, Slice):
        new, part = (yield from iteration.gathered(py, "list", value)), _concrete(index)
        if part and part.step is None and new.is_exact and _may_change(py, owner):
            owner.items[part] = new.items
            return
    elif owner.is_exact and isinstance(at := settled(index), int) and -len(owner.items) <= at < len(owner.items):
        owner.items[at] = py.replacing(owner.items[at], value, owner.born, (owner, at))
        return
    owner.items.append(value)
    owner.is_exact = False


@intrinsic("append")
@native("list set", "append add")
def append(py: Python, owner: Value, item: Value) -> Value:
    if isinstance(owner, Collection):
        is_new: Value = 1 if owner.kind != "set" else operators.negation(py, operators.contains(py, owner, item))
        if is_new != 0:
            owner.is_exact = _may_change(py, owner) and is_new == 1
            owner.items.append(item)
    return NONE


@native("list set", "extend update __iadd__")
def _extend(py: Python, owner: Collection, iterable: Value) -> Steps[Value]:
    more = yield from iteration.gathered(py, "list", iterable)
    for item in more.items:
        append(py, owner, item)
    owner.is_exact &= more.is_exact
    return owner


@native("list", "insert")
def _insert(py: Python, owner: Collection, index: Value, item: Value) -> Value:
    owner.is_exact = _may_change(py, owner) and isinstance(index, int)
    owner.items.insert(index if isinstance(index, int) else 0, item)
    return NONE


@native("list set", "pop __delitem__")
def pop(py: Python, owner: Collection, index: Value = -1) -> Value:
    index = settled(index)
    if isinstance(index, Slice) and (part := _concrete(index)) and _may_change(py, owner):
        del owner.items[part]
        return NONE
    if isinstance(index, int) and -len(owner.items) <= index < len(owner.items) and _may_change(py, owner):
        return owner.items.pop(index)
    owner.is_exact = False
    return py.unknown(owner.items)


@native("collections", "deque")
def _queue(py: Python, iterable: Value | None = None) -> Steps[Value]:
    """It is kept as a list. One with `maxlen` drops items by itself, and is not modelled."""
    return py.sequence("list", ()) if iterable is None else (yield from iteration.gathered(py, "list", iterable))


@native("list", "popleft")
def _pop_first(py: Python, owner: Collection) -> Value:
    return pop(py, owner, 0)


@native("list", "appendleft")
def _prepend(py: Python, owner: Collection, item: Value) -> Value:
    return _insert(py, owner, 0, item)


@native("list set", "remove discard")
def _remove(py: Python, owner: Collection, item: Value) -> Value:
    return pop(py, owner, _index(py, owner, item))


@native("list tuple", "index")
def _index(py: Python, owner: Collection, item: Value) -> Value:
    for at, each in enumerate(exact_items(owner) or ()):
        if (is_same := operators.equal(py, each, item)) != 0:
            return at if is_same == 1 else py.unknown()
    return py.unknown()


@native("list set", "clear")
def _clear(py: Python, owner: Collection) -> Value:
    owner.is_exact = not py.is_in_doubt(owner.born)
    owner.items = [] if owner.is_exact else owner.items
    return NONE


@native("list set", "copy")
def _copy(py: Python, owner: Collection) -> Value:
    return py.sequence(owner.kind, owner.items, is_exact=owner.is_exact)


@native("list", "reverse")
def _reverse(py: Python, owner: Collection) -> Value:
    if _may_change(py, owner):
        owner.items.reverse()
    return NONE


@native("list", "sort")
def sort(py: Python, owner: Collection, **options: Value) -> Value:
    numbers = [item for item in owner.items if isinstance(item, int | float)]
    if _may_change(py, owner) and len(numbers) == len(owner.items) and not options:
        owner.items = [*sorted(numbers)]
    elif len(owner.items) > 1:
        owner.items = [py.unknown(owner.items) for _ in owner.items]
    return NONE


@intrinsic("dict")
def dictionary_of(py: Python, entries: Iterable[tuple[Value, Value]] = ()) -> Dictionary:
    dictionary = Dictionary(py.heap.now())
    for key, value in entries:
        _put(py, dictionary, key, value)
    return dictionary


@native("builtins collections", "dict OrderedDict")
def _dict(py: Python, source: Value | None = None, /, **keywords: Value) -> Steps[Value]:
    dictionary = dictionary_of(py)
    yield from _update(py, dictionary, source, **keywords)
    return dictionary


@native("dict", "update")
def _update(py: Python, owner: Dictionary, source: Value | None = None, /, **keywords: Value) -> Steps[Value]:
    if source is not None:
        pairs = yield from iteration.listed(py, _items(py, source) if isinstance(source, Dictionary) else source)
        for pair in [source] if pairs is None else pairs:
            parts = None if pairs is None else exact_items(pair)
            _put(py, owner, *(parts if parts and len(parts) == 2 else (py.unknown(), pair)))
    for name, value in keywords.items():
        _put(py, owner, name, value)
    return NONE


@native("dict", "copy")
def _copy_dictionary(py: Python, owner: Dictionary) -> Value:
    return Dictionary(py.heap.now(), dict(owner.entries), list(owner.strays), owner.is_exact)


@native("dict", "__setitem__")
def _put(py: Python, owner: Dictionary, key: Value, value: Value) -> None:
    known = key_of(key)
    if known is None:
        owner.forget()
        owner.strays += (key, value)
        return
    old = owner.entries[known][1] if known in owner.entries else None
    if old is None and py.is_in_doubt(owner.born):
        owner.is_exact = False
        owner.strays.append(value)
    else:
        owner.entries[known] = key, py.replacing(old, value, owner.born, (owner, known))


@native("dict", "__getitem__ get")
def _get(py: Python, owner: Dictionary, key: Value, default: Value | None = None) -> Value:
    known = key_of(key)
    if known in owner.entries:
        return owner.entries[known][1]
    if owner.is_exact and (known is not None or not owner.entries):
        return default if default is not None else NONE if py.arguments.callee_text.endswith("get") else py.unknown()
    py.rank.insist_on(key)
    return py.unknown([owner, default or NONE])


@native("dict", "setdefault")
def _set_default(py: Python, owner: Dictionary, key: Value, default: Value = NONE) -> Value:
    value = _get(py, owner, key, default)
    _put(py, owner, key, value)
    return value


@native("dict", "pop __delitem__")
def _pop_entry(py: Python, owner: Dictionary, key: Value, default: Value | None = None) -> Value:
    value = _get(py, owner, key, default)
    if key_of(key) is None or py.is_in_doubt(owner.born):
        owner.forget()
    owner.entries.pop(key_of(key), None)
    return value


@native("dict", "clear")
def _clear_dictionary(py: Python, owner: Dictionary) -> Value:
    owner.forget()
    if not py.is_in_doubt(owner.born):
        owner.strays, owner.is_exact = [], True
    return NONE


def _view(py: Python, owner: Dictionary, items: Iterable[Value]) -> Collection:
    return py.sequence("list", [*items, *owner.strays], is_exact=owner.is_exact)


@native("dict", "keys")
def keys(py: Python, owner: Dictionary) -> Collection:
    return _view(py, owner, (key for key, _ in owner.entries.values()))


@native("dict", "values")
def _values(py: Python, owner: Dictionary) -> Value:
    return _view(py, owner, (value for _, value in owner.entries.values()))


@native("dict", "items")
def _items(py: Python, owner: Dictionary) -> Value:
    return _view(py, owner, (py.tuple_of(*entry) for entry in owner.entries.values()))
