"""Reads the rules' pages."""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import NamedTuple

from rmacheck.catalogue.fompi import describe_code
from rmacheck.model.findings import Check, Severity

_PACKAGED = Path(__file__).parent / "pages"
_FOLDER = _PACKAGED if _PACKAGED.is_dir() else Path(__file__).parents[2] / "rules"


class Page(NamedTuple):
    rule: str
    severity: Severity
    is_strict: bool  # runs only when asked for
    check: Check  # under which a call is listed where the rule lacks a value
    fompi_code: int | None
    summary: str
    body: str  # Markdown

    @property
    def level(self) -> str:
        return "strict" if self.is_strict else self.severity.value

    @property
    def markdown(self) -> str:
        """The whole page, as users read it."""
        code = f" foMPI code: {describe_code(self.fompi_code)}." if self.fompi_code else ""
        return f"# {self.rule}\n\n{self.summary}\n\nSeverity: {self.level}.{code}\n\n{self.body.strip()}\n"


def _read(path: Path) -> Page:
    _, head, body = path.read_text(encoding="utf-8").split("---\n", 2)
    fields = dict(line.split(": ", 1) for line in head.splitlines())
    is_strict = fields["severity"] == "strict"
    severity = Severity.WARNING if is_strict else Severity(fields["severity"])
    code = int(fields["fompi_code"]) if "fompi_code" in fields else None
    return Page(path.stem, severity, is_strict, Check(fields["check"]), code, fields["summary"], body)


@cache
def pages() -> dict[str, Page]:
    """Every page, by its rule's name."""
    return {path.stem: _read(path) for path in sorted(_FOLDER.glob("*.md"))}
