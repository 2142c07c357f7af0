"""IK-GAT."""

from .analytic import solve

__all__ = ["solve"]
