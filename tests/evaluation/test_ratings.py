import json
import warnings
from itertools import product

import numpy as np
import pytest
from scipy.stats import binom

from easthaven_agents import make_agent, play_out
from easthaven_agents.wavering import WaveringAgent
from easthaven_app.cli import main
from easthaven_env import Deal, Game, Games, InputError, draw_deals, solve
from easthaven_evaluation import evaluate, find_deals, rate, ratings
from easthaven_evaluation.ratings import GRADES, MIX
from easthaven_evaluation.statistics import mixed_interval

DEALS = range(10_000, 10_040)
SHARES, GAMES = np.array([member[:2] for member in MIX]).T


@pytest.fixture(scope="module")
def rated():
    return rate(DEALS)


def rows(found):
    return found.to_dict()["deals"]


def run(capsys, *words):
    assert main(["rate", *map(str, words)]) == 0
    return capsys.readouterr().out


def test_each_deal_has_the_solvers_verdict_and_the_grade_of_its_chance(rated):
    assert rated.deals == [*DEALS] and rated.intervals.shape == (len(DEALS), 2)
    assert set(rated.grades) == {*GRADES, "impossible"}
    for row in rows(rated):
        assert row["verdict"] == solve(Game(Deal.numbered(row["deal"]))).verdict
        low, high = row["interval"]
        if row["verdict"] == "impossible":
            assert (row["chance"], low, high, row["grade"]) == (0, 0, 0, "impossible")
        else:
            assert 0 <= low <= row["chance"] <= high <= 1 and low < high
            assert GRADES[row["grade"]][0] <= row["chance"] <= GRADES[row["grade"]][1]


def test_the_chance_foretells_the_wins_of_a_player_outside_the_mix(rated):
    won = evaluate(["planner:effort=500"], DEALS, budget=None).agents[0].won
    assert won[rated.chances > 0.5].mean() > 0.8
    assert won[(rated.chances < 0.2) & (rated.verdicts == "solved")].mean() < 0.4


def test_a_rating_follows_from_the_cards_alone(rated):
    assert rows(rate(DEALS[:20][::-3])) == rows(rated)[:20][::-3]
    row = rows(rated)[np.abs(rated.chances - 0.5).argmin()]
    [as_cards] = rows(rate([Deal.numbered(row["deal"])]))
    assert len(as_cards["deal"].split()) == 52
    assert as_cards | {"deal": row["deal"]} == row


@pytest.mark.slow
def test_workers_change_nothing(rated, monkeypatch):
    monkeypatch.setattr(ratings, "DEALS_A_WORKER", 1)
    assert rows(rate(DEALS, workers=2)) == rows(rated)
    assert find_deals(9, seed=1, workers=2) == find_deals(9, seed=1)


def test_a_players_win_decides_what_the_solver_could_not(rated):
    hasty = rate(DEALS[:16], budget=1)
    assert (hasty.chances == rated.chances[:16]).all()
    assert ((hasty.verdicts == "solved") == (hasty.chances > 0)).all()
    is_undecided = hasty.verdicts == "undecided"
    assert set(hasty.grades[is_undecided]) == {"undecided"}
    assert (hasty.intervals[is_undecided, 1] > 0).all()


@pytest.mark.parametrize("rules", ["kings", "loose", "kings,deal_with_gaps=false"])
def test_other_rules_are_rated_without_a_warning(rules, rated):
    with warnings.catch_warnings(action="error"):
        other = rate(DEALS[:8], rules, budget=2000)
    assert other.chances.any() and (other.chances != rated.chances[:8]).any()


@pytest.mark.parametrize("rules", ["standard", "kings,deal_with_gaps=false"])
def test_the_wavering_player_is_the_heuristic_but_for_its_temperature(rules):
    def ends(agent):
        play_out(agent, games := Games(DEALS, rules))
        return [*games.views()]

    usual = ends(make_agent("heuristic", rules))
    assert ends(WaveringAgent(0)) == usual != ends(WaveringAgent(15))


def test_the_interval_covers_the_true_chance():
    wins = np.array([*product(*(range(int(games) + 1) for games in GAMES))])
    lows, highs = np.array([mixed_interval(each, GAMES, SHARES) for each in wins]).T
    covered = [
        binom.pmf(wins, GAMES, rates).prod(axis=1) @ ((lows <= chance) & (chance <= highs))
        for rates in product(np.linspace(0, 1, 11), repeat=len(MIX))
        for chance in [SHARES @ rates]
    ]
    assert min(covered) > 0.9 and 0.94 < np.mean(covered) < 0.975
    assert not np.isin([0.05, 0.3, 0.7], ((SHARES * wins / GAMES).sum(axis=1)).round(9)).any()


