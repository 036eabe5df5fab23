"""Imports, and the variables of modules."""

from __future__ import annotations

import builtins
from itertools import islice

from rmacheck.interpreter.python import attributes
from rmacheck.interpreter.python.objects import UNBOUND, Collection, Dictionary, External, Module, Namespace
from rmacheck.interpreter.python.runtime import NATIVES, Python, intrinsic
from rmacheck.interpreter.values import UNINITIALIZED, Pointer, Steps, Value

_REFERENCE_SIZE = 8


@intrinsic("module")
def _module(py: Python, key: str) -> Module:
    """It starts when one of its variables is first used."""
    if key not in py.modules:
        py.modules[key] = Module(key)
    return py.modules[key]


@intrinsic("import")
def import_module(py: Python, key: str) -> Steps[Module]:
    module, rank = _module(py, key), py.rank
    if not module.has_started and (code := rank.world.knowledge.program.function(f"{key}:<module>")):
        module.has_started = True
        # Whoever uses the module has imported it, even if this import is in doubt.
        doubt, summary, known = py.heap.doubt, rank.summary, len(rank.globals)
        py.heap.doubt = rank.summary = None
        try:
            yield from rank.call(code, [])
        finally:
            py.heap.doubt, rank.summary = doubt, summary
        places = [Pointer(block) for block in islice(rank.globals.values(), known, None)]
        if doubt is not None:
            _backdate(py, *places)
        _leave_to_caller(py, *places)
    return module


@intrinsic("defined")
def _defined(py: Python, place: Pointer) -> Value:
    _backdate(py, place)
    _leave_to_caller(py, place)
    return 0


def _leave_to_caller(py: Python, *places: Pointer) -> None:
    """Python has no declarations, so a library's public 0 may only stand in for what each rank's caller sets."""
    for place in places if py.mode == "life" else ():
        if type(value := _read(py, place)) is int and value == 0 and not place.block.name.startswith("_"):
            py.heap.store(place, _REFERENCE_SIZE, py.symbols.forgotten("what a caller sets"))


def _backdate(py: Python, *places: Pointer) -> None:
    """What was made at its first use is older than any code that is in doubt."""
    for value in py.heap.reach(places):
        if isinstance(value, Collection | Dictionary | Namespace):
            value.born = 0
        elif isinstance(value, Pointer):
            value.block.born = 0


@intrinsic("original")
def _original(py: Python, owner: Value, name: str) -> Steps[Value]:
    """A module's variable for deferred code, which may have read it before or after another module replaced it."""
    if isinstance(owner, Module) and name in owner.replaced:
        return py.symbols.named((owner.path, name))
    return (yield from attributes.get(py, owner, name))


@intrinsic("external")
def _external(py: Python, name: str) -> Steps[Value]:
    return (yield from attributes.external(py, name))


@intrinsic("import_all")
def _import_all(py: Python, key: str, source: Value) -> None:
    py.modules[key].starred.append(source)


@intrinsic("lookup")
def _lookup(py: Python, key: str, name: str) -> Steps[Value]:
    """A name that the module does not bind by itself."""
    if name == "__name__":
        return "__main__" if py.mode == "script" and key == py.main else key.replace("/", ".")
    module = _module(py, key)
    found = yield from _added(py, module, name)
    if found is not None:
        return found
    return External(f"builtins.{name}") if hasattr(builtins, name) else py.symbols.named((key, name))


def _added(py: Python, module: Module, name: str, seen: tuple[Module, ...] = ()) -> Steps[Value | None]:
    if name in module.additions:
        return module.additions[name]
    for source in reversed(module.starred):
        if isinstance(source, External) and f"{source.name}.{name}" in NATIVES:
            return (yield from attributes.external(py, f"{source.name}.{name}"))
        if isinstance(source, Module) and source not in seen:
            yield from import_module(py, source.path)
            place = _place(py, source, name)
            found = _read(py, place) if place else (yield from _added(py, source, name, (*seen, module)))
            if found is not None:
                return found
    # A test framework that a project wraps is still that framework.
    wrapped = [each.name for each in module.starred if isinstance(each, External)]
    return External(f"{wrapped[-1]}.{name}") if wrapped and not hasattr(builtins, name) else None


def _place(py: Python, module: Module, name: str) -> Pointer | None:
    qualified = f"{module.path}:{name}"
    return Pointer(py.rank.global_block(qualified)) if py.rank.world.knowledge.program.variable(qualified) else None


def _read(py: Python, place: Pointer) -> Value | None:
    """None for a variable that has not been assigned, as in a circular import."""
    value = py.heap.load(place, _REFERENCE_SIZE)
    return None if value is UNINITIALIZED or value is UNBOUND or not place.block.contents.cells else value


def variable(py: Python, module: Module, name: str) -> Steps[Value | None]:
    if not module.has_started:
        yield from import_module(py, module.path)
    if (place := _place(py, module, name)) and (value := _read(py, place)) is not None:
        py.note_read(place.block)
        return value
    inner = f"{module.path}/{name}".lstrip("/")
    if py.rank.world.knowledge.program.function(f"{inner}:<module>"):
        return _module(py, inner)
    return (yield from _added(py, module, name))


def assign(py: Python, module: Module, name: str, value: Value) -> Steps[None]:
    yield from import_module(py, module.path)
    module.replaced.add(name)
    if place := _place(py, module, name):
        py.heap.store(place, _REFERENCE_SIZE, value)
    else:
        module.additions[name] = value
        py.kept.append(value)
