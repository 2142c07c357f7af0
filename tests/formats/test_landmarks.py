"""The shapes in which people save landmarks as JSON."""

import json

import numpy as np
import pytest

from blender_ikgat.core.errors import SourceError

from .takes import FLAT, FPS, NAMES, TIMES, XYZ, assert_walk, headings, timed

FRAMES = XYZ.tolist()


def xyz(at, **more):
    return {"x": at[0], "y": at[1], "z": at[2], **more}


def named(frame):
    return zip(NAMES, frame, strict=True)


def each(make):
    return [make(frame, time) for frame, time in zip(FRAMES, TIMES.tolist(), strict=True)]


UNNAMED = {
    "nested lists": {"fps": FPS, "keypoints": FRAMES},
    "flat rows": {"frame_rate": FPS, "data": FLAT.tolist()},
    "objects": each(lambda frame, time: {"t": time, "landmarks": [xyz(at, visibility=0.9) for at in frame]}),
    "ids": each(lambda frame, time: {"time": time, "pose": [xyz(at, id=n) for n, at in enumerate(frame)]}),
    "times as keys": {str(time): frame for time, frame in zip(TIMES.tolist(), FRAMES, strict=True)},
    "frames as keys": {"fps": FPS, "take": {f"frame_{n:03}": frame for n, frame in enumerate(FRAMES)}},
    "MediaPipe tasks": each(
        lambda frame, time: {
            "timestamp_ms": 1000 * time,
            "pose_landmarks": [[xyz(np.divide(at, 9).tolist()) for at in frame]],
            "pose_world_landmarks": [list(map(xyz, frame))],
        }
    ),
    "OpenPose": each(
        lambda frame, time: {
            "time": time,
            "people": [
                {
                    "person_id": [-1],
                    "pose_keypoints_2d": [300.0] * 66,
                    "pose_keypoints_3d": [value for at in frame for value in (*at, 0.8)],
                    "face_keypoints_3d": [],
                }
            ],
        }
    ),
}
NAMED = {
    "lists by name": each(lambda frame, time: {"time": time, "joints": dict(named(frame)), "bbox": [1, 2, 3, 4]}),
    "objects with names": {"fps": FPS, "frames": each(lambda frame, _: [xyz(at, name=n) for n, at in named(frame)])},
    "names apart": {"meta": {"fps": FPS, "joint_names": NAMES}, "positions": FRAMES},
    "tracks": {"fps": FPS, "joints": {name: XYZ[:, n].tolist() for n, name in enumerate(NAMES)}},
    "list of tracks": {"fps": FPS, "markers": [{"name": m, "path": XYZ[:, n].tolist()} for n, m in enumerate(NAMES)]},
    "coordinates": {"time": TIMES.tolist()} | {name: xyz(XYZ[:, n].T.tolist()) for n, name in enumerate(NAMES)},
    "pandas records": [dict(zip(["time", *headings()], row, strict=True)) for row in timed()],
    "pandas columns": {
        heading: dict(enumerate(column))
        for heading, column in zip(["time", *headings()], zip(*timed(), strict=True), strict=True)
    },
    "pandas split": {"columns": ["time", *headings()], "index": list(range(len(XYZ))), "data": timed()},
    "a record a point": [
        row for rows in each(lambda frame, t: [xyz(at, time=t, joint=n) for n, at in named(frame)]) for row in rows
    ],
    "Kinect": {
        "Poses": each(
            lambda frame, time: {
                "Timestamp": 6e11 + 1e7 * time,
                "Bodies": [{"Joints": [{"JointType": name, "Position": xyz(at)} for name, at in named(frame)]}],
            }
        )
    },
    "Azure Kinect": {
        "joint_names": NAMES,
        "frames": each(
            lambda frame, time: {
                "num_bodies": 1,
                "timestamp_usec": 1e6 * time,
                "bodies": [{"body_id": 1, "joint_orientations": [[1, 0, 0, 0]] * 22, "joint_positions": frame}],
            }
        ),
    },
    "MMPose": {
        "meta_info": {
            "fps": FPS,
            "keypoint_id2name": dict(enumerate(NAMES)),
            "keypoint_info": {n: {"name": name, "color": [1, 2, 3]} for n, name in enumerate(NAMES)},
        },
        "instance_info": each(lambda frame, _: {"instances": [{"keypoints": frame, "keypoint_scores": [1] * 22}]}),
    },
}


