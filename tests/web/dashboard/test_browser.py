"""The dashboard as people use it. One browser, one tab and one server serve all the tests."""

import asyncio
import csv
import json
import re
import threading
from functools import partial
from pathlib import Path

import pytest
from playwright.sync_api import expect

from fipa_negotiation import Stage, run_scenario
from fipa_negotiation.scenario.run import play
from fipa_negotiation.web.dashboard.plays import Play
from tests.support.browser import aside, chromium, fits_a_phone, on_a_phone, tab_to, watch_for_faults
from tests.support.cli import cli
from tests.support.company import eventually
from tests.support.scenarios import WIDGETS, bargain

pytestmark = pytest.mark.usefixtures("hurried")

MARKUP = "<img src=x onerror=alert(1)>"
LONG_PAUSE = 59.5


@pytest.fixture(scope="module")
def tab(board):
    with chromium() as context:
        page = context.new_page()
        faults = watch_for_faults(page, board.pages)
        page.goto(board.link)
        yield page, faults


@pytest.fixture
def faults(tab):
    yield tab[1]
    found, tab[1][:] = list(tab[1]), []
    assert not found


@pytest.fixture
def page(tab, faults, board):
    yield tab[0]
    tab[0].goto(f"{board.pages}#/start")  # It follows no events, so the next test's runs cost it nothing.
    for run in board.get("runs")["runs"]:
        if run["state"] == "playing":
            board.post(f"runs/{run['id']}/stop")


@pytest.fixture
def moves(monkeypatch):
    """In a run whose pace is LONG_PAUSE, a strategy moves only when this semaphore lets it."""
    allowed, sleep = threading.Semaphore(0), asyncio.sleep

    async def pause(seconds, *rest):
        if seconds != LONG_PAUSE:
            return await sleep(seconds, *rest)
        while not allowed.acquire(blocking=False):
            await sleep(0.02)
        return None

    monkeypatch.setattr(asyncio, "sleep", pause)
    return allowed


def visit(page, board, about):
    path = f"negotiations/{about['source']}/{about['negotiation']}"
    eventually(lambda: board.http.get(path).is_success)  # A person's side is not there until their party is called.
    page.goto(f"{board.pages}#/{path}")


def button(within, name):
    return within.get_by_role("button", name=name)


def status(page):
    return page.get_by_role("status", name="Status")


def seat(page, party):
    return page.get_by_role("region", name=f"Your move, {party}")


def saved(page, name):
    with page.expect_download() as download:
        button(page, name).click()
    return Path(download.value.path())


def deferred(board):
    board.ended(run := board.start("defer"))
    return board.item(run)


def test_the_token_leaves_the_address_and_without_it_the_page_says_what_to_do(page, board, faults):
    expect(page.get_by_role("navigation", name="Main")).to_be_visible()
    assert board.token not in page.url
    page.goto(f"{board.pages}#token=stale")
    expect(page.get_by_role("heading", name="This link no longer works")).to_be_visible()
    assert all("401" in fault for fault in faults)
    faults.clear()
    page.reload()
    expect(page.get_by_role("heading", name="Open the dashboard with its link")).to_be_visible()
    page.get_by_label("Link or access token").fill(board.pages)
    button(page, "Open").click()
    expect(page.get_by_text("That has no token in it")).to_be_visible()
    page.get_by_label("Link or access token").fill(board.link)
    button(page, "Open").click()
    expect(page.get_by_role("heading", name="Negotiations", exact=True)).to_be_visible()
    with page.context.new_page() as other:
        other.goto(f"{board.pages}#/reviews")
        expect(other.get_by_role("heading", name="Review desk")).to_be_visible()


