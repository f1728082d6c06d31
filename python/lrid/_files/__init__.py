"""Data files to scores: find them, count their labels, and score all the counts at once.

The core reads text and workbooks, and polars reads Parquet and Arrow. polars is imported only by
modules that are loaded at the first call.
"""

from lrid._files.api import score_files
from lrid._files.finding import find_files
from lrid._files.whole import Table, read_table

__all__ = ["Table", "find_files", "read_table", "score_files"]
