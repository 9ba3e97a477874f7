"""Playing through `act` and `Game` alone, as a check on the batched loop."""

from easthaven_agents.playing import Ending


def play_game(agent, game, seed=None):
    if hasattr(agent, "reset"):
        agent.reset(seed=seed)
    most = 1001 * (1 + game.view().undos_left + game.view().restarts_left) - 1
    while not game.over and len(game.actions) < most:
        if (action := agent.act(game.view())) is None:
            return Ending.RESIGNED
        game.play(action)
    return Ending.WON if game.won else Ending.STUCK if game.over else Ending.CAPPED


def is_obvious(move):
    return move.deals or move.to_foundation or move.turns_card
