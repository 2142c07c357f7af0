"""Biovision Hierarchy: a rig and its motion in one text file."""

from .reader import points, read
from .writer import write

__all__ = ["points", "read", "write"]
