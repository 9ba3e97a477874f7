import json
import subprocess
import sys

import pytest
from long_runs import untimed

from easthaven_app.cli import main
from easthaven_app.web.store import FOLDER_VARIABLE, Status, Store
from easthaven_evaluation import ImpossibleWinError, evaluate, study

SMALL = ["--deals", "10000:10010", "--budget", "2000", "--workers", "1"]
DEALS = range(10_000, 10_010)


def test_json_is_what_evaluate_gives_with_rows_named_as_typed(capsys):
    agents = ["heuristic:slip=0.10", "random", "random"]
    flags = ["--rules", "kings,take_back=true", "--seed", "3", "--json"]
    assert main(["compare", agents[0], *SMALL, *agents[1:], *flags]) == 0
    summary = json.loads(capsys.readouterr().out)
    expected = evaluate(agents, DEALS, "kings,take_back=true", budget=2000, seed=3)
    assert untimed(summary) == untimed(expected.to_dict())
    assert [row["name"] for row in summary["agents"]] == agents


def test_the_default_table_needs_no_torch():
    script = (
        "import sys; sys.modules['torch'] = None; from easthaven_app.cli import main;"
        f"sys.exit(main(['compare', *{SMALL}]))"
    )
    done = subprocess.run([sys.executable, "-P", "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    lines = done.stdout.splitlines()
    names = [line.split()[0] for line in lines[3:8]]
    assert names == ["random", "greedy", "heuristic", "ppo", "planner"]
    assert lines[9].startswith("Ceiling") and "hindsight" not in done.stdout
    assert lines[12].startswith("Paired differences") and lines[-1].startswith("ppo - planner")


def test_help_loads_no_heavy_library():
    script = (
        "import sys; from easthaven_app.cli import main;"
        "[main([*words, '--help']) for words in ([], ['compare'], ['study'])];"
        "assert not {'numpy', 'numba'} & set(sys.modules)"
    )
    done = subprocess.run([sys.executable, "-P", "-c", script], capture_output=True, text=True)
    assert done.returncode == 0 and "--hindsight" in done.stdout, done.stderr


def test_study_prints_what_its_function_gives(capsys):
    expected = study(DEALS, "single", budget=2000)
    assert main(["study", *SMALL, "--rules", "single", "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == expected.to_dict()
    assert main(["study", *SMALL, "--rules", "single"]) == 0
    assert capsys.readouterr().out == f"{expected}\n"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("compare nobody", "unknown agent 'nobody'"),
        ("compare missing.py:Mine", "no file 'missing.py'"),
        ("compare greedy:depth=2 --workers 1", "unknown option 'depth'"),
        ("compare --rules spider", "unknown rules preset 'spider'"),
        ("compare --deals 0", "empty"),
        ("compare --deals 9:3", "reversed"),
        ("compare --deals 10000001", "at most 10,000,000"),
        ("compare --budget 0", "at least 1"),
        ("compare --budget 1000000000000000", "past the memory available"),
        ("compare --workers 0", "at least 1"),
        ("compare --workers 5000", "from 1 to 1024"),
        ("compare --timeout 0", "above 0"),
        ("compare --human --deals 5", "not allowed with"),
        ("compare --out=", "empty"),
        ("study --budget 1000000000000000", "past the memory available"),
        ("study --rules groups=many", "unknown groups"),
        (f"study --out {__file__}", "is a file"),
        ("report nowhere", "holds no run"),
        ("compare --json --format csv", "not allowed with"),
        ("studdy", "invalid choice"),
    ],
)
def test_bad_input_is_one_line_and_status_2(line, cause, capsys):
    assert main(line.split(" ", 2) if __file__ in line else line.split()) == 2
    out, err = capsys.readouterr()
    assert not out and len(err.splitlines()) == 1 and cause in err


def test_a_value_error_of_our_own_is_not_called_bad_input(monkeypatch):
    monkeypatch.setattr("easthaven_evaluation.tables.heading", lambda summary: int("x"))
    with pytest.raises(ValueError, match="invalid literal"):  # a traceback, and status 1
        main(["study", *SMALL])


def test_a_users_fault_is_one_line_with_agent_deal_and_step(tmp_path, monkeypatch, capsys):
    (tmp_path / "mine.py").write_text("class Mine:\n    def act(self, view): return {}['move']")
    monkeypatch.chdir(tmp_path)
    assert main(["compare", "mine.py:Mine", *SMALL]) == 2
    assert capsys.readouterr() == (
        "",
        "easthaven: error: agent 'mine.py:Mine' on deal 10000 failed at step 1: "
        "KeyError: 'move' (mine.py, line 2)\n",
    )


@pytest.fixture
def played(tmp_path, monkeypatch):
    monkeypatch.setenv(FOLDER_VARIABLE, str(tmp_path / "data"))

    def store(deal, status, level="normal", first_help=None):
        with Store().transaction() as games:
            game = games.add(deal, "standard", level)
            game.status, game.first_help, game.moves, game.seconds = status, first_help, 90, 300
            games.save(game)

    return store


def test_a_persons_record_stands_beside_agents_on_the_same_deals(played, tmp_path, capsys):
    found = study(DEALS, budget=2000)
    solved = [
        deal for deal, verdict in zip(DEALS, found.verdicts, strict=True) if verdict == "solved"
    ]
    played(solved[0], Status.WON)
    played(solved[1], Status.WON, first_help="hint")
    played(solved[2], Status.ABANDONED)
    played(solved[3], Status.WON, level="easy")
    words = ["compare", "greedy", "--human", "--workers", "1", "--budget", "2000"]

    assert main([*words, "--json", "--out", str(tmp_path / "out")]) == 0
    summary = json.loads(capsys.readouterr().out)
    greedy, unaided, assisted = summary["agents"]
    assert summary["deal_numbers"] == solved[:3] and greedy["games"] == 3
    assert (unaided["name"], unaided["wins"], unaided["games"]) == ("you", 1, 3)
    assert (assisted["wins"], assisted["ms_per_game"], assisted["stuck"]) == (2, 300_000, None)
    assert "you, with help" in (tmp_path / "out" / "report.html").read_text()

    assert main(["report", str(tmp_path / "out"), "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == summary
    played(solved[4], Status.WON)
    assert main([*words, "--out", str(tmp_path / "out")]) == 2
    assert "after 3 games, and you have played 1 more since" in capsys.readouterr().err

    played(DEALS[found.verdicts.tolist().index("impossible")], Status.WON)
    with pytest.raises(ImpossibleWinError, match="'you' won deal"):
        main(words)


def test_without_a_record_the_message_says_how_to_get_one(played, capsys):
    assert main(["compare", "greedy", "--human"]) == 2
    assert "easthaven play" in capsys.readouterr().err
