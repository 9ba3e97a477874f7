"""Many games stepped in one call: what an environment adds to the rules."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from easthaven_env.core.cardsets import CARDS, contains, first_of, only, without_first
from easthaven_env.core.chance import imagine_deal, random_below, shuffle_new_deal
from easthaven_env.core.history import GAME, is_repeat, remember
from easthaven_env.core.jit import compiled
from easthaven_env.core.moves import (
    ACTIONS,
    DEAL,
    NO_ACTION,
    TARGETS,
    action_of,
    card_moved,
    liftable_again,
    play,
    set_up,
    target_of,
    write_legal,
)
from easthaven_env.core.observing import (
    HIDDEN_SLOTS,
    NO_STAGE,
    SHOWN,
    copy_observation,
    observe_compact_again,
    observe_rich_again,
    write_hidden,
)
from easthaven_env.core.position import (
    POSITION,
    Array,
    Record,
    cards_face_down,
    cards_home,
    cards_unseen,
    is_won,
)
from easthaven_env.core.retry import RESTART, RETRY, UNDO, begin_line, can_go_back, go_back
from easthaven_env.core.safety import safe_action

NEXT_STEP, SAME_STEP, DISABLED = range(3)
TERMINATED, TRUNCATED, WON, ILLEGAL, FLAGS = range(5)
WIN_REWARD, HOME_REWARD, TURN_REWARD = 1.0, 0.01, 0.02
ANY_ROW, NO_ROW = -1, -2

SETTINGS = np.dtype(
    [
        ("rules", np.int64),
        ("max_steps", np.int64),
        ("autoreset", np.int64),
        ("retry", RETRY),  # as each episode begins
        ("progress_reward", np.bool_),
        ("avoid_repeats", np.bool_),
        ("auto_foundation", np.bool_),
    ],
    align=True,
)
EPISODE = np.dtype(
    [
        *GAME,
        ("terminated", np.bool_),
        ("truncated", np.bool_),
        ("deal", np.int8, CARDS),
        ("shown", SHOWN),
        ("generator", np.uint64, 1),
        ("in_reach", np.int64),  # the cards that are liftable
        ("allowed", np.int64, TARGETS),  # the last mask, as a set of cards for each target
    ],
    align=True,
)
# A position that an episode may start from.
START = np.dtype([("position", POSITION), ("known", np.uint8, CARDS)], align=True)
# Working room for one thread, with the settings: each array that a call takes costs it time.
SCRATCH = np.dtype(
    [
        ("settings", SETTINGS),
        ("trial", POSITION, 1),
        ("cards", np.int8, CARDS),
    ],
    align=True,
)
# An argument that is None leaves out the code that would use it, which is then never compiled:
RichSets = Array | None  # for the rich observation, each game's `Sets`
# For second chances, hidden cards or a pool of starts: each game's line starts, and that pool.
Extras = tuple[Array, Array] | None
LINE_STARTS, STARTS = range(2)


@compiled
def look(episode: Record, game: int, kept: Array, rich_sets: RichSets) -> None:
    """Bring the game's last observation, which is kept, up to date."""
    if rich_sets is None:
        observe_compact_again(episode.position, episode.shown, kept)
    else:
        observe_rich_again(episode.position, episode.shown, rich_sets[game], kept)


@compiled
def show(episode: Record, kept: Array, extras: Extras, observation: Array, mask: Array) -> None:
    """An observation that is longer than the kept one is the open or the retry game's."""
    copy_observation(kept, observation)
    _spread_bits(episode.allowed, mask)
    mask[DEAL] = _is_allowed(episode, DEAL)
    if extras is not None:
        more, retry = observation[len(kept) :], episode.retry
        if len(more) == HIDDEN_SLOTS:
            write_hidden(episode.position, episode.deal, 1, more)
        elif len(more):
            write_hidden(episode.position, retry.known, 0, more[:HIDDEN_SLOTS])
            more[HIDDEN_SLOTS], more[HIDDEN_SLOTS + 1] = retry.undos, retry.restarts
            mask[UNDO], mask[RESTART] = _is_allowed(episode, UNDO), _is_allowed(episode, RESTART)


