"""Tasks, hints and outcomes as text and HTML."""
