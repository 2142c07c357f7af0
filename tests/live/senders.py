"""One frame's datagrams as each program builds them. A docstring names the source file that it follows."""

import struct

import numpy as np

from blender_ikgat import rigs
from blender_ikgat.core import rotation
from blender_ikgat.core.skeleton import LEFT, UP, default_body
from blender_ikgat.live import avatar
from blender_ikgat.live.protocols import UNITY
from tests.rigs.takes import retargeted
from tools import synthetic

from .osc import bundle, message

RIG = rigs.rig_of(default_body(), fingers=True)
WALK = synthetic.walk(0.5, heading=0.8)
MOTION = retargeted(WALK, RIG, hand_pose="fist", lock_feet=False)
INDEX = {role: RIG.index(name) for role, name in RIG.roles.items()}
STILL, MOVED = (np.eye(3), np.zeros(3)), (rotation.about(UP, 1.0), np.array([0.5, 0.2, 0]))


def vmc(kind, name, position, turn, *further, end=""):
    quaternion = np.roll(rotation.to_quaternion(UNITY.T @ turn @ UNITY), -1)
    return message(f"/VMC/Ext/{kind}/Pos{end}", name, *(position @ UNITY).tolist(), *quaternion.tolist(), *further)


def immediate(*elements):
    return b"#bundle\0" + struct.pack(">Q", 1) + bundle(0, *elements)[16:]


def world(motion, frame):
    """Each bone's head, and its rotation away from the T pose."""
    played = motion[frame : frame + 1].play(RIG)[0]
    return played[:, :3, 3], played[:, :3, :3] @ np.linalg.inv(RIG.rest[:, :3, :3])


def local_poses(motion, frame, axes=None, root=STILL):
    """By Unity's name, each bone's position and rotation in its parent. `axes` are the bones' rest rotations."""
    heads, turns = world(motion, frame)
    turns, found = turns if axes is None else turns @ axes, {}
    for name, role in avatar.ROLES.items():
        bone = INDEX[role]
        turn, at = root if role == "hips" else (turns[RIG.parents[bone]], heads[RIG.parents[bone]])
        found[name] = (heads[bone] - at) @ turn, turn.T @ turns[bone]
    return found


def bone_messages(motion, frame, axes=None):
    return [vmc("Bone", name, *pose) for name, pose in local_poses(motion, frame, axes).items()]


def bones(frame, offsets=True):
    """The walk with closed fists, under a root that is turned and moved."""
    poses = local_poses(MOTION, frame, root=MOVED).items()
    sent = [vmc("Bone", name, at * (offsets or name == "Hips"), turn) for name, (at, turn) in poses]
    return bundle(0, vmc("Root", "root", *MOVED[::-1]), message("/VMC/Ext/Blend/Apply"), *sent)


def original_axes(seed):
    """Rest rotations as Blender gives them, with Y along each bone. Each limb is rolled by some quarter turns."""
    random, axes = np.random.default_rng(seed), np.tile(np.eye(3), (len(RIG.names), 1, 1))
    for role, bone in INDEX.items():
        if role.endswith(("hips", "clavicle", "upper_arm", "hand", "thigh", "foot")):
            roll = rotation.about(np.array([0.0, 1, 0]), random.integers(4) * np.pi / 2)
        along = RIG.rest[bone, :3, 1]
        if role.endswith(("clavicle", "hand", "neck", "hips")):
            along = np.round(rotation.unit(along))
        axes[bone] = rotation.frame(UP if abs(along[0]) > 0.5 else LEFT, along) @ roll
    return axes


_SLIME = {"HEAD": "head", "CHEST": "chest", "WAIST": "hips"} | {
    f"{side.upper()}_{part}": f"{side}_{role}"
    for side in ("left", "right")
    for part, role in (("KNEE", "shin"), ("FOOT", "foot"), ("ELBOW", "forearm"), ("HAND", "hand"))
}


