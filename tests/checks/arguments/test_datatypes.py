"""The rules on datatypes and ops, over hand-built events."""

from dataclasses import replace

import pytest

from rmacheck.model import datatypes
from rmacheck.model.datatypes import PREDEFINED
from rmacheck.model.handles import PROC_NULL, HandleState, Op, TypeUse
from rmacheck.model.numbers import Affine, Symbol
from tests.checks.arguments.calls import DOUBLE, INT, UNKNOWN, declared, named, one_call, verdicts

N = Affine(((Symbol(1, "n"), 1),))
RECORD = TypeUse(datatypes.struct([1, 1], [0, 8], [INT.layout, DOUBLE.layout]))
SWAPPED = TypeUse(datatypes.struct([1, 1], [0, 8], [DOUBLE.layout, INT.layout]))
COLUMN = TypeUse(datatypes.vector(4, 1, 3, INT.layout))
OVERLAPPING = TypeUse(datatypes.vector(2, 2, 1, INT.layout))
MISMATCH, TOLERATED = ["datatype-mismatch"], ["datatype-mismatch (warning)"]
UNSUPPORTED = ["datatype-not-supported"]


@pytest.mark.parametrize(
    ("call", "origin", "target", "expected"),
    [
        ("put", (4, INT), (4, INT), []),
        ("put", (4, INT), (1, COLUMN), []),
        ("put", (3, INT), (4, INT), []),
        ("put", (5, INT), (4, INT), MISMATCH),
        ("put", (1, INT), (0, INT), MISMATCH),
        ("get", (5, INT), (4, INT), []),
        ("get", (3, INT), (4, INT), MISMATCH),
        ("put", (2, INT), (1, DOUBLE), MISMATCH),
        ("put", (0, INT), (0, DOUBLE), []),
        ("put", (2, RECORD), (2, RECORD), []),
        ("put", (1, INT), (1, RECORD), []),
        ("put", (1, RECORD), (1, SWAPPED), MISMATCH),
        ("put", (1, INT), (1, named("UNSIGNED")), MISMATCH),
        ("put", (1, INT), (1, named("INT32_T")), TOLERATED),
        ("put", (2, INT), (1, named("INT32_T")), MISMATCH),
        ("put", (1, INT), (4, named("BYTE")), TOLERATED),
        ("put", (1, INT), (3, named("BYTE")), MISMATCH),
        ("put", (12, named("PACKED")), (1, RECORD), []),
        ("put", (13, named("PACKED")), (1, RECORD), MISMATCH),
        ("put", (1, named("2INT")), (2, INT), []),
        ("accumulate", (1, named("2INT")), (2, INT), MISMATCH),
        ("accumulate", (4, named("BYTE")), (1, INT), MISMATCH),
        ("accumulate", (4, INT), (1, COLUMN), []),
        ("put", (N, INT), (N, INT), []),
        ("put", (N + 1, INT), (N, INT), MISMATCH),
        ("put", (N, INT), (N, DOUBLE), MISMATCH),
        ("put", (None, INT), (1, INT), []),
        ("put", (8, INT), (None, INT), []),
        ("put", (8, UNKNOWN), (1, INT), []),
        ("put", (4, INT), (1, OVERLAPPING), UNSUPPORTED),
        ("get", (4, INT), (1, OVERLAPPING), []),
        ("put", (1, OVERLAPPING), (4, INT), []),
        ("get", (1, OVERLAPPING), (4, INT), UNSUPPORTED),
        ("put", (2, INT), (2, TypeUse(datatypes.resized(INT.layout, 0, 2))), UNSUPPORTED),
        ("accumulate", (1, RECORD), (1, RECORD), UNSUPPORTED),
        ("accumulate", (3, INT), (1, RECORD), UNSUPPORTED),
        ("put", (9, INT), (1, replace(COLUMN, state=HandleState.UNCOMMITTED)), UNSUPPORTED),
        ("put", (1, replace(COLUMN, state=HandleState.FREED)), (4, INT), UNSUPPORTED),
        ("put", (1, TypeUse(None, HandleState.NULL)), (1, INT), UNSUPPORTED),
        ("put", (0, TypeUse(None, HandleState.NULL)), (0, INT), []),
    ],
)
def test_origin_against_target(call, origin, target, expected):
    assert verdicts(one_call(call, origin=origin, target=target)) == expected


def test_a_fetch_must_fit_its_result():
    assert verdicts(one_call("get_accumulate", origin=(2, INT), target=(2, INT), result=(1, INT))) == MISMATCH
    assert verdicts(one_call("get_accumulate", origin=(2, INT), target=(2, INT), result=(3, INT))) == []


