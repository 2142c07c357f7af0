import numpy as np

from tools import synthetic

WALK = synthetic.points_of(synthetic.walk(1.0))


def write_take(path, positions=WALK.positions, names=WALK.names):
    path.parent.mkdir(parents=True, exist_ok=True)
    header = ",".join(["time", *(f"{name}_{axis}" for name in names for axis in "xyz")])
    rows = np.column_stack([WALK.times, positions.reshape(len(positions), -1)])
    np.savetxt(path, rows, "%.6f", ",", header=header, comments="")
