"""A reduced trace gives the findings of the whole one. RMACHECK_SEEDS=5000 tries more jobs."""

import os
import random

from tests.support.random_jobs import Job
from tests.support.reductions import compare, eager, outcome

SEEDS = int(os.environ.get("RMACHECK_SEEDS", "80"))
TASK_RECORDS = (20, 60, 200, 100_000)


def test_random_jobs_keep_their_findings(tmp_path):
    shortened = []
    for seed in range(SEEDS):
        Job(seed).write(folder := tmp_path / f"seed-{seed}")
        whole, reduced = compare(folder, TASK_RECORDS[seed % len(TASK_RECORDS)], is_strict=seed % 5 == 0)
        if reduced.events < whole.events:
            shortened.append(whole.rules)
    assert shortened.count(set()) > SEEDS / 8, "too few legal jobs were shortened"
    assert set().union(*shortened) >= {"window-race", "origin-race", "out-of-bounds", "bad-assertion", "no-sync"}


def test_a_damaged_trace_is_no_internal_error(tmp_path):
    chance = random.Random(1)
    for seed in range(30):
        Job(seed).write(tmp_path)
        path = tmp_path / "rank-0.0.records"
        data = bytearray(path.read_bytes())
        for _ in range(4):  # the second half has calls, where the first may be all constants
            data[chance.randrange(len(data) // 2, len(data))] = chance.choice([0, 1, 255, chance.randrange(256)])
        path.write_bytes(data[: len(data) - chance.choice((0, 0, 100))])
        assert outcome(tmp_path, eager(200)).events > 0
        for stale in tmp_path.iterdir():
            stale.unlink()
