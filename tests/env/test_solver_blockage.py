"""The proofs of a loss, alone. In a search, another way to win would hide most false ones."""

import random

import numpy as np
import pytest
from exhaustive import winnable_near
from naive import ALL_RULES
from small_tables import ever_easier, small_table

from easthaven_env import Deal, Game, solve
from easthaven_env.core.endgame import ENDGAME, LOST, is_provable, search_endgame
from easthaven_env.core.safety import is_safe_home
from easthaven_env.deals import deal_array
from easthaven_env.game import position_of
from easthaven_env.solver.blockage import PROOF, is_blocked
from easthaven_env.solver.keys import is_interchangeable
from easthaven_env.solver.loose import loose_cards
from easthaven_env.solver.pruning import _has_no_more_use

EFFORT = 2000
_proof, _room = np.zeros(1, PROOF)[0], np.zeros(1, ENDGAME)[0]


def stays_pinned(*arguments):
    return search_endgame(*arguments) == LOST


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
            if is_provable(position):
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
    assert not is_provable(position_of(game.view()))


@pytest.mark.parametrize(
    "proof",
    [
        lambda position, deal: is_blocked(_proof, position, deal, EFFORT),
        lambda position, deal: is_provable(position),
        lambda position, deal: loose_cards(position),
        lambda position, deal: is_safe_home(position, 0),
        lambda position, deal: _has_no_more_use(position, 0),
        lambda position, deal: any(is_interchangeable(position, column) for column in range(7)),
    ],
)
def test_a_new_rule_inherits_no_proof(proof):
    games = [small_table(random.Random(seed)).game("standard") for seed in range(300)]
    cases = [(position_of(game.view()).copy(), deal_array(game.deal)) for game in games]
    assert any(proof(*case) for case in cases)
    for position, _ in cases:
        position["rules"] |= 32
    assert not any(proof(*case) for case in cases)
