"""Data files to scores: find them, count their labels, and score all the counts at once.

The core reads text and workbooks, and polars reads Parquet and Arrow. polars is imported only by
modules that are loaded at the first call.
"""