def slimevr(motion, frame, hips, in_vr=False):
    """SlimeVR-Server, VMCHandler.kt: 20 bones, and 11 computed trackers. With no headset, the head is at the origin.

    With no avatar loaded every offset is zero. With one, the hips are anchored, or else hang from the head.
    An arm that holds a controller is not sent.
    """
    heads, turns = world(motion, frame)
    heads -= heads[INDEX["head"]] * (not in_vr)
    poses = {name: pose for name, pose in local_poses(motion, frame).items() if len(name) < 14 and "Toes" not in name}
    poses = {name: pose for name, pose in poses.items() if not (in_vr and name.endswith(("Shoulder", "Arm", "Hand")))}
    poses["Hips"] = heads[INDEX["hips"]] if hips == "under the head" else 0.8 * UP, poses["Hips"][1]
    sent = [message("/VMC/Ext/T", frame / 30), message("/VMC/Ext/OK", 1), vmc("Root", "root", *STILL[::-1])]
    sent += [vmc("Bone", name, at * (hips != "no avatar"), turn) for name, (at, turn) in poses.items()]
    for name, role in _SLIME.items():
        kind = "Hmd" if name == "HEAD" else "Con" if "HAND" in name else "Tra"
        sent.append(vmc(kind, f"human://{name}", heads[INDEX[role]], turns[INDEX[role]]))
    return [immediate(*sent)]


def slimevr_vrchat(motion, frame, numbers, headset=False):
    """SlimeVR-Server, VRCOSCHandler.kt: the trackers that are switched on, and the head's position alone."""
    heads, turns = world(motion, frame)
    heads = (heads - heads[INDEX["head"]] * (not headset)) @ UNITY
    sent = [message("/tracking/trackers/head/position", *heads[INDEX["head"]].tolist())]
    for number in numbers:
        bone = INDEX[("hips", "left_foot", "right_foot", "left_shin", "right_shin", "chest")[number - 1]]
        angles = np.degrees(rotation.to_euler(UNITY.T @ turns[bone] @ UNITY, "ZXY"))
        sent.append(message(f"/tracking/trackers/{number}/position", *heads[bone].tolist()))
        sent.append(message(f"/tracking/trackers/{number}/rotation", *angles.tolist()))
    return [immediate(*sent)]


def virtual_motion_capture(frame):
    """VirtualMotionCapture, ExternalSender.cs: bones in small bundles, and then the rest with each device twice."""
    (heads, turns), sent = world(MOTION, frame), bone_messages(MOTION, frame)
    *whole, last = (immediate(*sent[first : first + 13]) for first in range(0, len(sent), 13))
    devices = [
        vmc(kind, serial, heads[INDEX[role]], turns[INDEX[role]], end=end)
        for kind, serial, role in (
            ("Hmd", "LHR-HMD", "head"),
            ("Con", "LHR-LEFT", "left_hand"),
            ("Con", "LHR-RIGHT", "right_hand"),
        )
        for end in ("", "/Local")
    ]
    root = vmc("Root", "root", *STILL[::-1], 1.0, 1.0, 1.0, 0.0, 0.0, 0.0)
    return [*whole, immediate(root, last, *devices, message("/VMC/Ext/OK", 1, 0, 0), message("/VMC/Ext/T", frame / 30))]


def xr_animator(frame, lost=False):
    """SystemAnimatorOnline, MMD_SA.js, with a VRM 1.0 avatar: the root alone, and then bones by VRM 1.0's names."""
    sent = [
        vmc(
            "Bone",
            name.replace("ThumbProximal", "ThumbMetacarpal").replace("ThumbIntermediate", "ThumbProximal"),
            *pose,
        )
        for name, pose in local_poses(MOTION, frame).items()
    ]
    return [vmc("Root", "root", -999 * lost * UP, np.eye(3)), immediate(*sent), message("/VMC/Ext/OK", 1)]


def _field(name, content):
    return struct.pack("<I", len(content)) + name + content


NOT_OSC = {
    "mocopi": _field(b"head", _field(b"ftyp", b"sony motion format") + _field(b"vrsn", b"\1")) + _field(b"fram", b""),
    "Rokoko": b'{"version":"3,0","fps":60.0,"scene":{"timestamp":1.5,"actors":[],"props":[]}}',
    "Rokoko, compressed": bytes.fromhex("04224d18") + bytes(range(40)),
    "iFacialMocap": b"mouthSmile_R-0|eyeLookOut_L-0|jawOpen-12|=head#-2.1,3.0,0.4,0.0,0.0,0.0|",
}
"""The start of each one's own packet. mocopi's begins with the byte "#", as an OSC bundle does."""
