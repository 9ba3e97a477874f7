import random

import pytest

from easthaven_env import Deal, Game, Verdict, losing_move, solve
from easthaven_env.solver import Hindsight, Loss

DEAL = 416


def first_deal(verdict):
    return next(
        n for n in range(10_000, 10_100) if solve(Game(Deal.numbered(n))).verdict == verdict
    )


def test_the_losing_move_is_the_one_that_a_scan_of_every_position_finds():
    rng, rounds = random.Random(0), set()
    for number in range(10_000, 10_040):
        game = Game(Deal.numbered(number))
        line = solve(game).actions
        for action in line[: rng.randrange(40)]:
            game.play(action)
        before, verdicts = len(game.actions), [solve(game).verdict]
        while not game.over and len(verdicts) < 25:
            game.play(rng.choice(game.legal_actions()))
            verdicts.append(solve(game).verdict)
        if line and Verdict.IMPOSSIBLE in verdicts and Verdict.UNDECIDED not in verdicts:
            index = before + verdicts.index(Verdict.IMPOSSIBLE) - 1
            expected = Hindsight(Loss.MOVE, index, game.actions[:index].count(DEAL))
            assert losing_move(game.deal, "standard", game.actions) == expected
            rounds.add(expected.round)
    assert len(rounds) >= 4


def test_a_deal_that_was_never_winnable_has_no_losing_move():
    for actions in ([], [DEAL] * 5):
        found = losing_move(first_deal(Verdict.IMPOSSIBLE), "standard", actions)
        assert found == Hindsight(Loss.NEVER_WINNABLE)


def test_a_game_that_is_won_or_still_open_has_no_losing_move():
    number = first_deal(Verdict.SOLVED)
    line = solve(Game(Deal.numbered(number))).actions
    for actions in ([], line[:30], iter(line)):
        assert losing_move(number, "standard", actions) == Hindsight(Loss.STILL_WINNABLE)


def test_no_move_is_blamed_without_both_proofs():
    number = first_deal(Verdict.SOLVED)
    assert losing_move(number, "standard", [DEAL] * 5).kind == Loss.MOVE
    for actions in ([], [DEAL] * 5):
        assert losing_move(number, "standard", actions, budget=20) == Hindsight(Loss.UNDECIDED)


def test_an_illegal_action_is_refused():
    with pytest.raises(ValueError, match="not legal"):
        losing_move(10_000, "standard", [DEAL] * 6)
