import json
import random
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from long_runs import untimed
from numba.core import event
from one_game import play_game

from easthaven_agents import make_agent
from easthaven_env import Deal, Game, Games, View
from easthaven_env.solver import Verdict, solve
from easthaven_evaluation import ImpossibleWinError, evaluate, replay, study
from easthaven_evaluation.runs import referee
from easthaven_evaluation.statistics import wilson_interval

DEALS = range(10_000, 10_040)
BUDGET = 3000
DEAL_A_ROUND = 416


class Resigner:
    def act(self, view):
        return None


class Spy(Resigner):
    def __init__(self):
        self.seeds, self.given = [], []

    def reset(self, seed):
        self.seeds.append(seed)

    def act(self, view):
        self.given.append(view)


@pytest.fixture(scope="module")
def results():
    return evaluate(["heuristic", "random", Resigner()], DEALS, budget=BUDGET, hindsight=True)


def replayed(name, number, rules="standard"):
    game = Game(Deal.numbered(number), rules)
    play_game(make_agent(name, rules), game, Games([number]).views().seeds[0])
    return game


def test_the_arrays_hold_what_playing_and_solving_by_hand_gives(results):
    games = [replayed("heuristic", number) for number in DEALS]
    solutions = [solve(Game(Deal.numbered(number)), BUDGET) for number in DEALS]
    assert results["heuristic"].won.tolist() == [game.won for game in games]
    assert results[0].steps.tolist() == [len(game.actions) for game in games]
    assert results[0].cards_home.tolist() == [sum(game.view().foundations) for game in games]
    assert results.verdicts.tolist() == [each.verdict for each in solutions]
    assert results.positions.tolist() == [each.positions for each in solutions]
    assert results.won.shape == (3, len(DEALS))


def test_the_summary_follows_from_the_arrays(results):
    summary = json.loads(json.dumps(results.to_dict()))
    solved, impossible, undecided = (int(np.sum(results.verdicts == each)) for each in Verdict)
    wins, row = int(results.won[0].sum()), summary["agents"][0]
    assert wins and solved and impossible
    assert (summary["rules"], summary["deals"]) == ("standard", 40)
    assert summary["ceiling"] == {
        "solved": solved,
        "impossible": impossible,
        "undecided": undecided,
        "interval": [wilson_interval(solved, 40)[0], wilson_interval(solved + undecided, 40)[1]],
    }
    assert [each["name"] for each in summary["agents"]] == ["heuristic", "random", "Resigner"]
    assert (row["wins"], row["games"], row["win_rate"]) == (wins, 40, wins / 40)
    assert row["interval"] == list(wilson_interval(wins, 40))
    assert row["share_of_ceiling"] == wins / (solved + undecided)
    assert row["share_interval"] == list(wilson_interval(wins, solved + undecided))
    assert row["ms_per_game"] > 0
    assert row["wins"] + row["resigned"] + row["stuck"] + row["capped"] == 40
    assert summary["agents"][2]["resigned"] == 40
    against_resigner = summary["differences"][1]
    assert (against_resigner["only_first"], against_resigner["only_second"]) == (wins, 0)


def test_a_losing_move_turns_a_winnable_game_into_an_impossible_one(results):
    agent = results["random"]
    found = np.flatnonzero(agent.losing_steps > 0)
    assert len(found) > 10
    for place in found[:10]:
        *before, losing = replayed("random", DEALS[place]).actions[: agent.losing_steps[place]]
        game = Game(Deal.numbered(DEALS[place]))
        for action in before:
            game.play(action)
        assert solve(game, BUDGET).verdict == "solved"
        game.play(losing)
        assert solve(game, BUDGET).verdict == "impossible"
        assert agent.losing_rounds[place] == before.count(DEAL_A_ROUND)


def test_hindsight_accounts_for_every_lost_game_on_a_solved_deal(results):
    summary = results.to_dict()
    for row, won in zip(summary["agents"], results.won, strict=True):
        lost = row["hindsight"]
        assert lost["games"] == np.sum((results.verdicts == "solved") & ~won)
        assert (
            sum(lost["lost_by_round"], lost["still_winnable"] + lost["unsettled"]) == lost["games"]
        )
    assert summary["agents"][2]["hindsight"]["still_winnable"] == summary["ceiling"]["solved"]
    assert "In hindsight" in str(results)


