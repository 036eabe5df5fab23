"""The events of real runs are the same on both libraries, and free of their numbering."""

import re

import pytest

from rmacheck.model import events
from rmacheck.model.handles import PROC_NULL, Assertion, HandleState, LockType, Op
from rmacheck.model.location import Spelling
from rmacheck.model.memory import Death, Storage
from rmacheck.model.run import Ending
from rmacheck.trace.format import Kind
from rmacheck.trace.records import RecordFile
from tests.support.cases import marked, reported
from tests.support.mpi import MPICH, OPEN_MPI, on_both
from tests.support.traces import PROGRAMS, lines_marked, record


class Tour:
    def __init__(self, mpi, folder):
        self.folder = folder
        self.outcome, self.run = record(mpi, mpi.build(PROGRAMS / "tour.c", folder), folder)

    def at(self, mark, rank=0):
        lines = lines_marked("tour.c", mark)
        assert lines
        return [event for event in self.run.streams[rank].events if event.site.location.line in lines]

    def on_each_rank(self, mark):
        return [self.at(mark, rank)[0] for rank in (0, 1)]


@pytest.fixture(scope="module", params=[MPICH, OPEN_MPI], ids=str)
def tour(request, tmp_path_factory):
    return Tour(request.param, tmp_path_factory.mktemp("tour"))


def test_a_correct_program_has_no_finding(tour):
    assert (tour.outcome.status, tour.outcome.findings) == (0, [])
    assert [stream.ending for stream in tour.run.streams] == [Ending.FINISHED] * 2
    assert "loads and stores were not recorded" in tour.run.streams[0].unseen_accesses


def test_constants_are_the_models(tour):
    assert tour.at("opening fence")[0].assertion == Assertion.NOPRECEDE | Assertion.NOSTORE
    assert tour.at("nowhere")[0].target == PROC_NULL
    assert tour.at("lock")[0].lock_type is LockType.SHARED
    assert tour.at("fetch")[0].op is Op.MAX


def test_a_site_has_its_callers_and_its_arguments_texts(tour):
    site = tour.at("derived")[0].site
    assert site.location.path == str(PROGRAMS / "tour.c")
    assert [caller.line for caller in site.callers] == lines_marked("tour.c", "caller")
    assert (site.texts["origin"], site.texts["target_type"], site.texts["win"]) == ("data", "types[index]", "win")


def test_datatypes_have_their_layouts(tour):
    uses = [put.target_type for put in tour.at("derived")]
    assert {use.state for use in uses} == {HandleState.VALID}
    assert [(use.layout.size, use.layout.true_bounds, use.layout.extent) for use in uses] == [
        (8, (0, 16), 16),
        (12, (0, 20), 20),
        (12, (0, 16), 16),
        (16, (20, 44), 64),
        (8, (0, 16), 64),
    ]


def test_a_wildcard_gets_what_it_matched_although_the_status_is_ignored(tour):
    assert [(receive.peer, receive.tag) for receive in tour.on_each_rank("wildcard")] == [(1, 8), (0, 7)]
    assert tour.at("wildcard")[0].request in {done.request for done in tour.at("waitall")}


def test_each_start_of_a_persistent_request_is_a_send(tour):
    first, second = tour.at("start")
    assert isinstance(first, events.Send)
    assert first.request != second.request


def test_a_cancelled_receive_matches_nothing(tour):
    assert tour.at("cancelled")[0].peer == PROC_NULL


def test_a_collective_hears_only_from_ranks_that_send_data(tour):
    assert tour.at("uneven", 1)[0].sources == {0}


def test_ranks_agree_on_communicators_windows_and_groups(tour):
    first, second = tour.on_each_rank("reversed")
    assert (first.window, first.comm) == (second.window, second.comm)
    assert (first.window.members, first.comm.is_world, first.info) == ((1, 0), True, {"no_locks": "true"})
    assert [post.group for post in tour.on_each_rank("post")] == [(1,), (0,)]


def test_loops_that_poll_stay_short(tour):
    assert [test.flag for test in tour.at("test")] in ([True], [False, True])
    assert [event.site.call for event in tour.at("spin")][-6:] == ["Win_flush", "Win_sync"] * 3
    assert len(list(RecordFile(tour.folder / "trace" / "rank-0.0.records").records(Kind.CALL))) < 150


def test_a_dynamic_displacement_is_an_address_at_the_target(tour):
    assert tour.at("fetch", 0)[0].displacement == tour.at("attach", 1)[0].memory.address


def test_heap_memory_has_the_block_that_is_freed_later(tour):
    (release,), block = tour.at("free"), tour.at("attach")[0].memory.block
    assert (release.block, release.cause, block.storage) == (block, Death.FREED, Storage.HEAP)
    assert 32 <= block.size < 64


