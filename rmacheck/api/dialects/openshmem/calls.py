"""From a name to what the call does. A name is made of a context, a type or a size, and a stem."""

from __future__ import annotations

import re
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from rmacheck.api.acts import Act, Meaning
from rmacheck.api.signature import CallSpec, Kind, parse_parameters
from rmacheck.model.events import OperationKind, Pattern
from rmacheck.model.handles import Op

ITEM = "item"  # in place of a type of C: the one that the name gives
_INT = "signed int"  # a value, where a plain `int` is an error code

# By the word in a name: the type in C, and the datatype.
_TYPES = {
    **{word: (word, word.upper()) for word in ("float", "double", "char", "short", "int", "long")},
    **{f"u{word}": (f"unsigned {word}", f"UNSIGNED_{word.upper()}") for word in ("char", "short", "long")},
    **{
        (word := f"{sign}int{bits}"): (f"{word}_t", f"{word.upper()}_T")
        for sign in ("", "u")
        for bits in (8, 16, 32, 64)
    },
    "schar": ("signed char", "SIGNED_CHAR"),
    "uint": ("unsigned", "UNSIGNED"),
    "longlong": ("long long", "LONG_LONG"),
    "ulonglong": ("unsigned long long", "UNSIGNED_LONG_LONG"),
    "longdouble": ("long double", "LONG_DOUBLE"),
    "size": ("size_t", "UNSIGNED_LONG"),
    "ptrdiff": ("ptrdiff_t", "LONG"),
    "complexf": ("", "C_FLOAT_COMPLEX"),
    "complexd": ("", "C_DOUBLE_COMPLEX"),
}
_SIZES = {"mem": "BYTE", "8": "INT8_T", "16": "INT16_T", "32": "INT32_T", "64": "INT64_T", "128": "LONG_DOUBLE"}
_NAME = re.compile(rf"shmem_(ctx_)?(?:({'|'.join(_TYPES)})_)?([a-z_]+?)({'|'.join(_SIZES)})?((?:_signal)?(?:_nbi)?)")

_CONTEXT, _TEAM, _PE = "context:big_count", "team:big_count", "target:int"
_COUNT = "target_count:big_count"
_STRIDES = "first_stride:big_count second_stride:big_count"
_PUT, _GET = "<>remote:buffer origin:buffer", ">origin:buffer remote:buffer"
_DATA = ">recvbuf:buffer sendbuf:buffer"
_ACTIVE_SET = "start:int log_stride:int members:int"
_FLAGS = "flags:buffer"


class _Row(NamedTuple):
    kind: Kind
    meaning: Meaning
    parameters: str
    returns: str = "void"


def _operation(kind: OperationKind, parameters: str, returns: str = "void", op: Op | None = None) -> _Row:
    return _Row(Kind.OPERATION, Meaning(Act.OPERATE, kind=kind, op=op), f"{parameters} {_PE}", returns)


def _nonblocking(row: _Row) -> _Row:
    """What the blocking form returns, this one stores."""
    parameters = (">result:buffer " if row.returns == ITEM else "") + row.parameters
    return _Row(row.kind, replace(row.meaning, is_blocking=False), parameters)


def _fetch(op: Op, operands: str = "value:item") -> _Row:
    return _operation(OperationKind.FETCH_AND_OP, f"{'<>' * (op is not Op.NO_OP)}remote:buffer {operands}", ITEM, op)


def _update(op: Op, operands: str = "value:item") -> _Row:
    return _operation(OperationKind.ACCUMULATE, f"<>remote:buffer {operands}", op=op)


