import shutil
import subprocess
import sys

import networkx as nx
import pytest

import rmacheck
from tests.support import command
from tests.support.command import FAULTY, LEAKING, RACING, write_files
from tests.support.traces import SAMPLE


def test_every_public_name_is_there():
    assert [getattr(rmacheck, name).__name__ for name in rmacheck.__all__] == rmacheck.__all__
    assert not hasattr(rmacheck, "Witness")


def test_a_scan_follows_settings_and_comments_and_prints_nothing(here, capfd):
    ignored = FAULTY.replace('", 0)', '", 0)  # rmacheck: ignore[no-sync]')
    write_files(here, {"-a.py": FAULTY, "b.py": ignored, "c.py": LEAKING, "rmacheck.toml": 'ignore = ["window-leak"]'})
    report = rmacheck.scan_paths(["-a.py", here / "b.py", "c.py"])
    (finding,) = report.findings
    assert (finding.rule, finding.severity, finding.fompi_code) == ("no-sync", rmacheck.Severity.ERROR, 1)
    assert (finding.location.path, finding.location.line) == (str(here / "-a.py"), 3)
    assert (report.calls_seen, report.calls_analysed, report.skipped) == (10, 10, [])
    assert [each.rule for each in rmacheck.scan_paths(here, select="window-leak").findings] == ["window-leak"]
    assert capfd.readouterr() == ("", "")


def test_a_scan_without_the_cache_writes_nothing(here, monkeypatch):
    monkeypatch.setenv("RMACHECK_CACHE_DIR", str(here / "cache"))
    write_files(here, {"a.py": FAULTY})
    uncached = rmacheck.scan_paths("a.py", cache=False)
    assert not (here / "cache").exists()
    assert rmacheck.scan_paths("a.py") == uncached
    assert (here / "cache").exists()


@pytest.mark.parametrize(
    ("paths", "options"),
    [
        *((paths, {}) for paths in ([], "gone.c", None, [3], b".", "a\0")),
        *((".", {"ranks": ranks}) for ranks in (0, 65, 2.5, True)),
        *((".", {"defines": defines}) for defines in (["A"], {"": "1"})),
        (".", {"select": ["no-snyc"]}),
        (".", {"jobs": 0}),
        (".", {"include_dirs": [None]}),
    ],
)
def test_a_mistake_raises(here, paths, options):
    with pytest.raises(rmacheck.RmacheckError):
        rmacheck.scan_paths(paths, **options)


@pytest.mark.parametrize("options", [{"show_ranks": 1}, {"show_ranks": ["0"]}, {"job": 0}, {"function": 1}])
def test_a_mistake_about_a_graph_raises(options):
    with pytest.raises(rmacheck.RmacheckError, match=next(iter(options))):
        rmacheck.event_graph(SAMPLE, **options)


def test_the_commands_are_not_loaded(here):
    write_files(here, {"a.py": RACING})
    script = f"""
import sys, rmacheck
rmacheck.scan_paths("a.py"), rmacheck.event_graph("a.py"), rmacheck.check_trace({str(SAMPLE)!r})
sys.exit("rmacheck.cli" in sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


def test_a_trace_gives_what_the_command_does_and_tells_when_it_is_not_whole(here):
    report = rmacheck.check_trace(SAMPLE)
    expected = command.rmacheck("report", SAMPLE, "--output-format", "json").json["findings"]
    assert [each.message for each in report.findings] == [each["message"] for each in expected] != []
    assert report.is_whole
    shutil.copytree(SAMPLE, here / "part", ignore=shutil.ignore_patterns("rank-1.*"))
    assert not rmacheck.check_trace("part").is_whole


def test_paths_in_the_graph_tell_what_is_ordered(here):
    write_files(here, {"a.py": RACING})
    graph = rmacheck.event_graph("a.py", ranks=3)
    assert (graph.graph["version"], graph.graph["ranks"], nx.is_directed_acyclic_graph(graph)) == (1, 3, True)
    at = {(data.get("rank"), data.get("line")): node for node, data in graph.nodes(data=True) if data["kind"] != "end"}
    ping, pong = at[0, 6], at[1, 8]
    assert [graph.nodes[ping][key] for key in ("kind", "title", "target", "path")] == ["operation", "Put", 1, "a.py"]
    assert graph.has_edge(ping, at[0, 9], "origin-completion")
    assert nx.has_path(graph, ping, at[2, 10])
    assert not nx.has_path(graph, ping, pong)
    assert not nx.has_path(graph, pong, ping)
