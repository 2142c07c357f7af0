"""What every other part builds on: rotations, filters, skeletons, roles, and the values that a take passes through."""
