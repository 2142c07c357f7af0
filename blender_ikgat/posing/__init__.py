"""Posing by handles: move some joints, pin others, and the rest follows."""

from .poser import Handle, Posed, Poser
from .puppet import Joint

__all__ = ["Handle", "Joint", "Posed", "Poser"]
