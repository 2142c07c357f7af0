"""Any humanoid rig: finding the body in it, and putting a solved take on its bones."""

from . import presets
from .binding import Binding
from .figure import mannequin, rig_of
from .recognition import detect, recognise
from .reduction import reduce
from .retargeting import pose_of, retarget
from .stance import body_of

__all__ = [
    "Binding",
    "body_of",
    "detect",
    "mannequin",
    "pose_of",
    "presets",
    "recognise",
    "reduce",
    "retarget",
    "rig_of",
]
