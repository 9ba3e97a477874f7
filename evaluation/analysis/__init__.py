"""Why an agent loses: each of its decisions, judged by what it could see."""
