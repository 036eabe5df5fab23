"""Which tests are run, with which fixtures, and on which rows of their parameters. It follows pytest's rules."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from itertools import product
from math import prod

from rmacheck.ir.clients import Fixture, Table, Test, Trial

# Of one test. Beyond it, each row is tried but not each combination, and a longer table is run as a loop.
_MOST_TRIALS = 16


def trials(tests: Sequence[Test]) -> Iterator[tuple[Test, Trial]]:
    """Each test that uses RMA, once however often it is inherited, and one test for each other fixture that does."""
    done: set[Hashable] = set()
    for test in sorted(tests, key=lambda each: not each.uses_rma):
        set_up = _SetUp(test)
        subjects = {each.code for each in set_up.fixtures if each.uses_rma}
        subjects.update([test.code] if test.uses_rma else ())
        if not subjects <= done:
            done |= subjects
            yield from (
                (test, Trial(set_up.fixtures, set_up.given, rows, set_up.unknown)) for rows in _rows(set_up.tables())
            )


class _SetUp:
    def __init__(self, test: Test) -> None:
        self._test = test
        self._direct = {name for table in test.tables for name in table.names if name not in table.indirect}
        self.unknown: set[str] = set()
        self._visiting: set[Fixture] = set()
        self.fixtures: dict[Fixture, dict[str, Fixture]] = {}
        automatic = [each.name for each in test.fixtures if each.is_automatic]
        self.given = self._provide([*automatic, *test.requests], None)
        self.fixtures = dict(sorted(self.fixtures.items(), key=lambda item: item[0].span))

    def _provide(self, names: Sequence[str], user: Fixture | None) -> dict[str, Fixture]:
        """A fixture that asks for its own name gets the one that it overrides."""
        given, visible = {}, self._test.fixtures
        for name in names:
            among = visible[: visible.index(user)] if user and user.name == name else visible
            fixture = next((each for each in reversed(among) if each.name == name), None)
            if fixture is None or name in self._direct:
                self.unknown |= {name} - self._direct
                continue
            if fixture not in self._visiting:
                self._visiting.add(fixture)
                self.fixtures[fixture] = self._provide(fixture.requests, fixture)
            if fixture in self.fixtures:  # else they ask for each other
                given[name] = fixture
        return given

    def tables(self) -> list[Table]:
        indirect = {name for table in self._test.tables for name in table.indirect}
        return [*(each.table for each in self.fixtures if each.table and each.name not in indirect), *self._test.tables]


def _rows(tables: Sequence[Table]) -> Iterator[dict[Table, int | None]]:
    options: list[Sequence[int | None]] = [
        [None] if table.rows is None or len(table.rows) > _MOST_TRIALS else table.rows for table in tables
    ]
    if prod(map(len, options)) <= _MOST_TRIALS:
        return (dict(zip(tables, rows, strict=True)) for rows in product(*options))
    pairs = list(zip(tables, options, strict=True))
    return ({table: rows[at % len(rows)] for table, rows in pairs} for at in range(max(map(len, options))))