def test_it_shows_as_text_html_and_a_frame():
    found = rate(["pysol:7", 3])
    assert " ".join(str(found).splitlines()[4].split()) == "3 impossible 0.0% 0.0 to 0.0 impossible"
    assert "<table>" in found._repr_html_() and "pysol:7" in found._repr_html_()
    assert json.loads(json.dumps(found.to_dict())) == found.to_dict()
    pytest.importorskip("pandas")
    frame = found.to_frame()
    assert frame.to_csv(index=False).splitlines() == found.table("csv").splitlines()
    assert (frame[["low", "high"]].to_numpy() == found.intervals).all()


def test_found_deals_are_the_first_drawn_ones_that_rate_in_the_band():
    found = find_deals(4, chance=(0.3, 0.7), seed=5)
    drawn = draw_deals("normal", 100, seed=5)
    every = rate(drawn[: drawn.index(found[-1]) + 1])
    assert found == [row["deal"] for row in rows(every) if 0.3 <= row["chance"] <= 0.7]
    assert len(found) == 4 and min(found) >= 10**6
    assert find_deals(1, "moderate", seed=5) == found[:1] != find_deals(1, seed=6)


def test_a_band_from_0_has_only_winnable_deals():
    assert set(rate(find_deals(5, (0, 0.05))).grades) == {"fiendish"}


def test_a_band_that_is_all_but_empty_ends_with_a_message(monkeypatch):
    monkeypatch.setattr(ratings, "FIRST_TRIES", 16)
    with pytest.raises(InputError, match=r"all but empty: 0 of 16 deals .* 0\.998 to 0\.999"):
        find_deals(100, (0.998, 0.999))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: rate([]), "no deals"),
        (lambda: rate([1, 1]), "deal 1 is given twice"),
        (lambda: rate([1], budget=None), "budget must be a whole number"),
        (lambda: rate([1], workers=0), "workers must be from 1"),
        (lambda: find_deals(0), "to find must be from 1 to 10000"),
        (lambda: find_deals(1, 0.5), "must be a pair"),
        (lambda: find_deals(1, (0.1, 0.2, 0.3)), "must be a pair"),
        (lambda: find_deals(1, (float("nan"), 1)), "a chance must be a number from 0 to 1"),
        (lambda: find_deals(1, seed=-1), "the seed must be at least 0"),
    ],
)
def test_a_bad_argument_is_named(call, message):
    with pytest.raises((InputError, TypeError), match=message):
        call()


def test_the_command_rates_listed_deals_and_files(capsys, tmp_path, rated):
    (layout := tmp_path / "layout.txt").write_text(str(Deal.numbered(10_001)))
    (deals := tmp_path / "deals.txt").write_text("10000\npysol:7\n")
    first, pysol, typed = json.loads(run(capsys, 10_000, "pysol:7", "--json", layout))["deals"]
    assert [first, typed | {"deal": 10_001}] == rows(rated)[:2]
    assert json.loads(run(capsys, "--deals", deals, "--json"))["deals"] == [first, pysol]
    assert run(capsys, "--deals", "10000:10001", "--format", "csv").startswith("deal,verdict,")


def test_the_command_finds_deals_with_their_ratings(capsys):
    found = json.loads(run(capsys, "--find", 2, "--chance", "0.6:1", "--seed", 3, "--json"))
    assert found == rate(find_deals(2, (0.6, 1), seed=3)).to_dict()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "exactly one of these"),
        ("1 --find 2", "exactly one of these"),
        ("1 --chance 0:1", "needs --find"),
        ("--find 0", "at least 1"),
        ("--find 1 --chance 0.5", "not a band such as 0.3:0.7"),
        ("--find 1 --chance 30:70", "from 0 to 1, not 30"),
        ("--find 1 --chance 0.7:0.3", "is reversed"),
        ("--find 1 --chance easy", "choose from gentle, moderate, tough, fiendish"),
        ("pysol:0", "PySolFC game number"),
        ("nowhere.txt", "cannot read 'nowhere.txt'"),
    ],
)
def test_the_command_refuses_bad_arguments_in_one_line(capsys, words, message):
    assert main(["rate", *words.split()]) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert message in line
