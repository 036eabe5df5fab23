"""Sizes, offsets and integer results are what gcc and g++ make of them, or else unknown."""

import random
import subprocess

import pytest

from rmacheck.interpreter.library.registry import model
from rmacheck.interpreter.symbols import settled
from rmacheck.scan.dump import dump

INTEGERS = ["char", "unsigned char", "short", "unsigned short", "int", "unsigned", "long", "int64_t", "uint8_t"]
SCALARS = [*INTEGERS, "float", "double", "long double", "void *", "size_t"]
SHOWN = {}


@model("show_to_the_test")
def _show(rank, call):
    number, value = call.arguments
    SHOWN.setdefault(number, settled(value))
    return 0


class Program:
    def __init__(self, seed):
        self.chance, self.top, self.functions, self.count = random.Random(seed), [], [], 0

    def show(self, expression):
        self.count += 1
        return f"show_to_the_test({self.count}, (long)({expression}));"

    def add(self, *statements):
        self.functions.append("\n".join(statements))

    def records(self):
        chance, types = self.chance, list(SCALARS)
        for index in range(6):
            word = chance.choice(["struct", "struct", "union"])
            members = [f"{chance.choice(types)} m{at}{chance.choice(['', '', '[3]', '[2][2]'])};" for at in range(3)]
            packed = chance.choice(["", "", "__attribute__((packed))"])
            self.top.append(f"typedef {word} {packed} {{ {' '.join(members)} }} r{index};")
            types.append(name := f"r{index}")
            self.add(
                f"{name} items[4], *last = items + 3;",
                self.show(f"sizeof({name})"),
                self.show(f"offsetof({name}, m2)"),
                self.show("(char *)&last->m1 - (char *)items"),
                self.show("sizeof items / sizeof *items + (last - &items[1])"),
            )

    def expression(self, depth):
        chance = self.chance
        if depth == 0:
            return chance.choice(["a", "b", "c", str(chance.randrange(300)), "-7", "3u", "5L"])
        left, right = self.expression(depth - 1), self.expression(chance.randrange(depth))
        return chance.choice(
            [
                *(f"({left} {sign} {right})" for sign in ("+", "-", "*", "&", "|", "^", "<", ">=", "==", "&&")),
                f"({left} {chance.choice('/%')} {chance.randrange(1, 9)})",
                f"({left} >> {chance.randrange(4)})",
                f"({left} ? {right} : b)",
                f"({chance.choice(INTEGERS)}){left}",
                f"(~{left})",
            ]
        )

    def arithmetic(self):
        chance = self.chance
        for _ in range(25):
            self.add(
                *(f"{chance.choice(INTEGERS)} {name} = {chance.randrange(-200, 200)};" for name in "abc"),
                self.show(self.expression(2)),
                f"a {chance.choice(['+=', '-=', '*=', '='])} {self.expression(1)}; b{chance.choice(['++', '--'])};",
                self.show("a"),
                self.show("b"),
            )

    def traits(self):
        for name in self.chance.sample(INTEGERS, 4):
            self.add(
                f"std::vector<{name}> v({self.chance.randrange(1, 9)}); std::list<{name}> l(v.begin(), v.end());",
                "using V = std::iterator_traits<decltype(l.begin())>::value_type;",
                self.show("std::distance(v.begin(), v.end()) * sizeof(V)"),
                self.show("std::distance(l.begin(), l.end())"),
                self.show("std::numeric_limits<V>::max()"),
                self.show("sizeof(std::conditional_t<std::is_signed_v<V>, std::array<V, 3>, std::pair<V, double>>)"),
                self.show("sizeof(std::make_unsigned_t<V>)"),
            )

    def containers(self):
        chance = self.chance
        keyed = ["c[{k}] += {v};", "c.emplace({k}, {v});", "c.erase({k});", "c.insert({{{k}, {v}}});", "c[{k}] = {v};"]
        ends = ["c.push_back({v});", "c.push_front({v});", "if (!c.empty()) c.pop_front();", "c.emplace_back({v});"]
        total = "long sum = 0; for (auto &item : c) sum = sum * {} + {};"
        kinds = [
            ("map<int, int>", keyed, total.format(3, "item.first * item.second"), "c.count({k})"),
            ("unordered_map<long, int>", keyed, total.format(1, "item.second"), "c.find({k}) != c.end()"),
            ("map<std::string, int>", [x.replace("{k}", '"n{k}"') for x in keyed], total.format(3, "item.second"), 1),
            (
                "set<int>",
                ["c.insert({k});", "c.erase({k});", "c.emplace({v});"],
                total.format(3, "item"),
                "c.count({k})",
            ),
            ("list<int>", ends, total.format(3, "item"), "c.empty() ? 0 : c.back()"),
            ("deque<int>", ends, total.format(3, "item"), "c.size() > 1 ? c[1] : 0"),
            ("queue<int>", ["c.push({v});"], "c.pop(); long sum = c.front();", "c.back()"),
            ("stack<int>", ["c.push({v});"], "c.pop(); long sum = c.top();", 1),
        ]
        for name, changes, summed, query in kinds:
            steps = [chance.choice(changes) for _ in range(5)]
            self.add(
                f"std::{name} c;",
                *(each.format(k=chance.randrange(4), v=chance.randrange(50)) for each in steps),
                summed,
                self.show("sum"),
                "auto copy = c;",
                self.show("copy.size()"),
                self.show(str(query).format(k=chance.randrange(4))),
            )

    def classes(self):
        self.top.append("""
            struct Steps {
                struct It { int at, by; int operator*() const { return at; }
                            It &operator++() { at += by; return *this; }
                            bool operator!=(const It &end) const { return at < end.at; } };
                int last, by; It begin() const { return {0, by}; } It end() const { return {last, by}; } };
            struct Count { int &n; ~Count() { ++n; } };
            struct Late : std::runtime_error { int by; Late(int by) : std::runtime_error("late"), by(by) {} };
            int check(int x, int &n) { Count c{n}; if (x > 5) throw Late(x); if (x > 2) throw x; return x; }
            int relay(int x, int &n) { Count c{n}; return check(x, n) + 100; }""")
        for _ in range(4):
            self.add(
                f"long sum = 0; for (int x : Steps{{{self.chance.randrange(9)}, 2}}) sum += x;",
                f"int n = 0; try {{ sum += relay({self.chance.randrange(9)}, n); }}",
                "catch (const std::logic_error &) { sum = -1; } catch (Late &late) { sum += 1000 * late.by; }",
                "catch (int x) { sum -= x; }",
                self.show("sum"),
                self.show("n"),
            )

    def text(self, headers):
        return "\n".join(
            [
                *(f"#include <{name}>" for name in ["stddef.h", "stdint.h", "stdio.h", *headers]),
                '#ifdef COMPILED\n#define show_to_the_test(number, value) printf("%d %ld\\n", number, value)',
                '#elif defined __cplusplus\nextern "C" void show_to_the_test(int, long);\n#endif',
                *self.top,
                *(f"static void f{at}(void) {{\n{body}\n}}" for at, body in enumerate(self.functions)),
                f"int main(void) {{ {' '.join(f'f{at}();' for at in range(len(self.functions)))} return 0; }}\n",
            ]
        )


