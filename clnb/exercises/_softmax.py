"""Lesson 21: softmax and attention."""
