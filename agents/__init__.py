"""Players of Easthaven that see only what a person at the table sees."""
