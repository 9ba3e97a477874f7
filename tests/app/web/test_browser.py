"""The page in real Chromium."""

import re
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect
from table_games import (
    DEAL,
    WINNABLE,
    game_after,
    has_blocking_gap,
    is_stuck,
    play_until,
    quiet_move,
    winning_line,
)

from easthaven_app.web.conveniences import finishing_actions, one_tap_actions

PATIENCE = 30_000  # milliseconds; only a failing test waits so long
DESKTOP = {"viewport": {"width": 900, "height": 560}}
PHONE = {"viewport": {"width": 360, "height": 680}, "has_touch": True, "is_mobile": True}
SETTLED = """async () => {
    const board = document.getElementById("board");
    while (board.ariaBusy === "true") await new Promise(go => setTimeout(go));
}"""

expect.set_options(timeout=PATIENCE)


@pytest.fixture(scope="module")
def desktop(chromium):
    """Shared, as a new page costs more than most tests. Each table has its own port and storage."""
    return chromium.new_page(**DESKTOP)


@pytest.fixture
def open_page(desktop, tab):
    """Any script error, and any request to another server, fails the test."""
    faults = []
    watchers = {
        "pageerror": lambda error: faults.append(error),
        "request": lambda sent: sent.url.startswith(tab.url) or faults.append(sent.url),
        "console": lambda note: "Security Policy" in note.text and faults.append(note.text),
    }
    with ExitStack() as cleanup:

        def open_page(page=desktop, motion="reduce"):
            cleanup.callback(page.goto, "about:blank")
            for event, watcher in watchers.items():
                page.on(event, watcher)
                cleanup.callback(page.remove_listener, event, watcher)
            page.emulate_media(reduced_motion=motion)
            page.goto(tab.url)
            expect(page.locator("#board")).to_have_attribute("aria-busy", "false")
            return page

        yield open_page
    assert not faults


def card(page, number):
    return page.locator(f"[data-card='{number}']")


def point(locator):
    """Near the top, which shows even on a covered card."""
    [box] = locator.evaluate_all("nodes => nodes.map(node => node.getBoundingClientRect())")
    return box["x"] + box["width"] / 2, box["y"] + 8


def target(page, move):
    pile = "clubs" if move.to_foundation else move.target + 1
    return page.locator(f"[data-pile='{pile}'] .slot")


def drag(page, source, destination):
    page.mouse.move(*point(source))
    page.mouse.down()
    page.mouse.move(*point(destination))
    page.mouse.up()


def move_of(game, action):
    return next(move for move in game.view().moves() if move.action == action)


def expect_table(page, game):
    expect(page.locator("#moves")).to_have_text(str(len(game.actions)))
    shown = page.locator(".pile").evaluate_all(
        """piles => piles.slice(-7).map(pile => [...pile.querySelectorAll("[data-card]")]
            .sort((a, b) => a.style.zIndex - b.style.zIndex).map(card => +card.dataset.card))"""
    )
    assert shown == [list(cards) for cards in game.view().columns]


def seat(tab, wanted, rules="standard"):
    deal, game = play_until(wanted, rules)
    tab.start(deal, rules)
    tab.play(game.actions)
    return game


def test_a_whole_game_is_won_by_dragging_and_tapping(open_page):
    page, game = open_page(), game_after([])
    page.get_by_role("button", name="Deal", exact=True).click()
    expect(page.locator("#new-dialog")).to_be_hidden()
    for step, action in enumerate(winning_line()):
        page.evaluate(SETTLED)
        move = move_of(game, action)
        if move.deals:
            expect_table(page, game)
            page.mouse.click(*point(page.locator("[data-pile=stock] .slot")))
        elif step % 2:
            drag(page, card(page, move.card), target(page, move))
        else:
            page.mouse.click(*point(card(page, move.card)))
            page.mouse.click(*point(target(page, move)))
        game.play(action)
        if finishing_actions(game):
            break
    expect(page.locator("#banner")).to_contain_text("You won!")
    page.click("#open-record")
    expect(page.locator("#record-standings tr")).to_have_count(4)
    expect(page.locator("#record-standings tr").first).to_contain_text("You1 of 1")


