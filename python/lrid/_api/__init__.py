"""The public functions that score, and the only place that picks an engine for them."""
