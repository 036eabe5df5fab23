"""The stages that a contributor can print."""

from rmacheck.scan.dump import dump

SOURCE = """\
#include <mpi.h>
struct grid { int steps, *cells; MPI_Win halo; };
static int turns;
static void advance(struct grid *g) { turns++; g->cells[g->steps] = 0; }
static void exchange(struct grid *g) { MPI_Win current = g->halo; MPI_Win_fence(0, current); }
void start(struct grid *g) {
    MPI_Win_create(g->cells, 8, 4, MPI_INFO_NULL, MPI_COMM_WORLD, &g->halo);
    advance(g);
    exchange(g);
}
"""


def printed(stage, folder):
    (folder / "a.c").write_text(SOURCE)
    return list(dump(stage, [str(folder / "a.c")], 2))


def test_effects(tmp_path):
    assert printed("effects", tmp_path) == ["advance writes a.c:turns, g->+8->[?]", "exchange is run"]


def test_families(tmp_path):
    assert printed("families", tmp_path) == ["line 7: .halo, current: Win_create, Win_fence"]


def test_the_skeleton_leaves_out_a_branch_without_calls_on_windows(tmp_path):
    body = "void f(MPI_Win w, int *n) {\nMPI_Win_fence(0, w);\nif (*n)\n*n = 2;\nMPI_Win_fence(0, w);\n}\n"
    (tmp_path / "a.c").write_text(f"#include <mpi.h>\n{body}")
    first, second = "  line 3: Win_fence", "  line 6: Win_fence"
    assert list(dump("slice", [str(tmp_path / "a.c")], 2)) == ["f", first, second]
    skeleton = list(dump("skeleton", [str(tmp_path / "a.c")], 2))
    assert skeleton == ["f", first, "  lines 5 to 5: left out, writes n->", second]
