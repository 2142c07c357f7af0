import json
from dataclasses import replace

import numpy as np
import pytest

from blender_ikgat import rigs
from blender_ikgat.core.errors import RigError
from blender_ikgat.core.skeleton import Rig
from blender_ikgat.rigs import bone_maps
from tests.rigs.builds import BUILDS, LOOSE, build, placed, scrambled

PLACEMENTS = [((0, 0, 0), 1, 0), ((0, 0, 180), 0.01, 0), ((90, 0, 0), 1, (1, 2, 3)), ((0, 0, 37), 3, (5, 1, 1))]


def renamed(rig, change):
    return replace(rig, names=tuple(map(change, rig.names)))


def with_bones(rig, *bones):
    """`rig` with more bones, each a name, its parent's name and where it starts."""
    for name, parent, head in bones:
        rest = np.eye(4)
        rest[:3, 3] = head
        rig = Rig((*rig.names, name), (*rig.parents, rig.index(parent)), np.array([*rig.rest, rest]))
    return rig


@pytest.mark.parametrize("kind", [*BUILDS, *LOOSE])
def test_names_give_every_role_however_the_rig_stands(kind):
    for droop, placement in zip((0, 45, 85, 45), PLACEMENTS, strict=True):
        rig, roles = build(kind, droop)
        assert rigs.recognise(placed(rig, *placement)).roles == roles


@pytest.mark.parametrize("kind", BUILDS)
def test_shape_alone_gives_the_same_roles(kind):
    # The least of rigs is the same from the front and from behind, so only custom tells that it faces -Y.
    for seed, placement in enumerate(PLACEMENTS[:: 4 if kind == "least" else 1]):
        rig, roles = build(kind, (45, 85, 0, 45)[seed])
        nameless, names = scrambled(placed(rig, *placement), seed)
        assert {role: names[name] for role, name in rigs.recognise(nameless).roles.items()} == roles


@pytest.mark.parametrize(
    "change",
    [
        str.upper,
        str.lower,
        lambda name: name.replace("mixamorig:", "mixamorig"),
        lambda name: name.replace("mixamorig:", "Sword_R_Leg_"),
        lambda name: name.replace("Left", "L_").replace("Right", "R_") + "_jnt",
        lambda name: name.replace("Left", "").replace("Right", "") + ".l" * ("Left" in name) + ".r" * ("Right" in name),
    ],
)
def test_prefix_case_and_spelling_of_the_side_do_not_matter(change):
    rig, roles = build("mixamo")
    flat = replace(
        rig, parents=tuple(0 if name.endswith("Foot") else p for name, p in zip(rig.names, rig.parents, strict=True))
    )
    assert rigs.recognise(renamed(flat, change)).roles == {role: change(name) for role, name in roles.items()}


def test_names_that_the_build_belies_are_not_believed():
    rig, roles = build("mixamo")
    for one, other in (
        ("LeftArm", "LeftForeArm"),
        ("LeftArm", "RightArm"),
        ("Left", "Right"),
        ("LeftFoot", "LeftHand"),
    ):

        def swap(name, one=one, other=other):
            return name.replace(one, "\0").replace(other, one).replace("\0", other)

        found = rigs.recognise(renamed(rig, swap)).roles
        assert all(found[role] == swap(name) for role, name in roles.items() if not role[-1].isdigit())


def test_wings_tails_and_props_are_no_limbs():
    rig, roles = build("smpl")
    extras = [
        ("Tail0", "m_avg_Pelvis", (0, 0.1, 0.9)),
        ("Tail1", "Tail0", (0, 0.3, 0.5)),
        ("Tail2", "Tail1", (0, 0.4, 0)),
    ]
    for side, sign in (("L", 1), ("R", -1)):
        extras += [
            (f"Wing0.{side}", "m_avg_Spine3", (0.08 * sign, 0.14, 1.38)),
            (f"Wing1.{side}", f"Wing0.{side}", (0.45 * sign, 0.3, 1.6)),
            (f"Wing2.{side}", f"Wing1.{side}", (0.85 * sign, 0.4, 1.55)),
            (f"Wing3.{side}", f"Wing2.{side}", (1.3 * sign, 0.45, 1.3)),
            (f"Hand_IK.{side}", "m_avg_root", (0.72 * sign, 0, 1.43)),
            (f"Knee_Pole.{side}", "m_avg_root", (0.09 * sign, -0.6, 0.5)),
        ]
    rig = with_bones(rig, *extras, ("Staff", "m_avg_R_Wrist", (-0.8, -0.9, 1.43)))
    nameless, names = scrambled(rig)
    assert rigs.recognise(rig).roles == roles
    assert {role: names[name] for role, name in rigs.recognise(nameless).roles.items()} == roles


