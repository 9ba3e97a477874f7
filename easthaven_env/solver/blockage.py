"""Proves a loss early, by showing that even the relaxed game of relaxation.py cannot be won.

Suppose that a real line wins. The relaxed game follows it as long as the same cards fill the
space, so each filler is tried. It also makes whatever claim comes first, and falls behind the
real line only if a claim which that line does not make gets in the way of a move. So after a
loss, each claim that got in the way is barred in turn, and the game is played again. One series
of such bars agrees with the real line, and ends in a win. If every series loses, no line wins.
"""

import numpy as np

from easthaven_env.core.cardsets import ALL_CARDS, CARDS, NO_CARD, first_of, only, without_first
from easthaven_env.core.jit import compiled
from easthaven_env.core.moves import NO_COLUMN
from easthaven_env.core.position import (
    DEAL_WITH_GAPS,
    KINGS_ONLY,
    SINGLE_CARDS,
    TAKE_BACK,
    Array,
    Position,
    Record,
    keeps_to,
)
from easthaven_env.solver.relaxation import (
    CLAIMS,
    LEAVES_FIRST,
    RELAXED_GAME,
    column_pinning,
    deal_round,
    fill_space,
    is_alone,
    lay_out,
    play_round,
)

HOLDS_FOR = SINGLE_CARDS | KINGS_ONLY | DEAL_WITH_GAPS | TAKE_BACK
# A proof that needs more room than this is given up.
MOST_GAMES = 12
MOST_ATTEMPTS = 128

PROOF = np.dtype(
    [
        ("rounds", np.int64),  # how many rounds of relaxed games the last proof played
        ("start", RELAXED_GAME),
        ("games", RELAXED_GAME, MOST_GAMES),  # each follows the last by filling its space
        ("conflicts", np.int64, CLAIMS),
        # For each attempt still to make: the claims that it bars, and those that it takes the
        # real line to make, since other attempts bar them.
        ("barred", np.int64, (MOST_ATTEMPTS, CLAIMS)),
        ("agreed", np.int64, (MOST_ATTEMPTS, CLAIMS)),
    ],
    align=True,
)


@compiled
def _is_past_proving(game: Record) -> bool:
    """With two spaces, or a card taken back into one, the relaxed game nearly always wins."""
    spare = game.spaces if game.rules & TAKE_BACK else without_first(game.spaces)
    return game.home == ALL_CARDS or spare != 0


@compiled
def _every_filling_loses(proof: Record, barred: Array, deal: Array, effort: int) -> bool:
    games, depth, is_played = proof.games, 0, False
    games[0] = proof.start
    space = NO_COLUMN  # the one that the newest game has just filled
    while depth >= 0:
        if not is_played:
            proof.rounds += 1
            play_round(games[depth], barred, proof.conflicts)
            if proof.rounds > effort or _is_past_proving(games[depth]):
                return False
            # A filler that left again cost nothing, so no other filler can do better.
            if space != NO_COLUMN and games[depth].pinned[space] == NO_CARD:
                games[depth - 1] = games[depth]
                depth -= 1
        game, space, is_played = games[depth], NO_COLUMN, True
        if game.fillers:
            card = first_of(game.fillers)
            game.fillers = without_first(game.fillers)
            if is_alone(game, card):
                # Changing columns matters only if one is dealt onto, and could go on for ever.
                if game.slot + min(column_pinning(game, card), first_of(game.spaces)) < CARDS:
                    return False
                continue
            depth += 1
            if depth == MOST_GAMES:
                return False
            games[depth] = game
            space, is_played = first_of(game.spaces), False
            fill_space(games[depth], space, card)
        elif game.slot < CARDS:
            deal_round(game, deal)
            is_played = False
        else:
            depth -= 1
    return True


@compiled
def is_blocked(proof: Record, position: Position, deal: Array, effort: int) -> bool:
    """True proves the position lost; False proves nothing. `effort` is the most rounds to play."""
    proof.rounds = 0
    if not keeps_to(position, HOLDS_FOR):
        return False
    lay_out(proof.start, position, deal)
    barred, agreed = proof.barred, proof.agreed
    for kind in range(CLAIMS):  # a card that lies on its parent already has made its claims
        barred[0, kind], agreed[0, kind] = 0, proof.start.in_runs * (kind != LEAVES_FIRST)
    last = 0
    while last >= 0:
        proof.conflicts[:] = 0
        if not _every_filling_loses(proof, barred[last], deal, effort):
            return False
        for kind in range(CLAIMS):
            claims = proof.conflicts[kind] & ~agreed[last, kind] & ~barred[last, kind]
            while claims:
                if last + 1 == MOST_ATTEMPTS:
                    return False
                for each in range(CLAIMS):
                    barred[last + 1, each] = barred[last, each]
                    agreed[last + 1, each] = agreed[last, each]
                barred[last, kind] |= only(first_of(claims))
                agreed[last + 1, kind] |= only(first_of(claims))
                last += 1
                claims = without_first(claims)
        last -= 1  # in which every claim is agreed, as in the attempt that has just lost
    return True
