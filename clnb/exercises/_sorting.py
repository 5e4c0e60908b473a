"""Lesson 19: sorting."""
