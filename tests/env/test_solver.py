import signal
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import psutil
import pytest
from small_tables import Table

from easthaven_env import Deal, Game, Verdict, card_name, solve
from easthaven_env.deals import deal_array
from easthaven_env.game import position_of
from easthaven_env.rules import PRESETS
from easthaven_env.solver import check_budget, store
from easthaven_env.solver.search import Search

CARD_NUMBERS = {card_name(card): card for card in range(52)}


def stubborn_game():
    """Undecided after two million positions."""
    return Game(Deal.numbered(10_080), "single")


def table(columns, stock=""):
    """Columns are parted by bars, and face-down cards are in lower case."""
    names = [column.split() for column in columns.split("|")]
    return Table(
        [[CARD_NUMBERS[name.upper()] for name in column] for column in names],
        [sum(name.islower() for name in column) for column in names],
        [CARD_NUMBERS[name] for name in stock.split()],
    )


def wins(game, actions):
    game = game.copy()
    for action in actions:
        game.play(action)
    return game.won


@pytest.mark.parametrize("rules", PRESETS)
def test_every_line_replays_from_the_start_and_from_midway(rules):
    games = [Game(Deal.numbered(number), rules) for number in range(10_000, 10_030)]
    solved = [(game, line) for game in games if (line := solve(game, 20_000).actions)]
    assert len(solved) >= 3
    for game, line in solved:
        assert wins(game, line)
        for action in line[: len(line) // 2]:
            game.play(action)
        assert wins(game, solve(game).actions)


@pytest.mark.parametrize(
    ("rules", "columns", "stock"),
    [
        pytest.param(
            "kings,take_back=true",
            "KS | qc 9C | 8s TS | QS | JS | JC | KC",
            "9S 8C TC",
            id="a card stays down to hold one that is taken back",
        ),
        pytest.param(
            "takeback",
            "TS 9S | KC | JS | QH KH | 9c TC | KS | 8s JC",
            "QC QS KD",
            id="only a card taken back ends a blockage",
        ),
        pytest.param(
            "kings",
            "JS | QS | 9C | JC | KC | TS | TC",
            "9S QC KS",
            id="a card stays down so that no gap locks the stock",
        ),
        pytest.param(
            "single",
            "9S 8H 4H 6D | 7c 6H 4D | kc 6c 5D | KH 4C QH JH JD QS | QC TC 8C 9D 9H 8S 7H"
            "| ks kd JC TH 8D 9C QD | js ts TD 7S 7D 5H 5C",
            "",
            id="a card stays down while the other suit of its colour lags",
        ),
        pytest.param(
            "standard",
            "KC QH KH JD | qd js 7C 8C 8S | qs TH 9S | 9h 7s KS | JH JC TS | KD TC | QC 9C",
            "",
            id="only a whole run's move ends a blockage",
        ),
    ],
)
def test_wins_that_a_careless_prune_would_miss(rules, columns, stock):
    game = table(columns, stock).game(rules)
    assert wins(game, solve(game).actions)


def test_no_run_includes_a_face_down_card():
    columns = "KH QS | QD TC KC | JC | 9s qc KS | {} JS | KD | TS 9C"
    assert solve(table(columns.format("QH")).game("kings")).verdict == Verdict.SOLVED
    assert solve(table(columns.format("qh")).game("kings")).verdict == Verdict.IMPOSSIBLE


def test_a_won_game_is_solved_with_nothing_to_do():
    solution = solve(table("||||||").game("takeback"), budget=1)
    assert (solution.verdict, solution.actions, solution.positions) == ("solved", [], 1)


def test_a_sampled_game_is_solved_for_its_own_cards():
    game = Game(Deal.numbered(10_000))
    for action in solve(game).actions[:25]:
        game.play(action)
    samples = [game.view().sample_game(np.random.default_rng(seed)) for seed in range(20)]
    lines = [(sample, line) for sample in samples if (line := solve(sample).actions)]
    assert lines
    assert all(wins(sample, line) for sample, line in lines)


def test_the_game_is_left_as_it_was():
    game = Game(Deal.numbered(10_000))
    game.play(416)
    before = position_of(game.view()).tobytes()
    solve(game)
    assert (position_of(game.view()).tobytes(), game.actions) == (before, (416,))


@pytest.mark.parametrize("number", range(10_000, 10_020))
def test_a_verdict_needs_exactly_the_positions_that_it_reports(number):
    game = Game(Deal.numbered(number))
    solution = solve(game)
    assert solve(game, solution.positions) == solution
    if solution.positions > 1:
        short = solve(game, solution.positions - 1)
        assert (short.verdict, short.actions) == ("undecided", [])
        assert short.positions == solution.positions - 1


def test_threads_get_the_same_solutions():
    games = [Game(Deal.numbered(number)) for number in range(10_000, 10_040)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(solve, games)) == [solve(game) for game in games]


@pytest.mark.parametrize("budget", [44_000, 87_000, 175_000])  # the table doubles near these
def test_a_stored_position_takes_at_most_64_bytes(budget):
    game = stubborn_game()
    solve(game, 10_000)  # loads the compiled code
    tracemalloc.start()
    try:
        solution = solve(game, budget)
        kept, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert solution.positions == budget
    assert 40 * budget < peak <= 64 * budget
    assert kept < 20_000


def test_ctrl_c_stops_a_search_long_before_its_end():
    game = stubborn_game()
    search = Search(position_of(game.view()), deal_array(game.deal), 2_000_000)

    def interrupt():
        while search.positions < 100_000 and not over.wait(0.001):
            pass
        signal.raise_signal(signal.SIGINT)

    over, watcher = threading.Event(), threading.Thread(target=interrupt)
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            watcher.start()
            search.run()
    finally:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        over.set()
        watcher.join()
        signal.signal(signal.SIGINT, handler)
    assert search.positions < 2_000_000


def test_keys_with_equal_hashes_are_told_apart():
    by_hash = {}
    for key in np.random.default_rng(0).integers(2**62, size=(300_000, 5)):
        twin = by_hash.setdefault(store._hash_of(key), key)
        if twin is not key:
            break
    assert twin is not key
    nodes, entries = np.zeros(2, store.NODE), np.zeros(8, store.ENTRY)
    nodes["key"][1] = key
    store.enter_nodes(entries, nodes, 1, 2)
    assert store.is_stored(entries, nodes, key)
    assert not store.is_stored(entries, nodes, twin)


@pytest.mark.parametrize(
    ("budget", "error", "words"),
    [
        (0, ValueError, "at least 1"),
        (-5, ValueError, "at least 1"),
        (10**30, ValueError, "past the memory available"),
        (1e5, TypeError, "whole number"),
        (None, TypeError, "whole number"),
        (True, TypeError, "whole number"),
    ],
)
def test_a_bad_budget_is_refused(budget, error, words):
    with pytest.raises(error, match=words):
        solve(stubborn_game(), budget)


def test_all_workers_must_fit_in_memory(monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=10**9))
    assert check_budget(10**7, workers=1) == 10**7
    with pytest.raises(ValueError, match="8,196,721 positions for each of 2 workers"):
        check_budget(10**7, workers=2)


def test_no_memory_lifts_the_limit_of_the_table(monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=10**15))
    with pytest.raises(ValueError, match="from 1 to 1073741824"):
        check_budget(2**30 + 1)


def test_only_a_game_is_solved():
    for other in (Deal.numbered(10_000), stubborn_game().view(), 10_000):
        with pytest.raises(TypeError, match="takes a Game"):
            solve(other)