def test_undo_redo_and_reload_with_moving_cards(tab, open_page):
    game = seat(tab, quiet_move)
    move = quiet_move(game.view())
    page = open_page(motion="no-preference")
    drag(page, card(page, move.card), target(page, move))
    game.play(move.action)
    expect_table(page, game)
    page.click("#undo")
    game.undo()
    expect_table(page, game)
    page.reload()
    expect_table(page, game)
    page.click("#redo")
    game.play(move.action)
    expect_table(page, game)


def test_a_card_dropped_in_a_wrong_place_goes_back(tab, open_page):
    tab.start(WINNABLE)
    page, view = open_page(), game_after([]).view()
    idle = next(top for (top,) in view.columns if top not in one_tap_actions(view))
    before = card(page, idle).bounding_box()
    drag(page, card(page, idle), page.locator("[data-pile=hearts] .slot"))
    assert card(page, idle).bounding_box() == before
    assert tab.load()["moves"] == 0


def test_the_stock_shows_the_gaps_that_block_it(tab, open_page):
    game = seat(tab, has_blocking_gap, "kings")
    page = open_page()
    page.get_by_role("button", name="Deal from the stock").click()
    gap = game.view().columns.index(()) + 1
    expect(page.locator(f"[data-pile='{gap}'] .blocking")).to_be_visible()
    expect(page.locator("#toast")).to_contain_text(f"Fill column {gap}")
    expect(page.locator("#banner")).to_be_hidden()
    expect_table(page, game)


def test_it_says_when_no_move_is_left(tab, open_page):
    seat(tab, is_stuck)
    page = open_page()
    expect(page.locator("#banner")).to_contain_text("No move is left")
    page.click("#banner-undo")
    expect(page.locator("#banner")).to_be_hidden()


def test_a_phone_plays_by_finger(chromium, tab, open_page):
    tab.start(WINNABLE)
    page, game = open_page(chromium.new_page(**PHONE)), game_after([])
    touch = page.context.new_cdp_session(page)
    for step, action in enumerate(winning_line()[:6]):
        move = move_of(game, action)
        if move.deals:
            page.tap("[data-pile=stock] .slot")
        elif step % 2:
            start, end = point(card(page, move.card)), point(target(page, move))
            for kind, points in ("touchStart", [start]), ("touchMove", [end]), ("touchEnd", []):
                fingers = [{"x": x, "y": y} for x, y in points]
                touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
        else:
            page.touchscreen.tap(*point(card(page, move.card)))
            page.touchscreen.tap(*point(target(page, move)))
        game.play(action)
        expect_table(page, game)


def test_every_index_and_button_is_in_sight_at_every_size(chromium, tab, open_page):
    seat(tab, lambda view: max(map(len, view.columns)) >= 13)
    page = open_page(chromium.new_page())
    for width, height in (1366, 768), (768, 1024), (360, 680), (740, 360):
        page.set_viewport_size({"width": width, "height": height})
        expect(page.locator("#board")).to_have_css("width", f"{width}px")
        out_of_sight = page.evaluate(
            """() => [...document.querySelectorAll(
                ".card:not(.buried) .corner, header button:not([hidden]), #play-bar button")]
              .filter(node => {
                const { x, y, width, height } = node.getBoundingClientRect();
                const found = document.elementFromPoint(x + width / 2, y + 0.85 * height);
                return !node.closest(".card, button").contains(found);
              }).map(node => node.closest(".card, button").outerHTML.slice(0, 120))"""
        )
        assert out_of_sight == [], (width, height)


def test_the_keyboard_plays_and_cards_have_names(tab, open_page):
    game = seat(tab, lambda view: view.stock and quiet_move(view))
    page, move = open_page(), quiet_move(game.view())
    names = re.compile(r"(Ace|\d+|Jack|Queen|King) of (clubs|diamonds|hearts|spades)")
    expect(card(page, move.card)).to_have_accessible_name(names)
    depth = game.view().columns[move.source][::-1].index(move.card)
    for key in ["ArrowRight"] * (move.source + 1) + ["ArrowUp"] * depth + ["Enter"]:
        page.keyboard.press(key)
    expect(card(page, move.card)).to_have_attribute("aria-pressed", "true")
    page.keyboard.press(str(move.target + 1))
    game.play(move.action)
    expect_table(page, game)
    expect(page.locator("#spoken")).to_contain_text(f"to column {move.target + 1}")
    for key in "zd":
        page.keyboard.press(key)
    game.undo()
    game.play(DEAL)
    expect(page.locator("#spoken")).to_contain_text("Deal from the stock. Now showing")
    expect_table(page, game)


