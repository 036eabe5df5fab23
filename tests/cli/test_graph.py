import subprocess
from xml.etree import ElementTree

import networkx as nx
import pytest

from tests.support.command import RACING, REPAIRED, rmacheck, write_files
from tests.support.traces import SAMPLE

TWO_FUNCTIONS = "from mpi4py import MPI\n" + "".join(
    f"def {name}(win: MPI.Win):\n    win.{name.title()}(0)\n" for name in ("lock", "flush")
)


def svg_texts(document):
    return ["".join(node.itertext()) for node in ElementTree.fromstring(document).iterfind(".//{*}text")]


def through_graphviz(document):
    done = subprocess.run(["dot", "-Tsvg"], input=document, capture_output=True, encoding="utf-8", check=True)
    assert done.stderr == ""
    return svg_texts(done.stdout)


def graphml_texts(document):
    return [str(value) for _, data in nx.parse_graphml(document).nodes(data=True) for value in data.values()]


READERS = {"dot": through_graphviz, "graphml": graphml_texts, "svg": svg_texts}


@pytest.mark.parametrize("name", READERS)
def test_a_clean_program_is_drawn_and_its_text_stays_text(here, name):
    path = '<b>&amp;%::"\\N\x1b.py'
    write_files(here, {path: REPAIRED.replace("ready", "<&lt;")})
    assert rmacheck("graph", path, "--output-file", f"out.{name}").status == 0
    text = "\n".join(READERS[name]((here / f"out.{name}").read_text()))
    assert '<b>&amp;%::"\\N\\x1b.py' in text
    assert text.count("<&lt;") == text.count("Unlock") == 2


def test_a_trace_is_drawn_for_chosen_ranks():
    texts = svg_texts(rmacheck("graph", SAMPLE, "--output-format", "svg", "--show-ranks", 1).stdout)
    assert ("rank 0" in texts, "rank 1" in texts, "1 of 2 ranks shown" in texts) == (False, True, True)


def test_one_finding_is_drawn_with_its_message(here):
    write_files(here, {"a.py": RACING})
    texts = svg_texts(rmacheck("graph", "a.py", "--finding", 1, "--output-format", "svg").stdout)
    assert "race" in texts
    assert texts[1].startswith("error[window-race]: ")


def test_a_function_is_drawn_on_its_own(here):
    write_files(here, {"a.py": TWO_FUNCTIONS})
    text = rmacheck("graph", "a.py", "--function", "FLUSH").stdout
    assert ("Flush" in text, "Lock" in text) == (True, False)


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["gone.py"], "does not exist"),
        (["."], "trace"),
        (["empty.py"], "no program or function"),
        (["library.py"], "--function: lock, flush"),
        (["a.py", "--finding", 1], "has 0 findings"),
        (["a.py", "--output-file", "a.png"], "does not end in .dot"),
        (["a.py", "--output-file", "a.py", "--output-format", "dot"], "would overwrite"),
        (["a.py", "--show-ranks", "9"], "names none of the 2 ranks"),
        (["a.py", "--show-ranks", "1-"], "not a list of ranks"),
        ([SAMPLE, "--ranks", 2], "does not apply to a trace"),
        ([SAMPLE, "--job", 2], "has no job 2"),
    ],
)
def test_a_mistake_gets_one_line_and_status_2(here, arguments, complaint):
    write_files(here, {"a.py": REPAIRED, "empty.py": "", "library.py": TWO_FUNCTIONS})
    outcome = rmacheck("graph", *arguments)
    (line,) = outcome.stderr.splitlines()
    assert complaint in line
    assert (outcome.status, outcome.stdout) == (2, "")


def test_too_many_events_are_refused_except_for_a_picture(monkeypatch):
    monkeypatch.setattr("rmacheck.jobs.graph.MOST_EVENTS", 3)
    assert "the limit is 3" in rmacheck("graph", SAMPLE).stderr
    assert rmacheck("graph", SAMPLE, "--output-format", "svg").status == 0
