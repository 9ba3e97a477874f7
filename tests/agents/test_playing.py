"""The one loop: which form of an agent it plays, and what it tells that agent."""

import numpy as np
import pytest
from playouts import EASY_DEAL

from easthaven_agents import PolicyAgent, SlippingAgent, make_agent, play_out, win_chances
from easthaven_env import RESTART, UNDO, Deal, Game, Games
from easthaven_env.rules import SecondChances

DEALS = range(10_000, 10_005)


class Dealer:
    """Deals as often as its game's seed says, by a count that it keeps for each game."""

    batch_size = 3

    def reset_batch(self, seeds):
        self.left = np.array(seeds) % 5

    def act_batch(self, views):
        self.left[views.ids] -= 1
        return np.where(self.left[views.ids] >= 0, 416, -1)


@pytest.mark.parametrize("wrap", [lambda agent: agent, lambda agent: SlippingAgent(agent, 0)])
def test_a_batch_agent_keeps_its_state_game_by_game(wrap):
    games = Games(range(10_000, 10_020))
    play_out(wrap(Dealer()), games)
    assert games.views().steps.tolist() == (games.views().seeds % 5).tolist()


@pytest.mark.parametrize("wrap", [lambda agent: agent, lambda agent: SlippingAgent(agent, 0)])
def test_an_agent_with_act_alone_meets_one_game_after_another(wrap):
    class Diarist:
        def reset(self, seed):
            told.append("reset")

        def act(self, view):
            told.append(view.stock)
            return 416 if view.stock == 31 else None

    told = []
    play_out(wrap(Diarist()), Games(DEALS))
    assert told == ["reset", 31, 24] * len(DEALS)


@pytest.mark.parametrize("chances", [{}, {"undos": 3, "restarts": 1}])
def test_the_views_that_an_agent_keeps_stay_those_of_their_steps(chances):
    class Keeper:
        retry_game = SecondChances(**chances) if chances else None  # so it goes back by itself

        def act(self, view):
            kept.append((view, int(rng.choice(np.flatnonzero(view.action_mask())))))
            return kept[-1][1] if len(kept) < 60 else None

    kept, rng = [], np.random.default_rng(0)
    play_out(Keeper(), Games([10_000], **chances))
    game = Game(Deal.numbered(10_000), **chances)
    for view, action in kept:
        assert view == game.view() and view.moves() == game.view().moves()
        assert view.legal_actions() == game.view().legal_actions()
        game.play(action)
    assert len(kept) > 20 and ({UNDO, RESTART} <= {*game.actions}) == bool(chances)


def test_a_subclass_that_overrides_act_is_played_through_it():
    class Quitter(PolicyAgent):
        def act(self, view):
            return super().act(view) if view.stock > 20 else None

    games = Games(DEALS)
    play_out(Quitter(lambda _, masks: 1.0 * masks * np.arange(417)), games)
    assert games.views().stock.tolist() == [17] * len(DEALS)


def test_copies_play_alike_unless_they_get_seeds_of_their_own():
    copies, reseeded = Games([10_000] * 20), Games([10_000] * 20)
    play_out(make_agent("random"), copies)
    play_out(make_agent("random"), reseeded, seed=0)
    assert len(set(copies.views())) == 1 < len(set(reseeded.views()))


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (lambda views: [416, 416, 3, 416, 416], "in game 2 picked the illegal action 3 at step 1"),
        (lambda views: [416], r"in games 0 to 4 gave no actions at step 1: .* shape \(5,\)"),
        (lambda views: None, "gave no actions at step 1: actions must be whole numbers"),
        (lambda views: views[9], "in games 0 to 4 failed at step 1: IndexError"),
    ],
)
def test_a_batch_agents_fault_is_named_and_changes_nothing(answer, cause):
    class Faulty:
        act_batch = staticmethod(answer)

    games = Games(DEALS)
    with pytest.raises(ValueError, match=cause):
        play_out(Faulty(), games)
    assert not games.views().steps.any()


def test_win_chances_tell_winners_from_losers_and_are_exact_at_the_end():
    games = Games([EASY_DEAL, *range(10_000, 10_400)])
    chances = win_chances(games.views())
    won = play_out(make_agent("heuristic"), games)
    assert chances[won].mean() > chances[~won].mean() + 0.02
    assert won[0] and (games.over & ~won).any()
    assert win_chances(games.views())[games.over].tolist() == won[games.over].tolist()
