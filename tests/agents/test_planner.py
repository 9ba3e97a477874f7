import itertools
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from one_game import play_game
from playouts import EASY_DEAL, playout

from easthaven_agents import win_chances
from easthaven_agents.engine.facts import FACTS, FIRST_FACTS, MOST_FACTS
from easthaven_agents.engine.features import SURVEY, list_facts
from easthaven_agents.engine.network import load_weights, save_weights
from easthaven_agents.engine.outcomes import ENDGAME_STEPS, SAMPLER, empties_stock, sample_values
from easthaven_agents.engine.races import OUTCOMES, REPLIES, ROLLOUTS, run_race
from easthaven_agents.engine.search import new_tree, search, static_value
from easthaven_agents.planner import PlannerAgent
from easthaven_agents.playing import Ending
from easthaven_agents.shipped import shipped_model
from easthaven_env import Deal, Game, Games, solve
from easthaven_env.core.endgame import ENDGAME, search_endgame
from easthaven_env.game import position_of
from easthaven_env.rules import PRESETS
from easthaven_evaluation import evaluate

SHIPPED = shipped_model("planner", "standard", ".npz")
FIXTURE = Path(__file__).parents[1] / "fixtures/planner-v1.npz"


def facts_of(view):
    facts = np.zeros(MOST_FACTS, np.int16)
    return facts[: list_facts(position_of(view), np.zeros(1, SURVEY)[0], facts)]


def value_of(network, view):
    position = position_of(view).copy()
    chance = static_value(new_tree(network, 1), position)
    assert position == position_of(view), "a static value must not play on its position"
    return chance


