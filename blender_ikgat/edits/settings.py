"""How a solved take is put on a rig."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

from ..core.errors import IKGATError
from ..core.options import check_choices, option
from ..core.roles import BODY_TREE, both

HAND_POSES = {"relaxed": "Loosely curled", "fist": "Closed", "keep": "No keys: the fingers keep their pose"}
GRIPS = {"same": "As Untracked Hands has it", **HAND_POSES}
SLOWEST, FASTEST = 0.05, 20.0
"""The range of `speed`."""


@dataclass(frozen=True)
class Retargeting:
    root_motion: str = option("hips", "Where travel is keyed", ("hips", "root", "in_place"))
    from_character: bool = option(False, "Start from where the character stands and faces")
    lock_feet: bool = option(True, "Hold planted feet still wherever they would slide")
    keep_contacts: bool = option(False, "Also keep hands on the legs and the other arm, and on a rig with no mesh")
    fingers: bool = option(True, "Key the fingers")
    arm_spacing: float = option(0.0, "Degrees by which the arms are held further from the body")
    head_pitch: float = option(0.0, "Degrees by which the head is raised")
    forearm_twist: float = option(
        0.0, "The share of the hand's twist for a forearm with no twist bone; 0 decides by the skin"
    )
    rigify_ik: bool = option(False, "On a Rigify rig, key the IK controls and poles as well as the FK ones")
    offsets: Mapping[str, tuple[float, float, float]] = field(default_factory=dict)
    """A further turn for a bone role, as XYZ Euler degrees about the axes of the body at rest."""
    contacts: Mapping[str, tuple[tuple[float, float], ...]] | None = None
    """When "left_foot" and "right_foot" are planted, in seconds on the source's clock, in place of those found."""
    bone_map: Mapping[str, str] = field(default_factory=dict)
    """From a role in `roles.BONES` to a bone's name, over the automatic match. "" leaves the role empty."""
    hand_pose: str = option("relaxed", "The pose of a hand whose fingers are not tracked", HAND_POSES)
    loop: bool = option(False, "Cut the best cycle out of the take, or an idle's standing still, and close its seam")
    straighten: bool = option(False, "Take the curve out of the path")
    travel_scale: float = option(
        0.0, "The factor on the take's travel, for characters who share a scene; 0 goes by the legs"
    )
    fit_skin: bool = option(True, "Keep the limbs out of the character's own body, and its skin above the floor")
    speed: float = option(1.0, "How fast the take plays: at 2 it lasts half as long")
    left_grip: str = option("same", "The pose of the left hand's fingers, tracked or not", GRIPS)
    right_grip: str = option("same", "The pose of the right hand's fingers, tracked or not", GRIPS)
    trim: tuple[float, float] | None = None
    """The first and last moment to keep, in seconds on the source's clock. The whole source is still estimated."""

    def __post_init__(self) -> None:
        check_choices(self)
        if not 0 <= self.forearm_twist <= 1:
            raise IKGATError(f"forearm_twist is a share from 0 to 1, not {self.forearm_twist}")
        if not 0 <= self.travel_scale < math.inf:
            raise IKGATError(f"travel_scale is a factor, or 0 to go by the legs, not {self.travel_scale}")
        if not SLOWEST <= self.speed <= FASTEST:
            raise IKGATError(f"speed is a factor from {SLOWEST:g} to {FASTEST:g}, not {self.speed:g}")
        if self.trim is not None and not (len(self.trim) == 2 and self.trim[0] <= self.trim[1]):
            raise IKGATError(f"trim is a start and an end no earlier, in seconds, not {self.trim}")
        angles = (self.arm_spacing, self.head_pitch, *(angle for turn in self.offsets.values() for angle in turn))
        if not all(map(math.isfinite, angles)) or any(len(turn) != 3 for turn in self.offsets.values()):
            raise IKGATError("arm_spacing and head_pitch must each be a number of degrees, and an offset three of them")
        for keys, known in ((self.offsets, BODY_TREE), (self.contacts or {}, both("foot"))):
            if unknown := [key for key in keys if key not in known]:
                raise IKGATError(f"{unknown[0]!r} is no valid role here: choose from {', '.join(known)}")