_UPDATES = {"add": Op.SUM, "and": Op.BAND, "or": Op.BOR, "xor": Op.BXOR}
_FETCHES = {
    **{f"fetch_{word}": _fetch(op) for word, op in _UPDATES.items()},
    "fetch": _fetch(Op.NO_OP, ""),
    "fetch_inc": _fetch(Op.SUM, ""),
    "swap": _fetch(Op.REPLACE),
    "compare_swap": _operation(OperationKind.COMPARE_AND_SWAP, "<>remote:buffer compare:item value:item", ITEM),
}
_ATOMICS = {
    **_FETCHES,
    **{f"{stem}_nbi": _nonblocking(row) for stem, row in _FETCHES.items()},
    **{word: _update(op) for word, op in _UPDATES.items()},
    "inc": _update(Op.SUM, ""),
    "set": _update(Op.REPLACE),
}
_OLD_ATOMICS = {"fadd": "fetch_add", "finc": "fetch_inc", "cswap": "compare_swap"}
_TRANSFERS = {
    "put": _operation(OperationKind.PUT, f"{_PUT} {_COUNT}"),
    "get": _operation(OperationKind.GET, f"{_GET} {_COUNT}"),
    "put_signal": _operation(
        OperationKind.PUT, f"{_PUT} {_COUNT} <>signal:buffer signal_value:big_count signal_op:int"
    ),
}
_OPERATIONS = {
    **_TRANSFERS,
    **{f"{stem}_nbi": _nonblocking(row) for stem, row in _TRANSFERS.items()},
    "iput": _operation(OperationKind.PUT, f"{_PUT} {_STRIDES} {_COUNT}"),
    "iget": _operation(OperationKind.GET, f"{_GET} {_STRIDES} {_COUNT}"),
    "p": _operation(OperationKind.PUT, "<>remote:buffer value:item"),
    "g": _operation(OperationKind.GET, "remote:buffer", ITEM),
    **{f"atomic_{stem}": row for stem, row in _ATOMICS.items()},
    **{stem: _ATOMICS[_OLD_ATOMICS.get(stem, stem)] for stem in (*_OLD_ATOMICS, "fetch", "set", "swap", "inc", "add")},
}


def _watch(parameters: str, returns: str = "void", failure: str = "") -> _Row:
    return _Row(Kind.SYNC, Meaning(Act.WATCH, failure=failure), f"remote:buffer {parameters}", returns)


_WATCHES = {
    "wait": _watch("value:item"),
    "wait_until": _watch("comparison:int value:item"),
    "test": _watch("comparison:int value:item", _INT, "== 0"),
    **{
        f"{verb}_{which}{vector}": _watch(
            f"{_COUNT} {'>indices:buffer' * (which == 'some')} mask:buffer comparison:int {value}",
            "size_t" if which != "all" else _INT if verb == "test" else "void",
            ("== (size_t)-1" if which == "any" else "== 0") * (verb == "test"),
        )
        for verb in ("wait_until", "test")
        for which in ("all", "any", "some")
        for vector, value in (("", "value:item"), ("_vector", "values:buffer"))
    },
}

_REDUCTIONS = {
    "sum": Op.SUM,
    "prod": Op.PROD,
    "max": Op.MAX,
    "min": Op.MIN,
    "and": Op.BAND,
    "or": Op.BOR,
    "xor": Op.BXOR,
}
_EXCHANGES = {
    "broadcast": (Meaning(Act.EXCHANGE, pattern=Pattern.FROM_ROOT), f"{_DATA} {_COUNT} root:int"),
    "collect": (Meaning(Act.EXCHANGE, parts=(False, None)), f"{_DATA} {_COUNT}"),
    "fcollect": (Meaning(Act.EXCHANGE, parts=(False, True)), f"{_DATA} {_COUNT}"),
    "alltoall": (Meaning(Act.EXCHANGE, parts=(True, True)), f"{_DATA} {_COUNT}"),
    "alltoalls": (Meaning(Act.EXCHANGE, parts=(True, True)), f"{_DATA} {_STRIDES} {_COUNT}"),
    **{f"{word}_reduce": (Meaning(Act.EXCHANGE, op=op), f"{_DATA} {_COUNT}") for word, op in _REDUCTIONS.items()},
}
_TYPED = {
    **_OPERATIONS,
    **_WATCHES,
    **{stem: _Row(Kind.SYNC, meaning, f"{_TEAM} {row}", "int") for stem, (meaning, row) in _EXCHANGES.items()},
    **{
        f"{word}_to_all": _Row(
            Kind.SYNC, Meaning(Act.EXCHANGE, op=op), f"{_DATA} target_count:int {_ACTIVE_SET} >work:buffer {_FLAGS}"
        )
        for word, op in _REDUCTIONS.items()
    },
}