def compare(path, compiler, text, least_known=0.95):
    path.write_text(text)
    binary = path.with_suffix("")
    subprocess.run([*compiler, "-w", "-fwrapv", "-fsigned-char", "-DCOMPILED", path, "-o", binary], check=True)
    printed = subprocess.run([binary], capture_output=True, text=True, check=True).stdout.splitlines()
    expected = dict(map(int, line.split()) for line in printed)
    SHOWN.clear()
    list(dump("events", [str(path)], 1))
    known = {number: value for number, value in SHOWN.items() if isinstance(value, int)}
    lines = text.splitlines()
    wrong = [
        f"{line}: {value}, not {expected[number]}"
        for number, value in known.items()
        for line in lines
        if value != expected[number] and f"test({number}," in line
    ]
    assert not wrong, "\n".join(wrong)
    assert len(known) >= least_known * len(expected), sorted(expected.keys() - known.keys())


@pytest.mark.parametrize("seed", range(6))
def test_c(seed, tmp_path):
    program = Program(seed)
    program.records()
    program.arithmetic()
    compare(tmp_path / "generated.c", ["gcc"], program.text([]))


@pytest.mark.parametrize("seed", range(2))
def test_cxx(seed, tmp_path):
    program = Program(seed)
    for part in (program.records, program.traits, program.containers, program.classes):
        part()
    headers = "array deque iterator limits list map queue set stack stdexcept string unordered_map vector"
    compare(tmp_path / "generated.cpp", ["g++", "-std=c++17"], program.text(headers.split()))


