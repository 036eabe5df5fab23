"""The output formats by name."""

from __future__ import annotations

from importlib import import_module

from rmacheck.model.findings import Report
from rmacheck.report.medium import Medium

FORMATS = ("full", "concise", "json")  # each is a module of this package, with a function `render`


def render(name: str, report: Report, medium: Medium) -> str:
    text: str = import_module(f"rmacheck.report.{name}").render(report, medium)
    return text
