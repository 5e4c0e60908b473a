"""Lesson 16: debugging a wrong number."""
