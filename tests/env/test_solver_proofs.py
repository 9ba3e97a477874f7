"""No "impossible" may be false: checks against an unpruned search, and of the solver on itself."""

import csv
import itertools
import random
from bisect import bisect_left
from collections import Counter
from pathlib import Path

import pytest
from exhaustive import can_be_won
from small_tables import ever_easier, small_table

from easthaven_env import Deal, Game, Rules, Verdict, solve

ALL_RULES = [
    Rules(*fields)
    for fields in itertools.product(
        ("single", "runs", "any"), ("kings", "any"), (False, True), (False, True)
    )
]
BUDGET = 1500
LIMIT = 6000
STARTS = 50


def late_game(rng, rules):
    """A real game, played at random until at most two rounds are left."""
    game = Game(Deal(rng.sample(range(52), 52)), rules)
    rounds_left = rng.randint(0, 2)
    while game.view().rounds_left > rounds_left and not game.over and len(game.actions) < 80:
        game.play(rng.choice(game.legal_actions()))
    return game


def assert_wins(game, actions):
    game = game.copy()
    for action in actions:
        game.play(action)
    assert game.won


def stray(rng, game):
    """Play at random until the solver gives up on the game, as a faulty prune would too soon."""
    for _ in range(8):
        if game.over or solve(game, BUDGET).verdict != Verdict.SOLVED:
            break
        game.play(rng.choice(game.legal_actions()))
    return game


def either_side_of_a_loss(rng, rules):
    """A table that the solver calls lost, and one a swap away that it does not."""

    def is_open(table):
        return solve(table.game(rules), BUDGET).verdict != Verdict.IMPOSSIBLE

    lost = next((table for _ in range(8) if not is_open(table := small_table(rng))), None)
    if lost is None:
        return []
    tables = ever_easier(rng, lost)
    first_open = bisect_left(tables, True, lo=1, key=is_open)
    return [table.game(rules) for table in tables[first_open - 1 : first_open + 1]]


def games_to_check(rng, rules):
    for _ in range(STARTS):
        yield from either_side_of_a_loss(rng, rules)
        yield stray(rng, small_table(rng).game(rules))
        yield stray(rng, late_game(rng, rules))


@pytest.mark.parametrize("rules", ALL_RULES, ids=str)
def test_an_unpruned_search_agrees(rules):
    rng = random.Random(str(rules))
    agreed = Counter()
    for game in games_to_check(rng, rules):
        solution = solve(game, BUDGET)
        if solution.verdict == Verdict.SOLVED:
            assert_wins(game, solution.actions)
            agreed[Verdict.SOLVED] += 1
        elif solution.verdict == Verdict.IMPOSSIBLE:
            truth = can_be_won(game, LIMIT)
            assert not truth
            agreed[Verdict.IMPOSSIBLE] += truth is False
            # Where the unpruned search drowns, a false loss still shows as a win further on.
            for _ in range(4):
                if not game.over:
                    game.play(rng.choice(game.legal_actions()))
                    assert solve(game, BUDGET).verdict != Verdict.SOLVED
    assert min(agreed[Verdict.SOLVED], agreed[Verdict.IMPOSSIBLE]) >= 20


def test_the_unpruned_search_finds_wins():
    games = (small_table(random.Random(seed)).game("kings") for seed in range(60))
    assert {can_be_won(game, LIMIT) for game in games} >= {True, False}


def allows_all_of(rules, stricter):
    groups = ("single", "runs", "any")
    return (
        groups.index(rules.groups) >= groups.index(stricter.groups)
        and (rules.spaces == "any" or stricter.spaces == "kings")
        and rules.deal_with_gaps >= stricter.deal_with_gaps
        and rules.take_back >= stricter.take_back
    )


@pytest.mark.parametrize(
    ("make_game", "count"),
    [
        (lambda seed, rules: Game(Deal.numbered(10_000 + seed), rules), 40),
        (lambda seed, rules: small_table(random.Random(seed)).game(rules), 120),
    ],
    ids=["deals", "small positions"],
)
def test_more_permissive_rules_never_lose_what_stricter_ones_win(make_game, count):
    pairs = [(a, b) for a, b in itertools.permutations(ALL_RULES, 2) if allows_all_of(a, b)]
    rules_mattered = 0
    for seed in range(count):
        verdicts = {rules: solve(make_game(seed, rules), BUDGET).verdict for rules in ALL_RULES}
        outcomes = {(verdicts[rules], verdicts[stricter]) for rules, stricter in pairs}
        assert (Verdict.IMPOSSIBLE, Verdict.SOLVED) not in outcomes, seed
        rules_mattered += (Verdict.SOLVED, Verdict.IMPOSSIBLE) in outcomes
    assert rules_mattered > count / 4


def test_no_verdict_contradicts_an_independent_solver():
    with (Path(__file__).parents[1] / "fixtures" / "verdicts.csv").open() as file:
        rows = list(csv.DictReader(file))
    decided = 0
    for row in rows:
        verdict = solve(Game(Deal.numbered(int(row["deal"])), row["rules"]), BUDGET).verdict
        assert verdict in (row["verdict"], Verdict.UNDECIDED), row
        decided += verdict != Verdict.UNDECIDED
    assert decided > 0.7 * len(rows)