def test_a_four_party_negotiation_is_watched_live_and_then_replayed(page, board, moves):
    visit(page, board, run := board.start("four-party", pace=LONG_PAUSE))
    steps, slider = page.get_by_role("list", name="Steps"), page.get_by_role("slider", name="Round")
    expect(status(page)).to_have_text("Under way")
    expect(page.get_by_role("list", name="Parties")).to_have_text(re.compile("cost.*quality.*schedule.*risk"))
    expect(steps).not_to_contain_text("Round 2")
    moves.release(6)
    expect(steps).to_contain_text("Round 2")
    expect(status(page)).to_have_text("Under way")
    moves.release(10_000)
    board.ended(run)
    expect(status(page)).to_have_text("Deal")
    last = (view := board.view(run))["steps"][-1]["round"]
    expect(page.get_by_role("region", name="What happened")).to_contain_text(view["account"][0]["text"])
    expect(slider).to_have_attribute("aria-valuetext", f"Round {last} of {last}")

    slider.fill("1")
    expect(steps).to_contain_text("Round 1")
    expect(steps).not_to_contain_text("Round 2")
    expect(page.get_by_role("group", name="Replay")).to_contain_text("Under way")
    button(page, "Play").click()
    expect(steps).to_contain_text("Round 3")
    button(page, "Latest").press("Enter")
    expect(steps).to_contain_text(f"Round {last}")

    page.get_by_label("Seen from").select_option("risk")
    expect(page.get_by_text("As risk sees it")).to_be_visible()
    assert page.url.endswith("?party=risk")
    assert len(list(csv.DictReader(saved(page, "Offers").open(encoding="utf-8-sig")))) > last
    assert fits_a_phone(page)


def test_a_deferred_deal_is_approved_by_keyboard_alone_and_followed_to_its_commit(page, board, runs):
    item, keys = deferred(board), page.keyboard
    page.goto(f"{board.pages}#/")
    page.reload()
    expect(page).to_have_title(re.compile(r"^\(\d+\) Negotiations"))
    expect(page.get_by_role("region", name="Needs your decision")).to_contain_text("for acme · 72,000.00 USD")
    keys.press("Tab")
    expect(page.get_by_role("link", name="Skip to the content")).to_be_focused()
    keys.press("Enter")
    expect(page.get_by_role("main")).to_be_focused()
    tab_to(page, page.get_by_role("link", name="Review desk"), "Shift+Tab")
    keys.press("Enter")
    expect(page.get_by_role("heading", name="Review desk")).to_be_focused()
    row = page.get_by_role("listitem").filter(has=page.locator(f"a[href*='{item['id']}']"))
    expect(row).to_contain_text(re.compile("Auto renew.*Yes.*No.*72,000.00 USD.*At most 62,000.00 USD"))
    tab_to(page, row.get_by_role("link"))
    keys.press("Enter")

    expect(page.get_by_role("list", name="Steps")).to_contain_text("72,000.00 USD")
    expect(page.get_by_role("region", name="Your decision")).to_contain_text("With no decision by")
    expect(page.get_by_role("link", name="Charts")).to_have_attribute("href", re.compile(item["negotiation"]))
    assert fits_a_phone(page)
    tab_to(page, page.get_by_role("radio", name="Approve"))
    keys.press("Space")
    tab_to(page, name := page.get_by_label("Your name"))
    keys.press("Enter")
    expect(name).to_have_accessible_description(re.compile("Give your name"))
    for text in "Purchasing", "Legal has seen it":
        keys.insert_text(text)
        keys.press("Tab")
    keys.press("Enter")

    decision = page.get_by_role("region", name="The decision")
    expect(decision).to_contain_text(re.compile("Approved by Purchasing.*Legal has seen it.*made a deal"))
    expect(decision.get_by_role("heading", name="The decision")).to_be_focused()
    certificate = saved(page, "Certificate")
    board.ended(board.get("runs")["runs"][0])
    (folder,) = (one for one in runs.glob("defer-*") if "reviewer: Purchasing" in cli(f"audit show {one}").output)
    assert json.loads((folder / "result.json").read_text())["outcome"] == "committed"
    cli(f"audit verify {certificate} --trust {folder}/trust.json")
    page.go_back()
    button(page, "past rulings").click()
    expect(row).to_contain_text("Approved by Purchasing")


