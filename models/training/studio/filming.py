"""One take after another: performed, drawn, tracked by MediaPipe's landmark network, and kept in `build/`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Final, NamedTuple, cast

import numpy as np

from blender_ikgat.core.motion import Pose
from blender_ikgat.core.rotation import Array
from blender_ikgat.formats import atomic
from blender_ikgat.video import networks
from blender_ikgat.video.frames import Frame, as_complex
from blender_ikgat.video.networks import Extent

from ..camera import takes
from ..clips import Clip
from ..loop import fingerprint
from . import framing
from .avatars import Avatar
from .performing import Repertoire
from .rendering import Renderer

CACHE: Final = Path("build/filmed")
FRAMES = 64
WAIST_UP: Final = 0.2
"""The share of takes that show only the upper body."""
ASTRAY, MOST_ASTRAY = 0.4, 0.3
"""A take is dropped if its tracked shoulders are off by this share of the body's radius, in this share of frames."""


class Shot(NamedTuple):
    seen: Array
    """(T, 33, 7) world landmarks, visibility, and image landmarks as shares of the picture. NaN if lost."""
    pose: Pose
    camera: framing.Camera


def filmed(clips: Sequence[Clip], avatars: Sequence[Avatar], count: int, seed: int) -> Iterator[takes.Tracks]:
    """Those of `count` takes that the tracker could follow. A take that was filmed before is read back."""
    code = [path.read_bytes() for path in (*sorted(Path(__file__).parent.glob("*.py")), Path(takes.__file__))]
    folder, repertoire = CACHE / fingerprint(clips, avatars, seed, FRAMES, code), Repertoire(clips)
    for number in range(count):
        if not (path := folder / f"{number:05}.npz").exists():
            random = np.random.default_rng((seed, number))
            desk = bool(random.random() < WAIST_UP)
            shot = film(repertoire, avatars[random.integers(len(avatars))], desk, random)
            with atomic.replacing(path) as draft:
                np.savez(draft, **takes.measured(*shot, legs=not desk) if shot else {})
            if (number + 1) % 50 == 0:
                print(f"Filmed {number + 1} of {count} takes.", flush=True)
        with np.load(path) as saved:
            if saved:
                yield dict(saved)


def film(repertoire: Repertoire, avatar: Avatar, desk: bool, random: np.random.Generator) -> Shot | None:
    """None if the tracker lost its way."""
    pose = repertoire.perform(avatar.body, FRAMES, desk, random)
    camera = framing.set_up(pose, desk, random)
    hips, shoulders, radius = _outline(pose, camera)
    tops = hips + radius * (shoulders - hips) / abs(shoulders - hips)
    found = [Extent(*ends) for ends in zip(hips.tolist(), tops.tolist(), strict=True)]
    seen = _tracked(Renderer(avatar, pose, camera, random), found)
    followed = abs(as_complex(seen[:, 11:13, 4:6]).mean(1) - shoulders) < ASTRAY * radius
    if followed.mean() < 1 - MOST_ASTRAY:
        return None
    seen[..., 4:] /= (*camera.size, camera.size[0])
    return Shot(seen, pose, camera)


def _outline(pose: Pose, camera: framing.Camera) -> tuple[Array, Array, Array]:
    """In the picture: the middle of the hips, that of the shoulders, and the radius that holds the body."""
    spots, depths = camera.project(pose.positions())
    hips, shoulders = (spots[:, pose.body.limbs[pair, 0]].mean(1) for pair in (np.s_[2:], np.s_[:2]))
    return hips, shoulders, np.maximum(1.12 * abs(spots - hips[:, None]).max(1), 0.7 * camera.focal / depths[:, 0])


def _tracked(renderer: Renderer, found: Sequence[Extent]) -> Array:
    """A `Shot`'s landmarks, with the picture's in pixels. `found` stands in for the detector.

    Only every second frame of a video is filmed, so each region is moved on by half of the hips' step.
    """
    seen, extent = np.full((len(found), networks.LANDMARKS, 7), np.nan, np.float32), found[0]
    frames = [0, 0, *range(len(found))]  # The region settles on the first frame.
    for frame, coming in zip(frames, [*frames[1:], frames[-1]], strict=True):
        renderer.frame = frame
        body = networks.body(cast(Frame, renderer), extent.region)
        if body.presence > 0.5 and body.extent.radius > 4:
            seen[frame] = np.column_stack([body.world, body.visibility, body.image])
            step = (found[coming].hips - found[frame].hips) / 2
            extent = Extent(body.extent.hips + step, body.extent.top + step)
        else:
            extent = found[coming]
    return seen
