"""Runs the groups of rows, and prints each row beside its baseline."""

from __future__ import annotations

import argparse
import sys
import tempfile
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

from benchmarks.rows import Bench, CommandError, Row

# Each is a module with `rows(bench: Bench) -> Iterator[Row]`.
GROUPS = ("scanning", "scaling", "tracing", "reports")


def main() -> int:
    parser = argparse.ArgumentParser(
        "python -m benchmarks",
        description="Measure rmacheck against its targets. Exit status: 0 all reached, 1 some missed, 2 a run failed.",
    )
    parser.add_argument("groups", metavar="GROUP", nargs="*", help=f"{', '.join(GROUPS)}; default: all")
    parser.add_argument("--only", metavar="TEXT", default="", help="only the inputs whose name has this text")
    parser.add_argument("--against", metavar="CHECKOUT", type=Path, help="measure that checkout too, row by row")
    parser.add_argument("--keep", metavar="FOLDER", type=Path, help="leave the inputs in this new folder")
    options = parser.parse_args()
    if unknown := [group for group in options.groups if group not in GROUPS]:
        parser.error(f"unknown group `{unknown[0]}`; choose from {', '.join(GROUPS)}")
    if options.against and not (options.against / "rmacheck" / "__main__.py").is_file():
        parser.error(f"{options.against} is no checkout of rmacheck")
    checkouts = [Path(__file__).parents[1], *([options.against.resolve()] if options.against else [])]
    print(_line("work", "measured", "baseline", "ratio", "target", ""))
    all_reached = True
    for group in options.groups or GROUPS:
        with tempfile.TemporaryDirectory(prefix="rmacheck-benchmark-") as scratch:
            try:
                for row, *others in _rows(group, checkouts, (options.keep or Path(scratch)).resolve(), options.only):
                    print(_shown(row), *(_shown(_beside(row, other)) for other in others), sep="\n", flush=True)
                    all_reached &= row.is_reached
            except (CommandError, OSError) as error:
                print(f"{group}: {error}", file=sys.stderr)
                return 2
    return 0 if all_reached else 1


def _rows(group: str, checkouts: list[Path], scratch: Path, only: str) -> Iterator[tuple[Row, ...]]:
    """The checkouts take turns, so that a slow spell of the machine meets all."""
    benches = [Bench(each, scratch / (group + "-against" * index), only) for index, each in enumerate(checkouts)]
    for bench in benches:
        bench.scratch.mkdir(parents=True)
    return zip(*map(import_module(f"benchmarks.{group}").rows, benches), strict=True)


def _beside(row: Row, other: Row) -> Row:
    flaw = other.flaw and f"there, {other.flaw}"
    return Row("  / the other checkout", row.value, row.unit, baseline=other.value, flaw=flaw)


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
    return _line(row.name, _amount(row.value, row.unit), baseline, ratio, target, f"{verdict} {row.flaw}")


def _amount(value: float, unit: str) -> str:
    return f"{value:,.0f} {unit}" if value >= 100 else f"{value:.3g} {unit}"


def _line(name: str, value: str, baseline: str, ratio: str, target: str, verdict: str) -> str:
    return f"{name:<64} {value:>18} {baseline:>10} {ratio:>7} {target:>21}  {verdict}".rstrip()


if __name__ == "__main__":
    sys.exit(main())
