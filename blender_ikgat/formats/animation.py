"""Clips for a GLB or FBX file: from where each node is in Blender's world to keys on the file's own hierarchy."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Final, NamedTuple

import numpy as np

from ..core import rotation
from ..core.rotation import Array

CHANNELS: Final = ("translation", "rotation", "scale")
TOLERANCE: Final = 2e-5
"""A channel that changes by less is constant. It is in metres for a translation, and has no unit otherwise."""
ROUNDING: Final = 5e-7
"""The error of Blender's single-precision positions, for each metre from the origin."""


class Transform(NamedTuple):
    """From a node to its parent, with any leading axes. The rotation is a quaternion, w first."""

    translation: Array
    rotation: Array
    scale: Array

    def matrix(self) -> Array:
        return affine(rotation.from_quaternion(self.rotation) * self.scale[..., None, :], self.translation)


@dataclass(frozen=True)
class Node:
    """As a file has it when no clip plays."""

    name: str
    parent: int
    """Its index, or -1."""
    rest: Transform


@dataclass(frozen=True)
class Clip:
    name: str
    times: Array
    """(T,) seconds from 0."""
    keys: Mapping[int, Transform]
    """By the node's index. A channel has a row for each time, or one row if it is constant."""
    weights: Mapping[tuple[str, str], Array] = field(default_factory=dict)
    """(T,) by the names of a mesh's node and of its shape key."""


def keys(
    nodes: Sequence[Node], to_file: Array, rest: Mapping[str, Array], played: Mapping[str, Array], unit: float
) -> dict[int, Transform]:
    """The keys that move each named node as it moves from `rest` (4, 4) to `played` (T, 4, 4), in Blender's world.

    `to_file` (4, 4) takes metres with Z up to the file's world, and `unit` is the metres in one of Blender's units.
    Only the change from rest is carried over, so it does not matter which way an exporter turned a node's own axes.
    """
    found: dict[int, Transform] = {}
    to_file = to_file @ np.diag([unit, unit, unit, 1.0])
    to_blender = np.linalg.inv(to_file)
    waiting = [(index, np.eye(4), to_file) for index, node in enumerate(nodes) if node.parent < 0]
    while waiting:
        index, parent_at_rest, to_parent = waiting.pop()
        node = nodes[index]
        local, at_rest = node.rest, parent_at_rest @ node.rest.matrix()
        if node.name in played:
            own_axes = np.linalg.inv(rest[node.name]) @ to_blender @ at_rest
            world = (played[node.name].reshape(-1, 4) @ own_axes).reshape(-1, 4, 4)
            local = _decomposed(to_parent @ world, np.sign(node.rest.scale))
            metres = unit * rotation.length((to_blender @ parent_at_rest)[:3, 0])
            slack = (TOLERANCE + ROUNDING * unit * np.abs(world[:, :3, 3]).max()) / metres
            found[index] = local = Transform(*map(_compact, local, node.rest, (slack, TOLERANCE, 5 * TOLERANCE)))
        if children := [child for child, each in enumerate(nodes) if each.parent == index]:
            # Children are keyed against the parent as the file plays it, so that shear, which no key holds, is not
            # handed down the chain.
            to_node = _inverse(local) @ to_parent
            waiting += [(child, at_rest, to_node) for child in children]
    return found


def channels(nodes: Sequence[Node], clips: Sequence[Clip], bones: Collection[str]) -> list[tuple[int, str]]:
    """What every clip keys, so that none inherits another's pose: each bone's rotation, and whatever any clip moves."""
    return [
        (index, name)
        for index in sorted(clips[0].keys)
        for number, name in enumerate(CHANNELS)
        if (name == "rotation" and nodes[index].name in bones)
        or any((clip.keys[index][number] != nodes[index].rest[number]).any() for clip in clips)
    ]


def timed(clip: Clip, values: Array) -> tuple[Array, Array]:
    """A channel's times and values. A constant one gets a key at each end."""
    if len(values) == len(clip.times):
        return clip.times, values
    return clip.times[[0, -1]], values[[0, 0]]


def _decomposed(matrices: Array, signs: Array) -> Transform:
    scale = rotation.length(matrices[:, :3, :3].swapaxes(1, 2)) * signs
    rotations = rotation.frame(matrices[:, :3, 0] * signs[0], matrices[:, :3, 1] * signs[1])
    return Transform(matrices[:, :3, 3].copy(), rotation.continuous(rotation.to_quaternion(rotations)), scale)


def _compact(values: Array, rest: Array, tolerance: float) -> Array:
    """One row, if `values` stay at rest or at their first value."""
    columns = np.ascontiguousarray(values.T)
    low, high = columns.min(1), columns.max(1)
    return next((row[None] for row in (rest, values[0]) if np.maximum(high - row, row - low).max() < tolerance), values)


def _inverse(local: Transform) -> Array:
    scale = np.where(np.abs(local.scale) > 1e-9, local.scale, 1e-9)  # A clip may hide a part by a scale of zero.
    linear = rotation.inverse(rotation.from_quaternion(local.rotation)) / scale[..., None]
    return affine(linear, -rotation.rotate(linear, local.translation))


def affine(linear: Array, translation: Array) -> Array:
    """(..., 4, 4) from (..., 3, 3) and (..., 3)."""
    matrices = np.zeros((*np.broadcast_shapes(linear.shape[:-2], translation.shape[:-1]), 4, 4))
    matrices[..., :3, :3], matrices[..., :3, 3], matrices[..., 3, 3] = linear, translation, 1
    return matrices
