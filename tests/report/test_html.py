"""The page as a browser shows it."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.support.command import FAULTY, LEAKING, RACING, rmacheck, write_files

ODD_NAME = "<img src=x onerror=alert(1)>&amp;%41::\x1b[2J.py"
ODD_TEXT = "</script><b>&lt;%s::\x1b[2J"


@pytest.fixture(scope="module")
def opened(tmp_path_factory):
    folder = tmp_path_factory.mktemp("html")
    odd = FAULTY.replace("ready", ODD_TEXT).replace("(8,", "(64,")
    write_files(folder, {"race.py": RACING, "leak.py": LEAKING, "bare.py": FAULTY, ODD_NAME: odd})
    rmacheck("scan", folder, "--output-format", "html", "--output-file", folder / "report.html")
    chromium = shutil.which("chromium")
    assert chromium, "chromium is missing: run scripts/check.sh"
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page(offline=True)
        requests, complaints = [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", complaints.append)
        yield page, (folder / "report.html").as_uri(), requests, complaints


@pytest.fixture
def page(opened):
    page, address, requests, complaints = opened
    page.goto(address)
    yield page
    assert (set(requests), complaints) == ({address}, [])


def shown_rules(page):
    return page.locator(".finding:visible").evaluate_all("all => all.map(each => each.dataset.rule)")


def test_findings_are_listed_and_filtered(page):
    assert shown_rules(page) == ["no-sync", "no-sync", "window-leak", "window-race"]
    page.select_option("[name=severity]", "error")
    assert shown_rules(page) == ["no-sync", "no-sync", "window-race"]
    page.fill("[type=search]", "RACE.py put")
    assert (shown_rules(page), page.inner_text("output")) == (["window-race"], "1 of 4")


def test_a_race_shows_both_ranks_and_its_steps_lead_to_their_lines(page):
    race = page.locator("[data-rule=window-race]")
    race.locator(".message").click()
    assert race.locator(".lane text").all_text_contents() == ["rank 0", "rank 1"]
    assert [race.locator(part).count() for part in (".epoch.fence", ".flight.blamed", ".race")] == [2, 2, 1]
    race.locator(".step.counterpart").hover()
    assert 'win.Put(b"ping", 1)' in page.inner_text(".line.lit")
    race.locator(".step.fault").click()
    assert 'win.Put(b"pong", 1)' in page.inner_text(".line:target")


def test_no_text_leaves_its_box_and_no_boxes_overlap(page):
    page.click("text=Unfold all")
    steps = page.locator(".step").evaluate_all(
        "all => all.map(step => [...step.querySelectorAll('rect, text')].map(part => part.getBoundingClientRect()))"
    )
    assert len(steps) > 12
    for index, (box, name, place, *others) in enumerate(steps):
        assert name["right"] < place["left"]
        assert all(text["right"] < box["right"] and text["bottom"] < box["bottom"] for text in (place, *others))
        assert all(other["bottom"] < box["top"] or other["right"] < box["left"] for other, *_ in steps[:index])


def test_a_file_name_and_a_source_line_stay_text(page):
    odd = page.locator(".finding").first
    assert odd.locator(".path").text_content().endswith(ODD_NAME.replace("\x1b", "\\x1b"))
    assert ODD_TEXT.replace("\x1b", "\\x1b") in odd.locator(".line.fault").text_content()
    assert (page.locator("img, .line b, svg b").count(), page.locator("script").count()) == (0, 1)
