"""What the commands show and write: tables, files, plots, progress and messages."""