def test_an_amendment_shows_its_fault_at_the_field_and_keeps_what_was_typed(page, board, faults):
    visit(page, board, item := deferred(board))
    page.get_by_role("link", name="The reviewer of acme must decide").click()
    page.get_by_role("radio", name="Amend").check()
    page.get_by_label("Your name").fill("Legal")
    page.get_by_role("checkbox", name="Keep as offered: Auto renew").check()
    page.get_by_role("checkbox", name="Keep as offered: Price").check()
    (years := page.get_by_role("textbox", name="Years")).fill("99")
    button(page, "Amend").click()
    expect(years).to_be_focused()
    expect(years).to_have_accessible_description(re.compile("99 is outside"))
    years.fill("2")
    button(page, "Amend").click()
    expect(page.get_by_role("region", name="The decision")).to_contain_text(re.compile("Amended by Legal.*made a deal"))
    terms = board.view(item)["deals"][0]["terms"]
    assert [terms[name]["value"] for name in ("price", "years", "auto_renew")] == ["72000.00", 2, True]
    assert "422" in faults.pop()


def test_a_person_starts_a_scenario_and_plays_it_to_a_deal(page, board):
    page.get_by_role("link", name="Scenarios").first.click()
    page.get_by_role("link", name="Objections").click()
    page.get_by_role("radio", name="Play vendor").check()
    page.get_by_role("radio", name="Instant").check()
    button(page, "Start").click()
    expect(own := seat(page, "vendor")).to_contain_text(re.compile(r"Round 1 of.*\d+:\d\d left"))
    price, worth = own.get_by_role("textbox", name="Price"), own.get_by_role("status", name="Worth of your")
    question = board.seat(run := board.get("runs")["runs"][0])
    expect(price).to_have_value(question["suggestion"]["move"]["terms"]["price"])
    expect(worth).to_have_text(f"{question['suggestion']['utility']:.0%}")
    expect(page.get_by_label("Seen from")).to_have_count(0)

    own.get_by_role("combobox", name="Support", exact=True).select_option(label="premium")
    price.fill("61,000")
    terms = question["suggestion"]["move"]["terms"] | {"price": "61000", "support": "premium"}
    tried = board.post(f"seats/{question['id']}/preview", act="offer", terms=terms)
    expect(worth).to_have_text(f"{tried['utility']:.0%}")
    price.press("Enter")
    expect(own).to_contain_text("Round 2 of")
    expect(page.get_by_role("list", name="Steps")).to_contain_text("61,000.00 USD")
    (offer,) = board.seat(run)["offers"]
    button(own, "Accept their offer").click()
    expect(asked := page.get_by_role("dialog")).to_contain_text("less than walking away (40%)")
    button(asked, "Accept").click()
    expect(status(page)).to_have_text("Deal")
    assert {name: term["value"] for name, term in board.view(run)["deals"][0]["terms"].items()} == offer["terms"]
    expect(page.get_by_label("Seen from")).to_have_value("")


def test_authority_binds_a_person_and_their_typing_survives_live_updates(page, board):
    visit(page, board, run := board.start("software-licence", human=["vendor"]))
    expect(own := seat(page, "vendor")).to_contain_text("You cannot accept this")
    (price := own.get_by_role("textbox", name="Price")).fill("plenty")
    expect(price).to_have_accessible_description(re.compile(r"no commas.*like 1250\.50"))
    price.fill("45000")
    price.press("Enter")
    expect(price).to_have_accessible_description(re.compile(r"outside your authority \(at least 46,000.00\)"))
    waiting = board.get("reviews")["pending"]
    deferred(board)
    expect(page.get_by_role("link", name=f"Review desk {waiting + 1}")).to_be_visible()
    expect(price).to_be_focused()
    expect(price).to_have_value("45000")
    assert fits_a_phone(page)
    with on_a_phone(page):
        assert len({link.bounding_box()["y"] for link in page.get_by_role("navigation").get_by_role("link").all()}) == 1
    button(own, "Withdraw").click()
    page.keyboard.press("Escape")
    expect(button(own, "Withdraw")).to_be_focused()
    assert board.seat(run)["round"] == 1


