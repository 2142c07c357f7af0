"""The dialects of delimited text, each as its tracker writes it."""

import numpy as np
import pytest

from blender_ikgat.core import rotation
from blender_ikgat.core.errors import SourceError

from .takes import FLAT, FPS, NAMES, TIMES, XYZ, assert_walk, headings, numbered, spread, text, timed, trc_rows


def with_fourth(values):
    return np.concatenate([XYZ, np.broadcast_to(values, XYZ.shape[:2])[..., None]], -1).reshape(len(XYZ), -1)


def long_rows():
    return [[frame, name, *XYZ[frame, n]] for frame in range(len(XYZ)) for n, name in enumerate(NAMES)]


@pytest.mark.parametrize(
    "pattern",
    [
        "{name}_{axis}",
        "{name} ({axis})",
        "{name} {AXIS}",
        "{name}{AXIS}",
        "{name}.position.{axis}",
        "{name}_pos_{axis}",
        "{name}_t{axis}",
        "{axis}_{name}",
        "{name}_{axis} (m)",
        "{name}_{axis}_m",
        "{name}[{axis}]",
    ],
)
def test_headings_are_read_however_they_are_spelled(read, pattern):
    assert_walk(read(text([["time", *headings(pattern)], *timed()])))


@pytest.mark.parametrize("pattern", ["{axis}{n}", "{AXIS}{N}", "landmark_{n}_{axis}", "body_{n:04}_{axis}", "{axis}"])
def test_headings_that_only_count_give_numbers(read, pattern):
    assert_walk(read(text([["time", *headings(pattern)], *timed()])), None)


def test_names_that_look_like_other_words_stay_names(read):
    names = ("C7", "T10", "V_Sacral", "hand_r", "left_index", "Anna:LASI", *NAMES[6:])
    for pattern in ("{name}_{axis}", "{axis}_{name}"):
        assert_walk(read(text([["time", *headings(pattern, names)], *timed()])), names)


def test_world_coordinates_win_over_those_of_the_image(read):
    rows = [["time", *headings(), *headings("{name}_world_{axis}")], *timed(np.hstack([FLAT / 9, FLAT]))]
    np.testing.assert_allclose(read(text(rows)).positions, XYZ, atol=1e-6)


def test_image_landmarks_find_their_point_however_its_name_is_spelled(read):
    spaced = [heading.replace("_", " ") for heading in headings("{name}_world_{axis}")]
    rows = [["time", *headings(), *spaced], *timed(np.hstack([FLAT / 9, FLAT]))]
    np.testing.assert_allclose(read(text(rows)).image, XYZ / 9, atol=1e-5)


@pytest.mark.parametrize("part", ["q{}", "rot_{}", "r{}"])
def test_trackers_keep_their_orientation(read, part):
    turn = rotation.about(np.array([0.0, 1, 0]), 0.5)
    w, x, y, z = rotation.to_quaternion(turn)
    header = ["time", *headings(names=["head"]), *(f"head_{part.format(axis)}" for axis in "xyzw")]
    points = read(text([header, *([t, 0.1, 1.6, t, x, y, z, w] for t in TIMES)]))
    assert points.names == ("head",)
    np.testing.assert_allclose(points.turns["head"][3], turn, atol=1e-6)


def test_a_whole_skeleton_with_orientations_is_no_set_of_trackers(read):
    header = [f"{name}_{part}" for name in NAMES for part in ("x", "y", "z", "qw", "qx", "qy", "qz")]
    values = np.concatenate([XYZ, np.broadcast_to([1.0, 0, 0, 0], (*XYZ.shape[:2], 4))], -1).reshape(len(XYZ), -1)
    points = read(text([["time", *header], *timed(values)]))
    assert_walk(points)
    assert not points.turns


@pytest.mark.parametrize(
    ("cells", "expected"),
    [([0.9, 0.2], [0.9, 0.2]), ([2, 1], [1, 0.5]), ([90, 20], [0.9, 0.2]), (["Tracked", "NotTracked"], [1, 0])],
)
def test_confidence_runs_from_zero_to_one(read, cells, expected):
    header = [f"{name}_{part}" for name in NAMES for part in ("x", "y", "z", "TrackingState")]
    rows = [[cell for n, at in enumerate(frame) for cell in (*at, cells[n == 1])] for frame in XYZ]
    np.testing.assert_allclose(read(text([header, *rows])).confidence[4, :2], expected, atol=1e-6)


def test_trc(read):
    points = read(text(trc_rows(), "\t"), "take.trc")
    assert_walk(points)
    assert (points.unit, points.notes) == (1.0, ())


def test_trc_keeps_the_start_of_its_clock(read):
    assert read(text(trc_rows(start=0.37), "\t"), "take.trc").times[0] == pytest.approx(0.37)