def test_without_a_budget_there_is_no_ceiling():
    results = evaluate({"mine": "greedy"}, deals=[10_005, 2**70], rules="kings", budget=None)
    summary = results.to_dict()
    assert (
        results.verdicts is summary["ceiling"] is summary["agents"][0]["share_of_ceiling"] is None
    )
    assert results["mine"].steps[1] == len(replayed("greedy", 2**70, "kings").actions)
    assert "Ceiling" not in str(results)


@pytest.mark.filterwarnings("ignore:.*round in circles")
def test_a_game_is_lost_after_a_thousand_actions():
    class Dawdler:
        def act(self, view):
            return view.legal_actions()[-1]

    results = evaluate([Dawdler()], range(10_000, 10_012), budget=None)
    capped = results[0].endings == "capped"
    assert capped.any() and set(results[0].steps[capped]) == {1000}
    assert results.to_dict()["agents"][0]["capped"] == capped.sum()


def test_compiling_is_no_part_of_a_games_time(monkeypatch):
    clock = SimpleNamespace(now=0.0)

    class Compiler:
        def act(self, view):
            clock.now += 2
            with event.trigger_event("numba:compiler_lock"):
                clock.now += 60

    monkeypatch.setattr(referee, "time", SimpleNamespace(perf_counter=lambda: clock.now))
    monkeypatch.setattr(event, "timer", lambda: clock.now)
    assert evaluate([Compiler()], [10_000], budget=None)[0].seconds.tolist() == [2]


def test_seeds_differ_by_game_and_by_run_and_an_agent_gets_only_views():
    first, second = Spy(), Spy()
    evaluate([first], DEALS, budget=None)
    evaluate([second], DEALS, budget=None, seed=1)
    assert len({*first.seeds, *second.seeds, *DEALS}) == 3 * len(DEALS)
    assert {type(each) for each in first.given} == {View}


def test_a_seed_tells_nothing_of_the_hidden_cards():
    spies, deal = [Spy(), Spy()], Deal.numbered(10_000)
    look_alike = Game(deal).view().sample_game(np.random.default_rng(0)).deal
    assert look_alike != deal
    evaluate(spies[:1], [10_000], budget=None, seed=5)
    replay(spies[1], look_alike, seed=5, timeout=None)
    assert spies[0].seeds == spies[1].seeds != []


def test_results_depend_neither_on_workers_nor_on_order_and_global_generators_are_put_back():
    class Gambler:
        def act(self, view):
            return random.choice(view.legal_actions()) if np.random.random() < 0.95 else None

    agents = ["random", Gambler(), Gambler()]
    state = random.getstate(), np.random.get_state()[1].tolist()
    here = evaluate(agents, DEALS, budget=BUDGET)
    assert (random.getstate(), np.random.get_state()[1].tolist()) == state
    spread = evaluate(agents, DEALS, budget=BUDGET, workers=2)
    backwards = evaluate(agents, DEALS[::-1], budget=None)
    assert untimed(spread.to_dict()) == untimed(here.to_dict())
    assert [agent.name for agent in here.agents] == ["random", "Gambler", "Gambler #2"]
    for index, agent in enumerate(here.agents):
        assert agent.steps.tolist() == spread[index].steps.tolist()
        assert agent.steps.tolist() == backwards[index].steps[::-1].tolist()


def test_a_batch_agent_with_one_generator_gets_the_same_batches_from_any_workers():
    class Dice:
        batch_size = 16

        def reset(self, seed):
            self.rng = np.random.default_rng(seed)

        def act_batch(self, views):
            moves = views.moves()
            return moves.best(self.rng.random(len(moves)) + np.random.random(len(moves)))

    here, spread = (evaluate([Dice()], DEALS, budget=None, workers=n)[0] for n in (1, 2))
    assert here.steps.tolist() == spread.steps.tolist()


def test_a_fault_in_a_built_in_agent_is_not_called_bad_input(monkeypatch):
    monkeypatch.setattr("easthaven_agents.greedy.is_futile", lambda views: int("x"))
    with pytest.raises(RuntimeError, match="a fault in Easthaven"):
        evaluate(["greedy"], DEALS, budget=None)


