"""The built-in functions: tables by name, in a file for each family."""
