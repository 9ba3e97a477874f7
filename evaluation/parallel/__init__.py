"""Places to run work: this process, watched worker processes, and a Ray cluster."""
