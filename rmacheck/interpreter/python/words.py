"""Text from outside. A *word* is an unknown that stands for some, or for a list of it, and its parts are words too.

It becomes an input where the program converts it to a number.
"""

from __future__ import annotations

from collections.abc import Sequence

from rmacheck.interpreter.python import program_inputs
from rmacheck.interpreter.python.runtime import Python, native
from rmacheck.interpreter.symbols import sole_unknown
from rmacheck.interpreter.values import Value
from rmacheck.model.numbers import Affine

ARGUMENTS = "sys.argv"


def word(py: Python, unknown: Value, name: str) -> Value:
    py.words[unknown] = py.documents[unknown] = name
    return unknown


def part_of(py: Python, unknown: Value, whole: str, label: str) -> Value:
    """It is named as the source might write it."""
    is_literal = label.strip("[]-").isdigit()
    return word(py, unknown, whole + (label if is_literal else "[:]" if label.startswith("[slice") else "[i]"))


def is_word(py: Python, value: Value) -> bool:
    """So is a variable that a loop has given several."""
    symbol = sole_unknown(value) if py.words else None
    if symbol and symbol.home and value not in py.words:
        texts = [each for each in symbol.candidates if not isinstance(each, str)]
        if texts and all(type(each) is Affine and each in py.words for each in texts):
            word(py, value, py.words[texts[0]])
    return symbol is not None and value in py.words


def as_number(py: Python, value: Value) -> Value:
    if not is_word(py, value):
        return value
    # The branches of a loop over options run at once, and its word is another option's in each.
    place = py.rank.frame.location if py.heap.doubt and py.rank.frame.loops else None
    py.words_as_numbers[unknown := py.symbols.derived(("number", value, place))] = value
    return program_inputs.read(py, unknown, py.words[value])


def length_of(py: Python, words: Value, length: Value) -> Value:
    """A loop over them may set options. By default the command line has none."""
    is_optional = py.words.get(words) == f"{ARGUMENTS}[:]"
    return py.rank.world.inputs.or_default(length, 0 if is_optional else length)


def one_of(py: Python, held: Sequence[Value], key: Value) -> Value | None:
    """What a container gives for a key, if a loop has filled it with words or with their numbers."""
    unknown = [each for each in held if not isinstance(each, int | float | str)]
    found = [py.words_as_numbers.get(each, each) if type(each) is Affine else 0 for each in unknown]
    if not (found and isinstance(key, int | str) and all(is_word(py, each) for each in found)):
        return None
    item = word(py, py.symbols.derived(("item", found[0], key)), f"{py.words[found[0]].partition('[')[0]}[{key!r}]")
    return item if found == unknown else as_number(py, item)


@native("builtins", "input")
def _input(py: Python, prompt: Value = "") -> Value:
    py.positions["stdin"] += 1
    return word(py, py.symbols.shared(("stdin", py.positions["stdin"]), py.rank.index), "input()")


@native("getopt", "getopt gnu_getopt")
def _getopt(py: Python, words: Value, *rest: Value, **options: Value) -> Value | None:
    if not is_word(py, words):
        return None
    return py.tuple_of(*(word(py, py.symbols.derived((words, at)), py.words[words]) for at in range(2)))
