"""Find the bugs in a launch."""
