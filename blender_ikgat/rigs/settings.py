"""How a solved take is put on a rig."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from ..options import check_choices, option


@dataclass(frozen=True)
class Retargeting:
    root_motion: str = option("hips", "Where travel is keyed", ("hips", "root", "in_place"))
    from_character: bool = option(False, "Start from where the character stands and faces")
    lock_feet: bool = option(True, "Hold planted feet still wherever they would slide")
    keep_contacts: bool = option(False, "Keep the hands' contacts with the body and each other on another build")
    fingers: bool = option(True, "Key the fingers where the source has 21 points a hand")
    arm_spacing: float = option(0.0, "Degrees by which the arms are held further from the body")
    head_pitch: float = option(0.0, "Degrees by which the head is raised")
    offsets: Mapping[str, tuple[float, float, float]] = field(default_factory=dict)
    """A further turn for a bone role, as XYZ Euler degrees about the axes of the body at rest."""
    contacts: Mapping[str, tuple[tuple[float, float], ...]] | None = None
    """When "left_foot" and "right_foot" are planted, in seconds on the source's clock, in place of those found."""
    bone_map: Mapping[str, str] = field(default_factory=dict)
    """From a role in `roles.BONES` to a bone's name, over the automatic match. "" leaves the role empty."""

    def __post_init__(self) -> None:
        check_choices(self)