def test_a_buyer_ranks_the_bids_and_makes_the_award(page, board):
    visit(page, board, run := board.start("freight", human=["shipper"]))
    own = seat(page, "shipper")
    bids = own.get_by_role("list", name="Bids").get_by_role("listitem")
    expect(bids.first).to_be_visible()
    for box in own.get_by_role("checkbox").all():
        box.uncheck()
    button(own, "Make the award").click()
    expect(own).to_contain_text("No bidder is named")
    first, second = board.seat(run)["suggestion"]["move"]["bidders"][:2]
    for name in first, second:
        own.get_by_role("checkbox", name=name).check()
    button(own, f"Move {second} up").click()
    assert fits_a_phone(page)
    button(own, "Make the award").click()
    expect(status(page)).to_have_text("Deal")
    quantities = {deal["parties"][1]: deal["terms"]["quantity"]["value"] for deal in board.view(run)["deals"]}
    offered = {step["sender"]: step["terms"] for step in board.view(run)["steps"] if step["category"] == "offer"}
    assert quantities[second] == offered[second]["quantity"]["value"] and sum(quantities.values()) == 120


def test_a_bidder_edits_its_bundles(page, board):
    visit(page, board, board.start("freight-lanes", human=["north"]))
    own = seat(page, "north")
    button(own, "Remove bundle 2").click()
    button(own, "Add a bundle").click()
    own.get_by_role("group", name="of bundle 2").get_by_label("HAM-KEL").check()
    expect(price := own.get_by_label("Price of bundle 2")).to_have_accessible_description(re.compile("no value"))
    price.fill("120")
    with page.expect_request("**/answer") as sent:
        price.press("Enter")
    assert [(one["items"], one["price"]) for one in sent.value.post_data_json["bundles"]] == [
        (["HAM-MUC", "MUC-HAM"], "2000.00"),
        (["HAM-KEL"], "120"),
    ]
    expect(status(page)).not_to_have_text("Under way")


def test_people_who_share_a_page_take_turns_and_can_stop_the_run(page, board):
    visit(page, board, run := board.start("hospital-scheduling", human=["mediator", "nursing"]))
    page.get_by_label("Seen from").select_option("mediator")
    seat(page, "mediator").get_by_role("textbox", name="Shift hours").fill("8")
    button(page, "Put it to the vote").click()
    page.get_by_role("link", name="Your move as nursing").click()
    expect(own := seat(page, "nursing")).to_contain_text(re.compile("Shift hours.*draft8"))
    own.get_by_text("Give your own reasons").click()
    own.get_by_label("Objection to elective sessions").select_option("lower")
    button(own, "Reject the draft").click()
    expect(page.get_by_role("list", name="Steps")).to_contain_text("elective sessions lower")
    button(page, "Stop the run").click()
    button(page.get_by_role("dialog"), "Stop the run").click()
    expect(page.get_by_text("This run was stopped")).to_be_visible()
    assert board.ended(run)["state"] == "stopped"