def _plain(kind: Kind, act: Act, parameters: str = "", returns: str = "void") -> _Row:
    return _Row(kind, Meaning(act), parameters, returns)


def _allocation(parameters: str) -> _Row:
    return _plain(Kind.WINDOW, Act.ALLOCATE, parameters, "void *")


_CONFIGURED = "config:buffer mask:big_count"
_SIGNAL = Meaning(Act.WATCH, "UINT64_T", "uint64_t")
_FIXED = {
    "shmem_init": _plain(Kind.LIFECYCLE, Act.START),
    "shmem_init_thread": _plain(Kind.LIFECYCLE, Act.START, "required:int >provided:int", "int"),
    "start_pes": _plain(Kind.LIFECYCLE, Act.START, "size:int"),
    "shmem_finalize": _plain(Kind.LIFECYCLE, Act.END),
    "shmem_my_pe": _plain(Kind.LOCAL, Act.RANK, "", _INT),
    "shmem_n_pes": _plain(Kind.LOCAL, Act.SIZE, "", _INT),
    "shmem_query_thread": _plain(Kind.LOCAL, Act.NOTHING, ">provided:int"),
    "shmem_info_get_version": _plain(Kind.LOCAL, Act.NOTHING, ">major:int >minor:int"),
    "shmem_info_get_name": _plain(Kind.LOCAL, Act.NOTHING, ">name:string"),
    "shmem_pe_accessible": _plain(Kind.LOCAL, Act.NOTHING, _PE, _INT),
    "shmem_addr_accessible": _plain(Kind.LOCAL, Act.IS_SYMMETRIC, f"address:buffer {_PE}", _INT),
    "shmem_ptr": _plain(Kind.WINDOW, Act.POINT, f"<>address:buffer {_PE}", "void *"),
    "shmem_malloc": _allocation("size:big_count"),
    "shmem_malloc_with_hints": _allocation("size:big_count hints:big_count"),
    "shmem_calloc": _allocation("zeroed:big_count size:big_count"),
    "shmem_align": _allocation("alignment:big_count size:big_count"),
    "shmem_realloc": _allocation("<>old:buffer size:big_count"),
    "shmem_free": _plain(Kind.WINDOW, Act.FREE, "<>old:buffer"),
    "shmem_quiet": _plain(Kind.SYNC, Act.COMPLETE),
    "shmem_ctx_quiet": _plain(Kind.SYNC, Act.COMPLETE, _CONTEXT),
    "shmem_fence": _plain(Kind.SYNC, Act.ORDER),
    "shmem_ctx_fence": _plain(Kind.SYNC, Act.ORDER, _CONTEXT),
    "shmem_barrier_all": _plain(Kind.SYNC, Act.BARRIER),
    "shmem_barrier": _plain(Kind.SYNC, Act.BARRIER, f"{_ACTIVE_SET} {_FLAGS}"),
    "shmem_sync_all": _plain(Kind.SYNC, Act.MEET),
    "shmem_sync": _plain(Kind.SYNC, Act.MEET, f"{_ACTIVE_SET} {_FLAGS}"),
    "shmem_team_sync": _plain(Kind.SYNC, Act.MEET, _TEAM, "int"),
    "shmem_set_lock": _plain(Kind.SYNC, Act.LOCK, "remote:buffer"),
    "shmem_test_lock": _Row(Kind.SYNC, Meaning(Act.LOCK, failure="!= 0"), "remote:buffer", _INT),
    "shmem_clear_lock": _plain(Kind.SYNC, Act.UNLOCK, "remote:buffer"),
    "shmem_signal_fetch": _Row(Kind.SYNC, _SIGNAL, "remote:buffer", ITEM),
    "shmem_signal_wait_until": _Row(Kind.SYNC, _SIGNAL, "remote:buffer comparison:int value:item", ITEM),
    "shmem_ctx_create": _plain(Kind.WINDOW, Act.MAKE_CONTEXT, "options:big_count >made:big_count", "int"),
    "shmem_team_create_ctx": _plain(Kind.WINDOW, Act.MAKE_CONTEXT, f"{_TEAM} options:big_count >made:big_count", "int"),
    "shmem_ctx_destroy": _plain(Kind.WINDOW, Act.FREE_CONTEXT, _CONTEXT),
    "shmem_ctx_get_team": _plain(Kind.LOCAL, Act.NOTHING, f"{_CONTEXT} >made:big_count", "int"),
    "shmem_team_my_pe": _plain(Kind.LOCAL, Act.RANK, _TEAM, _INT),
    "shmem_team_n_pes": _plain(Kind.LOCAL, Act.SIZE, _TEAM, _INT),
    "shmem_team_translate_pe": _plain(Kind.LOCAL, Act.TRANSLATE, f"{_TEAM} rank:int other:big_count", _INT),
    "shmem_team_get_config": _plain(Kind.LOCAL, Act.NOTHING, f"{_TEAM} mask:big_count >config:buffer", "int"),
    "shmem_team_destroy": _plain(Kind.LOCAL, Act.NOTHING, _TEAM),
    "shmem_team_split_strided": _plain(
        Kind.COMMUNICATOR, Act.SPLIT, f"{_TEAM} first:int stride:int size:int {_CONFIGURED} >made:big_count", "int"
    ),
    "shmem_team_split_2d": _plain(
        Kind.COMMUNICATOR,
        Act.SPLIT,
        f"{_TEAM} width:int {_CONFIGURED} >row:big_count other_config:buffer other_mask:big_count >column:big_count",
        "int",
    ),
}
_OTHER_NAMES = {
    "_my_pe": "shmem_my_pe",
    "_num_pes": "shmem_n_pes",
    "shmalloc": "shmem_malloc",
    "shmemalign": "shmem_align",
    "shrealloc": "shmem_realloc",
    "shfree": "shmem_free",
    "shmem_sync()": "shmem_team_sync",
}


