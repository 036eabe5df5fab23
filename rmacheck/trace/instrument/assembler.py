"""Stands in for gcc's assembler on x86-64, and spares most loads and stores their call of a hook.

A straight run of instructions that calls hooks gets a copy in front of it. The copy only looks each address up, and
jumps to the same point in the original if one is watched. So all calls stay where the debug information has them.

This file runs as a script, `assembler.py ASSEMBLER ARGUMENTS`, and may import only the standard library.
"""

from __future__ import annotations

import re
import subprocess
import sys
from collections.abc import Sequence

_HOOK = r"\tcall\t__tsan_(?:unaligned_)?(?:read|write)\d+(?:@PLT)?"
# These change no register but those that they name, %rax and %rdx, and no memory but their last operand.
_MNEMONIC = (
    r"v?(?:mov|lea|add|sub|i?mul|i?div|sqrt|min|max|fn?m(?:add|sub)|cvt|and|x?or|not|neg|inc|dec|s[ah][lr]|"
    r"cmp(?!xchg)|test|u?comi|cmov|set|pxor|unpck|shuf|clt|cqto)\w*"
)
_INSTRUCTION = rf"\t(?!(?:movs|cmps)[bwlq]\n){_MNEMONIC}(?:\t[^\n#;@]+)?"
_DEBUG_NOTE = r"\t\.loc [^\n]+|\.L(?:VL|B[BEI])\d+:"
_ARGUMENT = r"\t(?:movq\t(%r(?!di)\w+)|leaq\t(-?\d*\((?:%r(?!di)\w+)?(?:,%r(?!di)\w+(?:,\d)?)?\))), %rdi"
_RUN = rf"(?m)^(?:{_ARGUMENT}\n)?{_HOOK}\n(?:(?:{_HOOK}|{_INSTRUCTION}|{_DEBUG_NOTE})\n)*(?:\tj\w+\t\.L\d+\n)?"

_STORE = re.compile(r"__tsan_\w*write")
_SLOT = r"(?P<slot>-?\d*\(%r[sb]p\))"
_VECTOR = r"%xmm(?:\d|1[0-5])"
_SPILL = re.compile(rf"\t(?P<avx>v?)movs(?P<precision>[sd])\t(?P<source>{_VECTOR}), {_SLOT}")
_RELOAD = re.compile(
    r"\t(?P<avx>v?)(?P<operation>mov|add|sub|mul|div|min|max|fn?m(?:add|sub)\d+)s(?P<precision>[sd])"
    rf"\t{_SLOT}(?P<rest>(?:, {_VECTOR})+)"
)
_LEAVES_STACK_ALONE = re.compile(r"\t(?:\.loc|j|cmp).*|\t(?!mulx)\w+(?:\t(?:.*, )?%(?![re]?[sb]pl?$)\w+)?")


def with_fast_paths(assembly: str) -> str:
    if ".intel_syntax" in assembly:
        return assembly
    has_lines = "\t.loc " in assembly

    def replace(run: re.Match[str]) -> str:
        start = assembly.rfind("\t.loc ", 0, run.start()) if has_lines else -1
        line_before = [_without_view(assembly[start : assembly.index("\n", start)])] if start >= 0 else []
        return _doubled(run[0], f".Lrmacheck{run.start()}", line_before)

    return re.sub(_RUN, replace, assembly)


def _without_view(note: str) -> str:
    """A view is a label, which may stand only once."""
    return note.partition(" view ")[0]


def _doubled(run: str, label: str, line_before: list[str]) -> str:
    """A register that a call may change is free throughout the run, unless the run names it."""
    table = next((name for name in ("%r11", "%r10", "%r9", "%r8") if name not in run), None)
    if table is None:
        return run
    lines = run.splitlines()
    fast = [f"\tmovq\trmacheck_has_stored@gottpoff(%rip), {table}", f"\tmovb\t$1, %fs:({table})"] * bool(
        _STORE.search(run)
    )
    # The table is null until the first constructor has run.
    fast += [f"\tmovq\trmacheck_coverage(%rip), {table}", f"\ttestq\t{table}, {table}", f"\tje\t{label}"]
    slow = [f"{label}:", *line_before]  # the copy has moved on to the run's last source line
    for index, line in enumerate(lines):
        if re.fullmatch(_HOOK, line):
            entry = f"{label}_{index}"
            if argument := re.fullmatch(_ARGUMENT, slow[-1]):
                fast[-1], cell = f"\tleal\t{argument[2] or f'({argument[1]})'}, %edi", "di"
                slow.insert(-1, f"{entry}:")
            else:
                fast.append("\tmovl\t%edi, %eax")
                slow.append(f"{entry}:")
                cell = "ax"
            fast += [f"\tshrl\t$6, %e{cell}", f"\tcmpb\t$0, ({table},%r{cell})", f"\tjne\t{entry}"]  # as cell_of()
        elif not line.endswith(":"):
            fast.append(_without_view(line) if line.startswith("\t.loc") else line)
        slow.append(line)
    spare = [f"%xmm{number}" for number in range(8, 16) if f"mm{number}" not in run]
    return "\n".join([*_without_reloads(fast, spare), f"\tjmp\t{label}_end", *slow, f"{label}_end:", ""])


def _without_reloads(lines: Sequence[str], spare: list[str]) -> list[str]:
    """gcc keeps floating-point values on the stack across each hook. Taking them from a register is faster."""
    kept: list[str] = []
    spills: dict[str, tuple[re.Match[str], int]] = {}  # by slot, each with its index
    for line in lines:
        reload = _RELOAD.fullmatch(line)
        spill, index = spills.get(reload["slot"], (None, 0)) if reload else (None, 0)
        if reload and spill and spill["precision"] == reload["precision"]:
            source, is_move = spill["source"], reload["operation"] == "mov"
            is_intact = not any(source[2:] in each for each in kept[index + 1 :])
            # Where gcc relies on the upper half being cleared, it loads a double with `movq`.
            if is_move and is_intact and reload["precision"] == "d" and reload["rest"] == f", {source}":
                continue
            if spare:
                operation = "movaps" if is_move else f"{reload['operation']}s{reload['precision']}"
                kept[index] += _copy(spill, spare[-1])
                line = f"\t{reload['avx']}{operation}\t{spare.pop()}{reload['rest']}"
        elif spill := _SPILL.fullmatch(line):
            spills = {slot: each for slot, each in spills.items() if _apart(slot, spill["slot"])}
            spills[spill["slot"]] = spill, len(kept)
        elif not _LEAVES_STACK_ALONE.fullmatch(line):
            spills.clear()
        kept.append(line)
    return kept


def _apart(one: str, other: str) -> bool:
    (first, base), (second, other_base) = one.split("("), other.split("(")
    return base == other_base and abs(int(first or 0) - int(second or 0)) >= 8


def _copy(spill: re.Match[str], target: str) -> str:
    """It clears the rest of the register, as a load does."""
    source = spill["source"]
    if spill["precision"] == "d":
        return f"\n\t{spill['avx']}movq\t{source}, {target}"
    if spill["avx"]:
        return f"\n\tvinsertps\t$14, {source}, {source}, {target}"
    return f"\n\txorps\t{target}, {target}\n\tmovss\t{source}, {target}"


def main(command: list[str]) -> int:
    if command[-1].endswith(".s"):
        with open(command[-1], encoding="latin-1", newline="") as file:
            plain = file.read()
        if (faster := with_fast_paths(plain)) != plain:
            return subprocess.run(command[:-1], input=faster.encode("latin-1"), check=False).returncode
    return subprocess.run(command, close_fds=False, check=False).returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
