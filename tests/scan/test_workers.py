import os
import signal

import pytest

from rmacheck.scan.workers import run_all


def crash():
    os.kill(os.getpid(), signal.SIGKILL)


@pytest.mark.parametrize("jobs", [1, 3])
def test_a_crash_costs_only_its_own_task(jobs):
    tasks = [crash if index in (2, 7) else lambda index=index: index for index in range(10)]
    assert run_all(tasks, jobs) == [0, 1, None, 3, 4, 5, 6, None, 8, 9]


def test_an_exception_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        run_all([lambda: 1 / 0], 2)
