"""The fit to a character's skin: limbs out of the body, hands on what they touch, and the body on the floor."""

from .fit import Fit, after_move
from .live import Follower
from .shape import Shape, shape_of

__all__ = ["Fit", "Follower", "Shape", "after_move", "shape_of"]
