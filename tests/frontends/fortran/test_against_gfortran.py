"""Sizes, offsets and integer results are what gfortran makes of them, or else unknown."""

import random
import subprocess

import pytest

from rmacheck.interpreter.library.registry import model
from rmacheck.interpreter.symbols import settled
from rmacheck.scan.dump import dump

SCALARS = ["integer(1)", "integer*2", "integer", "integer(8)", "real", "double precision", "complex", "complex*16"]
SCALARS += ["logical", "logical(1)", "character(3)", "character*5", "real(selected_real_kind(10))", "type(c_ptr)"]
SHOW = "subroutine show_to_the_test(n, x)\n integer(8) :: x\n print *, n, x\nend subroutine\n"
FORMULAS = [
    *("@ + @", "@ - @", "@ * @", "@ / #", "-@ / # * @", "@ ** 2", "# ** (-1)", "mod(@, #)", "modulo(@, #)"),
    *("min(@, @, @)", "max(@, @)", "abs(@)", "sign(@, #)", "dim(@, @)", "merge(@, @, @ < @)", "not(@)"),
    *("iand(@, @)", "ior(@, @)", "ieor(@, @)", "ishft(@, 2)", "ishft(@, -28)", "shiftr(@, 29)", "shifta(@, 1)"),
    *("nint(@ / 4.0)", "floor(@ / 4.0)", "ceiling(@ / 4.0)", "int(@ * 0.75d0)", "int(real(@) / # * 8)"),
    *("merge(1, 0, @ > @ .and. .not. @ == @ .or. @ <= 0)", "merge(1, 0, btest(@, 1) .neqv. @ >= 0)"),
    *("mod(p=#, a=@)", "merge(mask=@ > 0, fsource=@, tsource=@)", "sum([@, @, @])", "maxval([@, @] - @)"),
    *("count([@, @, @] > 0)", "size([(k, k = @, @, #)])", "sum([(k * k, k = -2, #)])", "product([integer ::])"),
    *("int(mod(@ + 0.5, 2.0) * 2)", "int(@ + 0.5) + 7 / 2 * 2", "sum(pack([@, @, 3], [@, @, 3] > 0))"),
]
# Declarations, statements, and what is shown after them.
SNIPPETS = [
    ("integer :: v(4)", "v = [@, @, @, @]; forall (k = 2:4) v(k) = v(k - 1)", "v(3); v(4)"),
    ("integer :: v(4)", "v = [@, @, @, @]; v = v(4:1:-1); v([1, 3]) = [@, 0]", "v(1); v(2); v(3)"),
    ("integer :: v(4)", "v = cshift([@, @, @, @], 1)", "v(1); maxloc(v, 1); dot_product(v, v); minval(v, v > 0)"),
    ("integer :: v(2, 2)", "v = reshape([@, @, @, @], [2, 2], order=[2, 1])", "v(1, 2); sum(v(:, 1))"),
    (
        "integer :: v(2, 3)",
        "v = reshape([@, @, @, 1, 2, 3], [2, 3])",
        "v(1, 2); size(sum(v, 1)); size(transpose(v), 1)",
    ),
    ("integer :: v(2), w; equivalence (v(2), w)", "w = @; v = @", "w"),
    ("integer :: v(2), w; common /c/ v, w", "w = @; v = @; call through_common", "w; v(1); v(2)"),
    ("integer :: v(4), w; data v /2*7, 1, 2/, w /5/", "k = @", "v(2); v(3); w"),
    ("integer :: v(4), w(2); data (v(k), k = 1, 4) /4*3/, w(2), w(1) /1, 2/", "k = @", "v(2); w(1)"),
    ("integer :: v(0:3)", "v = @; associate (x => v(1:), y => b + 1); b = 0; x(1) = y; end associate", "v(0); v(1)"),
    ("character(6) :: s", "s = ' ab'; s(5:) = 'xyz'", "len(trim(s)); len_trim(s); len(s(2:3)); index(s, 'x')"),
    ("character(:), allocatable :: s", "s = 'ab '; s = s // 'c'", "len(s); merge(1, 0, s == 'ab c')"),
    ("character(4) :: s", "s = '  a'", "merge(1, 0, adjustl(s) == 'a'); merge(1, 0, s // 'b' == '  a b')"),
    ("character(2) :: s, t*5", "t = 'abcde'; s = t", "merge(1, 0, s == 'ab'); sizeof(t); merge(1, 0, s < t)"),
    ("", "select case (@); case (:-1); k = 1; case default; k = 2; case (1, 3:5); k = 3; end select", "k"),
    ("", "k = 0; o: do b = 1, 3; do c = 1, 3; if (c > @) cycle o; k = k + c; end do; end do o", "k; b"),
    ("", "k = 0; if (@) 1, 2, 3\n1 k = 1\n2 k = k + 2\n3 go to (4, 5) @\n4 k = k + 4\n5 continue", "k"),
    ("", "k = counted(); k = counted() + twice(b); call by_value(c)", "k; c; sum(twice([b, c])); sum(ramp(3))"),
    ("", "k = 1; block; integer :: k; k = @; b = k; end block", "k; b; either(1); either(1.0); either(1_8)"),
    (
        "integer(1) :: n; integer(8) :: w",
        "n = int(b, 1); w = 2_8**40 + @",
        "n; w / 4; kind(n * w); huge(n); bit_size(w)",
    ),
    (
        "real :: r",
        "r = 1.0 / 3 * @; k = r * 3",
        "k; int(16777217.0); int(0.29 * 100); int(b / 49.0 * 49); nint(r); kind(r * 1d0); kind(cmplx(r))",
    ),
    ("enum, bind(c); enumerator :: e = 3, f, g = 9, h; end enum", "k = @", "f; h; transfer(k, 1); transfer(1.0, k)"),
    ("type(middle), target :: o(3); integer, pointer :: p(:)", "p => o%id; p(2) = @", "o(2)%id; o(3)%id; sum(o%id)"),
    ("type(last) :: o(2), u(2)", "o(2)%most = @; u = o; o(2)%most(1) = 0", "u(2)%most(1); u(1)%most(2); u(2)%weight()"),
    ("type(last) :: o", "o%id = @; o%more = 5; o%base = base(2); call reset(o%middle)", "o%id; o%more; o%most(1)"),
    ("type(last) :: o", "o%base = base(@)", "weighed(o)"),
    ("class(*), allocatable :: u", "u = b; k = 0; select type (u); type is (integer); k = u; end select", "k"),
]
BASES = """\
type :: base
  integer :: id = 1
contains
  procedure :: weight => of_base
end type
type, extends(base) :: middle
  integer(8) :: more = 2
  integer, allocatable :: list(:)
contains
  procedure :: weight => of_middle
end type
type, extends(middle) :: last
  integer :: most(2) = [3, 4]
end type
interface either
  module procedure twice, of_real, of_long
end interface
"""
METHODS = """\
integer function of_base(this)
  class(base) :: this
  of_base = this%id
end function
integer function of_middle(this)
  class(middle) :: this
  of_middle = 100 * this%id + int(this%more)
end function
integer function weighed(any)
  class(base) :: any
  weighed = any%weight()
end function
integer function seen(a)
  integer :: a(0:)
  seen = 100 * size(a) + ubound(a, 1)
end function
subroutine bump(a, n, by)
  integer :: n, a(n)
  integer, optional :: by
  if (n > 0) a(n) = a(n) + 1
  if (n > 0 .and. present(by)) a(1) = by
end subroutine
subroutine through_common
  integer :: first, rest(2)
  common /c/ first, rest
  rest = first + 1
end subroutine
integer function counted()
  integer :: calls = 0
  calls = calls + 1
  counted = calls
end function
elemental integer function twice(n)
  integer, intent(in) :: n
  twice = 2 * n
end function
function ramp(n)
  integer :: n, ramp(n), k
  ramp = [(k, k = 1, n)]
end function
subroutine by_value(n)
  integer, value :: n
  n = 99
end subroutine
integer function of_real(x)
  of_real = 1
end function
integer function of_long(n)
  integer(8) :: n
  of_long = 2
end function
subroutine reset(this)
  type(middle), intent(out) :: this
end subroutine
"""
SHOWN = {}