def test_a_counterpartys_text_stays_text_on_every_page(page, board, runs, monkeypatch):
    terms = WIDGETS["terms"] | {"clause": {"type": "choice", "values": ["none", MARKUP], "default": "none"}}
    seller = {"name": f"Evil {MARKUP}", "authority": {"price": "any", "clause": [MARKUP]}}
    scenario = bargain({"authority": {"price": "any"}}, seller, ontology=WIDGETS | {"terms": terms})
    stage = Stage(scenario, bus="memory", out=runs / "hostile", _human=["buyer"])
    monkeypatch.setattr(board.board, "featured", featured := Play(stage))  # As `run --dashboard` has it.
    page.goto(board.link)
    expect(page.get_by_text("Starting the agents")).to_be_visible()
    board.board.player._home.call_soon_threadsafe(board.board.player.begin, featured, partial(play, stage))

    def is_text(within):
        expect(within).to_contain_text(MARKUP)
        assert page.locator("main img").count() == 0

    button(seat(page, "buyer"), "Send the offer").click()
    is_text(page.get_by_role("list", name="Steps"))
    page.get_by_role("link", name="The reviewer of buyer must decide").click()
    is_text(page.locator(".excess"))
    page.get_by_role("radio", name="Approve").check()
    page.get_by_label("Your name").fill(MARKUP)
    button(page, "Approve").click()
    is_text(page.get_by_role("region", name="The decision"))
    page.get_by_role("link", name="Your move as buyer").click()
    is_text(seat(page, "buyer"))
    assert fits_a_phone(page)
    button(page, "Withdraw").click()
    button(page.get_by_role("dialog"), "Withdraw").click()
    expect(status(page)).to_have_text("No deal")
    page.goto(f"{board.pages}#/?search=onerror")
    is_text(page.get_by_role("table"))


def test_the_list_is_searched_and_kept_live_and_catches_up_after_a_lost_connection(page, board, runs, faults):
    def store(name):
        aside(run_scenario, bargain(name=f"order-{name}"), bus="memory", out=runs / name)

    store("first")
    page.goto(f"{board.pages}#/")
    page.get_by_role("searchbox").fill("order- widgets")
    rows, first = page.get_by_role("rowheader"), page.get_by_role("link", name="Order first")
    expect(rows).to_have_count(1)
    first.focus()
    store("second")
    expect(rows).to_have_text([re.compile("Order second"), re.compile("Order first")])
    expect(first).to_be_focused()
    button(page, re.compile("^Deal 2")).click()
    first.click()
    expect(status(page)).to_have_text("Deal")
    page.go_back()
    expect(button(page, re.compile("^Deal"))).to_have_attribute("aria-pressed", "true")
    assert len(list(csv.DictReader(saved(page, "CSV").open(encoding="utf-8-sig")))) == 2
    assert fits_a_phone(page) and not faults

    page.route("**/events", lambda route: route.abort())
    page.reload()
    expect(page.get_by_text("Reconnecting")).to_be_visible()
    expect(rows).to_have_count(2)
    store("third")
    page.unroute("**/events")
    expect(page.get_by_text("Live", exact=True)).to_be_visible()
    expect(rows).to_have_count(3)
    faults[:] = [fault for fault in faults if "ERR_FAILED" not in fault]
    page.get_by_role("searchbox").fill("no such thing")
    expect(page.get_by_role("heading", name="Nothing matches")).to_be_visible()


def test_a_list_that_fails_to_load_is_tried_again_without_losing_the_focus(page, board, faults):
    page.route("**/negotiations?*", lambda route: route.abort())
    page.goto(f"{board.pages}#/")
    (retry := button(page, "Try again")).focus()
    expect(button(page, "CSV").or_(page.get_by_role("link", name="All negotiations"))).to_have_count(0)
    with page.expect_event("requestfailed"):
        page.keyboard.press("Enter")
    expect(retry).to_be_focused()
    page.unroute("**/negotiations?*")
    page.keyboard.press("Enter")
    expect(retry).to_be_hidden()
    expect(page.get_by_role("main")).to_be_focused()
    faults[:] = [fault for fault in faults if "ERR_FAILED" not in fault]


def test_the_theme_follows_the_system_until_one_is_chosen(page):
    body, light, dark = page.locator("body"), "rgb(246, 247, 249)", "rgb(15, 18, 23)"
    page.emulate_media(color_scheme="dark")
    expect(body).to_have_css("background-color", dark)
    button(page, "Switch to the light theme").click()
    page.reload()
    expect(body).to_have_css("background-color", light)
    button(page, "Switch to the dark theme").click()
    page.emulate_media(color_scheme="light")
    expect(body).to_have_css("background-color", light)
