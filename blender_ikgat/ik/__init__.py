"""Inverse kinematics: two-bone limbs, joint limits, and the classical solvers that step a chain towards its goals."""
