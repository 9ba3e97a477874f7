import json

import pytest

from easthaven_app.cli import main
from easthaven_env import Deal, Game
from easthaven_env.sources import play_and_tell


def run(capsys, *words):
    assert main(["solve", *map(str, words)]) == 0
    return capsys.readouterr().out


@pytest.mark.parametrize("rules", ["standard", "kings,take_back=true"])
def test_the_json_holds_a_line_that_wins(capsys, rules):
    answer = json.loads(run(capsys, 10002, "--rules", rules, "--json"))
    assert (answer["verdict"], answer["rules"]) == ("solved", rules)
    assert answer["cards"] == list(Deal.numbered(10002).cards)
    assert 0 < answer["positions"] <= answer["budget"] == 100_000
    game = Game(Deal(answer["cards"]), rules)
    assert [play_and_tell(game, action) for action in answer["actions"]] == answer["moves"]
    assert game.won


def test_it_prints_the_layout_and_the_line_in_words(capsys):
    moves = json.loads(run(capsys, 10002, "--json"))["moves"]
    _, layout, line = run(capsys, 10002).split("\n\n")
    assert Deal.parse(layout) == Deal.numbered(10002)
    verdict, *told = line.splitlines()
    assert verdict.startswith(f"Solved: a win in {len(moves)} moves")
    assert told == [f"{number:4}. {move}" for number, move in enumerate(moves, 1)]


def test_a_move_is_told_with_the_cards_that_it_shows():
    game = Game(Deal.pysol(1))
    assert [play_and_tell(game, action) for action in (8 * 24 + 3, 416, 8 * 39 + 7)] == [
        "QD from column 6 onto KS in column 4, turning AD",
        "deal from the stock: AS AH 3C 4C 5C TS QH",
        "AS to its foundation",
    ]


@pytest.mark.parametrize(
    ("words", "verdict"), [([10002, "--budget", 1], "undecided"), ([3], "impossible")]
)
def test_the_other_verdicts_exit_0_without_a_line(capsys, words, verdict):
    answer = json.loads(run(capsys, *words, "--json"))
    assert (answer["verdict"], answer["actions"]) == (verdict, [])
    assert run(capsys, *words).splitlines()[-1].startswith(verdict.title())


def test_it_reads_pysol_numbers_and_files(capsys, tmp_path):
    deal = Deal.pysol(123456)
    (tmp_path / "my deal.txt").write_text(str(deal), "utf-16", newline="\r\n")
    for spec in ("pysol:123456", tmp_path / "my deal.txt"):
        assert json.loads(run(capsys, spec, "--budget", 1, "--json"))["cards"] == list(deal.cards)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["-1"], "at least 0, not -1"),
        ([""], "the deal is empty"),
        (["9" * 5000], "at most 100 digits"),
        (["pysol:0"], "at least 1, not 0"),
        (["pysol:one"], "'one' is not a whole number"),
        (["absent.txt"], "cannot read 'absent.txt'"),
        (["."], "cannot read '.'"),
        (["typo.txt"], "typo.txt: line 3: unknown card 'KX'"),
        (["1", "--rules", "klondike"], "unknown rules preset"),
        (["1", "--budget", "0"], "--budget"),
    ],
)
def test_bad_input_gets_one_line(capsys, tmp_path, monkeypatch, words, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "typo.txt").write_text(str(Deal.pysol(1)).replace("KC", "KX"))
    assert main(["solve", *words]) == 2
    out, err = capsys.readouterr()
    assert not out and cause in err and len(err.splitlines()) == 1