def test_settings_are_remembered_and_one_tap_moves(tab, open_page):
    tab.start(WINNABLE)
    page, game = open_page(), game_after([])
    tapped, action = next(iter(one_tap_actions(game.view()).items()))
    width = card(page, tapped).bounding_box()["width"]
    page.click("#open-settings")
    page.get_by_label("Blue").check()
    page.get_by_label("Sound").uncheck()
    page.get_by_label("One tap").check()
    page.get_by_label("Zoom").fill("70")
    page.keyboard.press("Escape")
    page.click("#fullscreen")
    expect(page.locator("#fullscreen")).to_have_attribute("aria-pressed", "true")
    page.reload()
    expect(page.locator("html")).to_have_attribute("data-colour", "blue")
    expect(page.get_by_label("Sound")).not_to_be_checked()
    assert card(page, tapped).bounding_box()["width"] < 0.75 * width
    card(page, tapped).click()
    game.play(action)
    expect_table(page, game)
    expect(page.locator("#fullscreen")).to_have_attribute("aria-pressed", "true")


def test_a_hint_asks_first_and_lights_a_move(tab, open_page):
    tab.start(level="normal")
    page = open_page()
    page.click("#hint")
    page.get_by_role("button", name="Keep playing").click()
    expect(page.locator("#board")).to_have_attribute("aria-busy", "false")
    assert tab.load()["first_help"] is None
    page.click("#hint")
    page.get_by_role("button", name="Show the hint").click()
    expect(page.locator("#deal-name")).to_contain_text("With help")
    hinted = tab.ask("hint")["move"]["card"]
    lit = page.locator("[data-pile=stock] .slot") if hinted is None else card(page, hinted)
    expect(lit).to_have_class(re.compile("hinted"))


def test_watching_an_agent_leaves_the_game_waiting(tab, open_page):
    tab.start(WINNABLE)
    tab.play([DEAL])
    page = open_page()
    page.click("#open-watch")
    page.get_by_role("button", name="Watch heuristic").click()
    page.get_by_label("Speed").select_option("10")
    expect(page.locator("#replay-text")).to_have_text(re.compile(r"^([3-9]|\d\d+) of"))
    page.locator("#replay-step").fill("1")
    expect(page.locator("#replay-pause")).to_have_text("Play")
    page.click("#replay-next")
    expect(page.locator("#replay-text")).to_have_text(re.compile(r"^2 of"))
    page.click("#replay-close")
    expect_table(page, game_after([DEAL]))


def test_the_review_leads_to_the_solvers_line_and_to_a_retry(tab, open_page):
    tab.start(WINNABLE)
    tab.play([DEAL] * 5)
    page = open_page()
    page.click("#give-up")
    page.click("#confirm-yes")
    review = page.locator("#review-dialog")
    expect(review).to_contain_text("This deal could be won.")
    step = tab.ask("hindsight")["step"]
    expect(review).to_contain_text(f"After move {step} it could not be won any more.")
    expect(review.locator(".won, .lost")).to_have_count(2)
    page.get_by_role("button", name="Solver").click()
    expect(page.locator("#replay-text")).to_contain_text("0 of")
    page.locator("#replay-step").press("End")
    expect(page.locator("#replay-text")).to_contain_text("Won")
    page.click("#replay-close")
    page.get_by_role("button", name="Retry").click()
    expect_table(page, game_after([DEAL] * (step - 1)))


def test_a_stale_tab_is_told_and_catches_up(tab, open_page):
    tab.start(WINNABLE)
    page = open_page()
    tab.play([DEAL])
    page.keyboard.press("d")
    expect(page.locator("#toast")).to_contain_text("another tab")
    expect_table(page, game_after([DEAL]))


def test_a_bad_deal_number_stays_text(open_page):
    page = open_page()
    page.get_by_label("By number").check()
    page.get_by_label("Deal number").fill("<b>7</b>")
    page.click("#deal")
    expect(page.locator("#new-error")).to_contain_text("'<b>7</b>' is not a whole number")
    page.get_by_label("Deal number").fill("7")
    page.select_option("#new-rules", "single")
    page.click("#deal")
    expect(page.locator("#deal-name")).to_have_text("Deal 7 · Single")
    page.click("#open-help")
    expect(page.locator("[aria-current=true]")).to_contain_text("Only one card moves at a time")
