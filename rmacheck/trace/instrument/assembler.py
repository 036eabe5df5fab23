"""Stands in for gcc's assembler on x86-64, to add what the sanitizer's hooks lack.

A call of a function that is not instrumented first shows the runtime its arguments.

Most loads and stores are spared their call of a hook. A straight run of instructions that calls hooks gets a copy in
front of it. The copy only looks each address up, and jumps to the same point in the original if one is watched. So all
calls stay where the debug information has them. A run that is a whole loop gets a second copy for watched memory, which
lengthens the range that each instruction has open.

This file runs as a script, `assembler.py ASSEMBLER ARGUMENTS`, and may import only the standard library.
"""

from __future__ import annotations

import re
import subprocess
import sys
from collections.abc import Callable
from itertools import chain

_HOOK = r"\tcall\t__tsan_(?:unaligned_)?(?:read|write)\d+(?:@PLT)?"
# These change no register but those that they name, %rax and %rdx, and no memory but their last operand.
_MNEMONIC = (
    r"v?(?:mov|lea|add|sub|i?mul|i?div|sqrt|min|max|fn?m(?:add|sub)|cvt|and|x?or|not|neg|inc|dec|s[ah][lr]|"
    r"cmp(?!xchg)|test|u?comi|cmov|set|pxor|unpck|shuf|clt|cqto)\w*"
)
_INSTRUCTION = rf"\t(?!(?:movs|cmps)[bwlq]\n){_MNEMONIC}(?:\t[^\n#;@]+)?"
_DEBUG_NOTE = r"\t\.loc [^\n]+|\.L(?:VL|B[BEI])\d+:"
_ARGUMENT = r"\t(?:movq\t(%r(?!di)\w+)|leaq\t(-?\d*\((?:%r(?!di)\w+)?(?:,%r(?!di)\w+(?:,\d)?)?\))), %rdi"
_RUN = (
    rf"(?m)^(?:{_ARGUMENT}\n)?{_HOOK}\n(?:(?:{_HOOK}|{_INSTRUCTION}|{_DEBUG_NOTE})\n)*"
    r"(?:\tj\w+\t(?P<goal>\.L\d+)\n)?"
)
_HEAD = re.compile(rf"\n\.L\d+:\n((?:(?:{_INSTRUCTION}|{_DEBUG_NOTE})\n)*)")
_LONGEST_HEAD = 4000  # characters
_SAVE = re.compile(r"\t(v?movs[sd])\t(%xmm\d+), (\d*\(%rsp\))")
_KEEPS_NUMBERS = re.compile(rf"{_DEBUG_NOTE}|\t\w+\t[^\n]*, %(?![xyz]mm|[re]?sp)\w+")

_STORE = re.compile(r"__tsan_\w*write")

# With `-dP`, gcc describes each instruction above it, and names its pattern behind it.
_DESCRIPTION = re.compile(r"(?m)^#\((?:call_|jump_)?insn.*\n(?:# .*\n)*|\t# \d+\t\[c=.*")
_CALL = re.compile(r"(?m)^(#\(call_insn.*\n(?:# .*\n)*)(\tcall\t\*?([\w.$]+)(?:@PLT|@GOTPCREL\(%rip\))?\t.*\n)")
_FUNCTION = re.compile(r"(?m)^\t\.type\t([\w.$]+), @(?:function|gnu_indirect_function)$|^\t\.set\t([\w.$]+),")
_PUBLIC = re.compile(r"(?m)^\t\.(?:globl|weak)\t([\w.$]+)$")
_POINTER_REGISTERS = ("di", "si", "dx", "cx", "r8", "r9")
# The tracer or the runtime records what these do, or they touch nothing through their arguments.
_ACCOUNTED_FOR = re.compile(
    r"_ZNK?3MPI|__tsan_|__tls_|__cxa_|__atomic_|_Unwind_|_gfortran_transfer_|GOMP_|omp_|pthread_|sem_"
    r"|_Zd[la]Pv|(?:mem(?:cpy|move|set|cmp)|strn?cpy|fread|fwrite|free|realloc|munmap|m?advise|mlock)$"
)


