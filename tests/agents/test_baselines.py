"""The random, greedy and heuristic agents, their trail, and slips."""

from itertools import pairwise

import pytest
from one_game import is_obvious, play_game

from easthaven_agents import SlippingAgent, Trail, make_agent, play_out
from easthaven_agents.heuristic import TIPS, Points, usual_habits, usual_points
from easthaven_env import Deal, Game, Games, Rules, is_red, rank
from easthaven_env.rules import PRESETS


def games(name, count, rules="standard"):
    agent = make_agent(name, rules)
    for number in range(90_000, 90_000 + count):
        game = Game(Deal.numbered(number), rules)
        play_game(agent, game, seed=number)
        yield game


def wins(name, count, rules="standard"):
    return play_out(make_agent(name, rules), Games(range(90_000, 90_000 + count), rules)).sum()


def steps(game):
    """Each view, with the move that was made there."""
    replay = Game(game.deal, game.rules)
    for action in game.actions:
        view = replay.view()
        yield view, next(move for move in view.moves() if move.action == action)
        replay.play(action)


def choices(name, count=25, rules="standard"):
    return [step for game in games(name, count, rules) for step in steps(game)]


@pytest.mark.parametrize("rules", PRESETS)
@pytest.mark.parametrize("name", ["random", "greedy", "heuristic"])
def test_never_returns_to_a_position(name, rules):
    for game in games(name, 5, rules):
        views = [view for view, _ in steps(game)] + [game.view()]
        assert len(set(views)) == len(views)


def test_random_follows_its_seed():
    agent, lines = make_agent("random"), []
    for seed in 1, 2, 1:
        game = Game(Deal.numbered(10_000))
        play_game(agent, game, seed)
        lines.append(game.actions)
    assert lines[0] == lines[2] != lines[1]


def test_greedy_goes_home_else_turns_a_card_else_deals():
    for view, move in choices("greedy"):
        for kind in "to_foundation", "turns_card", "deals":
            if any(getattr(other, kind) for other in view.moves()):
                assert getattr(move, kind)
                break


def test_the_heuristic_wins_three_games_in_ten():
    assert wins("heuristic", 200) >= 60


def test_the_heuristic_is_far_above_greedy_under_kings():
    assert wins("heuristic", 200, "kings") >= wins("greedy", 200, "kings") + 16


@pytest.mark.parametrize("tip", TIPS)
def test_each_switch_changes_the_heuristics_play(tip):
    usual = usual_habits(Rules())[tip]
    same, other = (games(f"heuristic:{tip}={value}", 50) for value in (usual, not usual))
    for plain, kept, switched in zip(games("heuristic", 50), same, other, strict=True):
        assert kept.actions == plain.actions
        if switched.actions != plain.actions:
            return
    pytest.fail("the switch changed no game")


def builds_on(card, other):
    return other is not None and rank(other) == rank(card) + 1 and is_red(other) != is_red(card)


def deals_with_work_left(view, move):
    return move.deals and any(
        builds_on(other.card, other.covers) and not builds_on(other.card, other.uncovers)
        for other in view.moves()
        if other.uncovers is not None
    )


def reorganises_through_a_space(view, move):
    into_space = move.target is not None and move.covers is None
    return into_space and rank(move.card) < 13 and not move.turns_card


def empties_without_a_king(view, move):
    in_sight = [card for column in view.columns for card in column]
    return move.empties_column and all(rank(card) < 13 for card in in_sight)


def rushes_a_middle_card(view, move):
    if not move.to_foundation or move.turns_card or not 5 <= rank(move.card) <= 9:
        return False
    others = (0, 3) if is_red(move.card) else (1, 2)
    return any(view.foundations[suit] < rank(move.card) - 1 for suit in others)


@pytest.mark.parametrize(
    ("never", "sometimes", "happens"),
    [
        ("deal_when_stuck=true", "deal_when_stuck=false", deals_with_work_left),
        ("use_spaces=false", "use_spaces=true", reorganises_through_a_space),
        ("king_at_hand=true", "king_at_hand=false", empties_without_a_king),
        ("hold_middle=true", "hold_middle=false", rushes_a_middle_card),
    ],
)
def test_a_switch_means_what_it_says(never, sometimes, happens):
    def occurs(option):
        return any(
            happens(view, move)
            for game in games(f"heuristic:{option}", 40)
            for view, move in steps(game)
            if view.stock
        )

    assert occurs(sometimes)
    assert not occurs(never)


def test_the_heuristic_never_deals_while_it_could_turn_a_card():
    dealing = [view for view, move in choices("heuristic") if move.deals]
    assert dealing
    assert not any(move.turns_card for view in dealing for move in view.moves())


@pytest.mark.parametrize("name", ["greedy", "heuristic"])
def test_reset_is_optional_and_asking_twice_is_harmless(name):
    agent = make_agent(name)
    for game in games(name, 3):
        for view, move in steps(game):
            assert agent.act(view) == agent.act(view) == move.action


def test_a_trail_offers_a_move_again_once_it_is_taken_back():
    game, trail = Game(Deal.numbered(10_000), "loose"), Trail()
    game.play(416)
    before = trail.new_moves(game.view())
    game.play(next(move.action for move in before if not is_obvious(move)))
    trail.new_moves(game.view())
    game.undo()
    assert trail.new_moves(game.view()) == before


@pytest.mark.parametrize("patience", [0, 3])
def test_a_trail_out_of_patience_offers_only_progress(patience):
    game, trail = Game(Deal.numbered(10_000), "loose"), Trail(patience)
    game.play(416)
    game.play(416)
    while aimless := [move for move in trail.new_moves(game.view()) if not is_obvious(move)]:
        game.play(aimless[0].action)
    assert len(game.actions) == 2 + patience
    assert trail.new_moves(game.view())[-1].deals


def test_slips_come_at_the_stated_rate():
    class Dealer:
        def act(self, view):
            return 416

    agent = SlippingAgent(Dealer(), 0.25)
    view = next(view for view, _ in choices("heuristic", 1) if len(view.moves()) > 2)
    actions = [agent.act(view) for _ in range(2000)]
    assert set(actions) == set(view.legal_actions())
    assert 1 - actions.count(416) / 2000 == pytest.approx(0.25, abs=0.03)


def test_slips_cost_games():
    rates = [wins(f"heuristic:slip={slip}", 60) for slip in (0, 0.2, 1)]
    assert all(more > fewer for more, fewer in pairwise(rates))


@pytest.mark.parametrize("answer", [None, 999])
def test_a_slip_hides_neither_a_resignation_nor_an_illegal_action(answer):
    class Fixed:
        def act(self, view):
            return answer

    assert SlippingAgent(Fixed(), 1).act(Game(Deal.numbered(10_000)).view()) == answer


@pytest.mark.parametrize("weight", Points._fields)
def test_each_weight_is_an_option(weight):
    def steps_with(name):
        games = Games(range(90_000, 90_060))
        play_out(make_agent(name), games)
        return games.views().steps.tolist()

    plain = steps_with("heuristic")
    assert steps_with(f"heuristic:{weight}={getattr(usual_points(Rules()), weight)}") == plain
    assert any(steps_with(f"heuristic:{weight}={value}") != plain for value in (-99.5, 99.5))
