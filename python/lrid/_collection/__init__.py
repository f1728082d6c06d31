"""From paths to scores: the core finds and counts the data sets, and they are scored in batches.

polars only holds results, and is imported only by modules that are loaded at the first call.
"""
