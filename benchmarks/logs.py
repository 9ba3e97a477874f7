"""What does `analyse --games` cost? It writes a log of a model's games, and times its analysis."""

import argparse
import json
import time
from pathlib import Path

from easthaven_env import UNDO, Deal, Game, Rules
from easthaven_evaluation import analyse
from easthaven_evaluation.analysis import analysis
from easthaven_evaluation.analysis.games import PlayedGame, log_file
from easthaven_evaluation.runs import open_player

PLAYERS = ("heuristic:slip=0.05", "heuristic:slip=0.05,undos=3", "heuristic:slip=0.05,restarts=1")
FULL_SIZE = 1000


def logged(name: str, deal: int, actions: list[int]) -> PlayedGame:
    """An agent's undo is a whole line, and a log's is one move."""
    game, path, moves = Game(Deal.numbered(deal), undos=3, restarts=1), list[int](), list[int]()
    path.append(game.view().key)
    for action in actions:
        game.play(action)
        if action == UNDO:
            keep = path.index(game.view().key) + 1
            path, moves = path[:keep], moves + [UNDO] * (len(path) - keep)
        else:
            path, moves = [*path, game.view().key], [*moves, action]
    return PlayedGame(deal, moves, name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log", type=Path, help="the file to write")
    parser.add_argument("--games", type=int, default=FULL_SIZE, help="fewer get as few rollouts")
    args, games = parser.parse_args(), []
    for first, name in enumerate(PLAYERS):
        deals = range(first, args.games, len(PLAYERS))
        with open_player(name, Rules()) as player:
            lines = player.play(deals, "on deal", deals)
        games += [logged(name, deal, line) for deal, (_, line) in zip(deals, lines, strict=True)]
    args.log.write_text(log_file(games, Rules()), encoding="utf-8")
    analysis.ROLLOUTS_IN_ALL = analysis.ROLLOUTS_IN_ALL * args.games // FULL_SIZE
    began = time.process_time()
    summary = analyse(games=args.log).to_dict()
    figures = {key: summary[key] for key in ("games", "decisions", "undos", "restarts")}
    print(json.dumps(figures | {"cpu_seconds": time.process_time() - began}))


if __name__ == "__main__":
    main()
