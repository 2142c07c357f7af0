"""A rig that follows its source as it happens: the frame-by-frame solver, and points over OSC."""

from ..estimators.vr import Calibration, calibrate
from .listener import Listener
from .recording import Recording
from .sender import Sender
from .solver import Solver, frame

__all__ = ["Calibration", "Listener", "Recording", "Sender", "Solver", "calibrate", "frame"]
