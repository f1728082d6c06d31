"""Compares data sets with their namesakes in a baseline: a saved result, or an earlier copy."""
