"""Runs the groups of rows, and prints each row beside its baseline."""

from __future__ import annotations

import argparse
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from benchmarks.rows import CommandError, Row

# Each is a module with `rows(scratch: Path) -> Iterator[Row]`, which makes its inputs in that empty folder.
GROUPS = ("scanning", "tracing", "reports")


def main() -> int:
    parser = argparse.ArgumentParser(
        "python -m benchmarks",
        description="Measure rmacheck against its targets. Exit status: 0 all reached, 1 some missed, 2 a run failed.",
    )
    parser.add_argument("groups", metavar="GROUP", nargs="*", help=f"{', '.join(GROUPS)}; default: all")
    options = parser.parse_args()
    if unknown := [group for group in options.groups if group not in GROUPS]:
        parser.error(f"unknown group `{unknown[0]}`; choose from {', '.join(GROUPS)}")
    print(_line("work", "measured", "baseline", "ratio", "target", ""))
    all_reached = True
    for group in options.groups or GROUPS:
        with tempfile.TemporaryDirectory(prefix="rmacheck-benchmark-") as scratch:
            try:
                for row in import_module(f"benchmarks.{group}").rows(Path(scratch)):
                    print(_shown(row), flush=True)
                    all_reached &= row.is_reached
            except (CommandError, OSError) as error:
                print(f"{group}: {error}", file=sys.stderr)
                return 2
    return 0 if all_reached else 1


def _shown(row: Row) -> str:
    is_ratio = row.baseline is not None
    baseline = "" if row.baseline is None else _amount(row.baseline, row.unit)
    target = verdict = ""
    if row.target is not None:
        target = (">= " if row.at_least else "<= ") + (
            f"{row.target:g}x" if is_ratio else _amount(row.target, row.unit)
        )
        verdict = "reached" if row.is_reached else "MISSED"
    ratio = f"{row.figure:.2f}x" if is_ratio else ""
    return _line(row.name, _amount(row.value, row.unit), baseline, ratio, target, verdict)


def _amount(value: float, unit: str) -> str:
    return f"{value:,.0f} {unit}" if value >= 100 else f"{value:.3g} {unit}"


def _line(name: str, value: str, baseline: str, ratio: str, target: str, verdict: str) -> str:
    return f"{name:<64} {value:>18} {baseline:>10} {ratio:>7} {target:>21}  {verdict}".rstrip()


if __name__ == "__main__":
    sys.exit(main())