def test_shared_memory_is_one_space_for_all_ranks(tour):
    first, second = (creation.memory.address for creation in tour.on_each_rank("shared"))
    assert (first.space, first.offset, second.offset) == (second.space, 0, 32)
    assert {
        (put.origin.memory.address.space, put.origin.memory.address.offset) for put in tour.on_each_rank("alias")
    } == {(first.space, 40)}


def test_the_librarys_own_calls_are_left_out(tour):
    assert [type(event) for event in tour.at("file")] == [events.BufferUse]


def test_a_callback_of_finalize_comes_before_it(tour):
    assert isinstance(tour.at("callback")[0], events.WindowFree)
    assert isinstance(tour.run.streams[0].events[-1], events.Finalize)


@on_both
def test_an_optimized_program_under_a_profiling_library_has_no_finding(mpi, tmp_path):
    (tool := tmp_path / "tool.c").write_text(
        '#include <mpi.h>\n#include <stdio.h>\nint MPI_Finalize(void) { puts("profiled"); return PMPI_Finalize(); }\n'
    )
    (library,) = mpi.build(tool, tmp_path, "-shared", "-fPIC")
    outcome = mpi.trace(mpi.build(PROGRAMS / "tour.c", tmp_path, "-O2", library), tmp_path)
    assert (outcome.stdout.count("profiled"), outcome.findings) == (2, [])


@on_both
@pytest.mark.parametrize("name", ["lifetimes.py", "misuse.py"])
def test_python_findings_stand_at_their_lines(mpi, name, tmp_path):
    program = mpi.build(PROGRAMS / name, tmp_path)
    outcome = mpi.trace(program, tmp_path, environment={"MPI4PY_RC_THREAD_LEVEL": "single"})
    assert reported(outcome.findings) == marked(PROGRAMS / name), outcome.stderr


def test_a_pickling_method_is_named_as_written(tmp_path):
    _, run = record(MPICH, MPICH.build(PROGRAMS / "lifetimes.py", tmp_path), tmp_path)
    exchanges = [event for event in run.streams[0].events if isinstance(event, events.Collective | events.Receive)]
    assert {event.site.title for event in exchanges} == {"Allreduce"}


@on_both
@pytest.mark.parametrize("binding", ["HEADER", "MODULE", "F08"])
def test_fortran_calls_get_their_first_lines(mpi, binding, tmp_path):
    source = PROGRAMS / "bindings.F90"
    outcome, run = record(mpi, mpi.build(source, tmp_path, f"-D{binding}"), tmp_path)
    assert reported(outcome.findings) == marked(source)
    written = [
        (number, match[1])
        for number, line in enumerate(source.read_text().splitlines(), 1)
        if (match := re.search(r"call MPI_(Win_\w+|Put|Finalize)", line))
    ]
    sites = [event.site for event in run.streams[0].events if event.site.call]
    assert [(site.location.line, site.call) for site in sites] == written


@on_both
def test_threads_keep_the_order_of_the_run(mpi, tmp_path):
    outcome, run = record(mpi, mpi.build(PROGRAMS / "threads.c", tmp_path, "-pthread"), tmp_path)
    assert (outcome.status, outcome.findings) == (0, [])
    puts = [event for event in run.streams[0].events if isinstance(event, events.Operation)]
    done = {event.request for event in run.streams[0].events if isinstance(event, events.RequestDone)}
    assert (len(puts), len({put.thread for put in puts})) == (24, 3)
    assert done == {put.request for put in puts}


@on_both
def test_fompi_is_recorded_by_its_own_names_and_a_wrapper_at_its_caller(mpi, tmp_path):
    (library,) = mpi.build(PROGRAMS / "fompi_library.c", tmp_path, "-shared", "-fPIC", debug=False)
    outcome, run = record(mpi, mpi.build(PROGRAMS / "fompi_user.c", tmp_path, library), tmp_path)
    assert outcome.findings == []
    _, lock, fetch, _, barrier, *_ = stream = run.streams[0].events
    calls = [event.site.title for event in stream if not isinstance(event, events.Release)]
    assert " ".join(calls) == (
        "foMPI_Win_allocate foMPI_Win_lock foMPI_Fetch_and_op foMPI_Win_unlock MPI_Barrier foMPI_Win_free MPI_Finalize"
    )
    assert (lock.lock_type, fetch.op, fetch.site.spelling) == (LockType.SHARED, Op.SUM, Spelling.of("foMPI_"))
    assert [barrier.site.location.line] == lines_marked("fompi_user.c", "wrapped")


def test_a_binary_without_lines_gets_function_names_and_one_hint(tmp_path):
    outcome, run = record(MPICH, MPICH.build(PROGRAMS / "ring.c", tmp_path, debug=False), tmp_path)
    puts = [event for event in run.streams[0].events if isinstance(event, events.Operation)]
    assert [put.site.location.function for put in puts[:2]] == ["main", "pass_on"]
    assert [finding.rule for finding in outcome.findings] == ["buffer-expired"]
    assert outcome.stderr.count("build with -g") == 1