@pytest.mark.parametrize("shape", UNNAMED | NAMED)
def test_shapes(read, shape):
    assert_walk(read(json.dumps((UNNAMED | NAMED)[shape]), "take.json"), NAMES if shape in NAMED else None)


def test_one_frame_a_line(read):
    assert_walk(read("\n".join(map(json.dumps, NAMED["lists by name"])), "take.jsonl"))


@pytest.mark.parametrize("nothing", [None, [], {}])
def test_a_frame_in_which_nobody_was_found_is_a_gap(read, nothing):
    frames, expected = each(lambda frame, _: list(map(xyz, frame))), XYZ.copy()
    frames[0] = frames[7] = nothing
    expected[[0, 7]] = np.nan
    assert_walk(read(json.dumps(frames), "take.json"), None, 30, expected)


def test_people_are_subjects(read):
    frames = each(lambda frame, t: {"t": t, "people": [{"id": n, "joints": np.add(frame, n).tolist()} for n in (4, 7)]})
    names = [f"{person}:{n}" for person in (4, 7) for n in range(len(NAMES))]
    assert_walk(read(json.dumps(frames), "take.json"), names, positions=np.hstack([XYZ + 4, XYZ + 7]))


def test_hands_are_named_apart_and_trusted_though_their_visibility_is_zero(read):
    def frame(body, _):
        hand = [xyz(at, visibility=0) for at in body[:21]]
        return {"pose_landmarks": [xyz(at, visibility=0.5) for at in body], "left_hand_landmarks": hand}

    points = read(json.dumps(each(frame)), "take.json")
    assert (points.names[0], points.names[-1]) == ("0", "left_hand_20")
    assert points.confidence[0, [0, -1]].tolist() == [0.5, 1]


def test_holistic_for_javascript_reads_as_for_python(read):
    body, face = np.tile(XYZ, (1, 3, 1))[:, :33], np.tile(XYZ, (1, 40, 1))[:, :478]
    sets = {"poseWorldLandmarks": body, "poseLandmarks": 0.5 + body / 9, "faceLandmarks": face}
    sets |= {"leftHandLandmarks": body[:, :21] / 9, "leftHandWorldLandmarks": body[:, :21] / 5}
    python = [{key: list(map(xyz, each[frame].tolist())) for key, each in sets.items()} for frame in range(len(XYZ))]
    script = [{key: [each] for key, each in frame.items()} | {"rightHandLandmarks": []} for frame in python]
    ours, theirs = (read(json.dumps(frames), "take.json") for frames in (script, python))
    assert ours.names == theirs.names and ours.names[-1] == "left_hand_20" and len(ours.names) == 54
    np.testing.assert_array_equal(ours.image, theirs.image)


def test_trackers_keep_their_orientation(read):
    def frame(body, time):
        turned = {"x": 0, "y": 1, "z": 0, "w": 0}
        return {"time": time} | {n: {"position": xyz(at), "rotation": turned} for n, at in list(named(body))[:3]}

    points = read(json.dumps(each(frame)), "take.json")
    np.testing.assert_allclose(points.turns[NAMES[2]][5], np.diag([-1, 1, -1]), atol=1e-6)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (json.dumps(FRAMES)[:900], "cut short"),
        ("{'x': 1, 'y': 2, 'z': 3, 'w': 4}", "line 1, column 2"),
        ("[" * 100_000, "nested too deeply"),
        ('{"name": "walk"}', "no frames"),
        (json.dumps(XYZ[..., :2].tolist()), "two dimensions"),
        (json.dumps(each(lambda frame, _: [{"x": x, "y": y} for x, y, _ in frame])), "two dimensions"),
    ],
    ids=["cut", "quotes", "deep", "other", "flat lists", "flat objects"],
)
def test_refusals(read, content, cause):
    with pytest.raises(SourceError, match=cause):
        read(content, "take.json")
