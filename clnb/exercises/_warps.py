"""Lesson 17: warps and occupancy."""