def with_hand_overs(assembly: str, traced: str) -> str:
    """An instrumented function has a mark, which the linker resolves for its callers. The descriptions go.

    `traced` matches the names of the libraries' calls.
    """
    own = {name or alias for name, alias in _FUNCTION.findall(assembly)}
    marks = [f"{name}.rmacheck" for name in sorted(own.intersection(_PUBLIC.findall(assembly)))]

    def replace(match: re.Match[str]) -> str:
        description, call, name = match.groups()
        uses = re.findall(r"\(use \(reg\S*:DI \d+ (\w+)", description)
        stack = re.search(r"\[[^\n]* A8\]\)\n#\s+\(const_int (\d+)", description)
        passed = sum(1 << index for index, each in enumerate(_POINTER_REGISTERS) if each in uses)
        passed |= (int(stack[1]) // 8 if stack else 0) << len(_POINTER_REGISTERS)
        # The runtime keeps only the lower halves of vector registers.
        is_seen = name in own or _ACCOUNTED_FOR.match(name) or re.match(traced, name)
        if not passed or is_seen or re.search(r"\(use \(reg\S*:V", description):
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
        # If the run ends a loop, the start of that loop's body comes before it.
        top = (
            assembly.rfind(f"\n{run['goal']}:\n", max(run.start() - _LONGEST_HEAD, 0), run.start())
            if run["goal"]
            else -1
        )
        head = _HEAD.fullmatch(assembly, top, run.start()) if top >= 0 else None
        return _Copies(run[0], f".Lrmacheck{run.start()}", head[1] if head else None).text(line_before)

    return re.sub(_RUN, replace, assembly)


def _without_view(note: str) -> str:
    """A view is a label, which may stand only once."""
    return note.partition(" view ")[0]


class _Copies:
    """A register that a call may change is free at each hook, and throughout the run unless that names it."""

    def __init__(self, run: str, label: str, head: str | None) -> None:
        self._run, self._label, self._head = run, label, head
        self._lines = run.splitlines()
        self._table = next((name for name in ("%r11", "%r10", "%r9", "%r8") if name not in run + (head or "")), "")
        self._hooks = [index for index, line in enumerate(self._lines) if re.fullmatch(_HOOK, line)]

    def text(self, line_before: list[str]) -> str:
        if not self._table:
            return self._run
        label, table = self._label, self._table
        stored = [f"\tmovq\trmacheck_has_stored@gottpoff(%rip), {table}", f"\tmovb\t$1, %fs:({table})"]
        # The table is null until the first constructor has run.
        start = [f"\tmovq\trmacheck_coverage(%rip), {table}", f"\ttestq\t{table}, {table}", f"\tje\t{label}"]
        copies = self._copy("fast", self._look_up, "slow" if self._head is None else "enter")
        if self._head is not None:
            copies += [*self._copy("grow", self._extend, "miss"), *chain(*map(self._detours, self._hooks))]
        original = []
        for index, line in enumerate(self._lines):
            original += [f"{label}_slow{hook}:" for hook in self._hooks if self._start_of(hook) == index]
            original += [f"{label}_call{index}:", line, f"{label}_key{index}:"] if index in self._hooks else [line]
        parts = stored * bool(_STORE.search(self._run)), start, copies, [f"{label}:"], line_before, original
        return "\n".join([*chain(*parts), f"{label}_end:", ""])

    def _start_of(self, hook: int) -> int:
        """The line that computes the hook's argument, if that is simple enough to be repeated."""
        return hook - bool(hook and re.fullmatch(_ARGUMENT, self._lines[hook - 1]))

    def _copy(self, name: str, in_place_of: Callable[[int, str], list[str]], detour: str) -> list[str]:
        """A loop stays in its copy."""
        label, copy = f"{self._label}_{name}", list[str]()
        if self._head is not None:
            copy += [f"\tjmp\t{label}", "\t.p2align 4", f"{label}_top:", *_plain(self._head.splitlines()), f"{label}:"]
        arguments, saved = {self._start_of(hook) for hook in self._hooks}, None
        for index, line in enumerate(self._lines):
            if index in self._hooks:
                copy += in_place_of(index, f"{self._label}_{detour}{index}")
            elif index not in arguments and not (saved and line == f"\t{saved[1]}\t{saved[3]}, {saved[2]}"):
                copy += _plain([line])  # without a call, a number that was saved is still in its register
                saved = _SAVE.fullmatch(line) or (saved if _KEEPS_NUMBERS.fullmatch(line) else None)
        if self._head is not None:
            copy[-1] = re.sub(r"\.L\d+$", f"{label}_top", copy[-1])
        return [*copy, f"\tjmp\t{self._label}_end"]

    def _look_up(self, hook: int, if_watched: str) -> list[str]:
        """As `cell_of`. It leaves the registers from which the original computes the address."""
        argument = re.fullmatch(_ARGUMENT, self._lines[self._start_of(hook)])
        address, cell = (argument[2] or f"({argument[1]})", "di") if argument else ("(%rdi)", "ax")
        look = f"\tleal\t{address}, %e{cell}", f"\tshrl\t$6, %e{cell}", f"\tcmpb\t$0, ({self._table},%r{cell})"
        return [*look, f"\tjne\t{if_watched}"]

    def _extend(self, hook: int, otherwise: str) -> list[str]:
        """As `touch`, with this thread's cursors in the free register."""
        size = re.findall(r"(?:read|write)(\d+)", self._lines[hook])[0]
        return [
            f"{self._label}_grow{hook}:",
            *self._lines[self._start_of(hook) : hook],
            f"\tleaq\t{self._label}_key{hook}(%rip), %rcx",
            *("\tmovl\t%ecx, %eax", "\tandl\t$4092, %eax", "\tleal\t(%rax,%rax,4), %eax"),
            *(f"\tcmpq\t%rcx, ({self._table},%rax,2)", f"\tjne\t{otherwise}"),
            *(f"\tmovq\t8({self._table},%rax,2), %rax", "\tcmpq\t%rdi, 8(%rax)", f"\tjne\t{otherwise}"),
            *(f"\taddq\t${size}, %rdi", "\tmovq\t%rdi, 8(%rax)"),
            f"{self._label}_grown{hook}:",
        ]

    def _detours(self, hook: int) -> list[str]:
        """From the first copy into the second, and from that into the original if a new range begins."""
        label, table = self._label, self._table
        return [
            f"{label}_enter{hook}:",
            *(f"\tmovq\trmacheck_cursors@gottpoff(%rip), {table}", f"\tmovq\t%fs:({table}), {table}"),
            *(f"\ttestq\t{table}, {table}", f"\tjne\t{label}_grow{hook}", f"\tjmp\t{label}_slow{hook}"),
            f"{label}_miss{hook}:",
            *("\tmovq\trmacheck_coverage(%rip), %rcx", "\tmovl\t%edi, %eax", "\tshrl\t$6, %eax"),
            *("\tcmpb\t$0, (%rcx,%rax)", f"\tje\t{label}_grown{hook}", f"\tjmp\t{label}_call{hook}"),
        ]


def _plain(lines: list[str]) -> list[str]:
    return [_without_view(line) if line.startswith("\t.loc") else line for line in lines if not line.endswith(":")]


def main(traced: str, command: list[str]) -> int:
    if command[-1].endswith(".s"):
        with open(command[-1], encoding="latin-1", newline="") as file:
            plain = file.read()
        if "\t[c=" in plain and ".intel_syntax" not in plain:  # or else it was written by hand, or has no code
            changed = with_fast_paths(with_hand_overs(plain, traced))
            return subprocess.run(command[:-1], input=changed.encode("latin-1"), check=False).returncode
    return subprocess.run(command, close_fds=False, check=False).returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], sys.argv[2:]))
