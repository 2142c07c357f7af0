"""Any humanoid rig: finding the body in it, and putting a solved take on its bones."""

from .binding import Binding
from .figure import mannequin, rig_of
from .recognition import recognise
from .retargeting import pose_of, retarget
from .stance import body_of

__all__ = ["Binding", "body_of", "mannequin", "pose_of", "recognise", "retarget", "rig_of"]
