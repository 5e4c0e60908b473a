"""Timings as text, tables and plots."""
