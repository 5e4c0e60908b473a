"""Warnings: what is legal, or at least runs, but is seldom what was meant."""