@lru_cache(maxsize=1 << 12)
def find_call(name: str) -> CallSpec | None:
    """A generic name with `()` after it stands for its other form: the one that takes a context or a team."""
    if name == "shmem_global_exit":
        return CallSpec(name, Kind.LIFECYCLE, parse_parameters("errorcode:int"), "Abort", "void")
    if row := _FIXED.get(_OTHER_NAMES.get(name, name)):
        return _spec(name, row, "shmem_sync()" * (name == "shmem_sync"))
    if not (match := _NAME.fullmatch(name.removesuffix("()"))):
        return None
    context, type_word, stem, size, suffix = match.groups()
    has_context = bool(context) or name.endswith("()")
    if not (row := _TYPED.get(stem := stem + suffix)) or (has_context and stem not in _OPERATIONS):
        return None
    if size in ("32", "64") and stem in _EXCHANGES:
        row = row._replace(parameters=f"{_EXCHANGES[stem][1]} {_ACTIVE_SET} {_FLAGS}", returns="void")
    c_item, item = _TYPES.get(type_word, ("", _SIZES.get(size, "")))
    row = row._replace(
        meaning=replace(row.meaning, item=item, c_item=c_item), parameters=f"{_CONTEXT * has_context} {row.parameters}"
    )
    return _spec(name, row, f"{name}()" * (stem in _OPERATIONS and not (item or has_context)))


def _spec(name: str, row: _Row, overload: str) -> CallSpec:
    returns = (row.meaning.c_item or "long") if row.returns == ITEM else row.returns
    returns = _INT if row.returns == ITEM and returns == "int" else returns
    return CallSpec(name, row.kind, parse_parameters(row.parameters), name, returns, row.meaning, overload)
