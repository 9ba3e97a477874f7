"""What the planner, `advise` and `analyse` make of fixed positions. `pins.json` keeps the answers.

Run this file to write them anew, which is right only when a player is meant to change.
"""

import json
from pathlib import Path

from easthaven_agents import make_agent
from easthaven_env import Deal, Game
from easthaven_evaluation import advise, analyse

FILE = Path(__file__).parents[1] / "fixtures/pins.json"
PLAYERS = [
    ("planner", "standard", 24),
    ("planner", "kings", 8),
    ("planner:effort=300", "standard", 8),
    ("planner:effort=300", "single", 4),
    ("planner:effort=high", "standard", 2),
]
ADVISED = {"standard": 12, "kings": 4}
ANALYSED = [("heuristic", "standard", 12), ("heuristic", "kings", 4)]


def played(name, rules, number):
    agent, game = make_agent(name, rules), Game(Deal.numbered(number), rules)
    while not game.over and (action := agent.act(game.view())) is not None:
        game.play(action)
    return game


def planners_games(name, rules, count):
    return [[*played(name, rules, 20_000 + index).actions] for index in range(count)]


def positions(rules, deals):
    """Each that follows a new card, in the heuristic's games."""
    for number in deals:
        game, unseen = Game(Deal.numbered(number), rules), None
        for action in played("heuristic", rules, number).actions:
            if game.view().unseen != unseen:
                unseen = game.view().unseen
                yield game.view()
            game.play(action)


def advice(rules, count):
    answers = [advise(view, "low") for view in positions(rules, range(21_000, 21_000 + count))]
    return [
        {"certain": each.certain, "lines": [[line.actions, line.chance] for line in each.lines]}
        for each in answers
    ]


def analysis(name, rules, count):
    summary = analyse(name, range(22_000, 22_000 + count), rules, worst=1).to_dict()
    return {
        "wins": summary["wins"],
        "decisions": summary["decisions"],
        "points": summary["points_lost"],
        "kinds": {kind["kind"]: [kind["decisions"], kind["points"]] for kind in summary["kinds"]},
        "worst": [[each["deal"], each["step"], each["better"]] for each in summary["worst"]],
    }


if __name__ == "__main__":
    pins = {
        "planner": [planners_games(*player) for player in PLAYERS],
        "advice": {rules: advice(rules, games) for rules, games in ADVISED.items()},
        "analysis": [analysis(*each) for each in ANALYSED],
    }
    FILE.write_text(json.dumps(pins, separators=(",", ":")) + "\n")
