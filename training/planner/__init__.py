"""Trains the planner's value network by self-play."""
