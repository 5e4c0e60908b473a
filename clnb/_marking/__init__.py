"""Mark the notebooks of a class, without running their Python."""
