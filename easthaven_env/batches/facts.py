"""The legal moves of a batch, and what a player notices about each. `Moves` explains the fields."""

import numpy as np

from easthaven_env.core.cardsets import (
    ACE,
    CHILDREN,
    KING,
    KINGS,
    NO_CARD,
    OPPOSITE_SUITS,
    PARENTS,
    RANK,
    SUIT,
    SUITS,
    card_of,
    contains,
    only,
    size_of,
)
from easthaven_env.core.jit import compiled
from easthaven_env.core.moves import (
    DEAL,
    FOUNDATION,
    NO_COLUMN,
    can_build_on,
    card_moved,
    is_next_home,
    key_after,
    target_of,
)
from easthaven_env.core.position import (
    COLUMNS,
    HOME,
    KINGS_ONLY,
    SINGLE_CARDS,
    Array,
    Position,
    Record,
    cards_on_top,
    column_of,
    empty_columns,
    is_card,
)


def _record(numbers: str, switches: str, wide: str = "") -> np.dtype:
    """Small, since each field is then copied out of all the records."""
    types = (wide, np.int64), (numbers, np.int8), (switches, np.bool_)
    return np.dtype([(name, kind) for names, kind in types for name in names.split()], align=True)


MOVE = _record(
    "card source target uncovers covers",
    "deals to_foundation turns_card empties_column",
    wide="game key",
)
FACTS = _record(
    "source_breaks target_obstacles low_cards_beneath spare_kings stuck_runs waiting_cards",
    "is_spare splits_run could_build blocks_twin can_dig_out "
    "then_goes_home then_builds then_fills_space then_takes_run then_clears_column",
)
# Working room: what one walk down the columns finds out.
SURVEY = np.dtype(
    [
        ("piles", np.int64, COLUMNS),  # each column's face-up cards, as a set
        ("breaks", np.int64, COLUMNS),
        ("run_feet", np.int64),  # the deepest card of each run that lies on top
        ("unbuilt", np.int64),  # the face-up cards that do not build on what they lie on
        ("deepest", np.int64),  # each column's first face-up card
        ("low_cards", np.int64),  # the next two that each foundation needs
        ("tops", np.int64),
        ("spaces", np.int64),
        ("spare_kings", np.int64),
    ],
    align=True,
)


@compiled
def describe_moves(states: Array, games: Array, actions: Array, moves: Array) -> None:
    for index, move in enumerate(moves):
        move.game = games[index]
        _describe(states[move.game].position, actions[index], move)


@compiled
def describe_actions(position: Position, actions: Array, moves: Array) -> None:
    for index, move in enumerate(moves):
        _describe(position, actions[index], move)


@compiled
def _describe(position: Position, action: int, move: Record) -> None:
    move.key, move.deals = key_after(position, action), action == DEAL
    move.card = move.uncovers = move.covers = NO_CARD
    move.source = move.target = NO_COLUMN
    move.to_foundation = move.turns_card = move.empties_column = False
    if move.deals:
        return
    move.card, target = card_moved(action), target_of(action)
    if target == FOUNDATION:
        move.to_foundation = True
    else:
        move.target = target
        move.covers = position.top[target] if is_card(position.top[target]) else NO_CARD
    beneath = position.beneath[move.card]
    if beneath == HOME:
        return
    move.source = column_of(position, beneath)
    if is_card(beneath):
        move.uncovers = beneath
    else:
        move.turns_card = position.face_down[move.source] > 0
        move.empties_column = not move.turns_card


@compiled
def write_facts(states: Array, moves: Array, surveys: Array, facts: Array) -> None:
    """Fill zeroed facts. A deal and a take-back have none but those of the whole table."""
    survey, surveyed = surveys[0], -1
    for index, move in enumerate(moves):
        position, noted = states[move.game].position, facts[index]
        if move.game != surveyed:
            _survey(position, survey)
            surveyed = move.game
        noted.spare_kings = survey.spare_kings
        if move.source == NO_COLUMN:
            continue
        noted.is_spare = _is_spare(position, move.card)
        parents = survey.tops & PARENTS[move.card]
        noted.could_build = parents != 0
        noted.waiting_cards = size_of(survey.unbuilt & CHILDREN[move.card])
        if move.covers != NO_CARD:
            noted.target_obstacles = position.face_down[move.target] + survey.breaks[move.target]
            twin_waits = survey.run_feet & CHILDREN[move.covers] & ~only(move.card) != 0
            is_built = not contains(survey.unbuilt, move.card)
            noted.blocks_twin = twin_waits and size_of(parents) == 1 and not is_built
        if move.uncovers != NO_CARD:
            _note_uncovered(position, survey, move, noted)


