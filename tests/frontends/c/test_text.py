import pytest

from rmacheck.frontends.c.frontend import CFrontend
from rmacheck.frontends.sources import Sources
from rmacheck.ir.instructions import MpiCall


def open_file(folder, data):
    path = folder / "halo é.c"
    path.write_bytes(data)
    return CFrontend(Sources([str(path)])), str(path)


def test_call_sites_are_calls_alone(tmp_path):
    frontend, path = open_file(
        tmp_path,
        b"""int MPI_Win_sync(MPI_Win win);
/* MPI_Win_sync(win) */ char *text = "MPI_Win_sync(win)";
int MPI_Win_free(MPI_Win *win) { return PMPI_Win_free(win); }
#define SYNC(win) foMPI_Win_sync(win)
#if 0
void old(void) { MPI_Win_sync(win); }
#endif
""",
    )
    assert [(site.line, site.column) for site in frontend.call_sites(path)] == [(3, 41), (4, 19)]


@pytest.mark.parametrize(
    ("encoding", "line_end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("latin-1", "\n")], ids=["plain", "dos", "latin"]
)
def test_places_and_texts_do_not_depend_on_how_a_file_is_saved(tmp_path, encoding, line_end):
    text = "void f(MPI_Win *w) {\n/* é */ MPI_Win_flush(1 +\n\t2, /* é */ w[0]);\n}"
    frontend, path = open_file(tmp_path, text.replace("\n", line_end).encode(encoding))
    [(unit, _)] = frontend.load(path)
    [call] = [step for step in unit.entries[0].blocks[0].instructions if isinstance(step, MpiCall)]
    assert [call.location] == [call.written_at] == frontend.call_sites(path)
    assert (call.location.line, call.location.column) == (2, 9)
    assert [argument.text for argument in call.arguments.values()] == ["1 + 2", "w[0]"]


def test_binary_file_is_skipped_once(tmp_path):
    frontend, path = open_file(tmp_path, b"MPI_Win_sync(win)\0")
    assert not frontend.call_sites(path)
    assert not frontend.is_relevant(path)
    assert ["binary" in entry.reason for entry in frontend.skipped] == [True]


def test_include_cycle_and_long_chain_of_branches_are_read(tmp_path):
    (tmp_path / "loop.h").write_text('#include "loop.h"\n')
    chain = " else ".join(f"if (n == {index}) MPI_Win_sync(win);" for index in range(400))
    frontend, path = open_file(tmp_path, f'#include "loop.h"\nvoid f(int n, MPI_Win win) {{ {chain} }}'.encode())
    [(unit, _)] = frontend.load(path)
    assert sum(isinstance(step, MpiCall) for block in unit.entries[0].blocks for step in block.instructions) == 400


def test_macros_that_double_each_other_are_refused(tmp_path):
    macros = "".join(f"#define M{level + 1} M{level} M{level}\n" for level in range(40))
    frontend, path = open_file(tmp_path, f"{macros}void f(MPI_Win win) {{ M40; MPI_Win_sync(win); }}".encode())
    assert frontend.load(path) == []
    assert ["expands to more than" in entry.reason for entry in frontend.skipped] == [True]


def test_a_name_leads_to_rma_only_where_its_header_is_included(tmp_path):
    texts = {
        "window.hpp": "struct vector { ~vector() { MPI_Win_free(&win); } };",
        "user.cpp": '#include "window.hpp"\nint main() { vector items; }',
        "other.cpp": "int main() { std::vector<int> items; }",
    }
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
    frontend = CFrontend(Sources([str(tmp_path / name) for name in texts]))
    assert [name for name in texts if frontend.is_relevant(str(tmp_path / name))] == ["window.hpp", "user.cpp"]


def test_a_dropped_call_is_listed_with_the_error(tmp_path):
    frontend, path = open_file(tmp_path, b"void f(MPI_Win win) {\n  MPI_Win_flush(0 @ 1, win);\n}")
    frontend.load(path)
    assert [(entry.location.line, "expected" in entry.reason) for entry in frontend.skipped] == [(2, True)]
