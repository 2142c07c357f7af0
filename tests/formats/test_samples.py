import csv

import pytest

from blender_ikgat import formats


def test_real_files_have_their_frames_points_and_rate(shared):
    with (shared / "samples/positions.tsv").open(encoding="utf-8") as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    assert rows
    for row in rows:
        points = formats.read(shared / "samples/positions" / row["file"])
        assert len(points.times) == int(row["frames"])
        if not row["file"].endswith(".c3d"):  # The table counts their angles and forces too.
            assert len(points.names) == int(row["points"])
        if row["fps"]:
            rate = (len(points.times) - 1) / (points.times[-1] - points.times[0])
            assert rate == pytest.approx(float(row["fps"]), rel=0.02)
