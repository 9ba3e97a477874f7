"""The hint's line, the review's chart, the record's points, and a game at another table."""

import re

from playwright.sync_api import expect
from table_games import DEAL, WINNABLE, game_after
from table_page import UPRIGHT, card, columns_on, expect_table

from easthaven_app.web.store import Store
from easthaven_evaluation import advise


def key_of(page, picker, number):
    return page.locator(f"#{picker} button").nth(number)


def test_a_hint_asks_first_and_its_line_is_followed_to_the_next_card(tab, open_page):
    tab.start(level="normal")
    game = game_after([DEAL])
    tab.play(game.actions)
    best, page = advise(game.view()).lines[0], open_page()
    assert len(best.actions) > 1
    page.keyboard.press("h")
    page.get_by_role("button", name="Keep playing").click()
    assert tab.load()["first_help"] is None
    page.click("#hint")
    page.get_by_role("button", name="Show the hint").click()
    expect(page.locator("#hint-line li")).to_have_count(len(best.actions))
    expect(page.locator("#hint-chance")).to_have_text(f"{best.chance:.0%} to win")
    expect(page.locator("#deal-name")).to_contain_text("With help")

    first = card(page, best.actions[0] // 8)
    expect(first).to_have_class(re.compile("hinted"))
    page.hand.drag(first, page.locator(".hint-target"))
    expect(page.locator("#hint-line li").nth(1)).to_have_attribute("aria-current", "step")
    page.click("#hint-play")
    expect(page.locator("#hint-panel")).to_be_hidden()
    expect_table(page, game_after([DEAL, *best.actions]))


def test_the_review_marks_mistakes_and_shows_the_better_line(tab, open_page):
    first = tab.start(level="normal")["id"]
    tab.play([DEAL] * 5)
    tab.ask("give-up")
    mistakes = [each for each in tab.ask("review")["decisions"] if each["mistake"]]
    page = open_page()
    page.click("#give-up")
    expect(page.locator(".chart g.mistake")).to_have_count(len(mistakes))
    expect(page.locator("#coach-mistakes")).to_contain_text("Dealing too early")
    page.get_by_role("button", name="Show mistake 1").click()
    expect(page.locator("#hint-line li")).to_have_count(len(mistakes[0]["better"]))
    expect(card(page, mistakes[0]["better"][0]["card"])).to_have_class(re.compile("hinted"))
    page.click("#replay-close")
    page.get_by_role("button", name="Retry from mistake 2").click()
    expect_table(page, game_after([DEAL] * mistakes[1]["step"]))
    expect(page.locator("#deal-name")).to_contain_text("Retry")

    page.click("#open-record")
    expect(page.locator("#record-advice")).to_contain_text("costs you most is dealing too early")
    page.locator("#record-games button").click()
    assert tab.load()["id"] == first + 1
    expect(page.locator("#review-dialog").get_by_text("still being played")).to_have_count(1)


def test_a_game_at_another_table_is_tapped_in_advised_and_played_on(tab, open_page, tmp_path):
    before, game = tab.start(level="normal"), game_after([], 10_003)
    page = open_page(UPRIGHT)
    page.hand.tap(page.locator("#open-new"))
    page.hand.tap(page.locator("#open-setup"))
    expect(page.locator("#setup-dialog")).to_be_visible()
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
    view, page = game_after([DEAL, DEAL], WINNABLE).view(), open_page()
    page.click("#open-setup")
    page.locator("summary").press("Enter")
    page.fill("#setup-text", str(view).replace("??", "<b>", 1))
    page.click("#setup-go")
    expect(page.locator("#setup-error")).to_be_visible()
    expect(page.locator("#setup-error b")).to_have_count(0)
    page.fill("#setup-text", str(view))
    page.locator("#setup-go").press("Enter")
    expect(page.locator("#hint-chance")).to_contain_text("to win")
    assert columns_on(page) == [list(cards) for cards in view.columns]

    page.keyboard.press("d")
    expect(page.locator("#cards-prompt")).to_contain_text("column 1")
    page.keyboard.press("Escape")
    expect(page.locator("#rounds")).to_have_text("3")
