"""Where a take stands: which way is up, its floor, its travel and its foot contacts."""
