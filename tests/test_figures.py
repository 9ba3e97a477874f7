"""Each measured figure stands once, and the README and the model cards repeat it exactly."""

import re
import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest

ROOT = Path(__file__).parents[1]
figures = SimpleNamespace(**runpy.run_path(str(ROOT / "benchmarks/figures.py")))
STORED = figures.stored()
PAGES = {page.name: page.read_text(encoding="utf-8") for page in ROOT.glob("docs/*.md")}
README = (ROOT / "README.md").read_text(encoding="utf-8")


def cell(table, row, column):
    head, *rows = STORED[table]["cells"]
    return next(each for each in rows if each[0] == f"`{row}`")[head.index(column)]


@pytest.mark.parametrize("page", PAGES)
def test_a_pages_tables_are_those_that_were_measured(page):
    assert PAGES[page] == figures.filled(PAGES[page], STORED), "run benchmarks/figures.py"


def test_every_table_was_measured_and_stands_once():
    asked = [block[2] for page in PAGES.values() for block in figures.BLOCK.finditer(page)]
    shown = [name for start in asked for name in figures.named(start, STORED)]
    assert sorted(shown) == sorted(STORED) == sorted(figures.MEASURES)


def test_the_readmes_headline_figures_are_those():
    rows = re.findall(r"^\| `(\w+)`.* \| no \| (.*) \| (.*) \|$", README, re.M)
    assert rows == [
        (name, *(cell("win-rates/standard", name, column) for column in ("wins, %", "ms a game")))
        for name in ("random", "greedy", "heuristic", "ppo", "planner")
    ]
    assert f"| yes | {cell('ceiling/standard', 'standard', 'winnable, %')} |" in README
    restarted = figures.numbers_in(cell("second-chances/standard", "planner", "1 restart"))
    assert "the planner to {}% ({} to {},".format(*restarted) in README


@pytest.mark.parametrize("rules", ["standard", "kings"])
@pytest.mark.parametrize("agent", ["ppo", "planner"])
def test_a_model_cards_win_rate_is_that(agent, rules):
    card = (ROOT / f"agents/weights/{agent}-{rules}.md").read_text(encoding="utf-8")
    wins = figures.numbers_in(cell(f"win-rates/{rules}", agent, "wins, %"))
    assert "| win rate | {}% (95% interval {} to {}),".format(*wins) in card
