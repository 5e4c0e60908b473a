"""The commands of `clnb`. Each module has `add_command`, which gives its parser a `run`."""
