from pathlib import Path

import pytest

from rmacheck.project.flags import CompilerFlags, parse_command


def parsed(command):
    return parse_command(command.split(), Path("/build"))


@pytest.mark.parametrize(
    "command",
    [
        "-DN=8",
        "-D N=8",
        "-Wp,-DN=8",
        "-Wp,-D,N=8,-DGONE,-UGONE",
        "-Xpreprocessor -D -Xpreprocessor N=8",
        "--define-macro=N=8",
        "--define-macro N=8",
        "-DN=1 -U N -DN=8",
    ],
)
def test_a_macro_has_many_spellings(command):
    assert parsed(f"cc {command} -c a.c") == CompilerFlags(defines={"N": "8"})


def test_folders_are_in_the_order_in_which_a_compiler_searches_them():
    flags = parsed("cc -idirafter last -Isystem -isystem system -I../own -iquote /first")
    assert flags.include_dirs == ("/first", "/own", "/build/system", "/build/last")


def test_forced_includes_are_told_from_precompiled_headers():
    flags = parsed("cc -Xclang -include-pch -Xclang a.pch -Xclang -include -Xclang a.h --include=b.h -imacros m.h")
    assert [name for _, name in flags.forced] == ["m.h", "a.h", "b.h"]
