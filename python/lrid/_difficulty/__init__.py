"""Difficulty: how much the classes overlap, judged from the features."""
