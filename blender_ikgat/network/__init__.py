"""The trained networks: their files, their input, and the runtimes that run them."""

from .model import Model, kind_of, load

__all__ = ["Model", "kind_of", "load"]
