"""Slow work shows as such, holds up no move, and is no help until it is seen."""

import pytest
from playwright.sync_api import expect
from served_table import serving
from table_games import DEAL, WINNABLE, game_after, quiet_move
from table_page import UPRIGHT, box, card, choose, expect_table, pick, reach, settle, target

from easthaven_app.web import coach
from easthaven_app.web.coach import Coach, Work
from easthaven_app.web.table import Table

pytestmark = pytest.mark.slow


def test_closing_watch_while_it_thinks_is_no_help(tab, open_page, stall):
    gate = stall(Work, "play")
    tab.start(level="normal")
    page = open_page()
    page.click("#open-watch")
    page.get_by_role("button", name="Watch greedy").click()
    gate.wait_for_call()
    expect(page.locator("#replay-text")).to_have_text("Thinking…")
    page.click("#replay-close")
    gate.open()
    tab.ask("replay", line="agent", agent="greedy", step=0, prepare=True)
    settle(page)
    assert tab.load()["first_help"] is None

    page.keyboard.press("Enter")  # the focus is back on Watch
    page.get_by_role("button", name="Watch greedy").click()
    expect(page.locator("#replay-text")).to_contain_text(" of ")
    page.keyboard.press("Escape")
    expect(page.locator("#deal-name")).to_contain_text("With help")


def test_a_move_does_not_wait_for_a_hint_and_drops_it(tab, open_page, stall):
    gate = stall(coach, "advise")
    tab.start(level="normal")
    page = open_page()
    choose(page, askBeforeHelp=False)
    page.keyboard.press("h")
    gate.wait_for_call()
    expect(page.locator("#hint-panel")).to_contain_text("Thinking…")
    page.keyboard.press("d")
    expect_table(page, game_after([DEAL]))
    expect(page.locator("#hint-panel")).to_be_hidden()
    gate.open()
    tab.load()
    tab.ask("hint", prepare=True)
    assert tab.load()["first_help"] is None


def test_the_record_shows_what_it_is_working_on_and_holds_up_nothing(tab, open_page, stall):
    gate = stall(Work, "judge")
    for actions in [DEAL], [DEAL], []:  # a game without a move has nothing to judge
        tab.start(level="normal")
        tab.play(actions)
    page = open_page()
    for _ in range(4):
        page.locator("#open-record").press("Enter")
        gate.wait_for_call()
        expect(page.locator("#record-points tr").first).to_contain_text("Working… 0 of 2")
        page.keyboard.press("Escape")
    page.keyboard.press("d")
    expect_table(page, game_after([DEAL], 10_004))
    assert gate.calls == 1


def test_an_agent_that_hangs_times_out_in_its_row_alone(open_page, tmp_path, hanging_agent):
    with serving(tmp_path / "own", Coach([hanging_agent, "greedy"], 10_000, timeout=2)) as tab:
        tab.start(WINNABLE)
        tab.ask("give-up")
        page = open_page(url=tab.url)
        page.click("#give-up")
        rows = page.locator("#review-agents .entry")
        expect(rows.nth(1)).to_contain_text("Watch")
        expect(rows.nth(0)).to_contain_text("Timed out")
        page.goto("about:blank")


def test_a_server_that_hangs_is_shown_and_keys_pressed_meanwhile_do_nothing(
    tab, open_page, stall, monkeypatch
):
    game = reach(tab, lambda view: view.stock and all(view.columns) and quiet_move(view))
    page, move, gate = open_page(UPRIGHT), quiet_move(game.view()), stall(Table, "as_shown")
    monkeypatch.setattr(page.hand, "wait", lambda _: None)
    before = box(card(page, move.card))
    page.hand.drag(card(page, move.card), target(page, move))
    for key in "dn":
        page.keyboard.press(key)
    expect(page.locator("#stalled")).to_be_visible()
    assert box(card(page, move.card)) == before
    for key in "zdhn":
        page.keyboard.press(key)
    gate.open()
    expect(page.locator("#stalled")).to_be_hidden()
    settle(page)
    game.play(move.action)
    expect_table(page, game)
    expect(page.locator("dialog[open], #hint-panel:visible")).to_have_count(0)
    assert (gate.calls, tab.load()["revision"]) == (1, len(game.actions))
    page.keyboard.press("z")
    game.undo()
    expect_table(page, game)


def test_a_failed_record_leaves_no_figures_up(tab, open_page):
    tab.start(WINNABLE)
    page = open_page()
    page.click("#open-record")
    expect(page.locator("#record-totals")).to_be_visible()
    page.route("**/api/record", lambda route: route.abort())
    pick(page, page.locator("#record-rules"), "Kings")
    expect(page.locator("#record-notice")).to_contain_text("The server does not answer")
    expect(page.locator("#record-totals")).to_be_hidden()
    expect(page.locator("#record-games")).to_be_hidden()
