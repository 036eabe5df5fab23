"""Chooses the sequences of calls by which code without a program is run, for all languages."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from rmacheck.ir.program import Frontend, Program, Unit
from rmacheck.scan.drivers.lives import lives
from rmacheck.scan.drivers.modules import modules
from rmacheck.scan.drivers.trials import trials


def load_with_drivers(frontend: Frontend, path: str) -> Sequence[tuple[Unit, Program]]:
    return [(with_drivers(unit, program), program) for unit, program in frontend.load(path)]


def with_drivers(unit: Unit, program: Program) -> Unit:
    programs = [*unit.programs, *(test.build(trial) for test, trial in trials(unit.tests))]
    entries = list(unit.entries)
    for owner in (*unit.owners, *modules(unit, program)):
        for life, proviso in lives(owner):
            driver = owner.build(life)
            driver.proviso = proviso
            (entries if life.is_alone else programs).append(driver)
    return replace(unit, programs=programs, entries=entries)
