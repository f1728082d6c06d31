"""What every other package may need: errors, threads, and the facts about each measure."""
