"""Chooses the sequences of calls by which code without a program is run, for all languages."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from rmacheck.ir.program import Frontend, Program, Unit
from rmacheck.scan.drivers.lives import lives
from rmacheck.scan.drivers.trials import trials


def load_with_drivers(frontend: Frontend, path: str) -> Sequence[tuple[Unit, Program]]:
    return [(with_drivers(unit), program) for unit, program in frontend.load(path)]


def with_drivers(unit: Unit) -> Unit:
    programs = [*unit.programs, *(test.build(trial) for test, trial in trials(unit.tests))]
    entries = list(unit.entries)
    for owner in unit.owners:
        for life, rules in lives(owner):
            driver = owner.build(life)
            driver.only_errors_of = rules
            (entries if life.is_alone else programs).append(driver)
    return replace(unit, programs=programs, entries=entries)
