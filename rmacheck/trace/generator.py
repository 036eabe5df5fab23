"""Writes the parts of the shim that follow from the call table and the format."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from enum import IntEnum

from rmacheck.api import constants
from rmacheck.api.acts import Act, Meaning
from rmacheck.api.signature import ArgumentType, CallSpec, Kind
from rmacheck.trace import format as trace_format
from rmacheck.trace.effects import Change, effect_of
from rmacheck.trace.fields import BYTES, EPOCH_CALLS, FOUND, NODE_QUERIES, RESULT, Field, Source, Wrapped, lasts

_MAX_ARGUMENTS = 13
_TRAITS = {
    "Init": "STARTS_MPI",
    "Finalize": "ENDS_MPI | RUNS_CALLBACKS",
    "Session_init": "STARTS_MPI | OF_SESSION",
    "Session_finalize": "ENDS_MPI | OF_SESSION | RUNS_CALLBACKS",
    "Comm_free": "RUNS_CALLBACKS",
    "Comm_split_type": "FINDS_NODE",
    **dict.fromkeys(NODE_QUERIES, "ASKS_FOR_SIZE"),
}
_CONSTANTS = (
    *constants.HANDLES["OP"],
    *constants.HANDLES["COMM"],
    *constants.MODES,
    *("WIN_NULL", "REQUEST_NULL", "IN_PLACE", "PROC_NULL", "ANY_SOURCE", "ANY_TAG", "UNDEFINED", "MAX_OBJECT_NAME"),
    *("LOCK_SHARED", "LOCK_EXCLUSIVE", "WIN_MODEL", "ORDER_FORTRAN"),
    *("DISTRIBUTE_BLOCK", "DISTRIBUTE_CYCLIC", "DISTRIBUTE_NONE", "DISTRIBUTE_DFLT_DARG"),
)


def generated_sources(calls: Sequence[Wrapped]) -> dict[str, str]:
    """The text of each generated file, by name. A call's code is its index."""
    wrappers = (_wrappers(code, call) for code, call in enumerate(calls))
    table = f"const struct call *const calls[] = {{{', '.join(f'&call_{code}' for code in range(len(calls)))}}};\n"
    asker = next((call.dialect.asks_if_symmetric for call in calls if call.spec.meaning), "")
    table += f'const char asks_if_symmetric[] = "{asker}";\n'
    return {
        "format.h": format_header(),
        "constants.h": _constants_header(),
        "wrappers.c": "\n".join(['#include "shim.h"', *wrappers, table]),
    }


def _enum(tag: str, prefix: str, values: type[IntEnum]) -> str:
    return f"enum {tag} {{{', '.join(f'{prefix}_{value.name} = {value.value}' for value in values)}}};\n"


def format_header() -> str:
    enums = (
        *(trace_format.Kind, trace_format.State, trace_format.Stop, trace_format.Language, trace_format.Cause),
        *(trace_format.Mode, trace_format.Step, trace_format.Work, trace_format.Sight),
        *(trace_format.Pause, trace_format.Failure),
    )
    ranks = ", ".join(f'"{name}"' for name in trace_format.RANK_VARIABLES)
    built_in = " || ".join(" && ".join(f'has("{text}")' for text in texts) for texts in trace_format.BUILT_IN_TEXTS)
    return "".join(
        [
            f"enum {{VERSION = {trace_format.VERSION}, SLOT_WORDS = {trace_format.SLOT_WORDS}}};\n",
            f"enum {{SERIES_LENGTH = {trace_format.SERIES_LENGTH}, ENDS_STEP = {trace_format.ENDS_STEP}}};\n",
            f"enum {{TICKS_PER_SECOND = {trace_format.TICKS_PER_SECOND}}};\n",
            f'#define PERIOD_VARIABLE "{trace_format.PERIOD_VARIABLE}"\n',
            f'#define MAGIC "{trace_format.MAGIC.decode()}"\n',
            f'#define WATCHES_ALLOC_MEM "{trace_format.WATCHES_ALLOC_MEM}"\n',
            f'#define STATIC_START "{trace_format.STATIC_START}"\n',
            f'#define STATIC_END "{trace_format.STATIC_END}"\n',
            f'#define FOLDER_VARIABLE "{trace_format.FOLDER_VARIABLE}"\n',
            f'#define LIMIT_VARIABLE "{trace_format.LIMIT_VARIABLE}"\n',
            f"#define RANK_VARIABLES {ranks}\n",
            f'#define HOLDS_MPI(has) (({built_in}) && !has("{trace_format.WRAPPED_TEXT}"))\n',
            *(_enum(each.__name__.lower(), each.__name__.upper(), each) for each in enums),
            _enum("source", "FROM", Source),
            _enum("change", "CHANGE", Change),
        ]
    )


def _constants_header() -> str:
    optional = [f"#ifdef MPI_{name}\nCONSTANT({name})\n#endif\n" for name in constants.DATATYPES]
    return "".join([*optional, *(f"CONSTANT({name})\n" for name in _CONSTANTS)])


def _field_list(fields: Iterable[Field]) -> str:
    rows = [f"{{FROM_{each.source.name}, {each.argument}, {each.width}, {each.length}}}, " for each in fields]
    return f"(const struct field[]){{{''.join(rows)}{{FROM_NOTHING}}}}"