def program_of(top, *rows):
    """Each row is some statements, and the expressions to show after them."""
    program = Program(0)
    program.top.append(top)
    for statements, *shown in rows:
        program.add(statements, *map(program.show, shown))
    return program


def test_bit_fields_are_cut(tmp_path):
    program = program_of(
        "enum E { A, B, C, D }; struct S { unsigned u : 3; int s : 4; enum E e : 2; unsigned long w : 40; };",
        ("struct S a = {9, 9, D, 5};", "a.u", "a.s", "a.e", "a.w"),
        ("struct S a; a.u = 7; a.u++; a.s = -8; a.s -= 1;", "a.u", "a.s", "a.u = 13", "a.u /= 2", "++a.s"),
        ("struct S a = {0}; a.u--;", "a.u", "a.s"),
    )
    compare(tmp_path / "a.c", ["gcc"], program.text([]))


def test_at_throws(tmp_path):
    caught = "int n = 0; try {{ n = c.at({}); }} catch (const std::out_of_range &) {{ n = 77; }}"
    kinds = ["std::vector<int> c{4, 5};", "std::array<int, 2> c{4, 5};", "std::map<int, int> c; c[1] = 5;"]
    program = program_of("", *((kind + caught.format(at), "n") for kind in kinds for at in (1, 2, -1)))
    compare(tmp_path / "a.cpp", ["g++"], program.text(["array", "map", "stdexcept", "vector"]))


def test_layouts_that_are_not_modelled_are_unknown(tmp_path):
    program = program_of(
        """struct A { int a = 1; }; struct B : virtual A { int b = 2; }; struct C : virtual A { int c = 3; };
        struct D : B, C { int d = 4; }; struct Named { std::string name; int n; }; using M = std::map<int, int>;""",
        ("D d; B &b = d; C &c = d; b.a = 5; c.a = 6;", "b.a", "b.b", "c.c", "d.d", "(char *)&c - (char *)&d"),
        ("union { int all; struct { unsigned a : 4, b : 4; } f; } u; u.all = 0; u.f.b = 1;", "u.all"),
        ("union { int all; struct { unsigned a : 4; }; } u; u.a = 1; u.all = 2;", "u.a"),
        ("B b; b.b = 7; b.a = 8;", "b.b", "b.a"),
        ("std::string s; Named n[2];", "sizeof s", "sizeof n", "sizeof(std::string)", "sizeof(Named)", "sizeof(M)"),
        ("", "sizeof(std::map<int, int>)", "sizeof(std::pair<int, std::string>)"),
    )
    compare(tmp_path / "a.cpp", ["g++"], program.text(["map", "string"]), least_known=0)


