"""No slip of a finger, a key or a second tab costs a game."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect
from table_games import DEAL, WINNABLE, game_after, is_stuck, quiet_move
from table_page import (
    DESKTOP,
    SIDEWAYS,
    UPRIGHT,
    box,
    card,
    choose,
    expect_table,
    look_again,
    point,
    reach,
    settle,
    slot,
    target,
)

from easthaven_app.web.moves import one_tap_actions
from easthaven_app.web.store import Store
from easthaven_app.web.table import Table

pytestmark = pytest.mark.slow
BOTH = pytest.mark.parametrize("size", [DESKTOP, UPRIGHT], ids=["mouse", "finger"])


def test_a_tap_on_the_dimmed_area_only_closes_the_dialog(tab, open_page):
    tab.start(level="normal")
    tab.play([DEAL])
    before, page = tab.load(), open_page(UPRIGHT)
    choose(page, askBeforeHelp=False)
    for beneath, taps in ("#restart", 1), ("#undo", 1), ("#hint", 1), ("#undo", 2):
        page.hand.tap(page.locator("#open-settings"))
        expect(page.locator("#settings-dialog")).to_be_visible()
        page.hand.tap(page.locator(beneath), taps)
        expect(page.locator("dialog[open]")).to_have_count(0)
    expect(page.locator("#hint-panel")).to_be_hidden()
    assert tab.load() == before


@BOTH
def test_restart_asks_and_a_double_tap_restarts_once(tab, open_page, tmp_path, size):
    tab.start(level="easy")
    tab.play([DEAL])
    page = open_page(size)
    page.hand.tap(page.locator("#restart"), 2)
    expect(page.locator("#confirm-text")).to_contain_text("you cannot come back to it")
    assert tab.load()["moves"] == 1
    page.hand.tap(page.locator("#confirm-yes"), 2)
    expect(page.locator("#deal-name")).to_contain_text("Seen before")
    expect(page.locator("#deal-name")).not_to_contain_text("Easy")
    page.hand.tap(page.locator("#restart"))
    expect(page.locator("#toast")).to_contain_text("nothing to restart")
    assert [game.moves for game in Store(tmp_path).read_all()] == [1, 0]


@BOTH
def test_a_double_tap_on_the_stock_deals_one_round(tab, open_page, size):
    tab.start(WINNABLE)
    page = open_page(size)
    page.hand.tap(slot(page, "stock"), 3)
    expect_table(page, game_after([DEAL]))
    page.hand.tap(slot(page, "stock"))
    expect_table(page, game_after([DEAL, DEAL]))


def test_a_held_key_acts_once(tab, open_page):
    first = tab.start(level="normal")["id"]
    page = open_page()

    def hold(key):
        for _ in range(4):
            page.keyboard.down(key)
            settle(page)
        page.keyboard.up(key)

    hold("d")
    expect_table(page, game_after([DEAL]))
    page.focus("#open-new")
    hold("Enter")
    expect(page.locator("#new-dialog")).to_be_visible()
    assert tab.load()["id"] == first


@pytest.mark.parametrize("one_tap", [True, False])
def test_a_double_tap_moves_one_card_and_not_the_one_beneath(tab, open_page, one_tap):
    def uncovers_a_mover(view):
        for move in view.moves():
            if move.uncovers is not None and one_tap_actions(view)[move.card] == move.action:
                after = view.sample_game(np.random.default_rng(0))
                after.play(move.action)
                if move.uncovers in one_tap_actions(after.view()):
                    return move

    game = reach(tab, uncovers_a_mover)
    move, page = uncovers_a_mover(game.view()), open_page(UPRIGHT)
    choose(page, oneTap=one_tap)
    place = point(card(page, move.card))
    page.hand.tap(place, 2)
    game.play(move.action)
    expect_table(page, game)
    assert (
        page.evaluate("([x, y]) => +document.elementFromPoint(x, y).dataset.card", place)
        == move.uncovers
    )


@pytest.mark.parametrize(
    ("opener", "action"),
    [
        ("#open-new", "#deal"),
        ("#restart", "#confirm-yes"),
        ("#give-up", "#confirm-yes"),
        ("#open-watch", "[aria-label='Watch greedy']"),
    ],
)
def test_a_dialog_acts_only_on_the_game_that_it_was_opened_for(tab, open_page, opener, action):
    tab.start(10_500)
    tab.play([DEAL])
    first, second = open_page(), open_page(UPRIGHT)
    second.hand.tap(second.locator(opener))
    expect(second.locator(action)).to_be_visible()
    first.click("#open-new")
    first.click("#deal")
    expect(first.locator("#new-dialog")).to_be_hidden()
    first.keyboard.press("d")
    expect_table(first, game_after([DEAL]))

    look_again(second)
    second.hand.tap(second.locator(action))
    expect(second.locator("#toast")).to_contain_text("nother tab")
    expect(second.locator("dialog[open]")).to_have_count(0)
    expect_table(second, game_after([DEAL]))
    game = tab.load()
    assert (game["id"], game["status"], game["first_help"]) == (2, "playing", None)


def beside_a_refusing_column(view):
    """A move of a single card, and a neighbour of its target that does not take that card."""
    for move in view.moves():
        if move.target is not None and view.columns[move.source][-1] == move.card:
            taken = {other.target for other in view.moves() if other.card == move.card}
            for side in {move.target - 1, move.target + 1} & {*range(7)} - taken - {move.source}:
                return move, side


@BOTH
def test_a_card_goes_only_to_the_pile_that_it_mostly_covers(tab, open_page, size):
    game = reach(tab, beside_a_refusing_column)
    page, (move, refusing) = open_page(size), beside_a_refusing_column(game.view())
    (wrong, y), (right, _) = point(slot(page, refusing + 1)), point(target(page, move))
    page.hand.drag(card(page, move.card), (0.8 * wrong + 0.2 * right, y))
    expect(page.locator("#toast")).to_contain_text(re.compile("takes only|Nothing goes"))
    expect_table(page, game)
    page.hand.drag(card(page, move.card), (0.48 * right + 0.52 * wrong, y))
    game.play(move.action)
    expect_table(page, game)


def test_esc_cancels_a_drag_and_other_keys_leave_the_table_alone(tab, open_page):
    game = reach(tab, lambda view: view.stock and all(view.columns) and quiet_move(view))
    page, move = open_page(), quiet_move(game.view())
    before = box(card(page, move.card))

    def press_keys():
        expect(card(page, move.card)).to_have_class(re.compile("dragged"))
        for key in "d", "Escape":
            page.keyboard.press(key)
        assert box(card(page, move.card)) == before

    page.hand.drag(card(page, move.card), target(page, move), press_keys)
    expect_table(page, game)
    expect(page.locator(".held, .dragged")).to_have_count(0)


def test_a_game_with_no_move_left_is_not_ended_without_asking(tab, open_page):
    reach(tab, is_stuck)
    page = open_page()
    for opener in "#banner-review", "#give-up":
        page.hand.tap(page.locator(opener))
        expect(page.locator("#confirm-text")).to_contain_text("Undo can still take you back")
        page.hand.tap(page.get_by_role("button", name="Keep playing"))
        assert tab.load()["can_undo"]
    page.hand.tap(page.locator("#banner-review"))
    page.hand.tap(page.locator("#confirm-yes"))
    expect(page.locator("#review-heading")).to_have_text("No move left")


def test_a_tap_on_a_refusal_only_dismisses_it(tab, open_page):
    tab.start(WINNABLE)
    page = open_page(SIDEWAYS)
    for hidden in "#open-settings", "#hint-play":
        place = point(page.locator(hidden))
        page.hand.tap(page.locator("#redo"))
        expect(page.locator("#toast")).to_contain_text("no move to redo")
        page.hand.tap(place)
        expect(page.locator("#toast")).to_be_empty(timeout=1000)
        expect(page.locator("dialog[open]")).to_have_count(0)
        page.hand.tap(page.locator("#hint"))
        expect(page.locator("#hint-play")).to_be_visible()
    assert tab.load()["moves"] == 0


def test_a_stale_tab_takes_back_no_other_tabs_move_unasked(tab, open_page):
    tab.start(WINNABLE)
    tab.play([DEAL])
    page = open_page()
    tab.play([DEAL])
    page.hand.tap(page.locator("#undo"), 2)
    expect(page.locator("#toast")).to_contain_text("another tab")
    page.wait_for_timeout(750)  # presses that follow at once are dropped
    page.keyboard.press("z")
    expect(page.locator("#confirm-heading")).to_contain_text("another tab")
    assert tab.load()["moves"] == 2
    page.hand.tap(page.locator("#confirm-yes"))
    expect_table(page, game_after([DEAL]))


def test_keys_typed_ahead_in_a_stale_tab_do_nothing(tab, open_page, stall):
    tab.start(WINNABLE)
    page = open_page()
    tab.play([DEAL])
    gate = stall(Table, "as_shown")
    for key in "dzz":
        page.keyboard.press(key)
    gate.open()
    expect(page.locator("#toast")).to_contain_text("another tab")
    settle(page)
    expect(page.locator("dialog[open]")).to_have_count(0)
    assert tab.load()["revision"] == 1


def test_new_game_does_not_end_moves_that_it_gave_no_warning_of(tab, open_page):
    tab.start(WINNABLE)
    page = open_page()
    page.click("#open-new")
    expect(page.locator("#deal")).to_be_visible()
    expect(page.locator("#new-warning")).to_be_hidden()
    tab.play([DEAL])
    look_again(page)
    page.click("#deal")
    expect(page.locator("#toast")).to_contain_text("another tab")
    assert tab.load()["moves"] == 1
    page.keyboard.press("n")
    expect(page.locator("#new-warning")).to_be_visible()
