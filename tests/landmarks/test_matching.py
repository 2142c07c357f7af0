import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from blender_ikgat.core.errors import SourceError
from blender_ikgat.core.roles import LANDMARKS, LIMB_JOINTS
from blender_ikgat.landmarks import match, point_maps, subjects

ARM_AND_LEG = "clavicle shoulder elbow wrist hip knee ankle toe"
# The trunk's names and roles, the pattern and spellings of the sides, and one side's names and roles.
SETS = {
    "HumanIK": (
        "Hips Spine Spine1 Spine2 Neck Neck1 Head HeadTop_End",
        "pelvis spine spine1 chest neck neck1 head head_top",
        ("Left{}", "Right{}"),
        "Shoulder Arm ForeArm Hand UpLeg Leg Foot ToeBase HandIndex1 HandThumb4",
        ARM_AND_LEG + " index1 thumb4",
    ),
    "Unreal": (
        "root pelvis spine_01 spine_02 spine_03 spine_04 spine_05 neck_01 neck_02 head",
        "- pelvis spine spine1 spine2 spine3 chest neck neck1 head",
        ("{}_l", "{}_r"),
        "clavicle upperarm lowerarm hand thigh calf foot ball ring_02 ik_hand thigh_twist_01 index_metacarpal",
        ARM_AND_LEG + " ring2 - - -",
    ),
    "SMPL": (
        "pelvis spine1 spine2 spine3 neck head",
        "pelvis spine spine1 chest neck head",
        ("left_{}", "right_{}"),
        "collar shoulder elbow wrist hip knee ankle foot hand",
        ARM_AND_LEG + " palm",
    ),
    "MediaPipe": (
        "nose",
        "nose",
        ("left_{}", "right_{}"),
        "eye eye_inner ear shoulder elbow wrist pinky index hip knee ankle heel foot_index hand_index_finger_tip",
        "eye - ear shoulder elbow wrist pinky1 index1 hip knee ankle heel big_toe index4",
    ),
    "Halpe": (
        "Nose Neck Head Hip",
        "nose neck head_top pelvis",
        ("L{}", "R{}"),
        "Shoulder Elbow Wrist Hip Knee Ankle BigToe SmallToe Heel",
        "shoulder elbow wrist hip knee ankle big_toe small_toe heel",
    ),
    "Human3.6M": (
        "Hip Spine Thorax Neck Head",
        "pelvis chest neck nose head_top",
        ("L{}", "R{}"),
        "Shoulder Elbow Wrist Hip Knee Foot",
        "shoulder elbow wrist hip knee ankle",
    ),
    "Kinect": (
        "SpineBase SpineMid SpineShoulder Neck Head",
        "pelvis chest neck neck1 head",
        ("{}Left", "{}Right"),
        "Shoulder Elbow Wrist Hand HandTip Hip Knee Ankle Foot",
        "shoulder elbow wrist palm middle4 hip knee ankle toe",
    ),
    "Motive": (
        "Hip Ab Chest Neck Head",
        "pelvis spine chest neck head",
        ("L{}", "R{}"),
        "Shoulder UArm FArm Hand Thigh Shin Foot Toe ASI KNE",
        ARM_AND_LEG + " - -",
    ),
    "Xsens": (
        "Pelvis L5 L3 T12 T8 Neck Head",
        "pelvis spine spine1 spine2 chest neck head",
        ("Left {}", "Right {}"),
        "Shoulder UpperArm ForeArm Hand UpperLeg LowerLeg Foot Toe",
        ARM_AND_LEG,
    ),
    "Leg is the thigh": (
        "Hips Chest Head",
        "pelvis chest head",
        ("{}.L", "{}.R"),
        "shoulder arm elbow wrist leg knee ankle toe",
        ARM_AND_LEG,
    ),
}
SPELLINGS = [str, str.lower, str.upper, "mixamorig:{}".format, "Take 2_{}".format, "{}.001".format]


