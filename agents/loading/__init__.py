"""From an agent's name to the agent: built-in names, files, and users' own folders."""
