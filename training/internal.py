"""Helpers for our other packages. They are unstable: any release may change them."""

from easthaven_training.planner.settings import PlannerSettings
from easthaven_training.ppo_settings import PPOSettings
from easthaven_training.settings import Choice, Real, RulesText, Settings, Whole, flag_of
