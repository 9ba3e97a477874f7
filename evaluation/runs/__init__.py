"""Running a job over many deals: sharing the work out, keeping its results, and going on later."""
