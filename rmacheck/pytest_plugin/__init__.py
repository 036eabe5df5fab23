"""`pytest --rmacheck`. Every run of pytest imports this file, so the rest waits for the option."""

from __future__ import annotations

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("rmacheck")
    group.addoption("--rmacheck", action="store_true", help="trace the tests' RMA calls, and fail those with a finding")
    group.addoption("--rmacheck-mpicc", metavar="MPICC", help="the compiler of the MPI; default: the launcher's")


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    if early_config.known_args_namespace.rmacheck:
        from rmacheck.pytest_plugin.checker import Checker
        from rmacheck.pytest_plugin.restart import traced_folder

        early_config.pluginmanager.register(Checker(traced_folder(early_config)))
