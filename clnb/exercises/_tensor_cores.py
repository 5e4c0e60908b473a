"""Lesson 22: tensor cores."""
