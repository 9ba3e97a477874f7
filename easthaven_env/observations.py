def observe(position, kind):  # replaced in the next step
    raise NotImplementedError
