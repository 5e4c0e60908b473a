"""The commands of `clnb`. Each module has `add_to`, which gives its parser a `run`."""
