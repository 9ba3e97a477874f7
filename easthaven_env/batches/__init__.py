"""What stands behind `Games`, `Views` and `Afterstates`: their records, moves and checks."""
