"""Data files to scores: find them, count their labels, and score the counts a batch at a time.

The core reads every file. polars only holds results, and is imported only by modules that are
loaded at the first call.
"""