def _in_vectors(context: Any, by_target: Any, mask: Any) -> Any:
    """A mask's byte for each card and target, in a few vector instructions and with no branch."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        def pointer_to(argument: int, length: int) -> Any:
            array = context.make_array(signature.args[argument])
            data = array(context, builder, arguments[argument]).data
            return builder.bitcast(data, ir.VectorType(ir.IntType(8), length).as_pointer())

        def vector(bits: int, values: Any) -> Any:
            return ir.VectorType(ir.IntType(bits), DEAL)(values.tolist())

        cards, targets = np.divmod(np.arange(DEAL), TARGETS)
        sets, bits = builder.load(pointer_to(0, 8 * TARGETS), align=8), vector(8, 1 << cards % 8)
        holders = builder.shuffle_vector(sets, sets, vector(32, 8 * targets + cards // 8))
        allowed = builder.icmp_unsigned("==", builder.and_(holders, bits), bits)
        builder.store(builder.zext(allowed, bits.type), pointer_to(1, DEAL), align=1)

    return types.void(by_target, mask), generate


_spread_bits: Any = intrinsic(_in_vectors)


@compiled
def _is_allowed(episode: Record, action: int) -> bool:
    return contains(episode.allowed[target_of(action)], card_moved(action))


@compiled
def _forbid_repeats(episode: Record, keys: Array, scratch: Record) -> None:
    targets, settles = 0, scratch.settings.auto_foundation
    for target in range(TARGETS):  # few have an action, as in `list_actions`
        targets |= (episode.allowed[target] != 0) << target
    while targets:
        target, targets = first_of(targets), without_first(targets)
        cards = episode.allowed[target]
        while cards:
            card, cards = first_of(cards), without_first(cards)
            repeats = is_repeat(episode, keys, action_of(card, target), settles, scratch.trial)
            episode.allowed[target] ^= only(card) * repeats


@compiled
def _forget(episode: Record) -> None:
    """What is kept from step to step, for a game that has come to a position by no move."""
    episode.shown.stage, episode.in_reach = NO_STAGE, 0


@compiled
def find_allowed(episode: Record, keys: Array, extras: Extras, scratch: Record) -> None:
    episode.in_reach = liftable_again(episode.position, episode.in_reach)
    write_legal(episode.position, episode.in_reach, episode.allowed)
    if scratch.settings.avoid_repeats:
        _forbid_repeats(episode, keys, scratch)
    if extras is not None:
        for action in UNDO, RESTART:
            allowed = only(card_moved(action)) * can_go_back(episode, action)
            episode.allowed[target_of(action)] |= allowed
    movable = 0
    for target in range(TARGETS):
        movable |= episode.allowed[target]
    episode.terminated = movable == 0


@compiled
def settle(episode: Record, keys: Array, settings: Record) -> None:
    """What follows a reset or a move."""
    while settings.auto_foundation:
        action = safe_action(episode.position)
        if action == NO_ACTION:
            break
        play(episode.position, episode.deal, action)
    if settings.avoid_repeats:
        remember(episode, keys)


@compiled
def lay_table(episode: Record, deals: Array, extras: Extras, row: int, scratch: Record) -> None:
    """Take a row, or ANY_ROW, of the pool that is not empty. If both are, shuffle."""
    episode.retry = scratch.settings.retry
    if extras is not None and len(extras[STARTS]):
        starts = extras[STARTS]
        start = starts[random_below(episode.generator, len(starts)) if row == ANY_ROW else row]
        episode.position = start.position
        for slot in range(CARDS):
            episode.retry.known[slot] = start.known[slot]
        imagine_deal(episode.generator, start.position, start.known, episode.deal, scratch.cards)
        return
    if len(deals):
        deal = deals[random_below(episode.generator, len(deals)) if row == ANY_ROW else row]
        for slot in range(CARDS):
            episode.deal[slot] = deal[slot]
    else:
        shuffle_new_deal(episode.generator, episode.deal)
    set_up(episode.position, episode.deal, scratch.settings.rules)


@compiled
def begin(
    episode: Record, game: int, keys: Array, deals: Array, extras: Extras, row: int, scratch: Record
) -> None:
    lay_table(episode, deals, extras, row, scratch)
    episode.steps = episode.met = 0
    episode.truncated = False
    _forget(episode)
    settle(episode, keys, scratch.settings)
    if extras is not None and len(extras[LINE_STARTS][game]):
        extras[LINE_STARTS][game, 0] = episode.position


@compiled
def advance(
    episode: Record, game: int, keys: Array, extras: Extras, settings: Record, action: int
) -> float:
    """Play an allowed action, and return its reward."""
    position = episode.position
    home = face_down = 0
    if settings.progress_reward:
        home, face_down = cards_home(position), cards_face_down(position)
    unseen = cards_unseen(position)
    if action < ACTIONS:
        play(position, episode.deal, action)
    elif extras is not None:
        go_back(episode, extras[LINE_STARTS][game], episode.deal, action, episode.generator)
        _forget(episode)
    settle(episode, keys, settings)
    if extras is not None and len(extras[LINE_STARTS][game]) and cards_unseen(position) < unseen:
        begin_line(episode, extras[LINE_STARTS][game])
    reward = WIN_REWARD * is_won(position)
    if settings.progress_reward:
        reward += HOME_REWARD * (cards_home(position) - home)
        reward += TURN_REWARD * (face_down - cards_face_down(position))
    return reward


@compiled
def step_games(
    episodes: Array,
    keys: Array,
    kept: Array,
    rich_sets: RichSets,
    deals: Array,
    extras: Extras,
    scratches: Array,
    first: int,
    stop: int,
    resets: bool,
    actions: Array,
    observations: Array,
    masks: Array,
    rewards: Array,
    flags: Array,
    final_observations: Array,
    final_masks: Array,
) -> int:
    """Step the games `first` to `stop`. Returns the longest history, which may need room.

    With `resets`, each game's action is instead the row of the pool that it starts anew from, or
    NO_ROW. A function of its own for that would take as long again to compile.
    """
    settings, scratch = scratches[0].settings, scratches[0]
    longest = 0
    for game in range(first, stop):
        episode, action = episodes[game], actions[game]
        reward, illegal = 0.0, False
        if resets:
            if action != NO_ROW:
                begin(episode, game, keys, deals, extras, action, scratch)
        elif not (episode.terminated or episode.truncated):
            illegal = not _is_allowed(episode, action)
            if not illegal:
                reward = advance(episode, game, keys, extras, settings, action)
            episode.steps += 1
            episode.truncated = episode.steps >= settings.max_steps
        elif settings.autoreset == NEXT_STEP:
            begin(episode, game, keys, deals, extras, ANY_ROW, scratch)
        else:
            illegal = True
        find_allowed(episode, keys, extras, scratch)

        rewards[game] = reward
        flags[TERMINATED, game] = episode.terminated
        flags[TRUNCATED, game] = episode.truncated
        flags[WON, game] = is_won(episode.position)
        flags[ILLEGAL, game] = illegal

        has_ended = episode.terminated or episode.truncated
        if has_ended and settings.autoreset == SAME_STEP and not resets:
            look(episode, game, kept[game], rich_sets)
            show(episode, kept[game], extras, final_observations[game], final_masks[game])
            begin(episode, game, keys, deals, extras, ANY_ROW, scratch)
            find_allowed(episode, keys, extras, scratch)
        longest = max(longest, episode.met)

    # In loops of their own: the processor stalls if it reads as a vector bytes that it just wrote.
    for game in range(first, stop):
        look(episodes[game], game, kept[game], rich_sets)
    for game in range(first, stop):
        show(episodes[game], kept[game], extras, observations[game], masks[game])
    return longest
