"""Every refusal gives its reason, and all that the table says is in sight on every screen."""

import pytest
from playwright.sync_api import expect
from table_games import DEAL, WINNABLE, game_after, has_blocking_gap, is_stuck
from table_page import (
    SIDEWAYS,
    TINY,
    UPRIGHT,
    box,
    card,
    choose,
    expect_table,
    out_of_sight,
    reach,
    slot,
)

from easthaven_env import rank

pytestmark = pytest.mark.slow
PHONES = pytest.mark.parametrize("size", [UPRIGHT, SIDEWAYS, TINY], ids=["up", "side", "tiny"])


def expect_reason(page, words):
    expect(page.get_by_role("alert").filter(visible=True)).to_contain_text(words)
    page.evaluate("document.getElementById('toast').replaceChildren()")


def test_a_gap_under_kings_refuses_with_its_reason_by_drag_tap_and_key(tab, open_page):
    def mover(view):
        moves = view.moves() if has_blocking_gap(view) else []
        return next((move for move in moves if rank(move.card) < 13), None)

    game = reach(tab, mover, "kings")
    page, move = open_page(UPRIGHT), mover(game.view())
    gap = game.view().columns.index(()) + 1
    page.hand.drag(card(page, move.card), slot(page, gap))
    expect_reason(page, "only a King")
    page.hand.tap(card(page, move.card))
    page.hand.tap(slot(page, gap))
    expect_reason(page, "only a King")
    page.hand.tap(card(page, move.card))
    page.keyboard.press(str(gap))
    expect_reason(page, "only a King")
    page.hand.tap(slot(page, "stock"))
    expect_reason(page, "with a King before you deal")
    expect(page.locator(f"[data-pile='{gap}'] .blocking")).to_be_visible()
    expect_table(page, game)


def test_a_game_stuck_for_want_of_a_king_says_so(tab, open_page):
    reach(tab, lambda view: is_stuck(view) and view.stock, "kings")
    page = open_page()
    expect(page.locator("#banner")).to_contain_text("No King is free to fill the empty column")


def test_other_refusals_give_their_reasons(tab, open_page):
    tab.start(WINNABLE)
    tab.play([DEAL])
    page, view = open_page(), game_after([DEAL]).view()
    movers = {move.card for move in view.moves()}
    covered, top = next(c for c in view.columns if not movers & set(c) and rank(c[0]) != 1)
    page.hand.tap(card(page, top))
    expect_reason(page, "has nowhere to go")
    page.hand.drag(card(page, top), slot(page, "hearts"))
    expect_reason(page, "cannot go to its foundation before the Ace")
    page.hand.drag(card(page, covered), slot(page, "hearts"))
    expect_reason(page, "do not go down from it")
    page.hand.tap(page.locator("[data-pile='1'] .back").first)
    expect_reason(page, "face down")
    page.keyboard.press("y")
    expect_reason(page, "no move to redo")
    expect_table(page, game_after([DEAL]))


def test_the_focus_stays_on_a_button_that_has_run_out(tab, open_page):
    tab.start(WINNABLE)
    tab.play([DEAL])
    tab.ask("undo")
    page = open_page()
    page.locator("#redo").press("Enter")
    expect(page.locator("#redo")).to_be_disabled()
    expect(page.locator("#redo")).to_be_focused()


def test_a_zoomed_table_signs_what_it_hides_and_shows_a_hints_cards(tab, open_page):
    tab.start(WINNABLE)
    tab.play([DEAL])
    page = open_page(UPRIGHT)
    choose(page, zoom=140)
    expect(page.locator("#more-right")).to_have_text("2 more ›")  # noqa: RUF001
    page.hand.tap(page.locator("#more-right"))
    expect(page.locator("#more-left")).to_be_visible()
    expect(page.locator("#more-right")).to_be_hidden()
    for edge in 0, 1000:
        page.evaluate("edge => document.getElementById('felt').scrollTo(edge, 0)", edge)
        page.keyboard.press("h")
        expect(page.locator("#hint-chance")).to_contain_text("to win")
        assert out_of_sight(page, ".hinted .corner, .hint-target .corner, .slot.hinted") == []
        page.keyboard.press("Escape")
        expect(page.locator("#hint-panel")).to_be_hidden()


@PHONES
def test_a_phone_has_room_for_the_hint_the_new_game_and_an_ending(tab, open_page, size):
    tab.start(level="normal")
    tab.play([DEAL])
    page = open_page(size)
    if size is not UPRIGHT:
        assert box(page.locator("header"))["height"] + box(page.locator("footer"))["height"] < 75
    assert out_of_sight(page, "header button:not([hidden]), #play-bar button:not([hidden])") == []

    page.hand.tap(page.locator("#open-new"))
    expect(page.locator("#new-dialog")).to_be_visible()
    assert out_of_sight(page, "#new-heading, #new-warning, #deal") == []
    page.keyboard.press("Escape")

    choose(page, askBeforeHelp=False)
    page.hand.tap(page.locator("#hint"))
    expect(page.locator("#hint-chance")).to_contain_text("to win")
    panel, felt = box(page.locator("#hint-panel")), box(page.locator("#felt"))
    assert panel["top"] >= felt["bottom"] or panel["bottom"] <= felt["top"]

    page.hand.tap(page.locator("#open-watch"))
    page.get_by_role("button", name="Watch greedy").press("Enter")
    expect(page.locator("#replay-text")).to_contain_text(" of ")
    page.locator("#replay-step").press("End")
    expect(page.locator("#replay-text")).to_contain_text("home")
    caption = page.locator("#replay-bar .caption")
    assert caption.evaluate("node => node.scrollWidth <= node.clientWidth")
    assert box(caption)["bottom"] <= size["height"]
