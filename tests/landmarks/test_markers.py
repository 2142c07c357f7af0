import numpy as np
import pytest

from blender_ikgat.core import rotation
from blender_ikgat.core.motion import Points
from blender_ikgat.core.roles import LIMB_JOINTS
from blender_ikgat.landmarks import axes, match, to_landmarks
from blender_ikgat.landmarks.settings import Reading
from tools import synthetic

from . import takes

POSE, WALK = synthetic.walk(heading=0.3), takes.walk()
# Each left marker's bone and offset, then its name in each of SETS.
MARKERS = [
    ("hips", (0.125, -0.052, 0.035), "ASI _IAS .ASIS FWT"),
    ("hips", (0.045, 0.12, 0.04), "PSI _IPS .PSIS BWT"),
    ("left_thigh", (0.07, 0, -0.25), "THI _WAND1 .Thigh Thigh"),
    ("left_shin", (0.058, 0, 0), "KNE _FLE .Knee KneeOut"),
    ("left_shin", (-0.058, 0, 0), "- _FME .Knee.Medial -"),
    ("left_foot", (0.042, 0, 0), "ANK _FAL .Ankle AnkleOut"),
    ("left_foot", (0, 0.07, -0.04), "HEE _FCC .Heel HeelBack"),
    ("left_foot", (0, -0.14, -0.04), "TOE _FM2 .Toe Forefoot2"),
    ("left_clavicle", (0.14, 0, 0.05), "SHO _SAJ .Shoulder ShoulderTop"),
    ("left_forearm", (0, 0, 0.042), "ELB _HLE .Elbow ElbowOut"),
    ("left_hand", (0, -0.04, 0), "WRA _RSP .Wrist.Lat WristIn"),
    ("left_hand", (0, 0.04, 0), "WRB _UHE .Wrist.Med WristOut"),
    ("left_hand", (0.08, 0, 0.015), "FIN _HM3 .Hand -"),
    ("head", (0.06, -0.09, 0.09), "FHD _HDF .FrontHead HeadFront"),
    ("head", (0.06, 0.07, 0.09), "BHD _HDB .BackHead HeadBack"),
]
SETS = ["Plug-in Gait", "Qualisys", "Helen Hayes", "CMU and Motive"]


def markers(title="Plug-in Gait"):
    tracks = {}
    for bone, offset, names in MARKERS:
        if (name := names.split()[SETS.index(title)]) != "-":
            tracks["L" + name] = takes.on(POSE, bone, offset)
            tracks["R" + name] = takes.on(POSE, bone.replace("left", "right"), np.multiply(offset, (-1, 1, 1)))
    return tracks


def read(tracks, matrix=None, **settings):
    positions = np.stack(list(tracks.values()), 1) @ (np.eye(3) if matrix is None else matrix).T
    return to_landmarks(Points(tuple(tracks), positions, np.arange(len(POSE)) / 30), Reading(**settings))


@pytest.mark.parametrize("title", SETS)
def test_markers_give_joint_centres_and_orientation(title):
    result = read(markers(title), 1000 * axes("+y", "left").T)
    wanted = (*LIMB_JOINTS, "head", "nose", "left_ear", "right_eye", "left_heel", "right_toe", "left_index1")
    assert takes.worst(takes.only(result, wanted), WALK) < 0.02
    for side in ("left", "right"):
        ours, true = (take[f"{side}_index1"] - take[f"{side}_pinky1"] for take in (result, WALK))
        assert np.degrees(rotation.angle_between(ours, true)).max() < 3


def test_a_lost_marker_of_a_cluster_is_placed_by_the_others():
    tracks = markers()
    for name in ("LASI", "RBHD"):
        tracks[name][30:90] = np.nan
    assert takes.worst(read(tracks), read(markers())) < 1e-3


def test_a_lost_marker_takes_only_its_own_joint_with_it():
    tracks = markers()
    tracks["LKNE"][30:90] = np.nan
    result = read(tracks)
    assert [role for role in result.roles if np.isnan(result[role]).any()] == ["left_knee"]


def test_wrist_markers_with_each_others_labels_do_not_turn_the_hand_over():
    tracks = markers()
    tracks["LWRA"], tracks["LWRB"] = tracks["LWRB"], tracks["LWRA"]
    assert takes.worst(read(tracks), read(markers())) < 1e-6


def test_keypoints_win_over_markers():
    result = read(markers() | {role: WALK[role] for role in LIMB_JOINTS})
    assert takes.worst(takes.only(result, LIMB_JOINTS), WALK) < 1e-9


def test_a_templates_virtual_markers_count_only_if_the_trial_has_them():
    centres = {f"V_{side[0].upper()}.{joint.title()}_JC": WALK[f"{side}_{joint}"] + 0.01
               for side in ("left", "right") for joint in ("hip", "knee", "ankle")}  # fmt: skip
    empty = read(markers() | {name: np.nan * track for name, track in centres.items()})
    assert takes.worst(empty, read(markers())) == 0 and "Subject" not in takes.said(empty)
    assert np.allclose(read(markers() | centres)["left_knee"], centres["V_L.Knee_JC"])


def test_the_map_that_the_panel_shows_keeps_the_regressions():
    shown = match(list(markers()))
    assert shown["left_hip"] == "LASI"
    assert takes.worst(read(markers(), point_map=shown), read(markers())) == 0
