"""A person's stored games, move by move, for `analyse`."""

from easthaven_app.human import played_games
from easthaven_app.web.record import UNAIDED_NAME, is_rated
from easthaven_app.web.store import Event, Status, Store, StoredGame
from easthaven_env import Deal, Game, Rules
from easthaven_evaluation.internal import PlayedGame, PlayedGames


def stored_games(rules: Rules) -> PlayedGames:
    """The games of the person's record, in which a game with any help is lost."""
    deals = {*played_games(rules)[0]}
    with Store().transaction() as games:
        counted = [game for game in games.all() if is_rated(game) and game.deal in deals]
        return PlayedGames(UNAIDED_NAME, [as_played(game, games.events(game)) for game in counted])


def as_played(stored: StoredGame, events: list[Event]) -> PlayedGame:
    """It ends where Undo first hid a card again, since the person knew more from then on."""
    game, helped = Game(Deal.numbered(stored.deal), stored.rules), bool(stored.first_help)
    turns, undone = list[tuple[int, ...]](), list[tuple[int, ...]]()
    for event in events:
        if event.kind == "undo":
            seen, actions = game.view().unseen, game.actions
            undone.append(turns.pop())
            for _ in undone[-1]:
                game.undo()
            if game.view().unseen != seen:
                return PlayedGame(stored.deal, actions, finished=False, helped=True)
        else:
            turns.append(undone.pop() if event.kind == "redo" else event.actions)
            for action in turns[-1]:
                game.play(action)
    return PlayedGame(stored.deal, game.actions, stored.status != Status.PLAYING, helped)
