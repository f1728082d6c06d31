"""From counts for each item to a stratified split and to repeat factors."""
