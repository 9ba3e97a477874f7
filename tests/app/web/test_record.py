"""Which games count, and how. The first Normal deal of each test is the winnable one."""

import pytest
from table_games import DEAL, WINNABLE, game_after, quiet_move, winning_line

from easthaven_app.cli import main
from easthaven_app.web import coach
from easthaven_app.web.record import counted_games, wins_by_row
from easthaven_app.web.store import Store
from easthaven_env import Rules
from easthaven_evaluation import evaluate
from easthaven_evaluation.analysis.games import Course, read_log
from easthaven_evaluation.statistics import wilson_interval


@pytest.fixture
def scores(tmp_path):
    def read(rules="standard"):
        counted = counted_games(Store(tmp_path).read_all(), Rules.parse(rules))
        deals = [game.deal for game in counted]
        return list(zip(deals, *wins_by_row(counted).values(), strict=True))

    return read


def test_a_game_counts_once_it_has_ended(tab, scores):
    tab.start(level="normal")
    tab.play(winning_line()[:5])
    assert scores() == []
    tab.play(winning_line()[5:])
    assert scores() == [(WINNABLE, True, True)]
    assert scores("kings") == []


@pytest.mark.parametrize("kind", ["hint", "watch", "undo"])
def test_the_first_help_loses_the_game_for_the_headline_alone(tab, scores, kind):
    tab.start(level="normal")
    if kind == "hint":
        tab.ask("hint")
    elif kind == "watch":
        tab.ask("replay", line="agent", agent="greedy", step=0)
    else:
        assert tab.play([DEAL])["undo_is_help"]
        tab.ask("undo")
    assert scores() == [(WINNABLE, False, False)]
    assert tab.play(winning_line())["first_help"] == kind
    assert scores() == [(WINNABLE, False, True)]


def test_an_undo_that_hides_no_card_and_watching_afterwards_are_no_help(tab, scores):
    line = winning_line()
    steps = next(steps for steps in range(50) if quiet_move(game_after(line[:steps]).view()))
    tab.start(level="normal")
    tab.play([*line[:steps], quiet_move(game_after(line[:steps]).view()).action])
    tab.ask("undo")
    tab.play(line[steps:])
    tab.ask("replay", line="agent", agent="greedy", step=0)
    assert scores() == [(WINNABLE, True, True)]


@pytest.mark.parametrize("leaving", ["give-up", "restart", "new"])
def test_an_abandoned_game_stays_lost_though_its_deal_is_won_later(tab, scores, leaving):
    first = tab.start(level="normal")["id"]
    tab.ask(leaving, replaces=first, level="easy", rules="standard")
    tab.ask("restart", replaces=tab.game["id"], game=first)
    assert tab.play(winning_line())["status"] == "won"
    assert scores() == [(WINNABLE, False, False)]


def test_chosen_deals_and_deals_seen_under_any_rules_do_not_count(tab, scores):
    tab.start(WINNABLE, "kings")
    for level in "normal", "easy", "hard":
        tab.start(level=level)
    tab.start(10_500)
    tab.ask("give-up")
    assert scores() == scores("kings") == []


def test_the_page_sets_the_person_beside_the_agents_on_the_same_deals(tab):
    tab.start(level="normal")
    tab.ask("clock", seconds=75)
    moves = tab.play(winning_line())["moves"]
    for _ in range(4):
        tab.start(level="normal")
    record = tab.ask("record", rules="standard")
    assert record["rows"][0] == {
        "name": "you",
        "wins": 1,
        "games": 4,
        "interval": list(wilson_interval(1, 4)),
    }
    totals = record["totals"]
    assert (totals["played"], totals["won"]) == (4, 1)
    assert (totals["best_seconds"], totals["fewest_moves"]) == (75, moves)
    [scored] = evaluate(["heuristic"], range(10_002, 10_006), budget=None).to_dict()["agents"]
    assert tab.ask("standing", agent="heuristic", rules="standard").items() <= scored.items()


def test_agents_get_as_many_second_chances_as_the_person_used(tab, monkeypatch):
    line, asked, open_player = winning_line(), [], coach.open_player

    def watched(agent, *rest, **options):
        asked.append(agent.options)
        return open_player(agent, *rest, **options)

    monkeypatch.setattr(coach, "open_player", watched)
    steps = next(steps for steps in range(50) if quiet_move(game_after(line[:steps]).view()))
    first = tab.start(level="normal")["id"]
    tab.play([*line[:steps], quiet_move(game_after(line[:steps]).view()).action])
    tab.ask("undo")
    tab.play([DEAL])
    tab.ask("undo")
    assert tab.ask("record", rules="standard")["restarted"] is None
    tab.ask("restart", replaces=first)
    tab.play(line)
    record = tab.ask("record", rules="standard")
    assert [row["wins"] for row in [*record["rows"], record["restarted"]]] == [0, 0, 1]
    for allow, restarts in ("undos", 0), ("restarts", 1):
        [scored] = evaluate([f"greedy:undos=1,restarts={restarts}"], [WINNABLE], budget=None).agents
        told = tab.ask("standing", agent="greedy", rules="standard", allow=allow)
        assert (told["wins"], told["games"]) == (scored.won.sum(), 1)
        assert asked.pop() == {"undos": 1, "restarts": restarts}


def test_the_export_reads_back(tab, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("EASTHAVEN_DATA", str(tmp_path))
    log = tmp_path / "mine.csv"
    assert main(["play", "--export", str(log)]) == 2 and "no game" in capsys.readouterr().err
    first = tab.start(WINNABLE)["id"]
    tab.play([DEAL])
    tab.ask("undo")
    tab.ask("redo")
    tab.ask("restart", replaces=first)
    tab.play(winning_line())
    tab.start(10_003)
    tab.start(10_004)
    tab.play([DEAL])
    assert main(["play", "--export", str(Store(tmp_path).path)]) == 2
    (alias := tmp_path / "alias").hardlink_to(Store(tmp_path).path)  # as GAMES.sqlite3 is on macOS
    assert main(["play", "--export", str(alias)]) == 2
    assert main(["play", "--export", str(log)]) == 0
    assert log.read_text() == tab.ask("export", rules="standard")["log"]
    assert log.read_text().startswith('player,deal,moves\nyou,10002,"deal, undo, deal, restart, ')
    read = read_log(log, Rules(), skip_illegal=False).games
    courses = [Course(game, "standard") for game in read]
    assert [game.deal for game in read] == [WINNABLE, 10_003]
    assert [(c.game.won, c.undos, c.restarts) for c in courses] == [(True, 1, 1), (False, 0, 0)]


def test_a_retry_from_partway_sets_no_best_time(tab):
    first = tab.start(WINNABLE)["id"]
    tab.play(winning_line()[:20])
    tab.ask("restart", replaces=first, keep=19)
    tab.play(winning_line()[19:])
    totals = tab.ask("record", rules="standard")["totals"]
    assert (totals["won"], totals["best_seconds"]) == (1, None)
