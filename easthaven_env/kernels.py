"""The compiled core, for our own agents and trainers. It is unstable: any release may change it.

These functions check nothing, and a wrong argument can crash the process.
"""

from easthaven_env.batches.rows import IllegalActionError, check_actions
from easthaven_env.batches.states import choose_best
from easthaven_env.core import cache
from easthaven_env.core.cardsets import (
    ACE,
    ALL_CARDS,
    CARDS,
    CHILDREN,
    KING,
    KINGS,
    LOWER_OF_SUIT,
    PARENTS,
    RANK,
    SUIT,
    SUITS,
    TWIN_SUIT,
    children_of,
    contains,
    first_of,
    next_home,
    only,
    parents_of,
    size_of,
    without_first,
)
from easthaven_env.core.chance import (
    PACK,
    cards_unknown,
    count_outcomes,
    imagine_deal,
    imagine_outcome,
    new_generator,
    random_below,
    random_fraction,
    shuffle_new_deal,
    slots_due,
)
from easthaven_env.core.endgame import (
    ENDGAME,
    LAYOUT,
    State,
    after,
    hash_of,
    list_steps,
    room_in,
    search_endgame,
)
from easthaven_env.core.jit import compiled, compiled_floats, int64
from easthaven_env.core.moves import (
    ACTIONS,
    DEAL,
    FOUNDATION,
    NO_ACTION,
    NO_COLUMN,
    TARGETS,
    can_build_on,
    can_deal,
    card_moved,
    is_next_home,
    landing_place,
    liftable,
    list_actions,
    move,
    reveal,
    set_up,
)
from easthaven_env.core.observing import FACE_DOWN_SLOTS, HIDDEN_SLOTS, hidden_slots, observe
from easthaven_env.core.position import (
    BASE,
    COLUMN_CARDS,
    COLUMNS,
    DEAL_WITH_GAPS,
    HOME,
    KEYS,
    KINGS_ONLY,
    LAST_ROUND_COLUMNS,
    POSITION,
    ROUNDS,
    STOCK_CARDS,
    STOCK_START,
    TAKE_BACK,
    Array,
    Position,
    Record,
    cards_face_down,
    cards_on_top,
    cards_unseen,
    column_of,
    empty_columns,
    home_cards,
    is_card,
    is_hidden_slot,
    keeps_to,
    rounds_left,
    stock_left,
)
from easthaven_env.core.retry import ALL_ACTIONS
from easthaven_env.core.safety import safe_action
from easthaven_env.game import (
    MAX_ACTIONS,
    allowed_moves,
    batch_of_one,
    count_unknown,
    every_game,
    game_at,
    over_in,
    play_in,
    position_of,
    reseed,
    retry_of,
    states_of,
    views_along,
    views_in,
)
from easthaven_env.rules import SecondChances, rule_bits
