"""The proofs of a loss, alone. In a search, another way to win would hide most false ones."""

import random

import numpy as np
import pytest
from exhaustive import winnable_near
from naive import ALL_RULES
from small_tables import ever_easier, small_table

from easthaven_env import Deal, Game, solve
from easthaven_env.deals import deal_array
from easthaven_env.solver.blockage import PROOF, is_blocked
from easthaven_env.solver.unpinning import UNPINNING, can_be_unpinned, stays_pinned
from easthaven_env.view import position_of

EFFORT = 2000
_proof, _room = np.zeros(1, PROOF)[0], np.zeros(1, UNPINNING)[0]


def won_games(rng, rules, count):
    """Real deals, and the first of a series of ever easier tables that can be won."""
    for _ in range(count):
        for games in (
            (Game(Deal(rng.sample(range(52), 52)), rules) for _ in range(4)),
            (table.game(rules) for table in ever_easier(rng, small_table(rng))[::3]),
        ):
            lines = ((game, line) for game in games if (line := solve(game, 1000).actions))
            if found := next(lines, None):
                yield found


def check(rng, rules, count):
    checked = 0
    for game, line in won_games(rng, rules, count):
        deal, positions = deal_array(game.deal), winnable_near(game, line, 1500)
        for position in positions:
            assert not is_blocked(_proof, position, deal, EFFORT), (game.deal, position)
            if can_be_unpinned(position):
                assert not stays_pinned(_room, position, deal, EFFORT), (game.deal, position)
        checked += len(positions)
    return checked


@pytest.mark.parametrize("rules", [rules for rules in ALL_RULES if rules.groups != "any"], ids=str)
def test_no_position_that_can_be_won_is_blocked(rules):
    assert check(random.Random(str(rules)), rules, 10) > 2000


@pytest.mark.parametrize(("rules", "least"), [("standard", 15), ("kings", 30), ("single", 25)])
def test_many_deals_are_blocked_from_the_start(rules, least):
    games = [Game(Deal.numbered(number), rules) for number in range(10_000, 10_200)]
    starts = [(position_of(game.view()), deal_array(game.deal)) for game in games]
    assert sum(is_blocked(_proof, *start, EFFORT) for start in starts) >= least


@pytest.mark.parametrize("rules", ["standard", "kings", "single"])
def test_most_games_that_only_deal_stay_pinned(rules):
    lost = 0
    for number in range(10_000, 10_050):
        game = Game(Deal.numbered(number), rules)
        for _ in range(5):
            game.play(416)
        lost += stays_pinned(_room, position_of(game.view()), deal_array(game.deal), EFFORT)
    assert lost >= 45


@pytest.mark.parametrize("rules", ["takeback", "loose"])
def test_unpinning_is_off_where_its_argument_fails(rules):
    game = Game(Deal.numbered(10_000), rules)
    for _ in range(5):
        game.play(416)
    assert not can_be_unpinned(position_of(game.view()))
