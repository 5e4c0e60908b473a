"""From source text to built kernels, or to messages on the learner's own lines."""
