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
