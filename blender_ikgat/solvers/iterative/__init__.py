"""The classical solvers, which step a chain of joints towards its goals."""
