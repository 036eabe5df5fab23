"""Conditions and macros mean what they mean to gcc's `cpp`."""

import random
import shutil
import subprocess

import pytest

from rmacheck.frontends.cpp.conditions import read
from rmacheck.frontends.cpp.macros import Expansion, define

MODES = pytest.mark.parametrize("is_traditional", [False, True], ids=["standard", "traditional"])
SIGNS = ["+", "-", "*", "<<", ">>", "<", "<=", ">", ">=", "==", "!=", "&", "^", "|", "&&", "||"]
OPERANDS = ["0", "1", "7", "010", "0x1F", "3u", "2L", "'a'", "0xFFFFFFFFFFFFFFFFu", "ONE", "SUM", "NONE", "TWICE(SUM)"]
OPERANDS += ["defined ONE", "defined(NONE)", "HAS_ONE"]
NUMBERS = ["ONE 1", "SUM 2 + 3", "TWICE(x) x * 2", "HAS_ONE defined(ONE)"]


def macros_of(definitions):
    return {name: macro for text in definitions for name, macro in define(text).items()}


def cpp(lines, is_traditional):
    if not shutil.which("cpp"):
        pytest.skip("cpp is not installed")
    command = ["cpp", "-P", "-w", "-undef", *["-traditional-cpp"] * is_traditional]
    return subprocess.run(command, input="\n".join(lines) + "\n", capture_output=True, text=True, check=True).stdout


def condition(chance, depth):
    if depth == 0:
        return chance.choice(OPERANDS)
    a, b, c = (condition(chance, chance.randrange(depth)) for _ in range(3))
    forms = [f"({a})", f"{chance.choice('!~-+')} {a}", f"{a} ? {b} : {c}", f"{a} {chance.choice('/%')} -3"]
    return chance.choice(forms + [f"{a} {chance.choice(SIGNS)} {b}"] * 4)


@MODES
def test_random_conditions(is_traditional):
    chance = random.Random(1)
    conditions = [f"({condition(chance, 5)}){chance.choice(['', ' & 1', ' < 0'])}" for _ in range(1500)]
    lines = [f"#define {text}" for text in NUMBERS] + [f"#if {text}\n1\n#else\n0\n#endif" for text in conditions]
    for text, truth in zip(conditions, cpp(lines, is_traditional).split(), strict=True):
        assert bool(read("if", text, macros_of(NUMBERS)).value({})) == int(truth), text


def phrase(chance, arities, words, depth=2):
    parts = []
    for name in chance.choices([*words, *arities] if depth else words, k=chance.randint(1, 3)):
        arguments = [phrase(chance, arities, words, depth - 1) for _ in range(arities.get(name, 0))]
        parts.append(f"{name}({','.join(arguments)})" if arguments else name)
    return " ".join(parts)


@MODES
def test_random_macros(is_traditional):
    chance, lines, expanded = random.Random(2), [], []
    for _ in range(300):
        arities, definitions = {name: chance.randrange(3) for name in "ABCD"}, []
        for at, (name, arity) in enumerate(arities.items()):
            parameters = ["x", "y"][:arity]
            # The traditional way refuses a macro that leads back to itself.
            usable = dict(list(arities.items())[:at]) if is_traditional else arities
            body = phrase(chance, usable, ["u", "+", "(v,w)", *parameters * 2], 1)
            if parameters and chance.random() < 0.4:
                body += chance.choice([" 'x'", " x/**/_"] if is_traditional else [" #x", " u ## _", " (#x)"])
            definitions.append(f"{name}({', '.join(parameters)}) {body}" if arity else f"{name} {body}")
        use = phrase(chance, arities, ["p", "q"])
        lines += [*(f"#define {each}" for each in definitions), use, "@", *(f"#undef {name}" for name in arities)]
        expanded.append((Expansion(use, macros_of(definitions), is_traditional=is_traditional).text, definitions, use))
    for (ours, *case), theirs in zip(expanded, cpp(lines, is_traditional).split("@")[:-1], strict=True):
        assert "".join(ours.split()) == "".join(theirs.split()), case


@pytest.mark.parametrize(
    ("definitions", "use", "is_traditional"),
    [
        (["RC rc=e); CHECK(e", "CHECK(x) if (x /= 0) return"], "call get(a, RC)", True),
        (["SAME(x) x", "KIND r8"], "call SAME(put_)SAME(KIND)(a // b)", True),
        (["CAT(a, b) a ## b", "XCAT(a, b) CAT(a, b)", "N 4", "vN 0"], "CAT(v, N) XCAT(v, N) CAT(, N) CAT(,)", False),
        (["LOG(f, ...) g(f, ## __VA_ARGS__)", "ALL(rest...) h(rest)"], "LOG(a) LOG(a, b, c) ALL(a, (b, c))", False),
        (["f(a) a*g", "g(a) f(a)", "NONE() 1"], "f(2)(9) g NONE ()", False),
    ],
)
def test_idioms(definitions, use, is_traditional):
    theirs = cpp([*(f"#define {each}" for each in definitions), use], is_traditional)
    ours = Expansion(use, macros_of(definitions), is_traditional=is_traditional).text
    assert "".join(ours.split()) == "".join(theirs.split())


@pytest.mark.parametrize(
    "text", ["", "1 / 0", "1 +", "(1", "1 ? 2", "09", "F(", "9" * 5000, "-" * 20_000 + "1"], ids=len
)
def test_what_cpp_refuses_has_no_value(text):
    assert read("if", text, {}).value({}) is None
