"""Runs clang, and reads what it makes of a kernel."""
