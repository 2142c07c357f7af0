"""Reading and writing files."""

from . import atomic, bvh