def test_a_win_on_an_impossible_deal_is_a_loud_error(results, monkeypatch):
    won = DEALS[results.won[0].argmax()]
    monkeypatch.setattr(
        referee, "solve", lambda *args: replace(solve(*args), verdict=Verdict.IMPOSSIBLE)
    )
    with pytest.raises(ImpossibleWinError, match=f"agent 'heuristic' on deal {won} won"):
        evaluate(["heuristic"], DEALS, budget=BUDGET)


@pytest.mark.parametrize(
    ("third_answer", "fault"),
    [
        (lambda: 1 / 0, "failed at step 3: ZeroDivisionError"),
        (lambda: 417, "picked the illegal action 417 at step 3"),
        (lambda: "deal", "picked the illegal action 'deal' at step 3"),
    ],
)
def test_an_agents_fault_names_agent_deal_and_step(third_answer, fault):
    class Faulty:
        name = "mine"

        def act(self, view):
            return DEAL_A_ROUND if view.rounds_left > 3 else third_answer()

    with pytest.raises(ValueError, match=f"agent 'mine' on deal 10007 {fault}"):
        evaluate([Faulty()], [10_007], budget=None)


@pytest.mark.parametrize(
    ("arguments", "error", "cause"),
    [
        ({"agents": []}, ValueError, "no agents"),
        ({"agents": ["nobody"]}, ValueError, "unknown agent 'nobody'"),
        ({"agents": [Resigner]}, TypeError, "give an instance"),
        ({"agents": [len]}, TypeError, "wrap a policy function in PolicyAgent"),
        ({"deals": range(5, 2)}, ValueError, "no deals"),
        ({"deals": [1, 2, 1]}, ValueError, "twice"),
        ({"deals": range(-1, 2)}, ValueError, "at least 0"),
        ({"deals": range(10**30)}, ValueError, "at most 10,000,000"),
        ({"deals": "0:10"}, TypeError, "a count or deal numbers"),
        ({"deals": [1.5]}, TypeError, "whole number"),
        ({"rules": "spider"}, ValueError, "unknown rules preset"),
        ({"budget": 0}, ValueError, "at least 1"),
        ({"budget": 10**15}, ValueError, "memory"),
        ({"budget": None, "hindsight": True}, ValueError, "needs a budget"),
        ({"seed": -1}, ValueError, "the seed"),
        ({"workers": 0}, ValueError, "workers"),
        ({"timeout": 0}, ValueError, "timeout"),
    ],
)
def test_bad_arguments_are_named(arguments, error, cause):
    with pytest.raises(error, match=cause):
        evaluate(**{"agents": ["greedy"], "deals": 2} | arguments)


def test_a_bare_maskable_ppo_model_plays_as_its_policy_agent():
    sb3_contrib = pytest.importorskip("sb3_contrib")
    import gymnasium

    from easthaven_agents.policies import PolicyAgent

    env = gymnasium.make("Easthaven-v0", avoid_repeats=True)
    model = sb3_contrib.MaskablePPO("MlpPolicy", env, seed=0, device="cpu")
    bare, wrapped = evaluate([model, PolicyAgent(model)], DEALS[:3], budget=None).agents
    assert bare.name == "MaskablePPO"
    assert bare.steps.tolist() == wrapped.steps.tolist() and bare.steps.min() >= 5


def test_a_study_counts_verdicts_and_openings(results):
    found = study(DEALS, budget=BUDGET, workers=2)
    deals = [Deal.numbered(number) for number in DEALS]
    aces = [sum(deal.cards[at] % 13 == 0 for at in range(21) if at % 3 < 2) for deal in deals]
    no_move = [Game(deal).legal_actions() == [DEAL_A_ROUND] for deal in deals]
    summary = json.loads(json.dumps(found.to_dict()))

    assert found.verdicts.tolist() == results.verdicts.tolist()
    assert (found.aces_face_down.tolist(), found.no_opening_move.tolist()) == (aces, no_move)
    assert summary["aces_face_down"] == np.mean(aces)
    assert summary["no_opening_move"] == sum(no_move) > 0
    for verdict in Verdict:
        assert summary[verdict] == np.sum(found.verdicts == verdict)
        assert summary["intervals"][verdict] == list(wilson_interval(summary[verdict], 40))
