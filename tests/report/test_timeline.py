from rmacheck.checks.engine import judge
from rmacheck.model.run import Run
from rmacheck.report.timeline.picture import picture
from tests.support.events import World


def drawn(world, rule, is_thinned=False):
    (finding,) = judge(Run(world.streams, is_thinned), [rule], witnesses=True).findings
    return picture(finding.witness)


def parts(svg, name):
    return [part for part in svg.iter() if name in part.get("class", "").split()]


def texts(svg, name):
    return [text.text for part in parts(svg, name) for text in part.iter("text")]


def span(part):
    box = part.find("rect")
    return int(box.get("y")), int(box.get("y")) + int(box.get("height"))


def test_of_1024_ranks_only_the_two_origins_and_their_target_are_drawn():
    world = World(1024)
    win = world.window()
    world.all.fence(win)
    world[700].put(win, 512)
    world[3].get(win, 512)
    world.all.fence(win)
    svg = drawn(world, "window-race")
    assert texts(svg, "lane") == ["rank 3", "rank 512", "rank 700"]
    assert "3 of 1,024 ranks shown" in texts(svg, "legend")


def test_a_long_run_is_folded_around_the_fault():
    world = World(2)
    win = world.window()
    for step in range(2000):
        world.all.fence(win, line=10)
        world[0].put(win, 1, line=11)
        if step == 1500:
            world[1].load(world.memory(win, 1), line=12)
    world.all.fence(win)
    svg = drawn(world, "window-race")
    assert texts(svg, "fold") == ["3,001 more events", "998 more events", "1,501 more events", "499 more events"]
    assert len(parts(svg, "step")) == 6
    thinned = drawn(world, "window-race", is_thinned=True)
    assert texts(thinned, "fold") == ["more events"] * 4
    assert "large trace" in texts(thinned, "legend")[-1]


def test_a_racing_load_lies_within_the_flight_of_the_operation():
    world = World(2)
    win = world.window()
    world.all.lock_all(win)
    world[0].put(win, 1)
    world.all.barrier()
    world[1].load(world.memory(win, 1))
    world.all.unlock_all(win)
    svg = drawn(world, "window-race")
    (load,), (flight, _legend) = parts(svg, "access"), parts(svg, "flight")
    assert span(flight)[0] < span(load)[0] < span(load)[1] < span(flight)[1]
    assert texts(svg, "epoch") == ["lock_all epoch"] * 2
    assert "synchronizes" in texts(svg, "legend")
