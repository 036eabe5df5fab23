"""Stands in for gcc's assembler on x86-64, to add what the sanitizer's hooks lack.

A call of a function that is not instrumented first shows the runtime its arguments.

Most loads and stores are spared their call of a hook. A straight run of instructions that calls hooks gets a copy in
front of it. The copy only looks each address up, and jumps to the same point in the original if one is watched. So all
calls stay where the debug information has them.

This file runs as a script, `assembler.py ASSEMBLER ARGUMENTS`, and may import only the standard library.
"""

from __future__ import annotations

import re
import subprocess
import sys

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

# With `-dP`, gcc describes each instruction above it, and names its pattern behind it.
_DESCRIPTION = re.compile(r"(?m)^#\((?:call_|jump_)?insn.*\n(?:# .*\n)*|\t# \d+\t\[c=.*")
_CALL = re.compile(r"(?m)^(#\(call_insn.*\n(?:# .*\n)*)(\tcall\t\*?([\w.$]+)(?:@PLT|@GOTPCREL\(%rip\))?\t.*\n)")
_FUNCTION = re.compile(r"(?m)^\t\.type\t([\w.$]+), @(?:function|gnu_indirect_function)$|^\t\.set\t([\w.$]+),")
_PUBLIC = re.compile(r"(?m)^\t\.(?:globl|weak)\t([\w.$]+)$")
_POINTER_REGISTERS = ("di", "si", "dx", "cx", "r8", "r9")
# The tracer or the runtime records what these do, or they touch nothing through their arguments.
_ACCOUNTED_FOR = re.compile(
    r"(?i:_*(?:p|fo)?mpix?_)|_ZNK?3MPI|__tsan_|__tls_|__cxa_|__atomic_|_Unwind_|_gfortran_transfer_|GOMP_|omp_|pthread_|sem_"
    r"|_Zd[la]Pv|(?:mem(?:cpy|move|set|cmp)|strn?cpy|fread|fwrite|free|realloc|munmap|m?advise|mlock)$"
)


def with_hand_overs(assembly: str) -> str:
    """An instrumented function has a mark, which the linker resolves for its callers. The descriptions go."""
    own = {name or alias for name, alias in _FUNCTION.findall(assembly)}
    marks = [f"{name}.rmacheck" for name in sorted(own.intersection(_PUBLIC.findall(assembly)))]

    def replace(match: re.Match[str]) -> str:
        description, call, name = match.groups()
        uses = re.findall(r"\(use \(reg\S*:DI \d+ (\w+)", description)
        stack = re.search(r"\[[^\n]* A8\]\)\n#\s+\(const_int (\d+)", description)
        passed = sum(1 << index for index, each in enumerate(_POINTER_REGISTERS) if each in uses)
        passed |= (int(stack[1]) // 8 if stack else 0) << len(_POINTER_REGISTERS)
        # The runtime keeps only the lower halves of vector registers.
        if not passed or name in own or _ACCOUNTED_FOR.match(name) or re.search(r"\(use \(reg\S*:V", description):
            return call
        label = f".Lrmacheck_call{match.start()}"
        return (
            f"\t.weak\t{name}.rmacheck\n\tcmpq\t$0, {name}.rmacheck@GOTPCREL(%rip)\n\tjne\t{label}\n"
            f"\tmovl\t${passed}, %r11d\n\tcall\trmacheck_hand_over\n{label}:\n{call}"
        )

    labels = "".join(f"\t.weak\t{mark}\n\t.type\t{mark}, @object\n\t.size\t{mark}, 1\n{mark}:\n" for mark in marks)
    ending = f"\t.section\t.rodata\n{labels}\t.byte\t0\n" if marks else ""
    return _DESCRIPTION.sub("", _CALL.sub(replace, assembly)) + ending


def with_fast_paths(assembly: str) -> str:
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
    return "\n".join([*fast, f"\tjmp\t{label}_end", *slow, f"{label}_end:", ""])


def main(command: list[str]) -> int:
    if command[-1].endswith(".s"):
        with open(command[-1], encoding="latin-1", newline="") as file:
            plain = file.read()
        if "\t[c=" in plain and ".intel_syntax" not in plain:  # or else it was written by hand, or has no code
            changed = with_fast_paths(with_hand_overs(plain))
            return subprocess.run(command[:-1], input=changed.encode("latin-1"), check=False).returncode
    return subprocess.run(command, close_fds=False, check=False).returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
