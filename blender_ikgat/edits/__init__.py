"""Changes to a take: corrections, trims, speed, loops, joins and root motion.

`cut` edits the performance, `adapt` the pose on a character's body before it is fitted, and `Clip.place` after.
"""

from .build import adapt
from .clip import Clip, cut

__all__ = ["Clip", "adapt", "cut"]
