"""Changes to a take: corrections, offsets, loops and root motion. Each is a function from a pose to a pose."""
