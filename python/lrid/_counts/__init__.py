"""Counts in every form that they are accepted in, and the batch that each becomes."""
