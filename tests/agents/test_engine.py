import itertools
from pathlib import Path

import numpy as np
import pytest
from one_game import play_game

from easthaven_agents import Engine, make_agent, win_chances
from easthaven_agents.engine import engine as module
from easthaven_env import DEAL, RESTART, Deal, Game, Games, Views, solve
from easthaven_evaluation import advise

FIXTURE = Path(__file__).parents[1] / "fixtures/planner-v1.npz"
RNG = np.random.default_rng


def after_steps(deals, steps):
    games, agent = Games(deals), make_agent("heuristic")
    for _ in range(steps):
        games.play(agent.act_batch(games.views()))
    return games


def test_an_afterstates_value_is_near_the_mean_of_its_outcomes():
    engine, views = Engine(), after_steps(range(10_000, 10_040), 20).views()
    moves = views.moves()
    after = views[moves.game].afterstates(moves.action)
    outcomes, rows, weights = after.outcomes(90, RNG(0))
    values, means = engine.values(after), np.bincount(rows, weights * engine.values(outcomes))
    assert values[after.cards_due == 0] == pytest.approx(means[after.cards_due == 0])
    for due in 1, 7:
        assert np.abs(values - means)[after.cards_due == due].mean() < values.std() / 4
    assert engine.values(views).tolist() == win_chances(views).tolist()


def test_known_cards_decide_an_afterstates_value_and_have_no_luck():
    engine, games = Engine(), Games(range(10_000, 10_020), restarts=1)
    blind = engine.values(games.views().afterstates([DEAL] * 20))
    for action in DEAL, RESTART:
        games.play([action] * 20)
    before = games.views()
    games.play([DEAL] * 20)
    values = engine.values(before.afterstates([DEAL] * 20))
    assert values == pytest.approx(engine.values(games.views()))
    assert np.abs(values - blind).mean() > 0.03
    assert not engine.luck(before, [DEAL] * 20, games.views()).any()


@pytest.mark.parametrize("rounds", [4, 1, 0])
def test_luck_is_zero_on_average_over_the_outcomes(rounds):
    engine, games, agent = Engine(), Games(range(10_000, 10_100)), make_agent("heuristic")
    while True:
        views = games.views()
        actions = agent.act_batch(views)
        waits = (views.rounds_left == rounds) & (views.afterstates(actions).cards_due > 0)
        if (waits | (actions < 0)).all():
            break
        games.play(np.where(waits, -1, actions))
    before, actions = views[waits][:4], actions[waits][:4]
    outcomes, rows, weights = before.afterstates(actions).outcomes(120, RNG(0))
    luck = engine.luck(before[rows], actions[rows], outcomes)
    assert np.abs(np.bincount(rows, weights * luck)).max() < 0.04 and luck.std() > 0.01


def test_luck_refuses_views_that_do_not_follow():
    views = Games([10_000]).views()
    with pytest.raises(ValueError, match="must be the views that these actions made"):
        Engine().luck(views, [DEAL], views)


def test_lines_are_those_of_the_advice_and_follow_the_weights():
    view = after_steps([10_002], 12).views()[0]
    lines = Engine().lines(view)
    assert lines == advise(view).lines and 1 < len(lines) <= 4
    assert len(Engine().lines(view, count=1)) == 1
    own = advise(view, weights=FIXTURE).lines
    assert own == Engine(weights=FIXTURE).lines(view) != lines


@pytest.mark.filterwarnings("ignore:.*trained")
def test_an_endgame_that_the_solver_cannot_decide_is_not_lost(monkeypatch):
    views = []
    for number in itertools.count(10_000):
        game = Game(Deal.numbered(number), "single")
        for action in solve(game, 3000).actions:
            if len(game.view().unseen) <= 1:
                views.append(game.view())
                break
            game.play(action)
        if len(views) == 30:
            break
    assert win_chances(Views.of(views)).min() > 0
    monkeypatch.setattr(module, "NORMAL_EFFORT", 1)
    assert win_chances(Views.of(views)).min() == 0.5


def test_a_won_game_has_every_chance_and_no_line():
    game = next(
        game
        for game in (Game(Deal.numbered(number)) for number in itertools.count(10_000))
        if play_game(make_agent("heuristic"), game) == "won"
    )
    assert Engine().values(Views.of([game.view()])).tolist() == [1]
    assert Engine().lines(game.view()) == []
