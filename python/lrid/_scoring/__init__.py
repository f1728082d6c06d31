"""Batches to scores, against balance or a reference."""
