"""Agents with second chances."""

import random
import re

import numpy as np
import pytest
from one_game import play_game

from easthaven_agents import RetryingAgent, make_agent, play_out
from easthaven_agents.loading.specs import BUILT_IN
from easthaven_env import DEAL, RESTART, UNDO, Deal, Game, Games, View
from easthaven_evaluation import advise

DEALS = range(10_000, 10_400)


class Dealer:
    """It knows nothing of second chances, and resigns once the stock is gone."""

    def act(self, view):
        return view.legal_actions()[-1] if view.stock else None


def actions_of(agent, deal, **chances):
    game = Game(deal, **chances)
    play_game(agent, game, seed=1)
    return game


def test_it_undoes_ever_further_then_restarts_and_plays_otherwise_each_time():
    chances = {"undos": 4, "restarts": 1}
    game = actions_of(RetryingAgent(Dealer(), **chances), Deal.numbered(10_000), **chances)
    story = "".join({DEAL: "d", UNDO: "U", RESTART: "R"}.get(a, "m") for a in game.actions)
    assert re.findall("[UR]+", story) == ["U", "UU", "U", "R"]
    # Where dealing is the only move, there is nothing else to play.
    assert story.startswith("dddddUdUUm") and story.partition("R")[2].count("m") == 1


@pytest.mark.parametrize("chances", [{"undos": 6}, {"restarts": 3, "memory": 0}])
def test_trying_again_keeps_every_win_and_adds_some(chances):
    agent = make_agent("heuristic")
    once, again = play_out(agent, Games(DEALS)), play_out(agent, games := Games(DEALS, **chances))
    assert (again >= once).all() and again.sum() > once.sum() + 3
    left = games.views().undos_left + games.views().restarts_left
    assert (left[once] == next(iter(chances.values()))).all() and not left[~again].any()


@pytest.mark.parametrize("name", [*BUILT_IN, "heuristic:slip=0.1"])
def test_cards_that_it_has_not_seen_change_no_action(name):
    chances = {"undos": 2, "restarts": 1, "memory": 0.7}
    options = ",".join(f"{key}={value}" for key, value in chances.items())
    agent, twins = make_agent(f"{name}{',' if ':' in name else ':'}{options}"), 0
    for number in range(10_000, 10_004):
        game = actions_of(agent, Deal.numbered(number), **chances)
        replayed, never = Game(game.deal, **chances), set(range(52))
        for step, action in enumerate(game.actions):
            replayed.play(action)
            never &= {*replayed.view().unseen}
            if action == RESTART and len(never) > 1:  # it has not seen these by its next decision
                cards = random.Random(0).sample([*never], len(never))
                swapped = dict(zip(cards, cards[1:] + cards[:1], strict=True))
                twin = Deal(swapped.get(card, card) for card in game.deal.cards)
                assert_same_until_a_view_differs(
                    game, actions_of(agent, twin, **chances), chances, step
                )
                twins += 1
    assert twins


def assert_same_until_a_view_differs(game, twin, chances, least):
    games = [Game(each.deal, **chances) for each in (game, twin)]
    for step, actions in enumerate(zip(game.actions, twin.actions, strict=False)):
        if games[0].view() != games[1].view():
            assert step > least
            return
        assert actions[0] == actions[1], "it peeks"
        for each in games:
            each.play(actions[0])


def test_a_batch_tries_again_as_one_game_after_another():
    chances = {"undos": 3, "restarts": 1, "memory": 0.5}
    agent, games = RetryingAgent(make_agent("heuristic")), Games(DEALS[:6], **chances)
    seeds = games.views().seeds
    play_out(agent, games)
    for number, seed, view in zip(DEALS, seeds, games.views(), strict=False):
        play_game(agent, game := Game(Deal.numbered(number), **chances), seed)
        assert game.view() == view


def test_an_agent_may_ask_to_go_back_by_itself_and_is_told_what_it_saw():
    class Scout:
        def __init__(self):
            self.most_known = 0

        def act(self, view):
            self.most_known = max(self.most_known, np.count_nonzero(view.known))
            return DEAL if view.stock else RESTART if view.restarts_left else None

    games, scout = Games([10_000], restarts=2), Scout()
    play_out(scout, games)
    assert scout.most_known == 31 and games.views().steps.tolist() == [17]


def test_an_agent_that_goes_round_in_circles_is_taken_back():
    class Circler:
        def act_batch(self, views):
            moves = views.moves()
            return moves.best(
                moves.repeats - 0.5 * moves.deals - 0.7 * moves.turns_card, repeats=True
            )

    games = Games(DEALS[:8], restarts=1)
    play_out(Circler(), games)
    assert games.views().steps.max() == 2001


def test_the_options_go_to_a_class_that_names_them(tmp_path):
    (tmp_path / "mine.py").write_text(
        "class Mine:\n"
        "    def __init__(self, restarts=0): self.restarts = restarts\n"
        "    def act(self, view): return None\n"
    )
    assert make_agent(f"{tmp_path}/mine.py:Mine:restarts=5").restarts == 5
    assert make_agent(f"{tmp_path}/mine.py:Mine:undos=5").second_chances.undos == 5


@pytest.mark.parametrize("option", ["undos=-1", "restarts=two", "memory=1.5", "undos=0.5"])
def test_a_bad_option_is_refused(option):
    with pytest.raises(ValueError, match=f"{option.partition('=')[0]} must be"):
        make_agent(f"heuristic:{option}")


# The planner loses these at the first attempt, though each can be won.
LOST_AT_FIRST = [10005, 10007, 10012, 10015, 10018, 10023, 10026, 10027, 10030, 10031, 10032, 10038]


@pytest.mark.slow
@pytest.mark.parametrize(("chances", "least"), [({"restarts": 1}, 7), ({"undos": 10}, 7)])
def test_the_planner_wins_most_of_its_lost_games_with_what_it_saw(chances, least):
    agent = make_agent("planner")
    assert not play_out(agent, Games(LOST_AT_FIRST)).any()
    assert play_out(agent, games := Games(LOST_AT_FIRST, **chances)).sum() >= least
    assert "restarts" in chances or games.views().undos_left.any(), "it goes only as far as pays"


def test_the_heuristic_gains_by_remembering():
    agent = make_agent("heuristic")
    wins = [play_out(agent, Games(DEALS, restarts=2, memory=m)).sum() for m in (0, 1)]
    assert wins[1] > wins[0] + 5


def test_advice_counts_on_the_cards_that_are_known():
    game = Game(Deal.numbered(LOST_AT_FIRST[0]), restarts=1)
    blind = advise(game.view(), "low").lines[0].chance
    play_game(make_agent("planner"), first := Game(game.deal))
    for action in *first.actions, RESTART:
        game.play(action)
    assert advise(View.parse(str(game.view())), "low").lines[0].chance > blind + 0.1
