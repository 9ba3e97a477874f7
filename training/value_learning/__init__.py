"""Learning the planner's value network from its own games."""