@model("show_to_the_test_")
def _show(rank, call):
    number, value = (
        rank.heap.load(rank.heap.pointer(at), size) for at, size in zip(call.arguments, (4, 8), strict=True)
    )
    SHOWN.setdefault(number, settled(value))
    return 0


class Program:
    def __init__(self, seed):
        self.chance, self.top, self.routines, self.count = random.Random(seed), [], [], 0

    def show(self, *expressions):
        first, self.count = self.count + 1, self.count + len(expressions)
        return "\n".join(f"call show_to_the_test({at}, int({each}, 8))" for at, each in enumerate(expressions, first))

    def add(self, *statements):
        self.routines.append("\n".join(statements))

    def filled(self, formula, *operands):
        """`@` is one of the operands, and `#` a number that is not 0."""
        choices = {"@": operands, "#": ("(-3)", "(-2)", "1", "2", "3")}
        return "".join(self.chance.choice(choices[each]) if each in choices else each for each in formula)

    def records(self):
        chance, types = self.chance, list(SCALARS)
        for index in range(6):
            parent = f", extends(t{chance.randrange(index)})" if index and chance.random() < 0.4 else ""
            names = [f"m{index}{at}" for at in range(3)]
            members = [
                f"{chance.choice(types)} :: {name}{chance.choice(['', '', '(3)', '(0:1, 2)'])}" for name in names
            ]
            self.top += [f"type{parent} :: t{index}", *members, "end type"]
            types += [f"type(t{index})"] * 2
            offsets = (f"loc(x(2)%{name}) - loc(x)" for name in names)
            self.add(f"type(t{index}) :: x(3)", self.show("sizeof(x)", "storage_size(x)", *offsets))

    def arithmetic(self):
        for formulas in (FORMULAS[at::4] for at in range(4)):
            a, b, c = (self.chance.randint(-9, 9) for _ in range(3))
            shown = [self.filled(each, "a", "b", "c") for each in formulas]
            self.add(f"integer, parameter :: a = {a}", "integer :: b, c, k", f"b = {b}; c = {c}", self.show(*shown))

    def snippets(self):
        for declared, statements, shown in SNIPPETS:
            a, b, c = (self.chance.randint(-4, 6) for _ in range(3))
            start = f"integer, parameter :: a = {a}\ninteger :: b, c, k\n{declared}\nb = {b}; c = {c}"
            self.add(start, self.filled(statements, "a", "b", "c"), self.show(*shown.split("; ")))

    def arrays(self):
        chance = self.chance
        for _ in range(5):
            low, high, first, last = chance.randint(-2, 2), chance.randint(-1, 5), *chance.choices(range(1, 7), k=2)
            section = self.filled("i:j:#")
            self.add(
                "integer, allocatable :: a(:, :), b(:)\ninteger, target :: t(6)\ninteger, pointer :: p(:), q(:, :)",
                f"integer :: i, j, k, n\ni = {low}; j = {high}\nallocate(a(i:j, 2))",
                self.show("size(a)", "lbound(a, 1)", "ubound(a, dim=1)", "sizeof(a)", "size(a, 2)"),
                f"i = {first}; j = {last}; t = [(10 * k, k = 1, 6)]; p => t({section})",
                self.show("size(p)", "lbound(p, 1)", f"seen(t({section}))", "sum(t(i:j))", "size(t(i:j))"),
                f"call bump(t({section}), size(p){chance.choice(['', ', by=7'])})",
                self.show("t(i)", "t(j)"),
                "q(0:1, 1:3) => t; p(5:) => t(2:4); b = p; t(2:6) = t(1:5)",
                self.show("loc(q(1, 2)) - loc(t)", "q(0, 3)", "ubound(p, 1)", "lbound(b, 1)", "size(b)", "sum(b)"),
                "b = [b, i]; where (t > 20) t = 0",
                self.show("size(b)", "b(size(b))", "t(6)"),
                f"n = 0; i = {self.filled('#')}\ndo k = {first}, {last}, i\nn = n + k; i = 1\nend do",
                self.show("n", "k"),
            )

    def objects(self):
        chance = self.chance
        values = ["base(5)", "middle(6, 7, [1, 2])", "last(id=8)", "last(more=9, most=[i, 2], list=[i])", "m", "m%base"]
        for _ in range(5):
            start = chance.choice(["x = %s", "allocate(x, source=%s)", "allocate(x, mold=%s)"]) % chance.choice(values)
            steps = ["y = x", "call move_alloc(x, y); x = y", "allocate(y, source=x)", "y = m; y = x"]
            self.add(
                "class(base), allocatable :: x, y\ntype(middle) :: m, copy\ntype(base) :: b\ninteger :: i",
                f"i = 11; m%id = 12; m%list = [4, 5, 6]\n{start}\n{chance.choice(steps)}",
                "x%id = 13; b = y; copy = m; m%list(1) = 0",
                self.show("x%weight()", "y%weight()", "b%weight()", "storage_size(y)", "copy%list(1)", "copy%more"),
                "select type (y)\ntype is (last)\ni = y%most(1)\nclass is (middle)\ni = 20\nclass default\ni = 30",
                "end select",
                self.show("i"),
            )

    def text(self):
        routines = (f"subroutine s{at}\n{body}\nend subroutine" for at, body in enumerate(self.routines))
        return "\n".join(
            ["module m\nuse iso_c_binding", BASES, *self.top, "contains", METHODS, *routines, "end module\n"]
        )

    def main(self, *statements):
        calls = (f"call s{at}" for at in range(len(self.routines)))
        return "\n".join(["program p\nuse m", *calls, *statements, "end program\n"])


