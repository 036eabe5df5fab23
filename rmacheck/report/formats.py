"""The output formats by name."""

from __future__ import annotations

from importlib import import_module

from rmacheck.model.findings import Report
from rmacheck.report.medium import Medium

# Each is a module of this package, with a function `render`.
FORMATS = ("full", "concise", "json", "sarif", "github", "gitlab", "html")
WITHOUT_COVERAGE = ("gitlab",)  # these have no room to say what was skipped


def render(name: str, report: Report, medium: Medium) -> str:
    text: str = import_module(f"rmacheck.report.{name}").render(report, medium)
    return text
