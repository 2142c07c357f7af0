"""Posing by handles: move some joints, pin others, and the rest follows."""

from .poser import SOLVERS, Handle, Posed, Poser
from .puppet import Joint

__all__ = ["SOLVERS", "Handle", "Joint", "Posed", "Poser"]
