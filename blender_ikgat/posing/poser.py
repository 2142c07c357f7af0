"""The solve behind the posing tool: handles in, one frame of keys out."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from .. import rigs
from ..core import rotation
from ..core.errors import IKGATError, RigError
from ..core.motion import Motion
from ..core.rotation import Array
from ..core.skeleton import Rig
from ..estimators.settings import Solving
from ..ik.problem import REACHED, Problem, reach, squared
from . import fading
from .goals import Targets
from .humanoid import Figure
from .linkage import Linkage
from .methods import method_of
from .prior import Prior
from .puppet import Joint, Puppet
from .support import Support
from .twist import NaturalTwist

CREEP = 0.01
"""Least share of the squared miss that a solve must gain, while a handle is held out of reach, to be accepted."""
MENDINGS = 3
"""Most solves that follow the first, to keep a pose balanced and above the floor."""
HELD_SQUARE = ("hand", "foot", "head")
"""The parts whose orientation a pin keeps too."""


@dataclass(frozen=True)
class Handle:
    """Where a joint is to be in the world, in metres. What is None is left to the solver."""

    position: ArrayLike | None = None
    rotation: ArrayLike | None = None
    """(3, 3) the bone's own axes."""


@dataclass(frozen=True)
class Posed:
    motion: Motion
    """One frame, of the bones that the poser moves."""
    unreached: tuple[str, ...]
    """The handles and pins that could not be met, by the names that they were given. The pose is the closest."""


