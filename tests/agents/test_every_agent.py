"""What every built-in agent owes: fair play, legal moves, an end to each game, repeatability."""

import random

import numpy as np
import pytest
from one_game import play_game

from easthaven_agents import make_agent, play_out
from easthaven_agents.loading.specs import BUILT_IN
from easthaven_agents.playing import Ending
from easthaven_env import Deal, Game, Games
from easthaven_env.rules import PRESETS

AGENTS = [*BUILT_IN, "heuristic:slip=0.2"]
DEALS = range(10_000, 10_003)


def played(agent, deal, rules, seed=7):
    game = Game(deal, rules)
    play_game(agent, game, seed)
    return game.actions


def views_along(deal, rules, actions):
    game = Game(deal, rules)
    yield game.view()
    for action in actions:
        game.play(action)
        yield game.view()


def with_unseen_shuffled(deal, view):
    shuffled = iter(random.Random(view.key).sample(view.unseen, len(view.unseen)))
    return Deal(next(shuffled) if card in view.unseen else card for card in deal.cards)


def check_fairness(agent_for, deal, rules):
    """Against twins of the deal that differ in what is unseen at the start, midway and late."""
    actions = played(agent_for(deal), deal, rules)
    views = list(views_along(deal, rules, actions))
    with_secrets = [step for step, view in enumerate(views) if len(view.unseen) >= 3]
    for cut in with_secrets[0], with_secrets[len(with_secrets) // 2], with_secrets[-1]:
        twin = with_unseen_shuffled(deal, views[cut])
        twin_actions = played(agent_for(twin), twin, rules)
        twin_views = views_along(twin, rules, twin_actions)
        for step, (view, twin_view) in enumerate(zip(views, twin_views, strict=False)):
            if view != twin_view:
                assert step > cut
                break
            assert actions[step : step + 1] == twin_actions[step : step + 1], "it peeks"


@pytest.mark.parametrize("rules", ["standard", "kings"])
@pytest.mark.parametrize("name", AGENTS)
def test_unseen_cards_change_no_move_until_one_shows(name, rules):
    agent = make_agent(name, rules)
    for number in DEALS:
        check_fairness(lambda deal: agent, Deal.numbered(number), rules)


def test_the_fairness_check_catches_an_agent_that_peeks():
    class Peeker:
        def __init__(self, deal):
            self.agent, self.last_card = make_agent("random"), deal.cards[-1]
            self.agent.reset(seed=self.last_card)

        def act(self, view):
            return self.agent.act(view)

    with pytest.raises(AssertionError, match="it peeks"):
        for number in DEALS:
            check_fairness(Peeker, Deal.numbered(number), "standard")


@pytest.mark.filterwarnings("ignore:.*trained")
@pytest.mark.parametrize("rules", [*PRESETS, "spaces=kings", "deal_with_gaps=false"])
@pytest.mark.parametrize("name", AGENTS)
def test_plays_legally_to_an_end(name, rules):
    agent = make_agent(name, rules)
    for number in DEALS:
        game = Game(Deal.numbered(number), rules)
        if play_game(agent, game, seed=number) == Ending.CAPPED:  # an illegal action raises
            assert name == "ppo", "only a policy may dawdle, as it would in its environment"
        else:
            assert 416 not in game.legal_actions(), "it gave up while it could deal"


@pytest.mark.parametrize("name", AGENTS)
def test_earlier_games_leave_no_trace(name):
    used, deal = make_agent(name), Deal.numbered(10_003)
    played(used, Deal.numbered(10_004), "standard", seed=1)
    assert played(used, deal, "standard") == played(make_agent(name), deal, "standard")


@pytest.mark.parametrize("name", AGENTS)
def test_a_batch_plays_as_one_game_after_another(name):
    agent, games = make_agent(name), Games(DEALS)
    seeds = games.views().seeds
    play_out(agent, games)
    for number, seed, view in zip(DEALS, seeds, games.views(), strict=True):
        play_game(agent, game := Game(Deal.numbered(number)), seed)
        assert game.view() == view


def check_batched_fairness(act_batch):
    """Twins side by side, whose stocks differ from some round on, act alike while they look so."""
    cards = [Deal.numbered(number).cards for number in DEALS for _ in range(3)]
    cuts = [21, 35, 42] * len(DEALS)
    twins = [Deal(each[:cut] + each[cut:][::-1]) for each, cut in zip(cards, cuts, strict=True)]
    games, half = Games([*map(Deal, cards), *twins]), len(twins)
    alike, compared = np.ones(half, bool), 0
    for _ in range(60):
        views = games.views()
        alike &= [views[row] == views[half + row] for row in range(half)]
        actions = act_batch(games)
        assert (actions[:half] == actions[half:])[alike].all(), "it peeks"
        compared += alike.sum()
        games.play(actions)
    assert compared > 5 * half


@pytest.mark.parametrize("name", [name for name in AGENTS if name != "planner"])
def test_unseen_cards_change_no_move_in_a_batch(name):
    agent = make_agent(name)
    check_batched_fairness(lambda games: agent.act_batch(games.views()))


def test_the_batched_fairness_check_catches_an_agent_that_peeks():
    def peek(games):
        moves = games.views().moves()
        return moves.best(moves.action * games._deals[moves.game, -1] % 7)

    with pytest.raises(AssertionError, match="it peeks"):
        check_batched_fairness(peek)
