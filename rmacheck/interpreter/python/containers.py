"""The collections that hold items: lists, tuples, sets."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from rmacheck.interpreter.python import calls, iteration, operators, words
from rmacheck.interpreter.python.cursors import Yielded
from rmacheck.interpreter.python.objects import (
    NONE,
    Collection,
    Dictionary,
    Instance,
    Object,
    Slice,
    exact_items,
    type_name,
)
from rmacheck.interpreter.python.runtime import MOST_ITEMS, Python, intrinsic, native
from rmacheck.interpreter.symbols import settled
from rmacheck.interpreter.values import Steps, Value

_SMALLEST_TABLE = 8  # the slots of a set in CPython


def key_of(value: Value) -> Hashable | None:
    """What is equal for equal values; None if it cannot be told which others the value equals."""
    value = settled(value)
    if isinstance(value, Collection):
        keys = tuple(map(key_of, value.items))
        if not value.is_exact or None in keys or value.kind == "set":
            return None
        return keys if value.kind == "tuple" else (list, *keys)
    if isinstance(value, Instance):
        if value.cls.find("__eq__") or any(each.is_record for each in value.cls.ancestry()):
            return None  # a data class may leave any field out of its comparison
        if value.cls.is_tuple:
            fields = (value.attributes.get(name, value.cls.find(name)) for name in value.cls.all_fields())
            keys = tuple(None if each is None or value.is_open else key_of(each) for each in fields)
            return None if None in keys else keys
    return value.key() if isinstance(value, Object) else value if isinstance(value, int | float | str) else None


def collection_of(py: Python, kind: str, items: Sequence[Value]) -> Collection:
    collection = py.sequence(kind, () if kind == "set" else items)
    for item in items if kind == "set" else ():
        append(py, collection, item)
    return collection


def in_order(py: Python, collection: Collection) -> list[Value]:
    """Its items as a loop gets them. The order of a set follows the hashes, which are plain only for small numbers."""
    numbers = [each for each in collection.items if isinstance(each, int)] if collection.kind == "set" else []
    if len(numbers) < 2 or len(numbers) < len(collection.items):
        return list(collection.items)
    is_plain = all(0 <= each < max(_SMALLEST_TABLE, len(numbers)) for each in numbers)
    return [*sorted(numbers)] if is_plain else [py.unknown() for _ in numbers]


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


@intrinsic("is_sequence")
def _is_sequence(py: Python, value: Value, length: int) -> Value:
    """For a pattern of `match`."""
    if type(value) is Collection and value.is_exact:
        return int(value.kind != "set" and len(value.items) == length)
    return 0 if isinstance(value, int | float | str) or value is NONE else py.either()


def concrete(part: Slice) -> slice | None:
    ends = [None if end is NONE else settled(end) for end in (part.start, part.stop, part.step)]
    return slice(*ends) if all(isinstance(end, int | None) for end in ends) and ends[2] != 0 else None


def may_change(py: Python, collection: Collection) -> bool:
    """Whether its items are known, and will be after a change."""
    if not collection.is_exact or py.is_in_doubt(collection.born) or len(collection.items) >= MOST_ITEMS:
        _unsettle(py, collection)
    return collection.is_exact


def _unsettle(py: Python, collection: Collection) -> None:
    if collection.is_exact or collection.sure:
        py.note_change(collection.born)
        collection.is_exact, collection.sure = False, 0


def _keep_start(owner: Collection, count: int) -> None:
    """It has ceased to be exact by growing, which leaves its first items in their places."""
    owner.is_exact, owner.sure = False, count if owner.kind == "list" and owner.most is None else 0


@native("list tuple", "__getitem__")
def sequence_item(py: Python, owner: Collection, index: Value) -> Value:
    if owner.sure and isinstance(at := settled(index), int) and 0 <= at < owner.sure:
        return owner.items[at]
    if not owner.is_exact and (item := words.one_of(py, owner.items, index)) is not None:
        return item
    if not isinstance(index, Slice):
        return item_at(py, owner.items, operators.number_of(py, index) if owner.is_exact else NONE)
    part = concrete(index) if owner.is_exact else None
    return py.sequence(owner.kind, owner.items[part or slice(None)], is_exact=part is not None)


@native("str", "__getitem__")
def _character(py: Python, owner: str, index: Value) -> Value | None:
    if isinstance(index, Slice):
        return owner[part] if (part := concrete(index)) else None
    return item_at(py, owner, index)


@native("list", "__setitem__")
def _replace_item(py: Python, owner: Collection, index: Value, value: Value) -> Steps[None]:
    if isinstance(index, Slice):
        new, part = (yield from iteration.gathered(py, "list", value)), concrete(index)
        if part and part.step is None and new.is_exact and may_change(py, owner):
            owner.items[part] = new.items
            return
    elif owner.is_exact and isinstance(at := settled(index), int) and -len(owner.items) <= at < len(owner.items):
        owner.items[at] = py.replacing(owner.items[at], value, owner.born, (owner, at))
        return
    owner.items.append(value)
    _unsettle(py, owner)


@intrinsic("append")
@native("list set", "append add put put_nowait")
def append(py: Python, owner: Value, item: Value) -> Value:
    if isinstance(owner, Yielded):
        owner.accesses.note_item()
    if isinstance(owner, Collection):
        is_new: Value = 1 if owner.kind != "set" else operators.negation(py, operators.contains(py, owner, item))
        if is_new != 0:
            if owner.is_exact and not (may_change(py, owner) and is_new == 1):
                _keep_start(owner, len(owner.items))
            owner.items.append(item)
        if owner.most and owner.is_exact:
            del owner.items[: -owner.most]
    return NONE


@native("list set", "extend update __iadd__")
def extend(py: Python, owner: Collection, iterable: Value) -> Steps[Value]:
    more = yield from iteration.gathered(py, "list", iterable)
    if owner.is_exact and not more.is_exact:
        _keep_start(owner, len(owner.items))
    for item in more.items:
        append(py, owner, item)
    return owner


@native("list", "insert")
def _insert(py: Python, owner: Collection, index: Value, item: Value) -> Value:
    owner.is_exact = may_change(py, owner) and isinstance(index, int)
    owner.items.insert(index if isinstance(index, int) else 0, item)
    if owner.most and owner.is_exact:
        del owner.items[owner.most :]
    return NONE


@native("set", "pop")
def _pop_any(py: Python, owner: Collection) -> Value:
    is_numeric = len(owner.items) > 1 and any(isinstance(each, int) for each in owner.items)
    return pop(py, owner, py.unknown() if is_numeric else 0)


@native("list", "pop __delitem__")
def pop(py: Python, owner: Collection, index: Value = -1) -> Value:
    index = settled(index)
    if isinstance(index, Slice) and (part := concrete(index)) and may_change(py, owner):
        del owner.items[part]
        return NONE
    if isinstance(index, int) and -len(owner.items) <= index < len(owner.items) and may_change(py, owner):
        return owner.items.pop(index)
    _unsettle(py, owner)
    return py.unknown(owner.items)


@native("collections", "deque")
def _queue(py: Python, iterable: Value | None = None, maxlen: Value = NONE) -> Steps[Value]:
    """It is kept as a list."""
    most = known if isinstance(known := settled(maxlen), int) else None if maxlen is NONE else 0
    queue = Collection("list", [], py.heap.now(), is_exact=most != 0, most=most)
    return queue if iterable is None else (yield from extend(py, queue, iterable))


@native("list", "rotate")
def _rotate(py: Python, owner: Collection, n: Value = 1) -> Value:
    owner.is_exact = may_change(py, owner) and isinstance(n, int)
    if isinstance(n, int) and owner.items:
        cut = -n % len(owner.items)
        owner.items = owner.items[cut:] + owner.items[:cut]
    return NONE


class _Fifo(Collection):
    def truth(self) -> bool:
        return True


@native("queue", "Queue SimpleQueue")
def _fifo(py: Python, maxsize: Value = 0) -> Value:
    return _Fifo("list", [], py.heap.now())


@native("list", "popleft get get_nowait")
def _pop_first(py: Python, owner: Collection, block: Value = 1, timeout: Value = NONE) -> Value:
    return pop(py, owner, 0)


@native("list", "empty qsize")
def _fill_level(py: Python, owner: Collection) -> Value:
    if py.native_name == "list.empty":
        return not owner.items if owner.is_exact else py.either()
    return len(owner.items) if owner.is_exact else py.symbols.fresh(0)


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
    _unsettle(py, owner)
    owner.is_exact = not py.is_in_doubt(owner.born) and owner.most != 0
    owner.items = [] if owner.is_exact else owner.items
    return NONE


@native("list set", "copy")
def _copy(py: Python, owner: Collection) -> Value:
    return Collection(owner.kind, list(owner.items), py.heap.now(), is_exact=owner.is_exact, most=owner.most)


def combine_sets(py: Python, operator: str, left: Collection, right: Collection) -> Collection:
    ours, theirs = (set(map(key_of, each.items)) for each in (left, right))
    if not (left.is_exact and right.is_exact) or None in ours | theirs:
        return py.sequence("set", [*left.items, *right.items], is_exact=False)
    kept = {"|": ours | theirs, "&": ours & theirs, "-": ours - theirs, "^": ours ^ theirs}[operator]
    return collection_of(py, "set", [each for each in (*left.items, *right.items) if key_of(each) in kept])


@native("set", "union intersection difference symmetric_difference")
def _with_other(py: Python, owner: Collection, other: Value) -> Steps[Value]:
    operator = {"union": "|", "intersection": "&", "difference": "-"}.get(py.native_name.removeprefix("set."), "^")
    return combine_sets(py, operator, owner, (yield from iteration.gathered(py, "set", other)))


@native("list", "reverse")
def _reverse(py: Python, owner: Collection) -> Value:
    if may_change(py, owner):
        owner.items.reverse()
    return NONE


def become(py: Python, owner: Value, result: Value) -> Value:
    """Give a container the contents of another, as an operator such as `|=` does."""
    assert isinstance(owner, Collection | Dictionary)
    if type_name(result) != owner.kind or py.is_in_doubt(owner.born):
        owner.forget()
        (owner.items if isinstance(owner, Collection) else owner.strays).append(result)
    else:
        vars(owner).update(vars(result), born=owner.born)
    return owner
