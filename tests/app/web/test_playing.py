"""Playing through the API, as the page does."""

import random

import pytest
from table_games import (
    DEAL,
    WINNABLE,
    game_after,
    has_blocking_gap,
    is_stuck,
    play_until,
    winning_line,
)

from easthaven_app.web.messages import describe_attempt
from easthaven_app.web.moves import finishing_actions, one_tap_actions
from easthaven_app.web.store import Store
from easthaven_app.web.table import Attempt
from easthaven_env import Deal, Game, solve
from easthaven_env.rules import PRESETS


@pytest.mark.parametrize("rules", [*PRESETS, "kings,take_back=true"])
def test_the_table_follows_the_game(tab, rules):
    state, game, rng = tab.start(10_010, rules), game_after([], 10_010, rules), random.Random(0)
    assert rules in [preset["name"] for preset in tab.ask("table")["presets"]]
    for _ in range(20):
        assert [move["action"] for move in state["legal"]] == game.legal_actions()
        assert state["position"]["columns"] == [list(cards) for cards in game.view().columns]
        assert (state["status"] == "stuck") == game.over
        if game.over:
            break
        game.play(rng.choice(game.legal_actions()))
        state = tab.ask("move", action=game.actions[-1])


def test_hidden_cards_change_nothing_that_the_page_is_told(tmp_path, monkeypatch):
    cards = list(Deal.numbered(WINNABLE).cards)
    hidden = [place for place in range(52) if place >= 28 or (place < 21 and place % 3 < 2)]
    told = []
    with Store(tmp_path).transaction() as games:
        attempt = Attempt(games, games.add(WINNABLE, "standard", "normal"))
        attempt.play([DEAL])
        for _ in range(2):
            monkeypatch.setattr(Deal, "numbered", lambda _: Deal(cards))
            told.append(describe_attempt(Attempt(games, attempt.stored)))
            for place, card in zip(hidden, [cards[place] for place in hidden[::-1]], strict=True):
                cards[place] = card
    assert told[0] == told[1]


def test_the_game_finishes_by_itself_once_nothing_is_hidden(tab):
    tab.start(WINNABLE)
    state = tab.play(winning_line())
    assert (state["status"], state["position"]["foundations"]) == ("won", [13] * 4)
    assert len(state["steps"]) > 1
    assert not state["legal"] and not state["can_undo"]


def test_only_foundation_moves_with_nothing_hidden_finish_a_game():
    game, finishes = game_after([]), 0
    for action in winning_line():
        if rest := finishing_actions(game):
            finishes += 1
            assert not game.view().unseen
            assert all(action % 8 == 7 for action in rest)
            assert game_after([*game.actions, *rest]).won
        game.play(action)
    assert finishes


def test_undo_and_redo_go_all_the_way(tab):
    positions = [tab.start(WINNABLE)["position"]]
    positions += [tab.play([action])["position"] for action in winning_line()[:12]]
    assert [tab.ask("undo")["position"] for _ in range(12)] == positions[-2::-1]
    assert "no move to undo" in tab.post("undo").json()["error"]
    assert [tab.ask("redo")["position"] for _ in range(12)] == positions[1:]
    tab.ask("undo")
    assert not tab.play([DEAL])["can_redo"]


def test_a_stuck_game_can_be_undone(tab):
    deal, game = play_until(is_stuck)
    tab.start(deal)
    assert tab.play(game.actions)["status"] == "stuck"
    assert tab.ask("undo")["status"] == "playing"


def test_gaps_block_the_deal_only_where_the_rules_say_so(tab):
    deal, game = play_until(has_blocking_gap, "kings")
    gaps = [column for column, cards in enumerate(game.view().columns) if not cards]
    for rules, blocking in ("kings", gaps), ("standard", []):
        tab.start(deal, rules)
        assert tab.play(game.actions)["blocking_gaps"] == blocking


def test_auto_play_sends_up_safe_cards_alone_and_one_undo_takes_them_back(tab):
    deal, game = play_until(lambda view: view.safe_action() is not None)
    tab.start(deal)
    before = tab.play(game.actions)["position"]
    while (action := game.view().safe_action()) is not None:
        game.play(action)
    assert tab.ask("auto-play")["position"]["foundations"] == list(game.view().foundations)
    assert "no card is safe" in tab.post("auto-play").json()["error"]
    assert tab.ask("undo")["position"] == before


def test_auto_play_leaves_a_card_that_was_just_taken_back(tab):
    deal, game = play_until(
        lambda view: any(move.card == 0 and move.source is None for move in view.moves()),
        "takeback",
    )
    back = next(move for move in game.view().moves() if move.card == 0)
    tab.start(deal, "takeback")
    tab.play(game.actions)
    assert tab.ask("move", action=back.action, auto_play=True)["position"]["foundations"][0] == 0


def test_one_tap_prefers_the_foundation_then_a_card_then_a_gap():
    def merit(move):
        return 2 if move.to_foundation else move.covers is not None

    game, choices = game_after([]), 0
    for action in winning_line():
        moves = game.view().moves()
        for card, chosen in one_tap_actions(game.view()).items():
            merits = {move.action: merit(move) for move in moves if move.card == card}
            assert merits[chosen] == max(merits.values())
            choices += len(set(merits.values())) > 1
        game.play(action)
    assert choices


def test_an_easy_deal_can_be_won_and_a_hard_one_is_dealt(tab):
    easy = int(tab.start(level="easy", rules="kings")["deal"])
    assert solve(Game(Deal.numbered(easy), "kings")).verdict == "solved"
    assert tab.start(level="hard")["level"] == "hard"


@pytest.mark.parametrize(
    ("typed", "deal"), [(" 17 ", 17), ("#17", 17), ("1,000", 1000), (2**63 - 1, 2**63 - 1)]
)
def test_a_deal_is_chosen_by_its_number_as_typed(tab, typed, deal):
    assert tab.start(typed)["deal"] == tab.load()["deal"] == str(deal)


def test_restart_and_retry(tab):
    opening = tab.start(WINNABLE)
    third = tab.play(winning_line()[:3])["position"]
    first = tab.play(winning_line()[3:6])["id"]
    assert tab.ask("restart", replaces=first)["position"] == opening["position"]
    retry = tab.ask("restart", replaces=tab.game["id"], game=first, keep=3)
    assert (retry["position"], retry["moves"]) == (third, 3)
    assert tab.ask("restart", replaces=retry["id"], game=first, keep=6)["moves"] == 6


def test_restarting_twice_stores_one_game(tab, tmp_path):
    first = tab.start(WINNABLE)["id"]
    tab.play([DEAL])
    again = tab.ask("restart", replaces=first)
    assert tab.ask("restart", replaces=again["id"]) == again
    assert len(Store(tmp_path).read_all()) == 2