def _traits(call: Wrapped) -> str:
    """A call is repeatable if no other rank counts it and it makes no handle."""
    spec, name = call.spec, call.spec.name
    if spec.meaning:
        return _symmetric_traits(spec, spec.meaning.act)
    is_passive = name.startswith(("Win_lock", "Win_unlock", "Win_flush", "Win_sync"))
    meets = name == "Win_fence" or (spec.kind is Kind.COLLECTIVE and name == spec.base)
    traits = {
        "REPEATABLE": is_passive or (spec.kind is Kind.OPERATION and name == spec.base),
        "ENDS_ROUND": spec.kind is not Kind.OPERATION and not name.startswith("Win_lock"),
        "PACKABLE": name in ("Put", "Get", "Accumulate") and not call.is_large and not call.dialect.is_layered,
        "MEETS": meets and not call.dialect.is_layered,  # its windows cannot be asked for their size
        "FENCES": name == "Win_fence",
        "LASTS": lasts(name),
        "SETS_EPOCH": name in EPOCH_CALLS,
        _TRAITS.get(spec.base, "0"): not call.dialect.is_layered,
    }
    return " | ".join(["0", *(trait for trait, holds in traits.items() if holds)])


def _symmetric_traits(spec: CallSpec, act: Act) -> str:
    traits = {
        "OF_SYMMETRIC_MEMORY": True,
        "STARTS_MPI": act is Act.START,
        "ENDS_MPI": act is Act.END,
        "REPEATABLE": act in (Act.OPERATE, Act.COMPLETE, Act.ORDER, Act.LOCK, Act.UNLOCK),
        "ENDS_ROUND": act not in (Act.OPERATE, Act.LOCK),
        "MEETS": act is Act.BARRIER and not spec.parameters,
        "LASTS": lasts(spec.name),
    }
    return " | ".join(trait for trait, holds in traits.items() if holds)


def _typed_wrapper(code: int, spec: CallSpec, meaning: Meaning) -> str:
    """Its items and its result need not be words, so it makes the real call itself."""
    item = meaning.c_item or "long"
    types = [item if each.type is ArgumentType.ITEM else "word" for each in spec.parameters]
    result = "char" if spec.returns == "void" else spec.returns
    parameters = ", ".join(f"{kind} a{index}" for index, kind in enumerate(types)) or "void"
    words = [f"a{index}" if kind == "word" else f"(word)&a{index}" for index, kind in enumerate(types)]
    given = ", ".join(f"a[{index}]" if kind == "word" else f"*({kind} *)a[{index}]" for index, kind in enumerate(types))
    factors = [f"a{index}" for index, each in enumerate(spec.parameters) if each.role in ("size", "zeroed")]
    words += [f"[{BYTES}] = {' * '.join(factors) or 0}", f"[{FOUND}] = (word)&found", f"[{RESULT}] = (word)&result"]
    stored = f"*({result} *)a[{RESULT}]"
    real = f"(({spec.returns} (*)({', '.join(types) or 'void'}))real)"
    return (
        f"static void invoke_{code}(void *real, const word *a) {{\n"
        f"    {f'{stored} = ' * (spec.returns != 'void')}{real}({given});\n"
        + f"    *(int *)a[{FOUND}] = !({stored} {meaning.failure});\n"
        * bool(meaning.failure)
        + f"}}\nEXPORTED {spec.returns} {spec.name}({parameters}) {{\n"
        f'    static struct entry entry = {{"{spec.name}", &call_{code}, NULL, invoke_{code}}};\n'
        f"    {result} result;\n    int found;\n"
        f"    intercept(&entry, (word[MAX_ARGUMENTS]){{{', '.join(words)}}}, __builtin_return_address(0));\n"
        f"    return{' result' * (spec.returns != 'void')};\n}}"
    )


def _wrappers(code: int, call: Wrapped) -> str:
    spec = call.spec
    roles = ["count", "comm", "root", "sendbuf"]
    if spec.kind in (Kind.REQUEST, Kind.MESSAGE, Kind.SYNC) and not spec.meaning:
        roles += ["flag", "outcount"] if call.dialect.is_layered else ["flag", "outcount", "status", "statuses"]
    places = {role: call.position(role) for role in roles} | (
        {"flag": FOUND} if spec.meaning and spec.meaning.failure else {}
    )
    positions = ", ".join(
        f".{role} = {places.get(role, -1)}"
        for role in ("flag", "outcount", "count", "status", "statuses", "comm", "root", "sendbuf")
    )
    lines = [
        f"static const struct call call_{code} = "
        f"{{{_field_list(call.inputs())}, {_field_list(call.outputs())}, {code}, {_traits(call)}, {positions}, "
        f".effect = {effect_of(call)}}};"
    ]
    if spec.meaning:
        return f"{lines[0]}\n{_typed_wrapper(code, spec, spec.meaning)}"
    # A call outside the table has no known parameters, so all that it could have are passed on.
    count = _MAX_ARGUMENTS if spec.kind is Kind.LOCAL and not spec.parameters else len(spec.parameters)
    names = [f"a{index}" for index in range(count)]
    parameters = ", ".join(f"word {name}" for name in names) or "void"
    arguments = f"(word[MAX_ARGUMENTS]){{{', '.join(names) or 0}}}"
    lines += [
        f"EXPORTED int {symbol}({parameters}) {{\n"
        f'    static struct entry entry = {{"{symbol}", &call_{code}}};\n'
        f"    return intercept(&entry, {arguments}, __builtin_return_address(0));\n"
        "}"
        for symbol in call.symbols
    ]
    return "\n".join(lines)
