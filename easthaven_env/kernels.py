"""The compiled core, for our own agents and trainers. It is unstable: any release may change it.

These functions check nothing, and a wrong argument can crash the process.
"""

from easthaven_env.batches.views import positions_of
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
    contains,
    first_of,
    only,
    size_of,
    without_first,
)
from easthaven_env.core.jit import compiled, compiled_floats, int64
from easthaven_env.core.kin import ACES, children_of, next_home, parents_of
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
    deal_round,
    is_next_home,
    landing_place,
    liftable,
    list_actions,
    move,
    set_up,
    turn_top_card,
)
from easthaven_env.core.observing import FACE_DOWN_SLOTS, HIDDEN_SLOTS, observe
from easthaven_env.core.position import (
    ANY_PILE,
    BASE,
    COLUMN_CARDS,
    COLUMNS,
    HOME,
    KEYS,
    KINGS_ONLY,
    LAST_ROUND_COLUMNS,
    POSITION,
    ROUNDS,
    SINGLE_CARDS,
    STOCK_CARDS,
    STOCK_START,
    UNSEEN,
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
    rounds_left,
    stock_left,
)
from easthaven_env.core.room import UNDER_PINS, State, after, hash_of, room_in
from easthaven_env.core.safety import safe_action
from easthaven_env.core.shuffle import (
    imagine_deal,
    is_hidden_slot,
    new_generator,
    random_below,
    shuffle,
    shuffle_new_deal,
)
from easthaven_env.envs.vector import positions_in
from easthaven_env.rules import rule_bits
from easthaven_env.view import position_of
