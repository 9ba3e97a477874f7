"""What the outcomes of an afterstate are worth, and the luck of the one that came.

Afterstates of one position meet the same imagined cards, so that luck mostly cancels between them.
An outcome that leaves no stock is valued by a search to the end of the game, and any other by the
network.

The *luck* of new cards is the value of the position that came, less the average over those that
might have come. That is zero on average, however wrong the values are.
"""

import numpy as np

from easthaven_agents.engine.search import (
    NO_NODE,
    NODE,
    Tree,
    advance,
    afterstate_value,
    chance_of,
    search,
    static_value,
)
from easthaven_agents.engine.unwinding import applies_to
from easthaven_env.kernels import (
    COLUMNS,
    DEAL,
    ENDGAME,
    NO_ACTION,
    NO_COLUMN,
    PACK,
    POSITION,
    Array,
    Position,
    Record,
    cards_unknown,
    cards_unseen,
    compiled,
    count_outcomes,
    imagine_outcome,
    move,
    reveal,
    search_endgame,
    slots_due,
    stock_left,
)

# How often the planner wins a deal on which the search had to backtrack so many times.
WON_AFTER_BACKTRACKS = np.array([1.0, 0.91, 0.87, 0.84, 0.81, 0.73])
# A search this long misses about one win in 100 under `kings`, and one in 900 under `standard`.
ENDGAME_STEPS = 1000
REPLY_BUDGET = 100  # positions, for the search that follows an imagined outcome
REPLY_ENDINGS = 32  # imagined deals that value its line, if that is the last deal
MEAN_OF = 256  # outcomes, where an average has to be close
OWN_WEIGHT = 0.3  # of the network's opinion of an afterstate, against its mean over a few outcomes
_LUCK_STREAM = 0x1234_5678_9ABC_DEF0  # the outcomes that chose a line would flatter it

# Working room. Its pack's `seed` and `known` say which outcomes are imagined.
SAMPLER = np.dtype(
    [("pack", PACK), ("endgame", ENDGAME), ("outcome", POSITION), ("afterstate", NODE)], align=True
)


@compiled
def is_endgame(position: Position, known: Array) -> bool:
    """The last unknown card is known too: it is the one that is missing."""
    return cards_unknown(position, known) <= 1


@compiled
def empties_stock(afterstate: Record) -> bool:
    """Whether its outcomes can be searched to the end of the game."""
    dealt = COLUMNS if afterstate.turning == NO_COLUMN else 0
    return stock_left(afterstate.position) <= dealt and applies_to(afterstate.position)


@compiled
def _period(sampler: Record, afterstate: Record) -> int:
    """After so many outcomes the series repeats, having shown each once. 0 if it never does."""
    count = count_outcomes(afterstate.position, sampler.pack.known, afterstate.turning)
    repeats = afterstate.turning != NO_COLUMN or count == 1
    return count * (repeats and not empties_stock(afterstate))


@compiled
def _imagine(sampler: Record, afterstate: Record, number: int) -> None:
    """Make the sampler's outcome the one of this number. Outcomes are taken in order."""
    turning = afterstate.turning
    filled = NO_COLUMN if empties_stock(afterstate) else turning
    imagine_outcome(sampler.pack, afterstate.position, filled, number)
    sampler.outcome = afterstate.position
    reveal(sampler.outcome, sampler.pack.deal, turning)


@compiled
def _value_to_the_end(sampler: Record) -> float:
    found = search_endgame(sampler.endgame, sampler.outcome, sampler.pack.deal, ENDGAME_STEPS)
    return WON_AFTER_BACKTRACKS[min(found, len(WON_AFTER_BACKTRACKS) - 1)] if found >= 0 else 0.0


@compiled
def _value(tree: Tree, sampler: Record, afterstate: Record, number: int) -> float:
    _imagine(sampler, afterstate, number)
    if empties_stock(afterstate):
        return _value_to_the_end(sampler)
    return static_value(tree, sampler.outcome)


@compiled
def sample_values(
    tree: Tree, sampler: Record, afterstate: Record, values: Array, first: int
) -> int:
    """Value the outcomes from number `first` on. Returns the effort, in positions.

    The earlier ones are in `values` already. The tree's nodes stay as they are.
    """
    period, spent = _period(sampler, afterstate), 0
    sampler.pack.left = 0
    for number in range(first, len(values)):
        if 0 < period <= number:
            values[number] = values[number - period]
        else:
            values[number], spent = _value(tree, sampler, afterstate, number), spent + 1
    return spent


@compiled
def mean_value(tree: Tree, sampler: Record, afterstate: Record, values: Array) -> float:
    """Of as many outcomes as there is room for in `values`."""
    sample_values(tree, sampler, afterstate, values, 0)
    total = 0.0
    for value in values:
        total += value
    return total / len(values)