@compiled
def _survey(position: Position, survey: Record) -> None:
    survey.run_feet = survey.unbuilt = survey.deepest = survey.low_cards = free_kings = 0
    for column in range(COLUMNS):
        card = position.top[column]
        survey.piles[column] = survey.breaks[column] = 0
        if is_card(card):
            foot = _run_foot(position, card)
            survey.run_feet |= only(foot)
            free_kings += RANK[foot] == KING and not _is_settled(position, foot)
        while is_card(card):
            beneath = position.beneath[card]
            survey.piles[column] |= only(card)
            if not can_build_on(card, beneath):
                survey.unbuilt |= only(card)
                survey.deepest |= only(card) * (not is_card(beneath))
                survey.breaks[column] += is_card(beneath)
            card = beneath
    for suit in range(SUITS):
        reached = position.foundation[suit]
        for rank in range(reached + 1, min(reached + 2, KING) + 1):
            survey.low_cards |= only(card_of(suit, rank))
    survey.tops, survey.spaces = cards_on_top(position), empty_columns(position)
    survey.spare_kings = free_kings - survey.spaces


@compiled
def _note_uncovered(position: Position, survey: Record, move: Record, noted: Record) -> None:
    uncovered = move.uncovers
    noted.source_breaks = survey.breaks[move.source]
    noted.low_cards_beneath = size_of(_cards_from(position, uncovered) & survey.low_cards)
    follows_it_home = move.to_foundation and uncovered == move.card + 1
    noted.then_goes_home = is_next_home(position, uncovered) or follows_it_home
    noted.splits_run = can_build_on(move.card, uncovered)

    if not noted.splits_run:
        foot = _run_foot(position, uncovered)
        fills_space = not move.to_foundation and move.covers == NO_CARD
        tops = survey.tops
        if not fills_space:
            tops &= ~only(move.card if move.to_foundation else move.covers)
        noted.then_builds = tops & PARENTS[foot] != 0
        fits = contains(KINGS, foot) or not position.rules & KINGS_ONLY
        has_space = survey.spaces - fills_space > 0
        noted.then_fills_space = has_space and fits and not _is_settled(position, foot)
        noted.stuck_runs = _stuck_runs(position, uncovered, tops)
        noted.can_dig_out = noted.stuck_runs <= survey.spaces - fills_space
    # A run that changes parents covers as good a place as it opens.
    if not noted.splits_run or move.covers == NO_CARD:
        waiting = survey.run_feet & ~survey.piles[move.source] & CHILDREN[uncovered]
        noted.then_takes_run = waiting != 0
        noted.then_clears_column = waiting & survey.deepest != 0


@compiled
def _stuck_runs(position: Position, card: int, tops: int) -> int:
    """Of the runs from this card down, those with no top card to build on and no way home."""
    stuck = 0
    while is_card(card):
        foot = _run_foot(position, card)
        parents = tops & PARENTS[foot]
        if parents or foot != card or not is_next_home(position, card):
            stuck += parents == 0
            tops = tops & ~(parents & -parents) | only(card)  # it takes one place, and offers one
        card = position.beneath[foot]
    return stuck


@compiled
def _cards_from(position: Position, card: int) -> int:
    """A card and the face-up cards under it."""
    cards = 0
    while is_card(card):
        cards |= only(card)
        card = position.beneath[card]
    return cards


@compiled
def _run_foot(position: Position, card: int) -> int:
    """The deepest card of the run that ends in this one and moves as one."""
    while can_build_on(card, position.beneath[card]) and not position.rules & SINGLE_CARDS:
        card = position.beneath[card]
    return card


@compiled
def _is_settled(position: Position, card: int) -> bool:
    """Whether it lies on the bare table, so that an empty column is no use to it."""
    beneath = position.beneath[card]
    return not is_card(beneath) and position.face_down[column_of(position, beneath)] == 0


@compiled
def _is_spare(position: Position, card: int) -> bool:
    opposite = OPPOSITE_SUITS[SUIT[card]]
    lowest = min(position.foundation[opposite[0]], position.foundation[opposite[1]])
    return RANK[card] <= max(ACE + 1, lowest + 1)
