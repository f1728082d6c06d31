"""Fast, exact measures of class imbalance."""