def test_a_choice_by_hand_wins_and_the_rest_follows():
    rig, _ = build("mixamo")
    roles = rigs.recognise(rig, {"chest": "mixamorig:Spine1", "left_toe": ""}).roles
    assert (roles["chest"], roles["spine"], roles["neck"]) == (
        "mixamorig:Spine1",
        "mixamorig:Spine",
        "mixamorig:Spine2",
    )
    assert "left_toe" not in roles


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"hips": "Gone"}, "'Gone', assigned to hips"),
        ({"tail": "HEAD"}, "'tail' is no bone role"),
        ({"neck": "HEAD", "head": "HEAD"}, "both neck and head"),
        ({"head": ""}, "found for head"),
    ],
)
def test_a_bad_choice_is_named(choices, message):
    with pytest.raises(RigError, match=message):
        rigs.recognise(build("least")[0], choices)


def test_what_is_no_humanoid_is_told_the_roles_that_it_lacks():
    root = Rig(("Base",), (-1,), np.eye(4)[None])
    chain = with_bones(root, *((f"Link{n}", f"Link{n - 1}" if n else "Base", (0, 0, n + 1)) for n in range(8)))
    dog = with_bones(root, ("Rump", "Base", (0, 0.4, 0.6)), ("Withers", "Rump", (0, -0.4, 0.62)))
    for end, x, y in ((end, x, y) for end, y in (("Rump", 0.4), ("Withers", -0.4)) for x in (0.1, -0.1)):
        leg = [f"{end}{x}{part}" for part in "abc"]
        dog = with_bones(dog, *zip(leg, [end, *leg], [(x, y, z) for z in (0.58, 0.3, 0.04)], strict=False))
    for rig in (root, chain, dog, Rig((), (), np.zeros((0, 4, 4)))):
        with pytest.raises(RigError, match=r"chest, head, left_upper_arm, .*right_hand"):
            rigs.recognise(rig)
    assert "left_thigh" in rigs.detect(dog)


def test_forelegs_are_no_arms_whatever_they_are_called():
    rig, _ = build("mixamo", droop=85)
    rest = rig.rest.copy()
    for bone, name in enumerate(rig.names):
        rise = 0.46 if "Arm" in name or "Hand" in name else max(rest[bone, 2, 3] - 0.97, 0)
        rest[bone, 1:3, 3] -= rise
    with pytest.raises(RigError, match="left_upper_arm"):
        rigs.recognise(replace(rig, rest=rest))


def test_a_rig_scaled_to_nothing_is_refused():
    with pytest.raises(RigError, match="scale of zero"):
        rigs.recognise(placed(build("least")[0], scale=0))


def test_a_preset_comes_back_as_it_was_saved(tmp_path):
    _, roles = build("mmd")
    bone_maps.save(tmp_path / "map.json", roles | {"neck": ""})
    assert bone_maps.load(tmp_path / "map.json") == roles | {"neck": ""}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "version 2, newer"),
        ({"format": "other"}, "no bone map"),
        ({"bones": {"hips": 3}}, "must give a name"),
        ({"bones": {"tail": "Tail"}}, "do not exist: tail"),
    ],
)
def test_a_bad_preset_is_refused_by_name(tmp_path, change, message):
    path = tmp_path / "map.json"
    path.write_text(json.dumps({"format": bone_maps.FORMAT.name, "version": 1, "bones": {}} | change))
    with pytest.raises(RigError, match=f"map.json.*{message}"):
        bone_maps.load(path)


def test_a_preset_that_is_missing_or_no_json_is_refused(tmp_path):
    (tmp_path / "junk.json").write_bytes(b"\xff\x00[")
    for name in ("junk.json", "absent.json"):
        with pytest.raises(RigError, match=name):
            bone_maps.load(tmp_path / name)
