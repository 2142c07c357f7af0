import csv
from dataclasses import replace

import numpy as np
import pytest

from blender_ikgat import formats, pipeline
from blender_ikgat.core import rotation
from blender_ikgat.core.errors import SourceError
from blender_ikgat.core.roles import LIMB_JOINTS
from blender_ikgat.estimators.points import cleanup
from blender_ikgat.landmarks import interpret, to_landmarks

STARTS = [0, 1, 3, 4, 6, 7, 9, 10]


def lines(joints):
    limbs = joints[:, np.add(STARTS, 1)] - joints[:, STARTS]
    return rotation.unit(np.concatenate([limbs, joints[:, [0, 3]] - joints[:, [6, 9]]], 1))


def test_real_files_are_understood(shared):
    with (shared / "samples/positions.tsv").open() as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    for row in rows:
        points, settings = formats.read(shared / "samples/positions" / row["file"]), pipeline.Settings()
        if row["usable"] == "no":
            with pytest.raises(SourceError, match="part of a body"):
                to_landmarks(points, settings.reading)
            continue
        taken = replace(interpret(points, settings.reading), picture=None)  # The truth has any perspective left in.
        assert (taken.space.up, taken.space.handedness) == (row["up"], "right"), row["file"]
        take = cleanup.clean(to_landmarks(points, settings.reading, taken), settings.cleaning)
        truth = lines(np.load(shared / "samples/truth" / f"{row['file']}.npz")["points"])
        frames = np.linspace(0, len(take) - 1, len(truth)).round().astype(int)
        ours = lines(np.stack([take[role][frames] for role in LIMB_JOINTS], 1))
        turn = rotation.nearest(np.einsum("tsi,tsj->ij", np.nan_to_num(ours), np.nan_to_num(truth)))
        off = np.degrees(rotation.angle_between(ours, truth @ turn.T))
        assert np.nanmedian(off, 0).mean() < (8 if row["kind"] == "markers" else 2), row["file"]
        assert np.nanpercentile(off[:, 8:], 90) < 20, row["file"]
