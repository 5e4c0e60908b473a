"""Record who touches what, and work out what a GPU would pay."""
