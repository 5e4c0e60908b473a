"""Lesson 18: queues and overlap."""
