"""The hint's line, the review's chart, and the record's points and games."""

import re

from playwright.sync_api import expect
from table_games import DEAL, WINNABLE, game_after
from table_page import card, expect_table, look_again, touch

from easthaven_app.web.store import Store
from easthaven_evaluation import advise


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


def test_an_older_games_replay_shows_nothing_of_the_current_game(tab, open_page):
    tab.start(WINNABLE)
    tab.ask("move", action=DEAL, seconds=65)
    tab.start(10_003)
    tab.ask("move", action=DEAL, seconds=600)
    page = open_page()
    page.click("#open-record")
    page.locator("#record-games button").click()
    page.get_by_role("button", name="Watch greedy").click()
    page.click("#replay-pause")
    tab.play([DEAL])
    look_again(page)
    expect(page.locator("#deal-name")).to_contain_text(f"Deal {WINNABLE}", timeout=1)
    assert not re.search(r"\d", page.inner_text("#time"))
    page.click("#replay-close")
    page.get_by_role("button", name="Show mistake 1").click()
    expect(page.locator("#time")).to_have_text("1:05")
    page.click("#replay-close")
    expect(page.locator("#deal-name")).to_contain_text("Deal 10003")
    expect(page.locator("#time")).to_contain_text("10:")


def test_a_long_list_of_games_says_so_and_goes_on(tab, open_page, tmp_path):
    with Store(tmp_path).transaction() as games:
        for deal in range(103):
            games.add(deal, "standard", "number")
    page = open_page()
    page.click("#open-record")
    for listed in 50, 100:
        expect(page.locator("#record-count")).to_contain_text(f"latest {listed} of your 103 games")
        touch(page, page.locator("#record-more"))
    deals = [re.compile(f"^{deal}By") for deal in reversed(range(103))]
    expect(page.locator("#record-games tr")).to_have_text(deals)
    expect(page.locator("#record-earlier")).to_be_hidden()
