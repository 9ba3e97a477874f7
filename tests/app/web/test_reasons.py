"""The reasons for refusals."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from table_games import DEAL, WINNABLE

from easthaven_app.web.moves import why_no_move
from easthaven_env import Deal, Game, View
from easthaven_env.rules import PRESETS
from easthaven_env.text import why_illegal, why_it_stays

POSITION = """Foundations: 2C
Column 1: ?? ?? KH 5S
Column 2: 9D 8C
Column 3:
Column 4: ?? AH
Column 5: ?? ?? 3C 2D
Column 6: ?? ?? QS 7S
Column 7: ?? ?? JS TD 9S 8D 7C 6D 5C 9H"""
CARDS = {
    rank + suit: 13 * s + r
    for s, suit in enumerate("CDHS")
    for r, rank in enumerate("A23456789TJQK")
}


@pytest.mark.parametrize(
    ("rules", "card", "target", "reason"),
    [
        ("kings", "5S", 2, "Under these rules only a King may fill an empty column."),
        ("standard", "5S", 6, "The 9 of hearts takes only a black 8, not the 5 of spades."),
        ("standard", "5S", 3, "Nothing goes on the Ace of hearts"),
        ("standard", "KH", 2, "do not go down from it in alternating colours"),
        ("single", "9D", 2, "only one card moves at a time"),
        ("standard", "2D", 7, "before the Ace of diamonds"),
        ("standard", "3C", 7, "is covered"),
        ("standard", "2C", 2, "a card on a foundation stays there"),
        ("takeback", "AC", 2, "Only the top card"),
        ("standard", "AS", 2, "not in sight"),
    ],
)
def test_a_refusal_names_its_rule(rules, card, target, reason):
    assert reason in why_illegal(8 * CARDS[card] + target, View.parse(POSITION, rules))


def test_the_stock_asks_for_a_king_only_where_the_rules_do():
    assert why_illegal(DEAL, View.parse(POSITION, "kings")).startswith("Fill column 3 with a King")
    assert "King" not in why_illegal(DEAL, View.parse(POSITION, "deal_with_gaps=false"))


@settings(max_examples=15)
@given(
    deal=st.integers(10_000, 99_999), rules=st.sampled_from([*PRESETS]), steps=st.integers(0, 60)
)
def test_just_the_illegal_moves_have_a_reason(deal, rules, steps):
    game, rng = Game(Deal.numbered(deal), rules), random.Random(deal)
    while len(game.actions) < steps and not game.over:
        game.play(rng.choice(game.legal_actions()))
    view, legal = game.view(), game.legal_actions()
    reasons = [why_illegal(action, view) for action in range(DEAL + 1)]
    assert [action for action, reason in enumerate(reasons) if reason is None] == legal
    assert rules == "kings" or not any("only a King" in reason for reason in reasons if reason)
    movers = {card for card in range(52) if why_it_stays(card, view) is None}
    assert movers == {action // 8 for action in legal if action != DEAL}
    assert (why_no_move(view) is not None) == game.over


def test_the_server_gives_the_reason_with_its_refusal(tab):
    tab.start(WINNABLE)
    tab.play([DEAL] * 5)
    assert tab.ask("why-not") == {"reason": "The stock is empty."}
    assert tab.post("move", action=DEAL).json()["error"].endswith("The stock is empty.")
