"""The trained networks: their files, their input, and the runtimes that run them."""

from .model import Model, load

__all__ = ["Model", "load"]