class Poser:
    """Poses a rig from rest, or from one frame of a motion. Each solve starts from the last, so a drag is smooth.

    A humanoid has a handle at each joint of its body, named by bone or by role. With `chain`, just those bones
    move, on any rig. It gives each one's length, and the handles are at their tips. If `natural`, the
    `optimise` solver keeps a humanoid near a learned pose, and otherwise turns its joints as little as it can.
    """

    def __init__(
        self,
        rig: Rig,
        motion: Motion | None = None,
        frame: int = 0,
        *,
        settings: Solving | None = None,
        joints: Mapping[str, Joint] | None = None,
        chain: Mapping[str, float] | None = None,
        natural_twist: bool = True,
        natural: bool = True,
    ) -> None:
        settings, joints = settings or Solving("optimise"), joints or {}
        if unknown := [name for name in joints if name not in rig.names]:
            raise RigError(f"The rig has no bone called {unknown[0]!r}. Give IK settings by the names of its bones.")
        at_rest = Motion({name: np.array([(1.0, 0, 0, 0)]) for name in rig.names[:1]}, {}, 30.0)
        pose = at_rest if motion is None else fading.cut(motion, frame, frame + 1)
        self._puppet: Puppet
        self._roles: Mapping[str, str] = {}
        self._twist: NaturalTwist | None = None
        self._natural: tuple[Prior, Support] | None = None
        if chain:
            self._puppet = Linkage(rig, chain, pose, joints)
            self._method = method_of(settings)
        else:
            rig = rig if rig.roles else rigs.recognise(rig)
            self._puppet, self._roles = Figure(rigs.Binding(rig), pose, joints), rig.roles
            self._method = method_of(settings, self._puppet.binding.body, self._puppet.rest)
            if natural and settings.solver == "optimise":
                self._natural = Prior(self._puppet), Support(self._puppet)
            elif natural_twist:
                self._twist = NaturalTwist(self._puppet, settings)
        self._plain = self._values = self._reference = self._puppet.start
        self._targets = Targets()

    @property
    def names(self) -> tuple[str, ...]:
        """The bones that have a handle."""
        return tuple(self._puppet.handles)

    def handle(self, name: str) -> Handle:
        """Where a handle is in the last pose solved."""
        joint, placed = self._joint(name), self._puppet.chain.place(self._values)
        return Handle(placed.positions[0, joint], placed.frames[0, joint] @ self._puppet.own_axes[joint])

    def solve(self, handles: Mapping[str, Handle], pins: Iterable[str] = (), steps: int = Problem.steps) -> Posed:
        """A pose that follows on from the starting one and meets `handles`.

        `pins` stay where they started, even when a handle pulls beyond reach. So does the orientation of a pinned
        hand, foot or head, unless a hand or head is itself moved.
        A drag needs few `steps`, as each solve carries on from the last.
        """
        pinned = {self._joint(name): name for name in pins}
        before, self._targets = (
            self._targets,
            self._gather({self._joint(name): handle for name, handle in handles.items()}, pinned),
        )
        reference = self._natural[0].reference(self._targets) if self._natural else self._puppet.start
        problem = replace(self._targets.problem(self._puppet.chain, reference), steps=steps)
        plain = reach(problem, self._plain + reference - self._reference, self._method)
        left, had = (squared(problem.residual(problem.chain.place(each))).item() for each in (plain, self._plain))
        if not self._targets.same_as(before) or left < (1 - CREEP) * had or left < REACHED**2:
            self._plain = plain
        self._values, self._reference = self._repinned(problem, self._plain), reference
        if self._natural:
            problem = self._supported(problem, self._natural[1])
        if self._twist:
            self._values = self._twist(problem, self._values)
        missed = problem.misses(problem.residual(problem.chain.place(self._values)))[0] > REACHED
        names = pinned | {self._joint(name): name for name in handles}
        unreached = dict.fromkeys(names[joint] for joint in problem.joints[missed] if joint in names)
        return Posed(self._puppet.motion(self._values), tuple(unreached))

    def correct(self, take: Motion, first: int, last: int, fade: int = 10, stay: bool = False) -> Motion:
        """`take` with the last solve's change on its frames `first` to `last`, fading over `fade` frames either side.

        Pins follow their own paths. Handles follow theirs at an offset or, with `stay`, hold still where they were put.
        Every other frame is left exactly as it was.
        """
        start, shares = fading.shares(len(take), first, last, fade)
        return fading.pasted(take, self.spread(fading.cut(take, start, start + len(shares)), shares, stay), start)

    def spread(self, poses: Motion, shares: Array, stay: bool = False) -> Motion:
        """The same for any `poses`, each of which gets its own of the `shares` (T,) of the change."""
        puppet = self._puppet.in_poses(poses)
        targets = self._targets.along(
            self._puppet.chain.place(self._puppet.start), puppet.chain.place(puppet.start), shares, stay
        )
        guess = puppet.chain.clip(puppet.start + shares[:, None, None] * (self._values - self._puppet.start))
        problem = targets.problem(puppet.chain, guess)
        return puppet.motion(self._repinned(problem, reach(problem, guess, self._method)))

    def _joint(self, name: str) -> int:
        handles = self._puppet.handles
        if name not in handles and self._roles.get(name) not in handles:
            raise IKGATError(f"There is no handle called {name!r}. Choose from {', '.join(handles)}.")
        return handles[name if name in handles else self._roles[name]]

    def _gather(self, moved: Mapping[int, Handle], pinned: Iterable[int]) -> Targets:
        square = {self._joint(role) for role in self._roles if role.endswith(HELD_SQUARE)}
        feet = {self._joint(role) for role in self._roles if role.endswith("foot")}
        placed, positions, frames = self._puppet.chain.place(self._puppet.start), {}, {}
        for joint in pinned:
            positions[joint] = placed.positions[:, joint]
            if joint in square:
                frames[joint] = placed.frames[:, joint]
        for joint, handle in moved.items():
            if handle.position is not None:
                positions[joint] = _checked(handle.position, (3,), "position")
                if joint not in feet:  # A hand or head goes with its limb, where a foot stays flat.
                    frames.pop(joint, None)
            if handle.rotation is not None:
                axes = _checked(handle.rotation, (3, 3), "rotation")
                frames[joint] = rotation.nearest(axes) @ self._puppet.own_axes[joint].T
        return Targets(positions, frames, frozenset(moved))

    def _supported(self, problem: Problem, support: Support) -> Problem:
        """Solve again while the floor asks for it. Returns the last problem."""
        targets = self._targets
        for _ in range(MENDINGS):
            if not (asked := support.asks(problem.chain.place(self._values), targets, problem.reference)):
                break
            targets, problem = asked[0], replace(asked[0].problem(problem.chain, asked[1]), steps=problem.steps)
            self._values = self._repinned(problem, reach(problem, self._values, self._method))
        return problem

    def _repinned(self, problem: Problem, values: Array) -> Array:
        """Where a handle out of reach has drawn pins away, they are put back with that handle let go."""
        misses = problem.misses(problem.residual(problem.chain.place(values)))
        if (misses[problem.weights == 1] > REACHED / 4).any() and (problem.weights < 1).any():
            return reach(replace(problem.heaviest(values), steps=Problem.steps), values, self._method)
        return values


def _checked(value: ArrayLike, shape: tuple[int, ...], what: str) -> Array:
    array = np.array(value, float)
    if array.shape != shape or not np.isfinite(array).all():
        raise IKGATError(f"A handle's {what} must be {' by '.join(map(str, shape))} finite numbers.")
    return array[None]
