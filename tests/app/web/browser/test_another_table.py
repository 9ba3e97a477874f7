"""Setting up a game at another table, and playing it on."""

import pytest
from playwright.sync_api import expect
from table_games import DEAL, WINNABLE, game_after
from table_page import (
    DESKTOP,
    SIDEWAYS,
    UPRIGHT,
    columns_on,
    expect_table,
    paste_into,
    pick,
    slot,
    touch,
    type_into,
)

from easthaven_app.web.store import Store
from easthaven_env import Rules
from easthaven_evaluation import advise

pytestmark = pytest.mark.slow

VIEW = game_after([DEAL, DEAL], WINNABLE).view()
OUTSIDE = (2, 2)  # a place on the dimmed area


def key_of(page, picker, number):
    return page.locator(f"#{picker} button").nth(number)


def open_setup(page):
    if not page.locator("#new-dialog").is_visible():
        page.hand.tap(page.locator("#open-new"))
    touch(page, page.locator("#open-setup"))
    expect(page.locator("#setup-dialog")).to_be_visible()


def paste(page, text):
    if not page.locator("#setup-text").is_visible():
        touch(page, page.locator("summary"))
    paste_into(page, page.locator("#setup-text"), text)


def expect_advice(page, rules, columns):
    touch(page, page.locator("#setup-go"))
    expect(page.locator("#deal-name")).to_have_text(f"Another table · {rules}")
    assert columns_on(page) == [list(cards) for cards in columns]


def test_a_game_at_another_table_is_tapped_in_advised_and_played_on(tab, open_page, tmp_path):
    before, game = tab.start(level="normal"), game_after([], 10_003)
    page = open_page(UPRIGHT)
    open_setup(page)
    for column, (top,) in enumerate(game.view().columns):
        if column == 6:
            page.hand.tap(page.locator("#setup-go"))
            expect(page.locator("#setup-error")).to_contain_text("7")
        page.hand.tap(page.locator("#setup-piles button").nth(column))
        page.hand.tap(key_of(page, "setup-picker", top))
    page.hand.tap(page.locator("#setup-go"))
    expect(page.locator("#deal-name")).to_have_text("Another table · Standard")

    for _ in range(2):
        best, seen = advise(game.view()).lines[0], game.view().unseen
        expect(page.locator("#hint-chance")).to_have_text(f"{best.chance:.0%} to win")
        page.hand.tap(page.locator("#hint-play"))
        expect(page.locator("#cards-dialog")).to_be_visible()
        for action in best.actions:
            game.play(action)
        for new in [cards[-1] for cards in game.view().columns if cards and cards[-1] in seen]:
            page.hand.tap(key_of(page, "cards-picker", new))
        expect_table(page, game)

    page.reload()
    expect_table(page, game)
    page.hand.tap(page.locator("#undo"))
    game.undo()
    expect_table(page, game)
    page.hand.tap(page.locator("#leave"))
    expect_table(page, game_after([]))
    assert tab.load() == before
    assert len(Store(tmp_path).read_all()) == 1


def test_a_position_is_pasted_and_a_bad_one_stays_text(open_page):
    page = open_page()
    open_setup(page)
    paste(page, str(VIEW).replace("??", "<b>", 1))
    page.click("#setup-go")
    expect(page.locator("#setup-error")).to_be_visible()
    expect(page.locator("#setup-error b")).to_have_count(0)
    paste(page, str(VIEW))
    page.locator("#setup-go").press("Enter")
    expect(page.locator("#hint-chance")).to_contain_text("to win")
    assert columns_on(page) == [list(cards) for cards in VIEW.columns]

    page.keyboard.press("d")
    expect(page.locator("#cards-prompt")).to_contain_text("column 1")
    page.keyboard.press("Escape")
    expect(page.locator("#rounds")).to_have_text("3")


@pytest.mark.parametrize(
    ("line", "rules"),
    [
        ("Rules: kings", "Kings"),
        ("Rules: standard", "Standard"),
        ("", "Loose"),
        ("Rules: kings,take_back=true", str(Rules.parse("kings,take_back=true")).capitalize()),
    ],
)
def test_pasted_rules_come_before_the_chosen_ones(open_page, line, rules):
    page = open_page()
    open_setup(page)
    pick(page, page.locator("#setup-rules"), "Loose")
    paste(page, f"{line}\n{VIEW}")
    expect_advice(page, rules, VIEW.columns)
    page.reload()
    page.click("#edit")
    expect(page.locator("#setup-rules")).to_have_value(rules.lower())


@pytest.mark.parametrize("size", [DESKTOP, SIDEWAYS], ids=["mouse", "finger"])
def test_taps_correct_a_text_and_later_typing_keeps_the_correction(open_page, size):
    page, other = open_page(size), VIEW.unseen[0]
    open_setup(page)
    paste(page, str(VIEW))
    page.keyboard.type(" ")
    touch(page, page.locator("#setup-remove"))
    touch(page, key_of(page, "setup-picker", other))
    touch(page, page.locator("#setup-text"))
    page.keyboard.press("ControlOrMeta+End")
    page.keyboard.press("Enter")
    expect_advice(page, "Standard", [(*VIEW.columns[0][:-1], other), *VIEW.columns[1:]])


def test_taps_count_after_a_text_that_is_no_position(open_page):
    page = open_page()
    open_setup(page)
    paste(page, "x" * 2001)
    expect(page.locator("#setup-error")).to_contain_text("at most 2000")
    paste(page, str(VIEW))
    expect(page.locator("#setup-stock")).to_contain_text("leaves 17 cards")
    type_into(page, page.locator("#setup-text"), "oops")
    pick(page, page.locator("#setup-rules"), "Kings")
    expect(page.locator("#setup-text")).to_have_value("oops")
    expect_advice(page, "Kings", VIEW.columns)


def test_an_entry_outlives_a_stray_tap_esc_clear_and_a_reload(open_page):
    page = open_page(UPRIGHT)
    open_setup(page)
    paste(page, str(VIEW))
    expect(page.locator("#setup-stock")).to_contain_text("leaves 17 cards")
    page.hand.tap(OUTSIDE)
    expect(page.locator("#setup-dialog")).to_be_visible()
    page.keyboard.press("Escape")
    open_setup(page)
    for left in 38, 17:
        touch(page, page.locator("#setup-clear"))
        expect(page.locator("#setup-stock")).to_contain_text(f"leaves {left} cards")
    page.reload()
    expect_advice(page, "Standard", VIEW.columns)

    page.hand.tap(slot(page, "stock"))
    for number in VIEW.unseen[:3]:
        touch(page, key_of(page, "cards-picker", number))
    page.hand.tap(OUTSIDE)
    expect(page.locator("#cards-dialog")).to_be_visible()
    page.reload()
    expect(page.locator("#deal-name")).to_contain_text("Another table")
    page.hand.tap(slot(page, "stock"))
    expect(page.locator("#cards-prompt")).to_contain_text("column 4")


def test_the_players_own_clock_waits_during_a_set_up(tab, open_page):
    tab.start(WINNABLE)
    tab.play([DEAL])
    page = open_page()
    open_setup(page)
    page.wait_for_timeout(300)  # the clock is drawn four times a second
    stopped = page.inner_text("#time")
    page.wait_for_timeout(1300)
    assert page.inner_text("#time") == stopped
    page.keyboard.press("Escape")
    expect(page.locator("#time")).not_to_have_text(stopped)
