import pytest

from rmacheck.frontends.fortran.source.lines import numbered
from rmacheck.frontends.fortran.source.sites import find_call_sites, without_comments
from rmacheck.frontends.fortran.syntax.actions import parse_action
from rmacheck.frontends.fortran.syntax.expressions import MAX_DEPTH, Literal, Operation, Unreadable, parse
from rmacheck.frontends.fortran.syntax.statements import read_statements


def grouped(node):
    if isinstance(node, Operation):
        return f"({node.operator} {' '.join(map(grouped, node.operands))})"
    return repr(node.value) + node.kind if isinstance(node, Literal) else node.text


@pytest.mark.parametrize(
    ("text", "tree"),
    [
        ("-a**b**c*d + e", "(+ (- (* (** a (** b c)) d)) e)"),
        ("a - b - c/d/e", "(- (- a b) (/ (/ c d) e))"),
        ("a * -b + c", "(+ (* a (- b)) c)"),
        (".not. a == b .and. c .or. d .eqv. e", "(.eqv. (.or. (.and. (.not. (== a b)) c) d) e)"),
        ("1.eq.2.or.1.e1>2.d0", "(.or. (.eq. 1 2) (> 10.0 2.08))"),
        (".inv. a + b .cross. c", "(.cross. (+ (.inv. a) b) c)"),
        ("c_char_'it''s' // z'1f'", '(// "it\'s" 31)'),
    ],
)
def test_operators_bind_as_the_standard_says(text, tree):
    assert grouped(parse(text)) == tree


@pytest.mark.parametrize("text", ["", "a b", "1 +* 1", "(a", "a(1", "[1, 2", "(i, i = 1)", "-" * (MAX_DEPTH + 1) + "1"])
def test_what_is_no_expression_is_unreadable(text):
    assert parse(text) == Unreadable(text)


def test_deep_nesting_is_unreadable():
    assert isinstance(parse("f(" * 5000 + ")" * 5000), Unreadable)


def texts(source, is_fixed):
    return [(each.label, each.text) for each in read_statements(numbered(source, "a"), is_fixed)]


def test_free_form_joins_strings_and_names():
    source = "x = 'a!&\n  ! note\n  &b' ! it's\n10 call f&\n&oo(1); y = 2"
    assert texts(source, is_fixed=False) == [(None, "x = 'a!b'"), (10, "call foo(1)"), (None, "y = 2")]


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("DO 10 I = 1, 2", "Loop"),
        ("DO10I=1,2", "Loop"),
        ("DO 10 I = 1.2", "Assignment"),
        ("CA LL F OO", "Call"),
        ("CALL X(1) = 2", "Assignment"),
        ("G O T O 1 0", "GoTo"),
        ("E N D I F", "Named"),
    ],
)
def test_fixed_form_is_read_without_its_blanks(written, meant):
    ((_, text),) = texts(f"      {written}", is_fixed=True)
    action = parse_action(text)
    assert type(action).__name__ == meant


def test_a_call_with_gaps_in_its_name_is_counted():
    code = without_comments("      CALL MPI_WIN_FL\n     &USH (0, W)\n      CALL MPI_ PUT(X)", is_fixed=True).lower()
    assert [(x.name, x.location.line) for x in find_call_sites("a", code)] == [("mpi_win_flush", 1), ("mpi_put", 3)]
