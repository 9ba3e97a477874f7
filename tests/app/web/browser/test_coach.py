"""The hint's line, the review's chart, and the record's points and games."""

import re

import pytest
from playwright.sync_api import expect
from table_games import DEAL, WINNABLE, game_after
from table_page import card, expect_table, look_again, touch

from easthaven_app.web.store import Store
from easthaven_env import Deal, Game, View, card_name
from easthaven_evaluation import advise

pytestmark = pytest.mark.slow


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


def test_the_review_blames_the_harmful_move_and_its_figures_add_up(tab, open_page):
    game = Game(Deal.numbered(710_119_936))
    moves = "AD>home deal JC>QD 7S>8H QD>KS TC>JH 8H>9C deal 7D>8C AS>home 2S>home QS>KH deal"
    for move in moves.split():
        game.play(move)
    tab.start(710_119_936)
    tab.play(game.actions)
    tab.ask("give-up")
    tab.ask("review")
    page = open_page()
    page.click("#give-up")
    expect(page.locator("#coach-mistakes .entry").first).to_contain_text("At move 13 your chance")
    summary = page.inner_text("#coach-summary")
    changes = re.findall(r"(cost|took|gained|gave you) (\d+) point", summary)
    total = sum(int(points) * (-1 if verb in ("cost", "took") else 1) for verb, points in changes)
    assert int(re.search(r"opening (\d+)%", summary)[1]) + total == 0
    fall, mark = (
        page.locator(f".chart {each}").first.bounding_box() for each in ("line.mistake", "circle")
    )
    assert fall["width"] < page.locator(".chart").bounding_box()["width"] / 12
    for start, size in ("x", "width"), ("y", "height"):
        assert abs(fall[start] + fall[size] / 2 - mark[start] - mark[size] / 2) < 1
    page.get_by_role("button", name="Show mistake 1").click()
    expect(page.locator("#replay-text")).to_contain_text("12 of 13")
    jack_of_hearts, queen_of_spades = 36, 50
    expect(card(page, jack_of_hearts)).to_have_class(re.compile("hinted"))
    expect(card(page, queen_of_spades)).to_have_class(re.compile("hint-target"))


def test_the_record_sets_help_beside_agents_with_as_many_undos_and_exports(tab, open_page):
    first = tab.start(level="normal")["id"]
    tab.play([DEAL])
    tab.ask("undo")
    tab.ask("restart", replaces=first)
    page = open_page()
    page.click("#open-record")
    for rows, own in ("#record-helped", "You, with help"), ("#record-restarted", "restarts too"):
        texts = [re.compile(f"{name}. of 1") for name in (own, "greedy", "heuristic")]
        expect(page.locator(f"{rows} tr")).to_have_text(texts, timeout=60_000)
    with page.expect_download() as download:
        page.get_by_role("button", name="Export as CSV").click()
    assert download.value.path().read_text() == 'player,deal,moves\nyou,10002,"deal, undo"\n'


def test_set_up_shows_known_cards_and_keeps_them_through_a_tap(tab, open_page):
    game = game_after([])
    under, *stock = (card_name(game.deal.cards[place]) for place in (1, *range(21, 28)))
    text = f"{game.view()}\nKnown stock: {' '.join(stock)}".replace("?? ??", f"?? [{under}]", 1)
    tab.start(10_003)
    page = open_page()
    page.click("#open-new")
    page.get_by_role("button", name="Set up a position").click()
    page.click("#setup-dialog summary")
    page.click("#setup-text")
    page.keyboard.insert_text(text)
    expect(page.locator("#setup-piles .known")).to_have_count(1)
    expect(page.locator("#setup-stock")).to_contain_text(" ".join(stock))
    page.click("#setup-remove")
    page.locator("#setup-picker button").nth(game.view().columns[0][0]).click()
    expect(page.locator("#setup-text")).to_have_value(text)
    page.click("#setup-go")
    best = advise(View.parse(text)).lines[0]
    expect(page.locator("#hint-chance")).to_have_text(f"{best.chance:.0%} to win", timeout=60_000)
    page.keyboard.press("d")
    expect_table(page, game_after([DEAL]))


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
