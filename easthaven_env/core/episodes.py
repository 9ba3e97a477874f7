"""Many games stepped in one call: what an environment adds to the rules."""

import numpy as np

from easthaven_env.core.cardsets import CARDS
from easthaven_env.core.jit import compiled
from easthaven_env.core.moves import (
    ACTIONS,
    DEAL,
    NO_ACTION,
    NO_COLUMN,
    key_after,
    list_actions,
    move,
    play,
    set_up,
)
from easthaven_env.core.observing import (
    NO_STAGE,
    SHOWN,
    copy_observation,
    observe_again,
    write_hidden,
)
from easthaven_env.core.position import (
    POSITION,
    TAKE_BACK,
    Array,
    Position,
    Record,
    cards_face_down,
    cards_home,
    cards_unseen,
    is_won,
)
from easthaven_env.core.safety import safe_action
from easthaven_env.core.shuffle import random_below, shuffle_new_deal

NEXT_STEP, SAME_STEP, DISABLED = range(3)
TERMINATED, TRUNCATED, WON, ILLEGAL, FLAGS = range(5)
WIN_REWARD, HOME_REWARD, TURN_REWARD = 1.0, 0.01, 0.02

SETTINGS = np.dtype(
    [
        ("rules", np.int64),
        ("max_steps", np.int64),
        ("autoreset", np.int64),
        ("progress_reward", np.bool_),
        ("avoid_repeats", np.bool_),
        ("auto_foundation", np.bool_),
    ],
    align=True,
)
EPISODE = np.dtype(
    [
        ("position", POSITION),
        ("shown", SHOWN),
        ("generator", np.uint64, 1),
        ("allowed", np.int64, ACTIONS // 64 + 1),  # the last mask, as bits
        ("steps", np.int64),
        ("remembered", np.int32),  # how many keys its row of `history` holds
        ("unseen", np.int8),  # how many cards were unseen in those positions
        ("terminated", np.bool_),
        ("truncated", np.bool_),
        ("deal", np.int8, CARDS),
    ],
    align=True,
)
# Working room for one thread.
SCRATCH = np.dtype([("trial", POSITION, 1), ("actions", np.int16, ACTIONS)], align=True)


@compiled
def show(episode: Record, kept: Array, observation: Array) -> None:
    """`kept` is the game's last observation. A longer array than that is the open game's."""
    observe_again(episode.position, episode.shown, kept)
    copy_observation(kept, observation[: len(kept)])
    if len(observation) > len(kept):
        write_hidden(episode.position, episode.deal, observation[len(kept) :])


@compiled
def remember(episode: Record, history: Array) -> None:
    unseen = cards_unseen(episode.position)
    if unseen != episode.unseen:
        episode.unseen, episode.remembered = unseen, 0
    history[episode.remembered] = episode.position.key
    episode.remembered += 1


@compiled
def settled_key(position: Position, action: int, trials: Array) -> int:
    """The key after a move and its safe moves: a card taken back may go straight home again."""
    trials[0] = position
    trial = trials[0]
    while action != NO_ACTION and move(trial, action) == NO_COLUMN:
        action = safe_action(trial)
    return trial.key


@compiled
def is_repeat(
    episode: Record, history: Array, action: int, settings: Record, scratch: Record
) -> bool:
    key = key_after(episode.position, action)
    if settings.auto_foundation and settings.rules & TAKE_BACK and action != DEAL:
        key = settled_key(episode.position, action, scratch.trial)
    met = False
    for index in range(episode.remembered):
        met |= history[index] == key
    return met


@compiled
def write_mask(
    episode: Record, history: Array, settings: Record, scratch: Record, mask: Array
) -> None:
    mask[:] = 0
    episode.allowed[:] = 0
    episode.terminated = True
    for index in range(list_actions(episode.position, scratch.actions)):
        action = scratch.actions[index]
        if settings.avoid_repeats and is_repeat(episode, history, action, settings, scratch):
            continue
        mask[action] = 1
        episode.allowed[action >> 6] |= 1 << (action & 63)
        episode.terminated = False


@compiled
def settle(episode: Record, history: Array, settings: Record) -> None:
    """What follows a reset or a move."""
    while settings.auto_foundation:
        action = safe_action(episode.position)
        if action == NO_ACTION:
            break
        play(episode.position, episode.deal, action)
    if settings.avoid_repeats:
        remember(episode, history)


@compiled
def draw_deal(episode: Record, pool: Array) -> None:
    if len(pool) == 0:
        shuffle_new_deal(episode.generator, episode.deal)
        return
    drawn = random_below(episode.generator, len(pool))
    for slot in range(CARDS):
        episode.deal[slot] = pool[drawn, slot]


@compiled
def begin(episode: Record, history: Array, settings: Record) -> None:
    set_up(episode.position, episode.deal, settings.rules)
    episode.steps = episode.remembered = 0
    episode.truncated = False
    episode.shown.stage = NO_STAGE
    settle(episode, history, settings)


@compiled
def advance(episode: Record, history: Array, settings: Record, action: int) -> float:
    """Play an allowed action, and return its reward."""
    position = episode.position
    home = face_down = 0
    if settings.progress_reward:
        home, face_down = cards_home(position), cards_face_down(position)
    play(position, episode.deal, action)
    settle(episode, history, settings)
    reward = WIN_REWARD * is_won(position)
    if settings.progress_reward:
        reward += HOME_REWARD * (cards_home(position) - home)
        reward += TURN_REWARD * (face_down - cards_face_down(position))
    return reward


@compiled
def reset_games(
    episodes: Array,
    history: Array,
    kept: Array,
    all_settings: Array,
    pool: Array,
    scratches: Array,
    chosen: Array,
    draw: bool,
    observations: Array,
    masks: Array,
) -> None:
    """Start the chosen games, on the deals that they hold unless `draw`, and show all games."""
    settings = all_settings[0]
    for game, episode in enumerate(episodes):
        if chosen[game]:
            if draw:
                draw_deal(episode, pool)
            begin(episode, history[game], settings)
        write_mask(episode, history[game], settings, scratches[0], masks[game])
        show(episode, kept[game], observations[game])


@compiled
def step_games(
    episodes: Array,
    history: Array,
    kept: Array,
    all_settings: Array,
    pool: Array,
    scratches: Array,
    first: int,
    stop: int,
    actions: Array,
    observations: Array,
    masks: Array,
    rewards: Array,
    flags: Array,
    final_observations: Array,
    final_masks: Array,
) -> int:
    """Step the games `first` to `stop`. Returns the longest history, which may need room."""
    settings, scratch = all_settings[0], scratches[0]
    longest = 0
    for game in range(first, stop):
        episode, keys, action = episodes[game], history[game], actions[game]
        reward, illegal = 0.0, False
        if not (episode.terminated or episode.truncated):
            illegal = (episode.allowed[action >> 6] >> (action & 63)) & 1 == 0
            if not illegal:
                reward = advance(episode, keys, settings, action)
            episode.steps += 1
            episode.truncated = episode.steps >= settings.max_steps
        elif settings.autoreset == NEXT_STEP:
            draw_deal(episode, pool)
            begin(episode, keys, settings)
        else:
            illegal = True
        write_mask(episode, keys, settings, scratch, masks[game])

        rewards[game] = reward
        flags[TERMINATED, game] = episode.terminated
        flags[TRUNCATED, game] = episode.truncated
        flags[WON, game] = is_won(episode.position)
        flags[ILLEGAL, game] = illegal

        if settings.autoreset == SAME_STEP and (episode.terminated or episode.truncated):
            write_mask(episode, keys, settings, scratch, final_masks[game])
            show(episode, kept[game], final_observations[game])
            draw_deal(episode, pool)
            begin(episode, keys, settings)
            write_mask(episode, keys, settings, scratch, masks[game])
        show(episode, kept[game], observations[game])
        longest = max(longest, episode.remembered)
    return longest
