"""Long work as generators, so that a caller can show progress and cancel without threads."""

from __future__ import annotations

from collections.abc import Generator
from typing import TypeVar

T = TypeVar("T")

Steps = Generator[float, None, T]
"""Yields the share of the work that is done, from 0 to 1, and returns the result."""


def finish(steps: Steps[T]) -> T:
    """Run to the end."""
    while True:
        try:
            next(steps)
        except StopIteration as done:
            return done.value


def between(start: float, end: float, steps: Steps[T]) -> Steps[T]:
    """`steps` as the part of a larger job that runs from `start` to `end`."""
    while True:
        try:
            share = next(steps)
        except StopIteration as done:
            return done.value
        yield start + (end - start) * share