@compiled
def _sample_corrections(
    tree: Tree, samplers: Array, afterstate: Record, values: Array, first: int
) -> int:
    """Like `sample_values`, for what a search from each outcome finds beyond its static value.

    The tree has room for REPLY_BUDGET. The second sampler is for what follows that search's line.
    """
    sampler, inner, nodes = samplers[0], samplers[1], tree.nodes
    period, spent, known = _period(sampler, afterstate), 0, sampler.pack.known
    sampler.pack.left = 0
    for number in range(first, len(values)):
        if 0 < period <= number:
            values[number] = values[number - period]
            continue
        _imagine(sampler, afterstate, number)
        values[number], spent = 0.0, spent + 1
        if is_endgame(sampler.outcome, known):
            continue
        values[number] -= static_value(tree, sampler.outcome)
        best, used = search(tree, sampler.outcome, known, REPLY_BUDGET)
        spent += used
        if best == NO_NODE:
            continue
        if not empties_stock(nodes[best]):
            values[number] += chance_of(nodes[best].value)
            continue
        inner.pack.seed, inner.pack.left = sampler.pack.seed + number + 1, 0
        for ending in range(REPLY_ENDINGS):
            values[number] += _value(tree, inner, nodes[best], ending) / REPLY_ENDINGS
        spent += REPLY_ENDINGS
    return spent


@compiled
def sample_outcomes(
    tree: Tree, samplers: Array, afterstate: Record, values: Array, first: int, replies: bool
) -> int:
    """Either kind of sample. Each function that Python calls compiles the network anew."""
    if not replies:
        return sample_values(tree, samplers[0], afterstate, values, first)
    if empties_stock(afterstate):  # its outcomes were searched to the end already
        return len(values) - first
    return _sample_corrections(tree, samplers, afterstate, values, first)


# For batches


@compiled
def _take_up(sampler: Record, state: Record, stream: int) -> None:
    sampler.afterstate.position, sampler.afterstate.turning = state.position, NO_COLUMN
    sampler.pack.seed, sampler.pack.left = (state.position.key ^ stream) % 2**61, 0
    for slot, entry in enumerate(state.retry.known):
        sampler.pack.known[slot] = entry


@compiled
def write_estimates(tree: Tree, states: Array, budget: int, chances: Array) -> None:
    for row, state in enumerate(states):
        if budget == 0 or is_endgame(state.position, state.retry.known):
            chances[row] = static_value(tree, state.position)
        else:
            best, _ = search(tree, state.position, state.retry.known, budget)
            chances[row] = 0.0 if best == NO_NODE else chance_of(tree.nodes[best].value)


@compiled
def write_afterstate_estimates(
    tree: Tree, sampler: Record, states: Array, actions: Array, outcomes: int, chances: Array
) -> None:
    afterstate = sampler.afterstate
    for row, action in enumerate(actions):
        _take_up(sampler, states[row], 0)
        if action != DEAL:
            advance(afterstate, action)
            if afterstate.turning == NO_COLUMN:
                chances[row] = np.nan
                continue
        count, weight = outcomes, OWN_WEIGHT if outcomes else 1.0
        for slot in range(*slots_due(afterstate.position, afterstate.turning)):
            if sampler.pack.known[slot]:  # the network cannot be told of that
                count, weight = MEAN_OF, 0.0
        count = min(count, _period(sampler, afterstate) or count)
        chances[row] = weight * afterstate_value(tree, afterstate)
        for number in range(count):
            _imagine(sampler, afterstate, number)
            chances[row] += (1 - weight) * static_value(tree, sampler.outcome) / count


@compiled
def write_luck(
    tree: Tree, sampler: Record, before: Array, actions: Array, after: Array, luck: Array
) -> None:
    """Fill zeroed luck, for states before and after the actions."""
    afterstate = sampler.afterstate
    for row, action in enumerate(actions):
        came = after[row].position
        if action == NO_ACTION or cards_unseen(came) == cards_unseen(before[row].position):
            continue
        _take_up(sampler, before[row], _LUCK_STREAM)
        if action != DEAL:
            afterstate.turning = move(afterstate.position, action)
        if count_outcomes(afterstate.position, sampler.pack.known, afterstate.turning) == 1:
            continue
        count = _period(sampler, afterstate) or MEAN_OF
        for number in range(count):
            luck[row] -= _value(tree, sampler, afterstate, number) / count
        if not empties_stock(afterstate):
            luck[row] += static_value(tree, came)
            continue
        sampler.outcome, sampler.pack.left = came, 0
        for number in range(count):
            imagine_outcome(sampler.pack, came, NO_COLUMN, number)
            luck[row] += _value_to_the_end(sampler) / count
