"""From the ways that users name rules to the rules themselves."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache

from rmacheck.catalogue.fompi import CONSTANTS
from rmacheck.catalogue.pages import pages
from rmacheck.catalogue.spelling import suggestion
from rmacheck.model.errors import RmacheckError


@cache
def _selectors() -> dict[str, set[str]]:
    selectors = {rule: {rule} for rule in pages()}
    for rule, page in pages().items():
        if page.fompi_code is not None:
            for selector in (str(page.fompi_code), CONSTANTS[page.fompi_code]):
                selectors.setdefault(selector, set()).add(rule)
    return selectors


def split_selectors(text: str) -> list[str]:
    return [selector.strip() for selector in text.split(",") if selector.strip()]


def rules_named(selectors: Iterable[str]) -> frozenset[str]:
    """The rules meant by names, foMPI constants or foMPI codes, in any case. Several rules may share a code."""
    known = {selector.lower(): rules for selector, rules in _selectors().items()}
    named: set[str] = set()
    for selector in selectors:
        if selector.lower() not in known:
            hint = "" if selector.isdigit() else suggestion(selector, _selectors())
            raise RmacheckError(f"unknown rule `{selector}`{hint or '; `rmacheck rules` lists them'}")
        named |= known[selector.lower()]
    return frozenset(named)


def default_rules() -> frozenset[str]:
    return frozenset(rule for rule, page in pages().items() if not page.is_strict)


def strict_rules() -> frozenset[str]:
    return frozenset(rule for rule, page in pages().items() if page.is_strict)