@pytest.mark.parametrize("rules", PRESETS)
def test_facts_are_in_range_and_those_in_sight_are_blind_to_suits(rules):
    swapped = [13 * (1, 0, 3, 2)[card // 13] + card % 13 for card in range(52)]
    for deal in EASY_DEAL, Deal.numbered(10_000), Deal.numbered(10_001):
        mirror = Game(Deal(swapped[card] for card in deal.cards), rules)
        for game in playout(deal, rules, seed=0):
            for action in game.actions[len(mirror.actions) :]:
                mirror.play(action if action == 416 else 8 * swapped[action // 8] + action % 8)
            facts = facts_of(game.view())
            assert 0 < facts.min() <= facts.max() < FACTS
            # The later facts come from greedy play, which breaks its ties by suit.
            mirrored = facts_of(mirror.view())
            assert sorted(facts[facts < FIRST_FACTS]) == sorted(mirrored[mirrored < FIRST_FACTS])


def test_its_confidence_grows_along_its_wins_and_is_full_once_every_card_is_known():
    agent, games, chances = PlannerAgent(effort=100), Games(range(10_000, 10_020)), []
    while ((actions := agent.act_batch(views := games.views())) >= 0).any():
        chances.append(win_chances(views))
        known = views.stock + views.face_down.sum(axis=1) <= 1
        assert set(chances[-1][known]) <= {0, 1}
        games.play(actions)
    first, midway, last = (chances[step][games.won].mean() for step in (0, 40, -1))
    assert first < midway < last == 1


@pytest.mark.slow
def test_more_effort_wins_more_and_beats_the_heuristic():
    agents = ["planner:effort=1", "heuristic", "planner"]
    least, heuristic, normal = evaluate(agents, range(10_000, 10_200), budget=None).won.sum(axis=1)
    assert normal > max(least, heuristic) + 10


def won_games(rules, stop, count):
    """Games that can be won, played along the solver's line until `stop(view)`."""
    games = []
    for number in itertools.count(10_000):
        game = Game(Deal.numbered(number), rules)
        for action in solve(game, 3000).actions:
            if stop(game.view()):
                games.append(game)
                break
            game.play(action)
        if len(games) == count:
            return games


@pytest.mark.parametrize("rules", ["standard", "kings"])
def test_it_wins_an_endgame_that_can_be_won(rules):
    agent = PlannerAgent(rules)
    for game in won_games(rules, lambda view: len(view.unseen) <= 1, 8):
        assert play_game(agent, game) == Ending.WON


@pytest.mark.parametrize("rules", ["standard", "kings"])
def test_the_quick_endgame_search_agrees_with_the_solver(rules):
    rng, endgame, verdicts = np.random.default_rng(0), np.zeros(1, ENDGAME)[0], Counter()
    for game in won_games(rules, lambda view: view.stock == 0, 40):
        for _ in range(50):
            twin = game.view().sample_game(rng)
            cards = np.array(twin.deal.cards, np.int8)
            found = search_endgame(endgame, position_of(twin.view()), cards, ENDGAME_STEPS) >= 0
            verdicts[verdict := solve(twin).verdict, found] += 1
            if verdict == "solved" and not found:  # only for want of steps
                assert search_endgame(endgame, position_of(twin.view()), cards, 10**7) >= 0
    assert verdicts["impossible", True] == 0
    assert 100 * verdicts["solved", False] <= verdicts["solved", True]
    assert min(verdicts["impossible", False], verdicts["solved", True]) > 250


def test_a_series_of_outcomes_is_the_same_however_it_is_cut_up():
    network, sampler = load_weights(SHIPPED)[0], np.zeros(1, SAMPLER)[0]
    tree, spare, kinds = new_tree(network, 100), new_tree(network, 1), set()
    for stock in 24, 3, 0:
        for game in won_games("standard", lambda view, stock=stock: view.stock == stock, 4):
            nodes = tree.nodes[
                : search(tree, position_of(game.view()), sampler["pack"]["known"], 100)[1]
            ]
            for afterstate in nodes[np.isfinite(nodes["value"])][-5:]:
                whole, pieces = np.zeros((2, 90), np.float32)
                sample_values(spare, sampler, afterstate, whole, 0)
                for first, stop in itertools.pairwise([0, 7, 40, 90]):
                    sample_values(spare, sampler, afterstate, pieces[:stop], first)
                assert whole.tolist() == pieces.tolist()
                kinds.add((afterstate["turning"] >= 0, empties_stock(afterstate)))
    assert len(kinds) == 4


def until_a_card_shows(agent, game):
    unseen, start = game.view().unseen, len(game.actions)
    while game.view().unseen == unseen and (action := agent.act(game.view())) is not None:
        game.play(action)
    return game.actions[start:]


@pytest.mark.parametrize("effort", ["normal", "high"])
@pytest.mark.parametrize("rules", ["standard", "kings"])
def test_hidden_cards_change_no_line_where_lines_race_longest(rules, effort):
    agent, rng, lines = PlannerAgent(rules, effort), np.random.default_rng(0), []
    for rounds in 3, 2, 1, 0:
        for game in won_games(rules, lambda view, rounds=rounds: view.rounds_left == rounds, 3):
            twin = game.view().sample_game(rng)
            agent.reset()
            lines.append(until_a_card_shows(agent, game))
            agent.reset()
            assert until_a_card_shows(agent, twin) == lines[-1]
    assert sum(map(len, lines)) > 2 * len(lines)


@pytest.mark.slow
def test_high_effort_changes_early_lines_and_late_ones():
    agents, changed = (PlannerAgent(effort="normal"), PlannerAgent(effort="high")), Counter()
    for rounds in 3, 2, 1:
        for game in won_games("standard", lambda view, r=rounds: view.rounds_left == r, 12):
            twins = [game.view().sample_game(np.random.default_rng(0)) for _ in agents]
            normal, high = map(until_a_card_shows, agents, twins)
            changed[rounds] += normal != high
    assert changed[3] > 0 < changed[2] + changed[1]


@pytest.mark.parametrize("race", [OUTCOMES, REPLIES, ROLLOUTS])
def test_a_race_finds_the_better_line_and_spends_little_on_a_hopeless_one(race):
    scores, truths, taken = np.array([0.51, 0.5, 0.5]), [0.5, 0.53, 0.1], Counter()
    effort = 400 * race.cost

    def sample(line, values, first):
        values[first:] = np.random.default_rng([line, first]).normal(0, 0.1, len(values) - first)
        values[first:] += truths[line] - (race == REPLIES) * (0.51, 0.5, 0.5)[line]
        taken[line] = len(values)
        return race.cost * (len(values) - first)

    spent = run_race(race, sample, np.arange(3), scores, 4, effort)
    assert scores.argmax() == 1 and taken[2] == race.batch
    assert spent == race.cost * taken.total() <= effort


@pytest.mark.parametrize("race", [OUTCOMES, REPLIES, ROLLOUTS])
def test_a_line_that_dropped_out_gains_nothing_from_the_others_later_bad_luck(race):
    scores, gaps = np.full(3, 0.5), [0, -0.001, -0.1]

    def sample(line, values, first):
        noise = np.random.default_rng([line, first]).normal(0, 0.02, len(values) - first)
        values[first:] = (0.8 if first == 0 else 0.3) - 0.5 * (race == REPLIES) + gaps[line] + noise
        return race.cost * len(noise)

    run_race(race, sample, np.arange(3), scores, 4, 4000 * race.cost)
    assert scores[2] < min(scores[:2]) < 0.5


def test_batches_keep_a_plan_for_each_game_and_need_no_reset():
    agent, numbers = PlannerAgent(effort=300), range(10_000, 10_006)
    for batch in numbers, numbers[::-1]:
        games, lines = Games(batch), [[] for _ in batch]
        while ((actions := agent.act_batch(games.views())) >= 0).any():
            games.play(actions)
            for line, action in zip(lines, actions.tolist(), strict=True):
                line += [action] * (action >= 0)
        for number, line in zip(batch, lines, strict=True):
            play_game(PlannerAgent(effort=300), game := Game(Deal.numbered(number)))
            assert list(game.actions) == line


@pytest.mark.parametrize("effort", [0, -1, 2.5, True, "huge", 10**9])
def test_a_bad_effort_is_refused(effort):
    with pytest.raises(ValueError, match="effort must be low, normal, high or"):
        PlannerAgent(effort=effort)


def test_it_says_when_its_weights_are_for_other_rules():
    with pytest.warns(UserWarning, match="trained for the rules standard, and plays single"):
        PlannerAgent("single").act(Game(EASY_DEAL, "single").view())


def test_weights_of_version_1_still_mean_what_they_did():
    network, card = load_weights(FIXTURE)
    views = [Game(Deal.numbered(number)).view() for number in range(10_000, 10_003)]
    assert [value_of(network, view) for view in views] == pytest.approx(card["glances"], abs=1e-4)


def test_weights_of_version_2_still_mean_what_they_did():
    network, card = load_weights(FIXTURE.with_name("planner-v2.npz"))
    games = [Game(Deal.numbered(number)) for number in range(10_000, 10_003)]
    for game, rounds in zip(games, (0, 2, 4), strict=True):
        for _ in range(rounds):
            game.play(416)
    values = [value_of(network, game.view()) for game in games]
    assert values == pytest.approx(card["values"], rel=1e-3)


def test_a_run_folder_plays_with_its_own_weights(tmp_path):
    shutil.copy(FIXTURE, tmp_path / "planner.npz")
    agents = [
        f"{tmp_path}:effort=50",
        PlannerAgent(effort=50, weights=FIXTURE),
        "planner:effort=50",
    ]
    results = evaluate(agents, range(10_000, 10_005), budget=None)
    assert list(results[0].steps) == list(results[1].steps) != list(results[2].steps)


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[: len(content) // 2],
        lambda content: content[:5000] + bytes(100) + content[5100:],
        lambda content: b"not weights",
    ],
)
def test_a_damaged_file_is_refused(damage, tmp_path):
    (tmp_path / "w.npz").write_bytes(damage(SHIPPED.read_bytes()))
    with pytest.raises(ValueError, match=r"w\.npz is damaged"):
        PlannerAgent(weights=tmp_path / "w.npz")


def test_another_version_a_pickle_and_a_missing_file_are_refused(tmp_path):
    path = tmp_path / "w.npz"
    with pytest.raises(ValueError, match="there is no file"):
        load_weights(path)
    save_weights(path, load_weights(SHIPPED)[0], {"rules": "standard", "version": 99})
    with pytest.raises(ValueError, match="has version 99"):
        load_weights(path)
    np.savez(path, card=np.array([{}], dtype=object))
    with pytest.raises(ValueError, match="pickle"):
        load_weights(path)