@pytest.mark.parametrize("seed", range(6, 10))
def test_values_are_gfortrans_or_unknown(seed, tmp_path):
    program = Program(seed)
    for part in (program.records, program.arithmetic, program.snippets, program.arrays, program.objects):
        part()
    (tmp_path / "built.f90").write_text(program.text() + program.main() + SHOW)
    subprocess.run(["gfortran", "-w", "-ffree-line-length-none", "built.f90"], cwd=tmp_path, check=True)
    printed = subprocess.run([tmp_path / "a.out"], capture_output=True, text=True, check=True).stdout.splitlines()
    expected = dict(map(int, line.split()) for line in printed)
    # Only a program that leads to RMA is run.
    (path := tmp_path / "read.f90").write_text(text := program.text() + program.main("call MPI_Win_sync(win, ierror)"))
    SHOWN.clear()
    list(dump("events", [str(path)], 1))
    known = {number: value for number, value in SHOWN.items() if isinstance(value, int)}
    lines = {number: line for number in expected for line in text.splitlines() if f"test({number}," in line}
    wrong = [f"{lines[at]}: {value}, not {expected[at]}" for at, value in known.items() if value != expected[at]]
    assert not wrong, "\n".join(wrong)
    assert len(known) >= 0.75 * len(expected), "\n".join(lines[at] for at in expected if at not in known)