def test_overriders_in_a_diamond_and_narrow_types(tmp_path):
    program = program_of(
        """struct I { virtual int f() { return 1; } virtual int g() { return 1; } };
        struct J : virtual I { int j = 2; int g() { return j; } };
        struct L : virtual I { int l = 3; int f() { return l; } };
        struct M : J, L {}; enum class K : unsigned char { A = 200 };""",
        ("M m; J &j = m; L &l = m; I &i = j;", "i.f()", "j.f()", "l.g()", "i.g()"),
        ("K k = K::A; double d = 0.1; float f = d;", "(int)k", "f == d"),
    )
    compare(tmp_path / "a.cpp", ["g++"], program.text([]))


def test_corners_of_initializers_and_containers(tmp_path):
    program = program_of(
        """struct P { int a, b; }; struct Q { int a = 4, b = 5; };
        template <class T, class U> long second() { return sizeof(U) + sizeof(double); }
        const long WIDE = 2 * sizeof(P);""",
        ("P *p = new P[2]{1, 2, 3};", "p[0].a", "p[0].b", "p[1].a", "p[1].b"),
        ("int n = 3; P *p = new P[n]{{1, 2}, 3};", "p[0].b", "p[1].a", "p[2].b"),
        ("int n = 3; Q *q = new Q[n]{{1}};", "q[0].a", "q[2].a"),
        ("Q *q = new Q[2]{1}; Q r[2] = {{2}};", "q[0].a", "q[0].b", "q[1].a", "r[0].a", "r[1].b"),
        ("std::vector<int> v(0), w(v), x{1}; x.clear(); x.shrink_to_fit();", "!v.data()", "!w.data()", "!x.data()"),
        ("std::vector<int> v(0); v.push_back(3);", "v[0]", "v.capacity()"),
        ('std::string s = "abc", t = std::move(s), u; u = t + "d";', "t.size()", "u.size()"),
        ("", "(long)(float)16777217", "sizeof(std::array<int, 0>)", "(second<std::string, long>())", "WIDE"),
    )
    compare(tmp_path / "a.cpp", ["g++"], program.text(["array", "string", "vector"]), least_known=1)


def test_bounds_that_rest_on_a_stand_in_are_unknown(tmp_path):
    program = program_of(
        """using M = std::map<int, int>; const long ONE = sizeof(M); typedef char Raw[ONE]; char global[2 * ONE];
        struct Slot { char raw[sizeof(M)]; int n; }; const long SLOT = sizeof(Slot), RAW = sizeof global;
        template <class T> struct Box { char raw[sizeof(T)]; }; using Alias = char[sizeof(M)];
        template <class T> long size() { char raw[sizeof(T)]; return sizeof raw; }""",
        ("char a[sizeof(M)] = {}; Raw b; Alias c;", "sizeof a", "sizeof(b)", "sizeof c", "sizeof(Raw)", "a[20]"),
        ("Slot s; Box<M> b;", "sizeof s", "sizeof s.raw", "(char *)&s.n - s.raw", "sizeof b.raw", "sizeof b"),
        ("char a[2][ONE];", "sizeof a", "sizeof a[0]", "a[1] - a[0]"),
        ("char a[ONE]; long n = 0; for (char &c : a) n++;", "n"),
        ("", "sizeof global", "SLOT", "RAW", "size<M>()", "sizeof(char[sizeof(M)])", "offsetof(Slot, n)"),
    )
    compare(tmp_path / "a.cpp", ["g++"], program.text(["cstddef", "map"]), least_known=0)


def test_other_bounds_beside_them_are_known(tmp_path):
    program = program_of(
        "using M = std::map<int, int>; struct Slot { int n[2]; char raw[sizeof(M)]; };",
        ("char a[sizeof(M)], b[8], c[sizeof(M *)]; a[1] = 3;", "sizeof b", "sizeof c", "a[1]"),
        ("long a[1] = {sizeof(M)}; Slot s; s.n[1] = 4;", "sizeof a", "sizeof s.n", "s.n[1]"),
    )
    compare(tmp_path / "a.cpp", ["g++"], program.text(["map"]), least_known=1)


