"""The planner: a search of the cards in sight, judged by a learned value network.

The names here are for our own trainers and analysis. They are unstable.
"""

from easthaven_agents.planner.candidates import (
    SAMPLER,
    empties_stock,
    list_candidates,
    sample_values,
)
from easthaven_agents.planner.chance import (
    PACK,
    expected_value,
    reveal,
)
from easthaven_agents.planner.endgame import is_endgame, wins_endgame
from easthaven_agents.planner.facts import FACTS, FAMILIES, FIRST_FACTS, MOST_FACTS, SPACES
from easthaven_agents.planner.features import SURVEY, list_facts
from easthaven_agents.planner.network import (
    DEALING,
    HEAD_WIDTH,
    HEADS,
    NETWORK,
    PLAYING,
    QUESTIONS,
    ROW_SCALE,
    TURNING,
    WIDTH,
    aligned,
    answer,
    head_of,
    look_at,
)
from easthaven_agents.planner.search import (
    NO_NODE,
    NO_VALUE,
    NODE,
    Tree,
    advance,
    chance_of,
    new_tree,
    plan_for,
    search,
    settle,
    static_value,
)
from easthaven_agents.planner.vectors import add_rows
from easthaven_agents.planner.weights import load_weights, save_weights
