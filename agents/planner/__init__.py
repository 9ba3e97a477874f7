"""The planner's parts: features, the value network, the search, and the look-ahead."""