def test_what_stand_ins_cannot_tell_is_unknown(tmp_path):
    program = program_of(
        """template <class T> long size() { return sizeof(T); }
        template <class T> struct Box { long size() { return sizeof(T); } };
        const long ONE = sizeof(std::string), TWO = 2 * ONE; enum { SIZE = sizeof(std::string) };""",
        ("Box<std::string> b; constexpr long n = sizeof(std::string);", "size<std::string>()", "b.size()", "n"),
        ("", "ONE", "TWO", "SIZE"),
        ('std::string s = "abc", t = std::move(s), u = "de"; t = std::move(u);', "s.size()", "u.size()"),
        (r'std::string s = "a\0b"; char c[] = "a\0b";', "s.size()", "c[2]"),
        ("std::vector<bool> v(3);", "v.capacity()"),
    )
    compare(tmp_path / "a.cpp", ["g++"], program.text(["string", "vector"]), least_known=0)


def test_copies_of_a_lambda_have_captures_of_their_own(tmp_path):
    program = program_of(
        """template <class F> int twice(F f) { return f(), f(); }
        auto counter(int n) { return [=]() mutable { return ++n; }; }
        struct S { int n = 1; auto copied() { return [*this]() mutable { return ++n; }; }
                   auto shared(int by) { return [=] { return n += by; }; } };
        struct Count { int *n; Count(int *n) : n(n) {} Count(const Count &c) : n(c.n) { *n += 10; }
                       ~Count() { ++*n; } };
        template <class... A> int sum(A... a) { return [a...] { return (a + ...); }(); }
        #define COPYING(x) [x]() mutable { return ++x; }""",
        ("int n = 0; auto f = [n]() mutable { return ++n; }; f(); auto g = f; g(); g();", "f()", "g()", "n"),
        ("auto f = counter(3);", "twice(f)", "twice(f)", "f()"),
        ("int n = 0; auto f = [&n, k = 5]() mutable { return n += ++k; }; auto g = f; g();", "f()", "n"),
        ("std::vector<int> v{1}; auto f = [v]() mutable { return ++v[0]; }; auto g = f; g();", "f()", "v[0]"),
        ("int a[2] = {1, 2}; auto f = [=]() mutable { return ++a[1]; }; auto g = f; g();", "f()", "a[1]"),
        ("S s; auto f = s.copied(), g = f; g(); auto h = s.shared(4), i = h; i();", "f()", "h()", "s.n"),
        ("std::function<int()> f = counter(0), g = f, h; g(); h = g; h();", "f()", "g()", "h()"),
        ("int n = 0; auto f = COPYING(n); auto g = f; g();", "f()", "n"),
        ("int n = 1; auto f = [=]() mutable { return [&] { return ++n; }(); }; auto g = f; g();", "f()", "n"),
        ("int n = 1; auto f = [n](auto by) mutable { return n += by; }; auto g = f; g(2);", "f(1)"),
        ("int n = 0; { Count c(&n); auto f = [c] {}; auto g = f; }", "n"),
        ("auto p = std::make_shared<int>(); { std::function<void()> f = [p] {}, g = f; }", "p.use_count()"),
        ("auto p = std::make_unique<int>(4); auto f = [p = std::move(p)] { return *p; };", "f()", "!p"),
        ("", "sum(1, 2, 4)"),
    )
    compare(tmp_path / "a.cpp", ["g++", "-std=c++17"], program.text(["functional", "memory", "vector"]))


