"""The start and the end of a run: of a script, a test, the life of an object, or one function alone."""

from __future__ import annotations

from rmacheck.interpreter.inputs import ALL_ARGUMENTS
from rmacheck.interpreter.python import attributes, calls, lifetimes, modules, mpi_calls
from rmacheck.interpreter.python.generators import ExitStack
from rmacheck.interpreter.python.objects import NONE, Class, External, Function, Instance, Partial, parse_signature
from rmacheck.interpreter.python.runtime import Arguments, Python, intrinsic, native
from rmacheck.interpreter.signals import Exited
from rmacheck.interpreter.unseen import call_unseen
from rmacheck.interpreter.values import Callee, Pointer, Steps, Value
from rmacheck.model.memory import Storage
from rmacheck.model.numbers import Affine

_REFERENCE_SIZE = 8


@intrinsic("begin")
def _begin(py: Python, mode: str, key: str) -> Steps[Value]:
    py.mode, py.main = mode, key
    py.rank.world.inputs.usage.is_life = mode == "life"
    py.rank.mpi.is_initialized = True  # importing mpi4py does that
    return (yield from modules.import_module(py, key))


@intrinsic("runs_scripts")
def _runs_scripts(py: Python) -> Value:
    return int(py.mode in ("script", "test"))


@intrinsic("outside")
def _outside(py: Python, name: str) -> Affine:
    """A value that code which is not followed has provided, the same on all ranks."""
    return py.symbols.named((py.rank.frame.location, name), is_input=True)


def _argument(py: Python, name: str) -> Affine:
    """One that a driver makes up. It may be the rank's own, such as its number or whether it is the root."""
    if py.rank.world.size is None:
        return _outside(py, name)
    key = py.rank.frame.location, name
    value = py.symbols.named((key, py.shares_inputs or (py.rank.index,)), is_input=True, is_uniform=False)
    py.made_up[value] = key
    return value


@intrinsic("share_inputs")
def _share_inputs(py: Python) -> None:
    py.shares_inputs = True


@intrinsic("move_on")
def _move_on(py: Python, owner: Value, names: str) -> None:
    """A real caller may have changed these counters and cursors through other methods."""
    if isinstance(owner, Instance) and py.rank.world.size is not None:
        for name in (each for each in names.split() if type(owner.attributes.get(each)) is int):
            owner.attributes[name] = py.symbols.forgotten("what other calls have made of it")


@intrinsic("has_fewer_ranks")
def _has_fewer_ranks(py: Python, least: int) -> Value:
    return int((py.rank.world.size or least) < least)


@intrinsic("is_surely")
def _is_surely(py: Python, condition: Value, truth: int) -> Value:
    return int(py.symbols.truth(condition) is bool(truth))


@intrinsic("instance")
def _instance(py: Python, cls: Class) -> Value:
    return calls.new_instance(py, cls)


@intrinsic("instance_from_outside")
def _instance_from_outside(py: Python, cls: Class) -> Value:
    return Instance(cls=cls, born=0, is_open=True, is_input=True)


@intrinsic("invoke")
def _invoke(py: Python, owner: Value, name: str, keywords: str, *values: Value) -> Steps[Value]:
    """Call a method if there is one, or with no name the class itself, making up the arguments that it requires."""
    callee = (yield from attributes.find(py, owner, name)) if name else owner
    if callee is None:
        return NONE
    function, bound = (callee.callee, len(callee.first)) if isinstance(callee, Partial) else (callee, 0)
    if isinstance(callee, Class):
        function, bound = callee.find("__init__") or NONE, 1
    given = dict(zip(keywords.split(), values, strict=True))
    if isinstance(callee, Class) and callee.is_record and function is NONE:
        given = {each: _argument(py, each) for each in callee.all_fields() if callee.find(each) is None}
    if not isinstance(function, Function):
        is_due = name == "doCleanups" or not name
        return (yield from calls.call(py, callee, Arguments(keywords=given))) if is_due else py.unknown()
    signature = function.signature
    required = [each for each in signature.parameters[bound:] if each[0] != "*" and each not in signature.optional]
    if py.mode == "life" and (numbers := [x for x, default in function.defaults.items() if isinstance(default, int)]):
        inputs = py.rank.world.inputs
        required += numbers if ALL_ARGUMENTS in inputs.samples else ()
        inputs.usage.has_left_out_arguments |= ALL_ARGUMENTS not in inputs.samples
    given |= {each: NONE if name == "__exit__" else _argument(py, each) for each in required if each not in given}
    return (yield from calls.call(py, callee, Arguments(keywords=given)))


