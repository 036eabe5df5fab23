"""Messages speak in the user's terms."""

from dataclasses import replace

import pytest

from rmacheck.model.datatypes import PREDEFINED
from rmacheck.model.handles import TypeUse
from rmacheck.model.location import Location, Site, Spelling
from tests.support.events import World


@pytest.mark.parametrize(
    ("text", "variable"),
    [("&ghost", "ghost"), ("& s->cells[i + 1].x", "s->cells[i + 1].x"), ("&a[0] + 3", "&a[0] + 3"), ("a", "a")],
)
def test_an_address_names_its_variable(text, variable):
    assert Site(Location("a.c", 1), texts={"origin": text}).variable("origin") == variable


def test_a_race_names_the_buffer_and_not_its_address():
    world = World(2)
    win, ghost = world.window(), world.variable()
    world.all.fence(win)
    world[0].get(win, 1, ghost, texts={"origin": "&ghost"})
    world[0].load(ghost)
    world.all.fence(win)
    (finding,) = world.findings("origin-race")
    assert finding.message.startswith("`ghost` is read while")


def messages_in_python(world):
    for stream in world.streams:
        for event in stream.events:
            event.site = replace(event.site, spelling=Spelling.MPI4PY)
    return [finding.message for finding in world.findings()]


def test_python_datatypes_are_spelled_as_in_python():
    world = World(2)
    win = world.window()
    world.all.fence(win)
    world[0].accumulate(win, 1)
    world[1].accumulate(win, 1, datatype=TypeUse(PREDEFINED["FLOAT"]))
    world.all.fence(win)
    world.all.free(win)
    (message,) = messages_in_python(world)
    assert "MPI.INT" in message
    assert "MPI.FLOAT" in message


def test_an_article_fits_every_spelling():
    world = World(2)
    win = world.window()
    world.all.fence(win)
    world[0].put(win, 1)
    world.all.free(win)
    assert messages_in_python(world) == ["the window is freed with a call of Put that no fence has completed"]
