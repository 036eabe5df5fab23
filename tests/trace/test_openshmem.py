"""The tracer on OpenSHMEM programs: their results, their ends, and their older names."""

from tests.support.mpi import OPEN_MPI, OPEN_SHMEM, rmacheck


def built(folder, body, instrument=False):
    source = folder / "job.c"
    source.write_text(f"#include <mpi.h>\n#include <shmem.h>\nstatic int x, y;\nint main(void) {{\n{body}\n}}\n")
    return OPEN_SHMEM.build(source, folder, instrument=instrument)


def rules(outcome):
    return [finding.rule for finding in outcome.findings]


def test_values_of_every_width_pass_through(tmp_path):
    body = """shmem_init();
    static float f; static double d; static long double wide; static char c;
    int next = 1 - shmem_my_pe();
    shmem_float_p(&f, 1.5f, next), shmem_longdouble_p(&wide, 2.5L, next), shmem_char_p(&c, -3, next);
    shmem_double_atomic_set(&d, 4.5, next);
    shmem_barrier_all();
    int right = shmem_float_g(&f, next) == 1.5f && shmem_longdouble_g(&wide, next) == 2.5L;
    right &= shmem_char_g(&c, next) == (char)-3 && shmem_double_atomic_swap(&d, 0, next) == 4.5;
    shmem_finalize();
    return !right;"""
    outcome = OPEN_SHMEM.trace(built(tmp_path, body), tmp_path)
    assert (outcome.findings, outcome.status) == ([], 0), outcome.stderr


def test_a_program_with_the_older_names_needs_no_finalize(tmp_path):
    body = "start_pes(0); int *cell = shmalloc(4); shmem_int_p(cell, 1, 1 - _my_pe()); shfree(cell); return 0;"
    outcome = OPEN_SHMEM.trace(built(tmp_path, body), tmp_path)
    assert (outcome.findings, outcome.status, outcome.document["notices"]) == ([], 0, []), outcome.stderr


def test_contexts_complete_apart(tmp_path):
    body = """shmem_init();
    shmem_ctx_t one;
    shmem_ctx_create(0, &one);
    shmem_ctx_int_p(one, &x, 1, 1 - shmem_my_pe()), shmem_ctx_quiet(one);
    shmem_ctx_int_p(one, &x, 2, 1 - shmem_my_pe()), shmem_quiet();
    shmem_ctx_int_p(one, &x, 3, 1 - shmem_my_pe());
    shmem_ctx_destroy(one);
    shmem_finalize();"""
    (finding,) = OPEN_SHMEM.trace(built(tmp_path, body), tmp_path).findings
    assert (finding.location.line, finding.related[0].location.line) == (10, 9)


def test_tests_and_tried_locks_order_only_when_they_succeed(tmp_path):
    body = """shmem_init();
    static long lock;
    while (shmem_test_lock(&lock)) continue;
    shmem_int_p(&x, shmem_int_g(&x, 0) + 1, 0);
    shmem_clear_lock(&lock);
    shmem_int_atomic_inc(&y, 0);
    while (!shmem_my_pe() && !shmem_int_test(&y, SHMEM_CMP_EQ, 2)) shmem_quiet(); /* a test makes no progress */
    int wrong = !shmem_my_pe() && x != 2;
    shmem_finalize();
    return wrong;"""
    outcome = OPEN_SHMEM.trace(built(tmp_path, body, instrument=True), tmp_path)
    assert (outcome.findings, outcome.status) == ([], 0), outcome.stderr


def test_a_store_through_a_pointer_to_another_copy_races(tmp_path):
    body = """shmem_init();
    int *cell = shmem_calloc(1, sizeof *cell), *theirs = shmem_ptr(cell, 1 - shmem_my_pe());
    if (theirs) *theirs = 1; else shmem_int_p(cell, 1, 1 - shmem_my_pe());
    y = *cell;
    shmem_free(cell);
    shmem_finalize();"""
    assert rules(OPEN_SHMEM.trace(built(tmp_path, body, instrument=True), tmp_path)) == ["window-race"]


def test_a_put_to_freed_memory(tmp_path):
    body = "shmem_init(); int *cell = shmem_malloc(4); shmem_free(cell);\nshmem_int_inc(cell, 0); shmem_finalize();"
    assert rules(OPEN_SHMEM.trace(built(tmp_path, body), tmp_path)) == ["buffer-expired"]


def test_a_long_loop_is_read_again_from_its_folder(tmp_path):
    body = """shmem_init();
    for (int step = 0; step < 300; step++) shmem_int_p(&x, step, 1 - shmem_my_pe()), shmem_barrier_all();
    shmem_int_p(&y, 1, 0);
    shmem_finalize();"""
    OPEN_SHMEM.trace(built(tmp_path, body), tmp_path, options=["--trace-dir", "run"])
    assert rules(rmacheck(["report", "run"], tmp_path)) == ["window-race"]


def test_both_libraries_are_one_run_under_mpiexec(tmp_path):
    body = """MPI_Win win;
    MPI_Init(0, 0), shmem_init();
    MPI_Win_create(&x, sizeof x, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    MPI_Win_fence(0, win);
    if (shmem_my_pe()) MPI_Put(&y, 1, MPI_INT, 0, 0, 1, MPI_INT, win);
    else shmem_int_p(&x, 1, 0);
    MPI_Win_fence(0, win);
    MPI_Win_free(&win);
    shmem_finalize();
    MPI_Finalized(&y);
    if (!y) MPI_Finalize();"""
    outcome = OPEN_MPI.trace(built(tmp_path, body), tmp_path, environment=OPEN_SHMEM.environment)
    assert rules(outcome) == ["window-race"], outcome.stderr


def test_a_hung_job_says_who_waits(tmp_path):
    body = "shmem_init();\nif (shmem_my_pe()) shmem_barrier_all();\nelse for (;;) continue;"
    outcome = OPEN_SHMEM.trace(built(tmp_path, body), tmp_path, options=["--timeout", "4"])
    assert "rank 1: waiting in shmem_barrier_all at job.c:6 for rank 0" in outcome.document["notices"]
