"""Per-frame optimisation through a learned pose prior: a small VAE of VPoser's design, trained on our clips."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from blender_ikgat.core import rotation
from blender_ikgat.core.motion import Landmarks
from blender_ikgat.core.rotation import Array
from blender_ikgat.core.skeleton import UP, Body, default_body
from models.training import loop, losses
from models.training.clips import Clip, mirrored

from .peers import heading, joints
from .scoring import Solver

BODY = default_body()
LATENT, WIDTH = 32, 512
TRAINING_STEPS, BATCH, DIVERGENCE = 3000, 128, 0.005
COLD_ITERATIONS, WARM_ITERATIONS = 100, 25
PRIOR = 3e-6
"""The weight of the latent's squared norm in the fit, relative to the joints' mean squared distance in metres."""


class Prior(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        size = 6 * (len(BODY.roles) - 1)
        self.encode, self.decode = (
            nn.Sequential(
                nn.Linear(a, WIDTH), nn.LeakyReLU(), nn.Linear(WIDTH, WIDTH), nn.LeakyReLU(), nn.Linear(WIDTH, b)
            )
            for a, b in ((size, 2 * LATENT), (LATENT, size))
        )

    def pose(self, latent: Tensor) -> Tensor:
        """(..., J - 1, 3, 3) each bone-aligned frame in its parent's."""
        return losses.from_6d(self.decode(latent).unflatten(-1, (-1, 6)))


def _stand_ins(roles: Sequence[str], body: Body) -> list[int]:
    """For each role, the bone of `body` that has it, or else the one before."""
    bones: list[int] = []
    for role in roles:
        bones.append(body.index(role) if role in body else body.index("chest") if "clavicle" in role else bones[-1])
    return bones


def trained(clips: Sequence[Clip]) -> Prior:
    torch.manual_seed(0)
    prior, poses = Prior(), []
    for pose in (pose for clip in clips for pose in (clip.pose, mirrored(clip.pose))):
        frames = pose.turns[::5, _stand_ins(BODY.roles, pose.body)] @ _frames(pose.body)
        poses.append(BODY.to_local(frames)[:, 1:].astype(np.float32))
    data = torch.from_numpy(np.concatenate(poses))

    def loss(_: int, random: np.random.Generator) -> dict[str, Tensor]:
        batch = data[random.integers(len(data), size=BATCH)]
        mean, log = prior.encode(batch[..., :2].flatten(1)).chunk(2, -1)
        error = losses.geodesic(prior.pose(mean + torch.randn_like(mean) * (log / 2).exp()), batch).mean()
        return {"rotation": error, "divergence": DIVERGENCE * (mean**2 + log.exp() - log - 1).mean() * LATENT / 8}

    optimiser, schedule = torch.optim.Adam(prior.parameters(), fused=True), loop.Schedule(TRAINING_STEPS, 2e-3)
    loop.train(prior, [optimiser], loss, schedule, (data, BATCH, DIVERGENCE))
    return prior.requires_grad_(False)


def _frames(body: Body) -> Array:
    """The rest frames of `body` for the bones of `BODY`."""
    own = [body.frames[body.index(role)] if role in body else BODY.frames[BODY.index(role)] for role in BODY.roles]
    return np.array(own)


def solver(prior: Prior, warm: bool, good: bool) -> Solver:
    """A good start is the mean pose, facing as the hips do. A bad one is a random pose, facing anywhere."""

    def solve(landmarks: Landmarks, body: Body) -> Array:
        random, bones = np.random.default_rng(0), _stand_ins(body.roles, BODY)
        to_turn = torch.tensor(rotation.inverse(_frames(body))[bones], dtype=torch.float32)
        # Forward kinematics is linear in the turns, so it is one product.
        basis = np.eye(9 * len(bones)).reshape(-1, len(bones), 3, 3)
        kinematics = torch.tensor(body.positions(basis, np.zeros((len(basis), 3))), dtype=torch.float32).flatten(1)

        def turns_of(state: Tensor) -> Tensor:
            frames = [losses.from_6d(state[:6])]
            for local, parent in zip(prior.pose(state[6:]), BODY.parents[1:], strict=True):
                frames.append(frames[parent] @ local)
            return torch.stack(frames)[bones] @ to_turn

        def fit(state: Tensor, target: Tensor, iterations: int) -> None:
            optimiser = torch.optim.LBFGS([state], max_iter=iterations, line_search_fn="strong_wolfe", history_size=10)

            def cost() -> Tensor:
                optimiser.zero_grad()
                apart = (turns_of(state).flatten() @ kinematics).reshape(-1, 3) - target
                total = 100 * ((apart - apart.mean(0)).square().sum(1).mean() + PRIOR * state[6:].square().sum())
                total.backward()
                return total

            optimiser.step(cost)

        result = []
        for frame, (target, facing) in enumerate(zip(joints(landmarks, body), heading(landmarks), strict=True)):
            if cold := not (warm and frame):
                root = (facing if good else rotation.about(UP, random.uniform(0, 2 * np.pi))) @ BODY.frames[0]
                start = np.r_[rotation.to_6d(root), np.zeros(LATENT) if good else random.normal(size=LATENT)]
                state = torch.tensor(start, dtype=torch.float32, requires_grad=True)
            fit(state, torch.tensor(target, dtype=torch.float32), COLD_ITERATIONS if cold else WARM_ITERATIONS)
            result.append(turns_of(state).detach().numpy())
        return np.array(result)

    return solve
