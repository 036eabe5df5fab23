"""Test cases written as text.

A `.cases` file holds many. Each begins with `=== name`, which may be followed by scan options (`ranks=3`, `strict`,
`rules=a,b`), and holds sections that begin with `--- title`. A title with a dot names a source file. In those,
a comment `expect: rule` marks each line that earns a finding (`expect: rule (warning)` if it is lowered), and any
other finding fails the test. So does an RMA call that was not analysed, unless its line says `expect: skipped`.
The section `ir NAME` holds the printed IR of the function whose name ends in NAME.

Names end in `_bad` or `_ok`. Known wrong answers begin with `FP_` or `FN_` and mark what is reported today.
"""

import re
from dataclasses import dataclass
from pathlib import Path

from rmacheck.catalogue.pages import pages
from rmacheck.ir.printer import format_function
from rmacheck.ir.validator import validate
from rmacheck.project.included import find_included
from rmacheck.project.kinds import default_kinds, is_build_file
from rmacheck.scan.driver import ScanOptions, scan
from rmacheck.scan.drivers import load_with_drivers
from rmacheck.scan.languages import language_of, open_frontends

_MARKS = re.compile(r"expect: ((?:[a-z-]+(?: \(warning\))?(?:, )?)+)")


@dataclass
class Case:
    name: str
    options: dict
    sections: dict


def read_cases(path):
    for chunk in re.split(r"^=== ", Path(path).read_text(encoding="utf-8"), flags=re.MULTILINE)[1:]:
        head, *sections = re.split(r"^--- ", chunk, flags=re.MULTILINE)
        name, *options = head.splitlines()[0].split()
        yield Case(
            name,
            dict(option.partition("=")[::2] for option in options),
            dict(section.split("\n", 1) for section in sections),
        )


def marked(path):
    """The `(file name, line, mark)` of each mark in a file."""
    lines = enumerate(Path(path).read_text(encoding="utf-8", errors="replace").splitlines(), 1)
    found = ((number, _MARKS.search(line)) for number, line in lines)
    return {(Path(path).name, number, mark) for number, match in found if match for mark in match[1].split(", ")}


def reported(findings):
    """Findings in the form that `marked` gives."""
    return {
        (
            Path(finding.location.path).name,
            finding.location.line,
            finding.rule if finding.severity is pages()[finding.rule].severity else f"{finding.rule} (warning)",
        )
        for finding in findings
    }


def run_case(case, folder):
    paths = []
    for title, text in case.sections.items():
        if not title.startswith("ir "):
            paths.append(str(folder / title))
            (folder / title).parent.mkdir(parents=True, exist_ok=True)
            (folder / title).write_text(text, encoding="utf-8")

    rules = {name for name, page in pages().items() if not page.is_strict or "strict" in case.options}
    if "rules" in case.options:
        rules = set(case.options["rules"].split(","))
    ranks = int(case.options["ranks"]) if "ranks" in case.options else None
    languages = find_included({path: language_of(path) for path in paths if language_of(path)}, paths)
    kinds = default_kinds([path for path in paths if language_of(path)], filter(is_build_file, paths))
    options = ScanOptions(rules=frozenset(rules), ranks=ranks, languages=languages, kinds=kinds)
    _check_lowering(case, paths, options)
    report = scan(paths, options)
    skipped = {(Path(item.location.path).name, item.location.line, "skipped") for item in report.skipped}
    expected = set().union(*map(marked, paths))
    details = "\n".join(
        [f"{finding.location}: {finding.rule}: {finding.message}" for finding in report.findings]
        + [f"{item.location}: skipped: {item.reason}" for item in report.skipped]
    )
    got = reported(report.findings) | skipped
    assert got == expected, f"missing {sorted(expected - got)}, unexpected {sorted(got - expected)}\n{details}"
    assert report.calls_seen or any(title.startswith("ir ") for title in case.sections), "the case has no RMA call"


def _check_lowering(case, paths, options):
    functions = [
        function
        for frontend, own_paths in open_frontends(paths, options)
        for path in own_paths
        if frontend.is_relevant(path)
        for unit, _ in load_with_drivers(frontend, path)
        for function in [*unit.programs, *unit.entries]
    ]
    for function in functions:
        validate(function)
    for title, text in case.sections.items():
        if title.startswith("ir "):
            printed = next(format_function(each) for each in functions if each.name.endswith(title[3:]))
            assert printed == text.rstrip(), f"the IR is now:\n{printed}"
