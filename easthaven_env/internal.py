"""Helpers for our other packages. They are unstable: any release may change them."""

from easthaven_env.batches.rows import IllegalActionError, check_actions
from easthaven_env.checks import (
    InputError,
    OneThread,
    named_amount,
    one_of,
    real_number,
    true_or_false,
    whole_number,
)
from easthaven_env.deals import as_deal, deal_label, is_numbered, opening_cards, stack_deals
from easthaven_env.envs.options import RETRY_ACTIONS, Options, check_reset_options
from easthaven_env.envs.single import deal_in
from easthaven_env.envs.vector import (
    EasthavenOpenVectorEnv,
    EasthavenRetryVectorEnv,
    EasthavenVectorEnv,
)
from easthaven_env.extras import MissingExtraError, require_extra
from easthaven_env.files import (
    atomic_file,
    draft_prefix,
    locked_folder,
    write_atomically,
    write_together,
)
from easthaven_env.game import (
    MAX_ACTIONS,
    allowed_moves,
    batch_of_one,
    count_unknown,
    every_game,
    over_in,
    play_in,
    reseed,
    view_in,
    views_in,
)
from easthaven_env.levels import LEVELS
from easthaven_env.observations import KIND_OF_SIZE, LAYOUTS, OBSERVATION_VERSION, layout_of
from easthaven_env.rules import MOST_CHANCES, PRESETS, SecondChances
from easthaven_env.seen_cards import known_cards
