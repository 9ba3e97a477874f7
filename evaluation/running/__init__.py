"""Getting a job done: in batches, on worker processes or a Ray cluster, resumably."""
