"""Many games stepped in one call: what an environment adds to the rules."""

import numpy as np

from easthaven_env.core.cardsets import CARDS
from easthaven_env.core.chance import imagine_deal, random_below, shuffle_new_deal
from easthaven_env.core.history import GAME, is_repeat, remember
from easthaven_env.core.jit import compiled, int64
from easthaven_env.core.moves import ACTIONS, NO_ACTION, list_actions, play, set_up
from easthaven_env.core.observing import (
    HIDDEN_SLOTS,
    NO_STAGE,
    SHOWN,
    copy_observation,
    observe_again,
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
from easthaven_env.core.retry import ALL_ACTIONS, RETRY, UNDO, begin_line, can_go_back, go_back
from easthaven_env.core.safety import safe_action

NEXT_STEP, SAME_STEP, DISABLED = range(3)
TERMINATED, TRUNCATED, WON, ILLEGAL, FLAGS = range(5)
WIN_REWARD, HOME_REWARD, TURN_REWARD = 1.0, 0.01, 0.02
ANY_ROW = -1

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
        ("allowed", np.int64, ALL_ACTIONS // 64 + 1),  # the last mask, as bits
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
        ("actions", np.int16, ACTIONS),
        ("cards", np.int8, CARDS),
    ],
    align=True,
)


@compiled
def show(episode: Record, kept: Array, observation: Array) -> None:
    """`kept` is the game's last observation. A longer array is the open or the retry game's."""
    observe_again(episode.position, episode.shown, kept)
    copy_observation(kept, observation[: len(kept)])
    more, retry = observation[len(kept) :], episode.retry
    if len(more) == HIDDEN_SLOTS:
        write_hidden(episode.position, episode.deal, int64(1), more)
    elif len(more):
        write_hidden(episode.position, retry.known, int64(0), more[:HIDDEN_SLOTS])
        more[HIDDEN_SLOTS], more[HIDDEN_SLOTS + 1] = retry.undos, retry.restarts


@compiled
def _allow(episode: Record, action: int, mask: Array) -> None:
    mask[action] = 1
    episode.allowed[action >> 6] |= 1 << (action & 63)
    episode.terminated = False


@compiled
def write_mask(
    episode: Record, keys: Array, settings: Record, scratch: Record, mask: Array
) -> None:
    mask[:] = 0
    episode.allowed[:] = 0
    episode.terminated = True
    avoids, settles = settings.avoid_repeats, settings.auto_foundation
    for index in range(list_actions(episode.position, scratch.actions)):
        action = int64(scratch.actions[index])
        if not (avoids and is_repeat(episode, keys, action, settles, scratch.trial)):
            _allow(episode, action, mask)
    for action in range(UNDO, len(mask)):
        if can_go_back(episode, action):
            _allow(episode, action, mask)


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
def lay_table(
    episode: Record, settings: Record, deals: Array, starts: Array, row: int, scratch: Record
) -> None:
    """Take a row, or ANY_ROW, of the pool that is not empty. If both are, shuffle."""
    episode.retry, size = settings.retry, max(len(deals), len(starts))
    if size and row == ANY_ROW:
        row = random_below(episode.generator, size)
    if len(starts):
        start = starts[row]
        episode.position = start.position
        for slot in range(CARDS):
            episode.retry.known[slot] = start.known[slot]
        imagine_deal(episode.generator, start.position, start.known, episode.deal, scratch.cards)
        return
    if len(deals):
        for slot in range(CARDS):
            episode.deal[slot] = deals[row, slot]
    else:
        shuffle_new_deal(episode.generator, episode.deal)
    set_up(episode.position, episode.deal, settings.rules)


@compiled
def begin(episode: Record, keys: Array, line_starts: Array, settings: Record) -> None:
    episode.steps = episode.met = 0
    episode.truncated = False
    episode.shown.stage = NO_STAGE
    settle(episode, keys, settings)
    if len(line_starts):
        line_starts[0] = episode.position


@compiled
def advance(
    episode: Record, keys: Array, line_starts: Array, settings: Record, action: int
) -> float:
    """Play an allowed action, and return its reward."""
    position = episode.position
    home = face_down = 0
    if settings.progress_reward:
        home, face_down = cards_home(position), cards_face_down(position)
    unseen = cards_unseen(position) if len(line_starts) else 0
    if action < ACTIONS:
        play(position, episode.deal, action)
    else:
        go_back(episode, line_starts, episode.deal, action, episode.generator)
        episode.shown.stage = NO_STAGE
    settle(episode, keys, settings)
    if unseen and cards_unseen(position) < unseen:
        begin_line(episode, line_starts)
    reward = WIN_REWARD * is_won(position)
    if settings.progress_reward:
        reward += HOME_REWARD * (cards_home(position) - home)
        reward += TURN_REWARD * (face_down - cards_face_down(position))
    return reward


@compiled
def reset_games(
    episodes: Array,
    keys: Array,
    line_starts: Array,
    kept: Array,
    deals: Array,
    starts: Array,
    scratches: Array,
    chosen: Array,
    rows: Array,
    observations: Array,
    masks: Array,
) -> None:
    """Start the chosen games from their rows of the pool, and show all games."""
    settings, scratch = scratches[0].settings, scratches[0]
    for game, episode in enumerate(episodes):
        if chosen[game]:
            lay_table(episode, settings, deals, starts, rows[game], scratch)
            begin(episode, keys, line_starts[game], settings)
        write_mask(episode, keys, settings, scratch, masks[game])
        show(episode, kept[game], observations[game])


@compiled
def step_games(
    episodes: Array,
    keys: Array,
    line_starts: Array,
    kept: Array,
    deals: Array,
    starts: Array,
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
    settings, scratch = scratches[0].settings, scratches[0]
    longest = 0
    for game in range(first, stop):
        episode, action = episodes[game], actions[game]
        reward, illegal = 0.0, False
        if not (episode.terminated or episode.truncated):
            illegal = (episode.allowed[action >> 6] >> (action & 63)) & 1 == 0
            if not illegal:
                reward = advance(episode, keys, line_starts[game], settings, action)
            episode.steps += 1
            episode.truncated = episode.steps >= settings.max_steps
        elif settings.autoreset == NEXT_STEP:
            lay_table(episode, settings, deals, starts, int64(ANY_ROW), scratch)
            begin(episode, keys, line_starts[game], settings)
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
            lay_table(episode, settings, deals, starts, int64(ANY_ROW), scratch)
            begin(episode, keys, line_starts[game], settings)
            write_mask(episode, keys, settings, scratch, masks[game])
        show(episode, kept[game], observations[game])
        longest = max(longest, episode.met)
    return longest
