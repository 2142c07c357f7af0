"""Any humanoid rig: finding the body in it, and binding that body to its bones."""

from . import bone_maps
from .binding import Binding
from .mannequin import in_t_pose, mannequin_for, rig_of
from .playback import pose_of
from .recognition import detect, recognise
from .stance import body_of

__all__ = ["Binding", "body_of", "bone_maps", "detect", "in_t_pose", "mannequin_for", "pose_of", "recognise", "rig_of"]
