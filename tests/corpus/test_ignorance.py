"""Knowing less proves nothing: a correct program stays free of findings when a part of it is hidden."""

import random
import re

import pytest

from rmacheck.catalogue.selection import default_rules
from rmacheck.scan.driver import ScanOptions, scan
from tests.corpus.programs import PAIRS, SYMMETRIC_PAIRS

PER_KIND = 2  # hidings in each program

_C_TYPE = r"\b(?:double|float|long|int)\b(?= \*?(?!main|argc)\w)"
_FORTRAN_TYPE = r"(?<=^  )( *)(?:real|integer|double precision)(?:\([^()]*\))?(?=.*::)"
_NO_HEADER = '#include "hidden.h"\n'

# For each language and kind: what to find, and what stands there instead.
HIDINGS = {
    "c": {
        "header": (r"^#include <(?!mpi)\S+>|^#define \w+[ (].*[^\\]$|^(?:enum|typedef|using|constexpr) [^\n]*;$", ""),
        "record": (r"^(?:typedef )?(?:struct|class) [^\n]*\{\n(?s:.*?)^\}[^\n]*;", ""),
        "type": (_C_TYPE, "hidden_t"),
        "callee": (r"^(?!int main)\w[^\n;=]*\) ?\{\n(?s:.*?)^\}", ""),
        "statement": (r"^( +(?!return|if|for|while|else)[\w*][^\n{}]*[(=])([^\n{}]*;)", r"\1 @ \2"),
        "call": (r"(?<=  )(?:MPI_(?!Init|Finalize|Abort)|shmem_(?!init|finalize))(?=\w+\()", "hidden_"),
    },
    "fortran": {
        "module": (r"^ *module (\w+)$(?s:.*?)^ *end module.*", ""),
        "type": (_FORTRAN_TYPE, r"\1type(hidden_t)"),
        "kind": (r"(?<=real\()\w+(?=\))|(?<=integer\()\w+(?=\))", "hidden_kind"),
        "callee": (r"^ *subroutine (?s:.*?)^ *end subroutine.*", ""),
        "statement": (r"^( +(?:call \w+\(|\w+(?:\(.*\))? = ))", r"\1 @ "),
        "call": (r"(?i)(?<=call )MPI_(?!Init|Finalize|Abort)", "hidden_"),
    },
    "python": {
        "module": (r"^import numpy\b", "import hidden"),
        "type": (r"\b(?:np\.(?:float|int)\d+|MPI\.(?:DOUBLE|INT|LONG)\w*)", "hidden.kind"),
        "callee": (r"^(?:def|class) (?!main)(\w+).*\n(?:(?: .*)?\n)*", r"from hidden import \1\n"),
        "call": (r"\b(win|comm|window)\.([A-Z]\w+)\(", r"hidden.\2(\1, "),
    },
}
LANGUAGES = {".c": "c", ".cpp": "c", ".f": "fortran", ".f90": "fortran", ".py": "python"}


def hidden_versions(path, seed):
    text, language = path.read_text(encoding="utf-8"), LANGUAGES[path.suffix]
    chance = random.Random(f"{seed} {path.name}")
    head = {"c": _NO_HEADER, "python": "import hidden\n"}.get(language, "")
    for kind, (pattern, stand_in) in HIDINGS[language].items():
        places = list(re.finditer(pattern, text, re.MULTILINE))
        for place in chance.sample(places, min(len(places), PER_KIND)):
            edited = head + text[: place.start()] + place.expand(stand_in) + text[place.end() :]
            yield f"{kind} on line {text.count(chr(10), 0, place.start()) + 1}", edited


@pytest.mark.parametrize("pair", [*PAIRS, *SYMMETRIC_PAIRS], ids=str)
def test_hiding_a_part_gives_no_finding(pair, tmp_path):
    path, found = tmp_path / pair.repaired.name, []
    for what, text in hidden_versions(pair.repaired, seed=1):
        path.write_text(text, encoding="utf-8")
        findings = scan([str(path)], ScanOptions(default_rules(), ranks=pair.ranks)).findings
        found += (f"without the {what}: {each.rule} on line {each.location.line}: {each.message}" for each in findings)
    assert not found, "\n".join(found)
