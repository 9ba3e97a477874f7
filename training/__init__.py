"""Evaluation, the solvability study, and the training of agents."""