def test_trc_with_no_rate_goes_by_its_clock(read):
    assert_walk(read(text(trc_rows(rate=0), "\t"), "take.trc"))


def test_trc_whose_rate_contradicts_its_clock_says_so(read):
    points = read(text(trc_rows(rate=60), "\t"), "take.trc")
    assert_walk(points)
    assert points.notes[0].code == "rate"


@pytest.mark.parametrize("separator", ["\t", " "])
def test_trc_whose_names_are_not_over_their_columns(read, separator):
    rows = [[cell for cell in row if cell != ""] for row in trc_rows()]
    assert_walk(read(text(rows, separator), "take.trc"))


def test_trc_whose_markers_are_numbers(read):
    rows = trc_rows()
    rows[3] = ["Frame#", "Time", *spread(range(len(NAMES)))]
    assert_walk(read(text(rows, "\t"), "take.trc"), None)


def test_nexus_trajectories_among_other_sections(read):
    names = [f"Anna:{name}" for name in NAMES]
    devices = [["Devices"], [1000], ["", "", "Plate - Force"], ["Frame", "Sub Frame", "Fx", "Fy", "Fz"]]
    devices += [["", "", "N", "N", "N"], *([frame // 9, frame % 9, 1.5, 2.5, frame] for frame in range(900)), []]
    header = [["Trajectories"], [FPS], ["", "", *spread(names * 2)], ["Frame", "Sub Frame", *headings("{AXIS}") * 2]]
    header += [["", "", *["mm"] * FLAT.shape[1], *["mm/s"] * FLAT.shape[1]]]
    rows = [[frame, 0, *row, *row / 7] for frame, row in enumerate(FLAT, 700)]
    points = read(text([*devices, *header, *rows, [], *devices]))
    assert_walk(points, names)
    assert points.unit == 0.001


def test_vicon_workstation(read):
    header = [["TRAJECTORIES"], [FPS, "Hz"], ["", *spread()], ["Field #", *headings("{AXIS}")]]
    assert_walk(read(text([*header, *([frame, *row] for frame, row in enumerate(FLAT, 1))])))


@pytest.mark.parametrize("form", ["headed", "bare", "timed", "typed"])
def test_qualisys(read, form):
    above = [["NO_OF_FRAMES", len(XYZ)], ["FREQUENCY", FPS], ["ANALOG_FREQUENCY", 1000], ["MARKER_NAMES", *NAMES]]
    rows = {
        "headed": [["Frame", "Time", *headings("{name} {AXIS}")], *numbered()],
        "bare": FLAT.tolist(),
        "timed": numbered(),
        "typed": [[cell for at in frame for cell in (*at, "Measured")] for frame in XYZ],
    }[form]
    assert_walk(read(text(above + rows, "\t"), "take.tsv"))


@pytest.mark.parametrize("titled", [True, False])
def test_motive(read, titled):
    names = [f"Anna:{name}" for name in NAMES]
    columns = [("Bone", "Anna:Hip", "Rotation", axis) for axis in "XYZW"]
    columns += [("Bone", "Anna:Hip", "Position", axis) for axis in "XYZ"]
    columns += [
        (kind, name, "Position", axis) for kind in ("Bone Marker", "Marker") for name in names for axis in "XYZ"
    ]
    types, called, kinds, axes = zip(*columns, strict=True)
    values = np.hstack([np.tile([0, 0, 0, 1], (len(XYZ), 1)), FLAT[:, :3], FLAT + 0.01, FLAT])
    rows = [
        ["Format Version", 1.23, "Capture Frame Rate", 120.0, "Export Frame Rate", FPS, "Length Units", "Meters"],
        [],
        ["", "Type" * titled, *types],
        ["", "Name" * titled, *called],
        ["", "ID" * titled, *(1 + column // 3 for column in range(len(columns)))],
        ["", "", *kinds],
        ["Frame", "Time (Seconds)", *axes],
        *numbered(values, first=0),
    ]
    points = read(text(rows))
    assert_walk(points, ["Anna:Hip", *names], positions=np.concatenate([XYZ[:, :1], XYZ], 1))
    assert (points.unit, points.turns, points.notes) == (1.0, {}, ())


def test_deeplabcut(read):
    columns = [(name, part) for name in NAMES for part in ("x", "y", "z", "likelihood")]
    header = [["scorer", *["net"] * len(columns)], *zip(("bodyparts", "coords"), *columns, strict=True)]
    points = read(text([*header, *([frame, *row] for frame, row in enumerate(with_fourth(0.75)))]))
    assert_walk(points, fps=30)
    assert (points.confidence == 0.75).all()


def test_a_row_of_names_alone(read):
    assert_walk(read(text([["time", *spread()], *timed()])))


@pytest.mark.parametrize("order", [lambda row: row[0], lambda row: NAMES.index(row[1])], ids=["by frame", "by point"])
def test_one_row_a_point(read, order):
    points = read(text([["frame", "keypoint", "x", "y", "z"], *sorted(long_rows(), key=order)]))
    assert_walk(points, fps=30)


def test_one_row_a_point_with_numbers_for_names(read):
    rows = [[frame / FPS, NAMES.index(name), *at] for frame, name, *at in long_rows()]
    assert_walk(read(text([["time", "id", "x", "y", "z"], *rows])), None)
    assert_walk(read(text(rows)), None)


def test_one_row_a_point_with_nothing_but_coordinates(read):
    assert_walk(read(text(XYZ.reshape(-1, 3), " "), "take.txt"), None, fps=30)


def test_one_row_a_point_with_a_stamp_for_each(read):
    rows = [[frame / FPS + NAMES.index(name) * 1e-4, name, *at] for frame, name, *at in long_rows()]
    assert_walk(read(text([["time", "tracker", "x", "y", "z"], *rows])))


def test_one_row_a_point_leaves_gaps_for_missing_rows_and_forgives_case(read):
    rows = long_rows()
    rows[0][1] = rows[0][1].upper()
    del rows[len(NAMES) + 2]
    expected = XYZ.copy()
    expected[1, 2] = np.nan
    assert_walk(read(text([["frame", "joint", "x", "y", "z"], *rows])), fps=30, positions=expected)


def test_one_row_a_point_in_several_models(read):
    rows = [[frame, model, n, *XYZ[frame, n]] for frame in range(3) for model in ("pose", "left_hand") for n in (0, 1)]
    names = read(text([["frame", "type", "landmark_index", "x", "y", "z"], *rows])).names
    assert names == ("pose_0", "pose_1", "left_hand_0", "left_hand_1")


@pytest.mark.parametrize("heading", ["body_idx", "person", "anything"])
def test_bodies_seen_together_are_subjects(read, heading):
    rows = [[time, body, *np.add(row, 2 * body - 2)] for time, *row in timed() for body in (1, 2)]
    points = read(text([["time", heading, *headings()], *rows]))
    assert_walk(points, [f"{body}:{name}" for body in (1, 2) for name in NAMES], positions=np.hstack([XYZ, XYZ + 2]))


def test_a_body_that_is_given_a_new_number_stays_one(read):
    rows = [[time, 1 + (time > 0.3), *row] for time, *row in timed()]
    assert_walk(read(text([["time", "body_id", *headings()], *rows])))


@pytest.mark.parametrize(
    ("rows", "fps"),
    [
        (FLAT, 30),
        (timed(), FPS),
        (numbered(), FPS),
        ([[frame, 7, *row] for frame, row in enumerate(FLAT)], 30),
        ([[*row, time] for time, *row in timed()], FPS),
        (timed(with_fourth(np.linspace(0.5, 1, len(NAMES)))), FPS),
        ([[89810293609 + 400000 * frame, *row, ""] for frame, row in enumerate(with_fourth(2))], FPS),
        ([["", *range(FLAT.shape[1])], *([frame, *row] for frame, row in enumerate(FLAT))], 30),
    ],
    ids=["bare", "time", "frame and time", "frame and body", "time last", "scores", "kinect", "pandas"],
)
def test_no_header(read, rows, fps):
    assert_walk(read(text(rows)), None, fps)


def test_no_header_with_a_first_point_that_moves_like_a_clock(read):
    moving = XYZ + TIMES[:, None, None] * 3
    assert_walk(read(text(moving.reshape(len(XYZ), -1))), None, 30, moving)


def test_no_header_with_names_in_every_row(read):
    rows = [[cell for name, at in zip(NAMES, frame, strict=True) for cell in (name, *at)] for frame in XYZ]
    assert_walk(read(text(rows)), fps=30)


def test_zeros_are_gaps_but_for_a_joint_that_the_take_is_centred_on(read):
    centred = XYZ - XYZ[:, :1]
    written = centred.copy()
    written[3:6, 5], centred[3:6, 5] = 0, np.nan
    assert_walk(read(text(written.reshape(len(XYZ), -1))), None, 30, centred)
    written = XYZ.copy()
    written[:, 4] = 0
    assert np.isnan(read(text([headings(), *written.reshape(len(XYZ), -1)])).positions[:, 4]).all()


@pytest.mark.parametrize(
    "rows",
    [
        [[cell for cell in headings() if cell[-1] != "z"], *XYZ[..., :2].reshape(len(XYZ), -1)],
        [headings(), *(XYZ * [1, 1, 0]).reshape(len(XYZ), -1)],
        (XYZ * [900, 900, 0.5]).reshape(len(XYZ), -1),
    ],
    ids=["no z", "z is zero", "z is a score"],
)
def test_two_dimensions_are_refused(read, rows):
    with pytest.raises(SourceError, match="two dimensions"):
        read(text(rows))