def test_assignment_goes_through_that_of_each_part(tmp_path):
    program = program_of(
        """struct Own { int n = 0; Own &operator=(const Own &o) { n = o.n + 1; return *this; }
                        Own &operator=(Own &&o) { n = o.n + 10; o.n = -1; return *this; } };
        struct Whole { int k = 0; Own one, row[2]; int plain[2] = {}; union { int u; float f; }; };
        struct Heir : Own { Heir &operator=(const Heir &) = default; }; template <class T> struct Box { T item; };
        struct A { int a = 1; virtual int f() { return 1; } }; struct B : A { int b = 2; int f() { return 2; } };""",
        ("Whole a, b; b.k = b.plain[1] = b.u = 3; a = b;", "a.k", "a.one.n", "a.row[1].n", "a.plain[1]", "a.u"),
        ("Whole a, b; a = std::move(b);", "a.one.n", "a.row[0].n", "b.one.n"),
        ("Heir a, b; a = b; Box<Own> c, d; c = d; Box<Box<Own>> e, f; e = f;", "a.n", "c.item.n", "e.item.item.n"),
        ("std::pair<int, Own> a, b; a = b; std::array<Own, 2> c, d; c = d;", "a.second.n", "c[1].n"),
        ("Whole a[1], b[1]; std::copy(b, b + 1, a);", "a[0].one.n"),
        ("B b; A a, &base = b; a.a = 5; base = a;", "base.f()", "b.a", "b.b"),
        ("B b; A a, &base = a; a = b;", "base.f()"),
    )
    compare(tmp_path / "a.cpp", ["g++"], program.text(["algorithm", "array", "utility"]), least_known=1)


def test_items_are_destroyed_in_order(tmp_path):
    program = program_of(
        """long trail; int made;
        struct T { int n = ++made; ~T() { trail = trail * 10 + n; } }; struct Row { T items[2], last; };""",
        *(
            (f"trail = made = 0; {{ {statements} }}", "trail")
            for statements in (
                "T a[3];",
                "T a[2][2];",
                "Row r;",
                "delete[] new T[3];",
                "delete[] new T[2][2];",
                "std::array<T, 3> a;",
                "auto p = std::make_unique<T[]>(3);",
                "std::vector<T> v(3);",
                "std::list<T> l; l.emplace_back(); l.emplace_back();",
            )
        ),
    )
    compare(tmp_path / "a.cpp", ["g++"], program.text(["array", "list", "memory", "vector"]), least_known=1)


def test_keys_of_64_bits(tmp_path):
    program = program_of(
        "enum class Wide : uint64_t { LOW = 1, HIGH = ~0UL };",
        ("std::map<uint64_t, int> m; m[1UL << 63] = 1; m[5] = 2; m[~0UL] = 3;", "m.begin()->second", "m.size()"),
        ("std::map<size_t, int> m; int k = -1; m[k] = 1; m[5] = 2; m[~0UL] += 2;", "m.begin()->second", "m[k]"),
        ("std::set<long> s; size_t k = ~0UL; s.insert(k); s.insert(0); s.insert(-1);", "s.size()", "s.count(-1)"),
        ("std::set<size_t> s{3, 1UL << 63}; size_t k = 0; k--;", "s.lower_bound(k) == s.end()", "*s.begin()"),
        ("std::map<Wide, int> m; m[Wide::HIGH] = 1; m[Wide::LOW] = 2;", "m.begin()->second"),
        ("std::map<std::pair<int, size_t>, int> m; m[{0, ~0UL}] = 1; m[{0, 2}] = 2;", "m.begin()->second"),
        ("std::priority_queue<size_t> q; long k = -2; q.push(k); q.push(7); q.pop();", "q.top()"),
    )
    compare(tmp_path / "a.cpp", ["g++"], program.text(["map", "queue", "set"]), least_known=1)


