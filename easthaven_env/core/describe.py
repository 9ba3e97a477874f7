"""Plain facts about a position, in the shape that `View` hands to people."""

from easthaven_env.core.jit import compiled
from easthaven_env.core.moves import (
    DEAL,
    NO_COLUMN,
    card_moved,
    key_after,
    landing_place,
    list_actions,
)
from easthaven_env.core.position import HOME, Array, Position, column_of

MOVE_FACTS = 5


@compiled
def list_actions_ascending(position: Position, actions: Array) -> int:
    count = list_actions(position, actions)
    for end in range(1, count):
        at = end
        while at > 0 and actions[at - 1] > actions[at]:
            actions[at - 1], actions[at] = actions[at], actions[at - 1]
            at -= 1
    return count


@compiled
def describe_moves(position: Position, actions: Array, facts: Array) -> None:
    """For each action: itself, its key, its column, the place it leaves and the place it lands."""
    for index, action in enumerate(actions):
        source, leaving, landing = NO_COLUMN, HOME, HOME
        if action != DEAL:
            leaving = position.beneath[card_moved(action)]
            landing = landing_place(position, action)
            if leaving != HOME:
                source = column_of(position, leaving)
        facts[index, 0] = action
        facts[index, 1] = key_after(position, action)
        facts[index, 2] = source
        facts[index, 3] = leaving
        facts[index, 4] = landing