def expected(trunk, trunk_roles, sides, limbs, limb_roles):
    roles = dict(zip(trunk.split(), trunk_roles.split(), strict=True))
    for pattern, side in zip(sides, ("left", "right"), strict=True):
        for name, role in zip(limbs.split(), limb_roles.split(), strict=True):
            roles[pattern.format(name)] = role if role == "-" else f"{side}_{role}"
    return roles


@pytest.mark.parametrize("spell", SPELLINGS)
@pytest.mark.parametrize("title", SETS)
def test_known_names_match_in_any_spelling_and_order(title, spell):
    roles = {spell(name): role for name, role in expected(*SETS[title]).items()}
    assert match(sorted(roles)) == {role: name for name, role in roles.items() if role != "-"}


def test_rigify_deform_bones():
    spine = ["DEF-spine", *(f"DEF-spine.{number:03}" for number in range(1, 7))]
    parts = ["shoulder", "upper_arm", "forearm", "hand", "thigh", "shin", "foot", "toe", "f_index.01", "pelvis"]
    names = [f"DEF-{part}.{side}" for part in parts for side in "LR"]
    found = match(["DEF-thigh.L.001", "torso", "hips", "hand_ik.L", *names, *spine])
    assert [found[role] for role in ("pelvis", "spine", "spine1", "chest", "neck", "neck1", "head")] == spine
    assert (found["left_hip"], found["right_index1"]) == ("DEF-thigh.L", "DEF-f_index.01.R")


@given(st.sets(st.sampled_from(LANDMARKS)))
def test_roles_match_themselves(roles):
    roles |= {"chest", *LIMB_JOINTS}
    assert match(sorted(roles)) == {role: role for role in roles}


@given(st.lists(st.text(max_size=12) | st.text("LRleftKneSpi0123._:", max_size=12), max_size=40, unique=True))
def test_any_names_give_roles_and_no_error(names):
    found = match(names)
    assert set(found) <= set(LANDMARKS)
    assert set(found.values()) <= set(names)


@pytest.mark.parametrize("spell", [str.upper, str.lower])
def test_a_side_in_the_middle_of_a_markers_name_needs_no_capital(spell):
    names = [f"Waist{side}{end}" for side in "LR" for end in ("Front", "Back")] + ["LKneeOut", "RKneeOut"]
    assert match(list(map(spell, names))) == {role: spell(name) for role, name in match(names).items()}
    assert match(names)["left_hip"] == "WaistLFront"


def test_slimevrs_serials_are_no_subject():
    assert subjects(["head", "human://LEFT_HAND", "human://RIGHT_HAND"]) == ("",)


def test_vr_names():
    found = match(["HMD", "Controller (left)", "Controller (right)", "waist", "chest", "left_foot"])
    assert set(found) == {"head", "left_wrist", "right_wrist", "pelvis", "chest", "left_ankle"}


@pytest.mark.parametrize(("pattern", "second"), [("Ben:{}", "Ben"), ("Ben_{}", "Ben"), ("{}.001", ".001")])
def test_a_second_body_is_a_subject(pattern, second):
    names = list(expected(*SETS["HumanIK"]))
    both = names + [pattern.format(name) for name in names[2:]]
    assert subjects(both) == ("", second)
    assert match(both) == match(names)
    assert match(both, second)["left_knee"] == pattern.format("LeftLeg")


def test_a_map_is_saved_and_a_newer_one_refused(tmp_path):
    path = tmp_path / "map.json"
    point_maps.save(path, {"head": 'the "top"', "nose": ""})
    assert point_maps.load(path) == {"head": 'the "top"', "nose": ""}
    path.write_text(json.dumps(json.loads(path.read_text()) | {"version": 2}))
    with pytest.raises(SourceError, match=r"map\.json.*version 2"):
        point_maps.load(path)
    path.write_text("[1, 2")
    with pytest.raises(SourceError, match="no point map"):
        point_maps.load(path)


def test_some_of_mediapipes_points_under_their_own_numbers():
    roles = match([str(number) for number in (0, *range(11, 17), *range(23, 33))])
    assert [roles[role] for role in ("nose", "left_shoulder", "left_hip", "right_heel")] == ["0", "11", "23", "30"]
    assert match([str(number) for number in range(17)])["left_shoulder"] == "5"
