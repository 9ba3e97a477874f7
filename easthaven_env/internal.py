"""Helpers for our other packages. They are unstable: any release may change them."""

from easthaven_env.batches.games import (
    IllegalActionError,
    check_actions,
    over_in,
    play_in,
    reseed,
    views_in,
)
from easthaven_env.batches.views import allowed_moves, batch_of_one
from easthaven_env.checks import InputError, one_of, real_number, true_or_false, whole_number
from easthaven_env.deals import stack_deals
from easthaven_env.envs.options import Options, check_reset_options
from easthaven_env.envs.single import deal_in
from easthaven_env.envs.vector import EasthavenOpenVectorEnv, EasthavenVectorEnv
from easthaven_env.extras import MissingExtraError, require_extra
from easthaven_env.files import (
    atomic_file,
    draft_prefix,
    locked_folder,
    write_atomically,
    write_together,
)
from easthaven_env.game import MAX_ACTIONS
from easthaven_env.levels import LEVELS
from easthaven_env.observations import KIND_OF_SIZE, LAYOUTS, OBSERVATION_VERSION, layout_of
from easthaven_env.rules import PRESETS
from easthaven_env.sampling import every_game
