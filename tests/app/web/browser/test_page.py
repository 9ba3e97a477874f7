"""Playing on the page, by mouse, finger and keyboard."""

import re

import pytest
from playwright.sync_api import expect
from table_games import DEAL, WINNABLE, game_after, is_stuck, quiet_move, winning_line
from table_page import (
    DESKTOP,
    UPRIGHT,
    card,
    expect_table,
    move_of,
    out_of_sight,
    pick,
    reach,
    slide,
    slot,
    target,
    touch,
    type_into,
)

from easthaven_app.web.moves import finishing_actions, one_tap_actions

pytestmark = pytest.mark.slow


def play_by_hand(page, game, action):
    """By dragging and by tapping in turn."""
    move = move_of(game, action)
    if move.deals:
        page.hand.tap(slot(page, "stock"))
    elif len(game.actions) % 2:
        page.hand.drag(card(page, move.card), target(page, move))
    else:
        page.hand.tap(card(page, move.card))
        page.hand.tap(target(page, move))
    game.play(action)


def test_a_whole_game_is_won_by_dragging_and_tapping(open_page):
    page, game = open_page(), game_after([])
    page.get_by_role("button", name="Deal", exact=True).click()
    expect(page.locator("#new-dialog")).to_be_hidden()
    for action in winning_line():
        play_by_hand(page, game, action)
        if finishing_actions(game):
            break
    expect(page.locator("#banner")).to_contain_text("You won!")
    page.click("#open-record")
    expect(page.locator("#record-standings tr")).to_have_count(3)
    expect(page.locator("#record-helped tr").first).to_contain_text("with help")
    expect(page.locator("#record-standings tr").first).to_contain_text("You1 of 1")


def test_undo_redo_and_reload_with_moving_cards(tab, open_page):
    game = reach(tab, quiet_move)
    move = quiet_move(game.view())
    page = open_page(motion="no-preference")
    page.hand.drag(card(page, move.card), target(page, move))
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
    page.hand.drag(card(page, idle), page.locator("[data-pile=hearts] .slot"))
    assert card(page, idle).bounding_box() == before
    assert tab.load()["moves"] == 0


def test_it_says_when_no_move_is_left(tab, open_page):
    reach(tab, is_stuck)
    page = open_page()
    expect(page.locator("#banner")).to_contain_text("No move is left")
    page.click("#banner-undo")
    expect(page.locator("#banner")).to_be_hidden()


def test_a_phone_plays_by_finger(tab, open_page):
    tab.start(WINNABLE)
    page, game = open_page(UPRIGHT), game_after([])
    for action in winning_line()[:6]:
        play_by_hand(page, game, action)
        expect_table(page, game)


def test_every_index_and_button_is_in_sight_at_every_size(tab, open_page):
    reach(tab, lambda view: max(map(len, view.columns)) >= 13)
    page = open_page()
    for width, height in (1366, 768), (768, 1024), (360, 680), (740, 360):
        page.set_viewport_size({"width": width, "height": height})
        expect(page.locator("#board")).to_have_css("width", f"{width}px")
        wanted = ".card:not(.buried) .corner, :is(header, #play-bar) button:not([hidden])"
        assert out_of_sight(page, wanted) == [], (width, height)


def test_the_keyboard_plays_and_cards_have_names(tab, open_page):
    game = reach(tab, lambda view: view.stock and quiet_move(view))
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
    slide(page, page.get_by_label("Zoom"), 70)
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


def test_watching_an_agent_leaves_the_game_waiting(tab, open_page):
    tab.start(WINNABLE)
    tab.play([DEAL])
    page = open_page()
    page.click("#open-watch")
    page.get_by_role("button", name="Watch heuristic").click()
    pick(page, page.get_by_label("Speed"), "10")
    expect(page.locator("#replay-text")).to_have_text(re.compile(r"^([3-9]|\d\d+) of"))
    page.hand.tap(page.locator("#replay-step"))
    for key in "Home", "ArrowRight":
        page.keyboard.press(key)
    expect(page.locator("#replay-text")).to_have_text(re.compile(r"^1 of"))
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
    page.get_by_role("button", name="Retry", exact=True).click()
    expect_table(page, game_after([DEAL] * (step - 1)))


def test_a_stale_tab_is_told_and_catches_up(tab, open_page):
    tab.start(WINNABLE)
    page = open_page()
    tab.play([DEAL])
    page.keyboard.press("d")
    expect(page.locator("#toast")).to_contain_text("another tab")
    expect_table(page, game_after([DEAL]))


@pytest.mark.parametrize("size", [DESKTOP, UPRIGHT], ids=["mouse", "finger"])
def test_a_deal_number_is_typed_and_a_bad_one_stays_text(open_page, size):
    page = open_page(size)
    touch(page, page.get_by_label("By number"))
    type_into(page, page.get_by_label("Deal number"), "<b>7</b>")
    touch(page, page.locator("#deal"))
    expect(page.locator("#new-error")).to_contain_text("'<b>7</b>' is not a whole number")
    type_into(page, page.get_by_label("Deal number"), "7")
    pick(page, page.locator("#new-rules"), "Single")
    touch(page, page.locator("#deal"))
    expect(page.locator("#deal-name")).to_have_text("Deal 7 · Single")
    page.click("#open-help")
    expect(page.locator("[aria-current=true]")).to_contain_text("Only one card moves at a time")
