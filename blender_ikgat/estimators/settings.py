"""Which solver runs, and how."""

from __future__ import annotations

from dataclasses import dataclass

from ..core.options import check_choices, option

SOLVERS = {
    "ikgat": "A graph-attention network recovers twist; the most accurate",
    "analytic": "Closed-form two-bone limbs; the fastest",
    "ccd": "Cyclic coordinate descent",
    "fabrik": "Forward and backward reaching",
    "jacobian": "Damped least squares",
    "optimise": "The least joint rotation that meets the targets within the limits",
}


@dataclass(frozen=True)
class Solving:
    solver: str = option("ikgat", "How rotations are found; tracker poses select the VR solver by themselves", SOLVERS)
    model: str = option("", "An IK-GAT model of your own, as an .onnx file from `make train`")
    inverse: str = option("damped", "How the jacobian solver steps", ("damped", "transpose", "pseudo"))
    legs: str = option("learned", "How VR moves legs that have no trackers", ("learned", "procedural"))
    calibration: str = option("", "A saved VR calibration")
    estimate_size: bool = option(False, "Without a VR calibration, estimate the user's size from the take")

    def __post_init__(self) -> None:
        check_choices(self)
