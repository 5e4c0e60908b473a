"""Lesson 20: sparse matrices."""
