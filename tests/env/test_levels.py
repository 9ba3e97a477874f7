import pytest

from easthaven_env import Deal, Game, Verdict, draw_deals, solve
from easthaven_env.rules import PRESETS


def verdicts(numbers, rules="standard"):
    return [solve(Game(Deal.numbered(number), rules), 10_000).verdict for number in numbers]


@pytest.mark.parametrize("level", ["easy", "normal", "hard"])
def test_a_pool_repeats_with_its_seed_and_avoids_published_deals(level):
    pool = draw_deals(level, 10, seed=1)
    assert len(set(pool)) == 10
    assert min(pool) >= 10**6
    assert pool == draw_deals(level, 10, seed=1) != draw_deals(level, 10, seed=2)
    assert draw_deals(level, 3) != draw_deals(level, 3)


@pytest.mark.parametrize("rules", PRESETS)
def test_easy_deals_are_winnable_under_their_rules(rules):
    assert set(verdicts(draw_deals("easy", 5, rules, seed=0), rules)) == {Verdict.SOLVED}


def test_hard_deals_are_lost_far_more_often_than_normal_ones_but_not_always():
    normal, hard = (verdicts(draw_deals(level, 60, seed=0)) for level in ("normal", "hard"))
    assert hard.count(Verdict.IMPOSSIBLE) > 2 * normal.count(Verdict.IMPOSSIBLE) > 0
    assert Verdict.SOLVED in hard


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        (("medium", 1), ValueError, "choose from easy, normal, hard"),
        (("easy", -1), ValueError, "the number of deals"),
        (("easy", 10**8), ValueError, "the number of deals"),
        (("easy", 2.5), TypeError, "the number of deals"),
        (("normal", 1, "klondike"), ValueError, "rules preset"),
        (("normal", 1, "standard", -1), ValueError, "the seed"),
    ],
)
def test_bad_arguments_are_refused(arguments, error, words):
    with pytest.raises(error, match=words):
        draw_deals(*arguments)
