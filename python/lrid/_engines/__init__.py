"""The same work, run by another library. Nothing here is imported until its object is passed."""