def test_views_and_owners(tmp_path):
    program = program_of(
        """struct Self : std::enable_shared_from_this<Self> { int n = 3; }; void bump(int &n) { ++n; }
        template <std::integral T> long bytes(std::span<T> s) { return std::as_bytes(s).size(); }""",
        ("int a[4]; std::span s(a + 1, a + 4);", "bytes(s)", "s.subspan(1, -1).size()", "s.first<2>().size()"),
        ("std::vector<int> v(5); std::span s(v);", "s.subspan<1>().size()", "s.subspan(1, 2).size()"),
        ("std::optional<int> o = 3; auto p = std::move(o); int *q = &*p; p = 5;", "o.has_value()", "*q"),
        ("auto o = std::make_optional(1), p = o, q = o; o = {}; p = std::nullopt; q = p;", "!o", "!p", "!q"),
        ("auto p = std::make_shared<Self>(), q = p->shared_from_this(); q->n = 5;", "p->n", "p.use_count()"),
        ("auto p = std::make_shared<int>(); std::weak_ptr<int> w = p; *w.lock() = 4;", "*p", "(p.reset(), !w.lock())"),
        ("std::map<int, int> m{{1, 2}}; int *p = &m[1]; m.insert_or_assign(1, 6);", "*p"),
        ("int n = 1; auto r = std::ref(n); r.get()++; bump(r);", "n"),
        ("std::vector<int> v{3, 1, 2}; std::ranges::sort(v); std::ranges::fill(std::span(v).first(1), 9);", "v[1]"),
        ("long n = 0; for (int at : std::views::iota(1, 4)) n = n * 10 + at;", "n"),
        ("using namespace std::literals;", '("ab"s + "c").size()', '"a"sv.size()'),
    )
    headers = "algorithm concepts functional map memory optional ranges span string vector"
    compare(tmp_path / "a.cpp", ["g++", "-std=c++20"], program.text(headers.split()), least_known=1)


def test_pointers_to_methods(tmp_path):
    program = program_of(
        """struct A { int n = 2; int times(int k) { return n * k; } virtual int id(int k) { return k; } };
        struct Pad { virtual ~Pad() {} long pad = 0; }; struct B : Pad, A { int id(int k) { return n + k; } };
        using namespace std::placeholders; int minus(int a, int b) { return a - b; }""",
        ("B b; A *a = &b; auto m = &A::times;", "(b.*m)(3)", "(a->*m)(4)", "std::invoke(m, a, 5)"),
        ("B b; A a; auto m = &A::id;", "(a.*m)(1)", "(b.*m)(1)", "std::mem_fn(m)(b, 2)"),
        ("A a; std::function<int(A &, int)> f = &A::times;", "f(a, 3)"),
        ("A a; auto f = std::bind(&A::times, &a, _1), g = f; a.n = 7;", "g(2)", "std::bind(minus, _2, _1)(1, 5)"),
        (
            "A a; auto f = std::bind(&A::times, a, 2); auto g = std::bind(&A::times, std::ref(a), 2); a.n++;",
            "f()",
            "g()",
        ),
    )
    compare(tmp_path / "a.cpp", ["g++"], program.text(["functional"]), least_known=1)


def test_temporaries_that_a_declaration_keeps_and_places_that_are_moved_from(tmp_path):
    program = program_of(
        """int live; struct T { int n[1] = {}; T() { ++live; } T(const T &) { live += 10; } T(T &&) { live += 100; }
                                ~T() { --live; } };
        struct Holder { const T &t; }; struct Owner { T t; };""",
        *(
            (f"live = 0; {statements}", "live")
            for statements in (
                "const auto &n = T().n;",
                "const int &n = T().n[0];",
                "int n = T().n[0];",
                "Holder h{T()};",
                "auto list = {T(), T()};",
                "T t; Owner o{static_cast<T &&>(t)}, p{std::move(o).t}, q{p.t};",
                "std::optional<T> o(std::in_place); T t = *std::move(o), u = *o;",
                "std::pair<T, int> p; T t = std::get<0>(std::move(p)), u = std::get<0>(p);",
                "T t[1]; std::vector<T> v; std::move(t, t + 1, std::back_inserter(v));",
            )
        ),
    )
    compare(tmp_path / "a.cpp", ["g++"], program.text(["algorithm", "optional", "vector"]), least_known=1)