@intrinsic("finalizers")
def _finalizers(py: Python) -> Value:
    return ExitStack([])


@intrinsic("request")
def _request(py: Python, finalizers: Value, case: Value, *parameter: Value) -> Value:
    """What pytest gives for a parameter named `request`."""
    known: dict[str, Value] = {"addfinalizer": Partial(External("ExitStack.callback"), [finalizers]), "instance": case}
    known["getfixturevalue"] = External("pytest.getfixturevalue")
    known |= {"cls": case.cls} if isinstance(case, Instance) else {}
    known |= dict(zip(["param"], parameter, strict=False))
    return Instance(cls=Class(name="request", bases=(), born=0), born=py.heap.now(), attributes=known, is_open=True)


@native("pytest", "fixture yield_fixture", takes_any=True)
def _fixture(py: Python, function: Value | None = None, **options: Value) -> Value:
    """The front end reads the options."""
    return External("pytest.fixture") if function is None else function


@native("pytest", "getfixturevalue", takes_any=True)
def _unseen_fixture(py: Python, *names: Value, **keywords: Value) -> Value:
    return call_unseen(py.rank, (), "a fixture that was not followed may use it", may_use_any_window=True)


@native("pytest", "param")
def _row(py: Python, *values: Value, **options: Value) -> Value:
    return values[0] if len(values) == 1 else py.tuple_of(*values)


@intrinsic("entry")
def _entry(py: Python, code: Callee, text: str, free_count: int, *first: Value) -> Steps[Value]:
    """Returns all that the function's caller could still reach."""
    signature = parse_signature(text)
    names = signature.parameters[len(first) :]
    arguments = [*first[: len(signature.parameters)], *(_outside(py, name) for name in names)]
    cells = [Pointer(py.heap.allocate(_REFERENCE_SIZE, Storage.HEAP)) for _ in range(free_count)]
    for index, cell in enumerate(cells):
        py.heap.store(cell, _REFERENCE_SIZE, _outside(py, str(index)))
    py.kept += (*arguments, *cells)
    function = py.rank.world.knowledge.program.function(code.name)
    assert function is not None
    py.sinks.append(yielded := py.sequence("list", ()))
    py.kept += (yielded, (yield from py.rank.call(function, [*cells, *arguments])))
    yield from lifetimes.collect(py)
    return py.tuple_of(*py.kept, *py.given_away.values(), *py.at_exit, *py.classes.values())


@intrinsic("exit")
def _exit(py: Python, status: Value) -> Steps[Value]:
    """A failure, also where frames lie between that may have cleaning up to do."""
    if isinstance(status, str) or (isinstance(status, int) and status) or len(py.rank.frame.path()) > 2:
        raise Exited(is_failure=True)
    if py.mode == "script":
        if py.rank.summary is not None:
            py.insist_on_path()
            raise Exited(is_failure=True)
        yield from _run_backwards(py, py.at_exit)
        yield from lifetimes.end_all(py, lambda mortal: isinstance(mortal, Instance))
        yield from mpi_calls.finalize(py)
    return NONE


def _run_backwards(py: Python, callbacks: list[Value]) -> Steps[Value]:
    while callbacks:
        yield from calls.apply(py, callbacks.pop())
    py.lifelines.clear()
    return NONE


@native("atexit", "register")
def _at_exit(py: Python, function: Value, /, *first: Value, **keywords: Value) -> Value:
    py.at_exit.append(Partial(function, first, keywords))
    return function


@native("unittest.TestCase", "addCleanup")
def _add_cleanup(py: Python, function: Value, /, *first: Value, **keywords: Value) -> Value:
    py.cleanups.append(Partial(function, first, keywords))
    py.kept += py.cleanups[-1:] if py.mode == "entry" else ()
    return NONE


@native("unittest.TestCase", "doCleanups")
def _do_cleanups(py: Python) -> Steps[Value]:
    return _run_backwards(py, py.cleanups)