@pytest.mark.parametrize(("op", "expected"), [(Op.NO_OP, []), (None, []), (Op.SUM, UNSUPPORTED)])
def test_the_origin_counts_only_if_it_is_surely_sent(op, expected):
    assert verdicts(one_call("get_accumulate", origin=(1, TypeUse(None, HandleState.NULL)), op=op)) == expected


def test_an_operation_on_proc_null_is_not_checked():
    assert verdicts(one_call("put", origin=(9, DOUBLE), rank=PROC_NULL)) == []


def test_the_message_names_the_first_element_that_differs():
    longer = TypeUse(datatypes.struct([2, 1], [0, 8], [INT.layout, DOUBLE.layout]))
    (finding,) = one_call("put", origin=(1, RECORD), target=(1, longer), texts={"origin_type": "pair"}).findings()
    assert finding.message == (
        "MPI_Put sends 1 x `pair` from the origin into 1 x the target datatype at the target: "
        "element 1 leaves as MPI_DOUBLE and arrives as MPI_INT"
    )


@pytest.mark.parametrize(
    ("call", "datatype", "expected"),
    [
        ("fetch_and_op", DOUBLE, []),
        ("fetch_and_op", TypeUse(datatypes.contiguous(1, INT.layout)), UNSUPPORTED),
        ("compare_and_swap", named("AINT"), []),
        ("compare_and_swap", named("LOGICAL"), []),
        ("compare_and_swap", DOUBLE, UNSUPPORTED),
        ("compare_and_swap", named("CHAR"), ["datatype-not-supported (warning)"]),
    ],
)
def test_types_of_single_element_atomics(call, datatype, expected):
    assert verdicts(one_call(call, datatype=datatype)) == expected


@pytest.mark.parametrize(
    ("op", "defined_on", "undefined_on"),
    [
        (Op.SUM, "INT INTEGER AINT DOUBLE COMPLEX", "BYTE LOGICAL 2INT CHARACTER"),
        (Op.MAX, "UNSIGNED_CHAR REAL COUNT", "COMPLEX C_BOOL"),
        (Op.LOR, "INT C_BOOL LOGICAL", "INTEGER DOUBLE BYTE"),
        (Op.BXOR, "INTEGER8 BYTE OFFSET", "DOUBLE LOGICAL"),
        (Op.MINLOC, "2INT DOUBLE_INT 2REAL", "INT CHAR"),
        (Op.REPLACE, "CHAR BYTE 2INT LOGICAL", ""),
    ],
)
def test_ops_on_basic_types(op, defined_on, undefined_on):
    for name in f"{defined_on} {undefined_on}".split():
        expected = [] if name in defined_on.split() else ["op-not-supported"]
        assert verdicts(one_call("accumulate", datatype=named(name), op=op)) == expected, name


@pytest.mark.parametrize("op", [Op.USER, Op.NULL, Op.OTHER_LIBRARY, Op.NO_OP])
def test_ops_that_accumulate_never_takes(op):
    assert verdicts(one_call("accumulate", op=op)) == ["op-not-supported"]


def test_what_libraries_add_to_the_ops():
    assert verdicts(one_call("accumulate", datatype=named("CHAR"))) == ["op-not-supported (warning)"]
    assert verdicts(one_call("accumulate", datatype=DOUBLE, op=Op.BOR, bitwise_on_double=True)) == []


@pytest.mark.parametrize(
    ("members", "datatype", "expected"),
    [
        ({0: "INT"}, named("UNSIGNED"), []),
        ({0: "INT"}, named("FLOAT"), TOLERATED),
        ({0: "LONG"}, INT, TOLERATED),
        ({0: "LONG"}, named("AINT"), []),
        ({0: "DOUBLE"}, named("BYTE"), []),
        ({0: "UNSIGNED_CHAR"}, DOUBLE, []),
        ({0: "DOUBLE_COMPLEX"}, DOUBLE, []),
        ({0: "INT", 8: "DOUBLE"}, RECORD, []),
        ({0: "INT", 8: "DOUBLE"}, SWAPPED, TOLERATED),
        ({0: "INT", 8: "DOUBLE"}, INT, []),
        ({0: "INT", 8: "DOUBLE"}, TypeUse(datatypes.contiguous(3, PREDEFINED["INT"])), TOLERATED),
        ({0: "INT"}, RECORD, []),
    ],
)
def test_datatype_against_declared_type(members, datatype, expected):
    assert verdicts(one_call("put", datatype=datatype, memory=declared(members))) == expected


def test_the_declared_type_of_the_target_counts_at_the_displacement():
    records = {"window": {"memory": declared({0: "INT", 8: "DOUBLE"})}, "datatype": DOUBLE}
    assert verdicts(one_call("put", disp=6, **records)) == []
    assert verdicts(one_call("put", disp=4, **records)) == TOLERATED
