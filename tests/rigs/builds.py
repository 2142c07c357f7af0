"""The structures of well-known rigs, built in code.

Each line is a bone: its name, the role that it should be given or "-", and where it starts. Indents give the hierarchy.
A name with <left|right> in it stands for a bone on each side, and a place may be a joint, a joint with an offset, or a
share of the way between two joints.
"""

import re
from dataclasses import replace

import numpy as np

from blender_ikgat.core import rotation
from blender_ikgat.core.roles import BONES
from blender_ikgat.core.skeleton import Rig, default_body

JOINTS = {
    role.removeprefix("left_"): at
    for role, at in zip(default_body().roles, default_body().rest, strict=True)
    if not role.startswith("right")
} | {"floor": np.zeros(3), "top": np.array([0, 0, 1.77]), "tip": np.array([0.09, -0.21, 0.02])}
FINGERS = {"thumb": -0.03, "index": -0.028, "middle": -0.007, "ring": 0.013, "pinky": 0.032}
for finger, across in FINGERS.items():
    base, step = (
        ((0.025, across, -0.012), (0.028, -0.02, -0.008)) if finger == "thumb" else ((0.09, across, 0), (0.03, 0, 0))
    )
    JOINTS[f"{finger}0"] = JOINTS["hand"] + np.multiply(base, 0.3)
    JOINTS |= {f"{finger}{n + 1}": JOINTS["hand"] + base + np.multiply(step, n) for n in range(4)}

WIDE_DIGITS = [chr(0xFF10 + number) for number in (1, 2, 3)]


def fingers(depth, pattern, words="thumb index middle ring pinky", numbers=(1, 2, 3), palm=None):
    lines = []
    for finger, word in zip(FINGERS, words.split(), strict=True):
        chain = [(palm.format(word), "-", f"{finger}0")] if palm and finger != "thumb" else []
        for n, number in enumerate(numbers, 1):
            chain.append((pattern.format(word, number), f"{finger}{n}" if n < 4 else "-", f"{finger}{n}"))
        lines += [" " * (depth + level) + " ".join(bone) for level, bone in enumerate(chain)]
    return "\n".join(lines)


BUILDS = {
    "mixamo": f"""
mixamorig:Hips hips
 mixamorig:Spine spine
  mixamorig:Spine1 spine1
   mixamorig:Spine2 chest
    mixamorig:Neck neck
     mixamorig:Head head
      mixamorig:HeadTop_End - top
    mixamorig:<Left|Right>Shoulder clavicle
     mixamorig:<Left|Right>Arm upper_arm
      mixamorig:<Left|Right>ForeArm forearm
       mixamorig:<Left|Right>Hand hand
{fingers(8, "mixamorig:<Left|Right>Hand{}{}", "Thumb Index Middle Ring Pinky", (1, 2, 3, 4))}
 mixamorig:<Left|Right>UpLeg thigh
  mixamorig:<Left|Right>Leg shin
   mixamorig:<Left|Right>Foot foot
    mixamorig:<Left|Right>ToeBase toe
     mixamorig:<Left|Right>Toe_End - tip""",
    "unreal5": f"""
root root floor
 pelvis hips
  spine_01 spine hips~spine:0.4
   spine_02 spine1 spine
    spine_03 spine2 spine~spine1:0.6
     spine_04 spine3 spine1~chest:0.3
      spine_05 chest chest~neck:0.4
       neck_01 neck
        neck_02 neck1 neck~head:0.7
         head head head+0,0,0.03
       clavicle_<l|r> clavicle
        upperarm_<l|r> upper_arm
         upperarm_twist_01_<l|r> - upper_arm~forearm:0.33
         upperarm_twist_02_<l|r> - upper_arm~forearm:0.67
         lowerarm_<l|r> forearm
          lowerarm_twist_02_<l|r> - forearm~hand:0.33
          lowerarm_twist_01_<l|r> - forearm~hand:0.67
          hand_<l|r> hand
{fingers(11, "{}_0{}_<l|r>", palm="{}_metacarpal_<l|r>")}
  thigh_<l|r> thigh
   thigh_twist_01_<l|r> - thigh~shin:0.33
   thigh_twist_02_<l|r> - thigh~shin:0.67
   calf_<l|r> shin
    calf_twist_01_<l|r> - shin~foot:0.67
    foot_<l|r> foot
     ball_<l|r> toe
 ik_foot_root - floor
  ik_foot_<l|r> - foot
 ik_hand_root - floor
  ik_hand_gun - hand
   ik_hand_<l|r> - hand
 center_of_mass - floor""",
    "auto_rig_pro": f"""
c_traj root floor
 root.x hips
  spine_01.x spine
   spine_02.x chest
    neck.x neck
     head.x head
      c_eye.<l|r> - head+0.03,-0.08,0.07
    shoulder.<l|r> clavicle
     arm_stretch.<l|r> upper_arm
      c_arm_twist_offset.<l|r> - upper_arm
      forearm_stretch.<l|r> forearm
       forearm_twist.<l|r> - forearm~hand:0.5
       hand.<l|r> hand
{fingers(8, "c_{}{}.<l|r>", palm="c_{}1_base.<l|r>")}
  thigh_stretch.<l|r> thigh
   thigh_twist.<l|r> - thigh
   leg_stretch.<l|r> shin
    leg_twist.<l|r> - shin~foot:0.5
    foot.<l|r> foot
     toes_01.<l|r> toe""",
    "vroid": f"""
Root root floor
 J_Bip_C_Hips hips
  J_Bip_C_Spine spine
   J_Bip_C_Chest spine1
    J_Bip_C_UpperChest chest
     J_Sec_<L|R>_Bust1 - chest+0.06,-0.06,0
      J_Sec_<L|R>_Bust2 - chest+0.07,-0.11,0
     J_Bip_C_Neck neck
      J_Bip_C_Head head
       J_Adj_<L|R>_FaceEye - head+0.02,-0.03,0.06
       J_Sec_Hair1_0<1|2> - head+0.09,0.04,0.13
        J_Sec_Hair2_0<1|2> - head+0.17,0.07,0
         J_Sec_Hair3_0<1|2> - head+0.21,0.09,-0.25
          J_Sec_Hair4_0<1|2> - head+0.24,0.11,-0.5
           J_Sec_Hair5_0<1|2> - head+0.26,0.12,-0.75
     J_Bip_<L|R>_Shoulder clavicle
      J_Bip_<L|R>_UpperArm upper_arm
       J_Bip_<L|R>_LowerArm forearm
        J_Bip_<L|R>_Hand hand
{fingers(9, "J_Bip_<L|R>_{}{}", "Thumb Index Middle Ring Little")}
  J_Sec_<L|R>_SkirtSide0 - thigh+0.06,0,0.05
   J_Sec_<L|R>_SkirtSide1 - thigh+0.12,0,-0.25
    J_Sec_<L|R>_SkirtSide2 - thigh+0.17,0,-0.55
  J_Bip_<L|R>_UpperLeg thigh
   J_Bip_<L|R>_LowerLeg shin
    J_Bip_<L|R>_Foot foot
     J_Bip_<L|R>_ToeBase toe""",
    "daz": f"""
hip hips hips+0,0,0.05
 pelvis - hips+0,0,0.07
  <l|r>ThighBend thigh
   <l|r>ThighTwist - thigh~shin:0.45
    <l|r>Shin shin
     <l|r>Foot foot
      <l|r>Metatarsals - foot~toe:0.1
      <l|r>Toe toe
       <l|r>BigToe - tip+-0.02,0,0
       <l|r>SmallToe1 - tip+0.02,0,0
 abdomenLower spine spine+0,0,-0.03
  abdomenUpper spine1 spine~spine1:0.5
   chestLower spine2 spine1
    <l|r>Pectoral - chest+0.04,-0.02,0
    chestUpper chest
     neckLower neck
      neckUpper neck1 neck~head:0.4
       head head
        <l|r>Ear - head+0.07,0,0.04
     <l|r>Collar clavicle
      <l|r>ShldrBend upper_arm
       <l|r>ShldrTwist - upper_arm~forearm:0.45
        <l|r>ForearmBend forearm
         <l|r>ForearmTwist - forearm~hand:0.5
          <l|r>Hand hand
{fingers(11, "<l|r>{}{}", "Thumb Index Mid Ring Pinky", palm="<l|r>Carpal{[0]}")}""",
    "character_creator": f"""
CC_Base_BoneRoot root floor
 CC_Base_Hip hips
  CC_Base_Pelvis - hips
   CC_Base_<L|R>_Thigh thigh
    CC_Base_<L|R>_ThighTwist01 - thigh
     CC_Base_<L|R>_ThighTwist02 - thigh~shin:0.5
    CC_Base_<L|R>_Calf shin
     CC_Base_<L|R>_KneeShareBone - shin
     CC_Base_<L|R>_Foot foot
      CC_Base_<L|R>_ToeBaseShareBone - toe
      CC_Base_<L|R>_ToeBase toe
       CC_Base_<L|R>_BigToe1 - tip+-0.02,0,0
       CC_Base_<L|R>_PinkyToe1 - tip+0.02,0,0
  CC_Base_Waist spine
   CC_Base_Spine01 spine1
    CC_Base_Spine02 chest
     CC_Base_NeckTwist01 neck
      CC_Base_NeckTwist02 neck1 neck~head:0.5
       CC_Base_Head head
        CC_Base_FacialBone - head
         CC_Base_JawRoot - head+0,-0.02,0.01
         CC_Base_<L|R>_Eye - head+0.03,-0.07,0.07
     CC_Base_<L|R>_Clavicle clavicle
      CC_Base_<L|R>_Upperarm upper_arm
       CC_Base_<L|R>_UpperarmTwist01 - upper_arm
        CC_Base_<L|R>_UpperarmTwist02 - upper_arm~forearm:0.5
       CC_Base_<L|R>_Forearm forearm
        CC_Base_<L|R>_ElbowShareBone - forearm
        CC_Base_<L|R>_ForearmTwist01 - forearm
         CC_Base_<L|R>_ForearmTwist02 - forearm~hand:0.5
        CC_Base_<L|R>_Hand hand
{fingers(9, "CC_Base_<L|R>_{}{}", "Thumb Index Mid Ring Pinky")}""",
    "mmd": f"""
全ての親 root floor
 <左|右>足ＩＫ - foot
  <左|右>つま先ＩＫ - toe
 センター - floor+0,0,0.65
  グルーブ - floor+0,0,0.67
   下半身 hips spine
    腰キャンセル<左|右> - thigh
     <左|右>足 thigh
      <左|右>ひざ shin
       <左|右>足首 foot
        <左|右>つま先 toe
   上半身 spine
    上半身2 chest spine1
     首 neck
      頭 head
       <左|右>目 - head+0.03,-0.06,0.07
     <左|右>肩P - clavicle
      <左|右>肩 clavicle
       <左|右>肩C - upper_arm
        <左|右>腕 upper_arm
         <左|右>腕捩 - upper_arm~forearm:0.6
          <左|右>ひじ forearm
           <左|右>手捩 - forearm~hand:0.6
            <左|右>手首 hand
{fingers(13, "<左|右>{}{}", "親指 人指 中指 薬指 小指", WIDE_DIGITS)}""",
    "smpl": """
m_avg_root root floor
 m_avg_Pelvis hips
  m_avg_<L|R>_Hip thigh
   m_avg_<L|R>_Knee shin
    m_avg_<L|R>_Ankle foot
     m_avg_<L|R>_Foot toe
  m_avg_Spine1 spine
   m_avg_Spine2 spine1
    m_avg_Spine3 chest
     m_avg_Neck neck
      m_avg_Head head
     m_avg_<L|R>_Collar clavicle
      m_avg_<L|R>_Shoulder upper_arm
       m_avg_<L|R>_Elbow forearm
        m_avg_<L|R>_Wrist hand
         m_avg_<L|R>_Hand - middle1""",
    "biped": f"""
Bip001 - thigh+-0.09,0,0
 Bip001_Footsteps - floor
 Bip001_Pelvis hips thigh+-0.09,0,0
  Bip001_Spine spine
   Bip001_<L|R>_Thigh thigh
    Bip001_<L|R>_Calf shin
     Bip001_<L|R>_Foot foot
      Bip001_<L|R>_Toe0 toe
       Bip001_<L|R>_Toe0Nub - tip
   Bip001_Spine1 chest
    Bip001_Neck neck
     Bip001_Head head
      Bip001_HeadNub - top
     Bip001_<L|R>_Clavicle clavicle
      Bip001_<L|R>_UpperArm upper_arm
       Bip001_<L|R>_ForeTwist - forearm
        Bip001_<L|R>_ForeTwist1 - forearm~hand:0.5
       Bip001_<L|R>_Forearm forearm
        Bip001_<L|R>_Hand hand
{fingers(9, "Bip001_<L|R>_Finger{}{}", "0 1 2 3 4", ("", 1, 2, "Nub"))}""",
    "least": """
HIPS hips
 CHEST chest spine1
  HEAD head
  <LEFT|RIGHT>UPPERARM upper_arm
   <LEFT|RIGHT>FOREARM forearm
    <LEFT|RIGHT>HAND hand
 <l|r>femur thigh
  <l|r>tibia shin
   <l|r>foot foot""",
}

LOOSE = {
    "rigify_export": """
root root floor
 DEF-spine hips
  DEF-spine.001 spine
   DEF-spine.002 spine1
    DEF-spine.003 chest
     DEF-spine.004 neck
      DEF-spine.005 neck1 neck~head:0.5
       DEF-spine.006 head head+0,0,0.03
 torso - hips
  upper_arm_fk.<L|R> - upper_arm
   forearm_fk.<L|R> - forearm
    hand_fk.<L|R> - hand
  head - head+0,0,0.03
   DEF-jaw - head+0,-0.08,-0.02
  DEF-breast.<L|R> - chest+0.1,-0.05,0
 DEF-shoulder.<L|R> clavicle
 DEF-upper_arm.<L|R> upper_arm
  DEF-upper_arm.<L|R>.001 - upper_arm~forearm:0.5
   DEF-forearm.<L|R> forearm
    DEF-forearm.<L|R>.001 - forearm~hand:0.5
     DEF-hand.<L|R> hand
 DEF-thigh.<L|R> thigh
  DEF-thigh.<L|R>.001 - thigh~shin:0.5
   DEF-shin.<L|R> shin
    DEF-shin.<L|R>.001 - shin~foot:0.5
     DEF-foot.<L|R> foot
      DEF-toe.<L|R> toe""",
    "feet_under_root": """
Bone root floor
 Foot.<L|R> foot
 PoleTarget.<L|R> - shin+0,-0.5,0
 Body hips
  UpperLeg.<L|R> thigh
   LowerLeg.<L|R> shin
    LowerLeg.<L|R>_end - foot
  Abdomen spine
   Torso chest
    Neck neck
     Head head
    Shoulder.<L|R> clavicle
     UpperArm.<L|R> upper_arm
      LowerArm.<L|R> forearm
       Hand.<L|R> hand""",
}
"""Rigs whose limbs do not hang where a body's do, so that only their names can tell."""


def build(kind, droop=0.0, seed=0):
    """The rig with no roles, and the roles that it should get. Its arms are lowered by `droop` degrees."""
    names, parents, heads, roles, above = [], [], [], {}, {}
    for line in (BUILDS | LOOSE)[kind].strip("\n").splitlines():
        depth, (pattern, role, *place) = len(line) - len(line.lstrip()), line.split()
        at, sides = _place(place[0] if place else role), ("left", "right") if "<" in pattern else ("",)
        if at[0] > JOINTS["upper_arm"][0] and abs(at[2] - JOINTS["upper_arm"][2]) < 0.06:
            at = JOINTS["upper_arm"] + rotation.about(np.eye(3)[1], np.radians(droop)) @ (at - JOINTS["upper_arm"])
        for number, side in enumerate(sides):
            names.append(re.sub(r"<(.*?)\|(.*?)>", rf"\g<{number + 1}>", pattern))
            parents.append(above[depth - 1][min(number, len(above[depth - 1]) - 1)] if depth else -1)
            heads.append(at * (1 - 2 * number, 1, 1))
            roles[f"{side}_{role}".lstrip("_")] = names[-1]
        above[depth] = range(len(names) - len(sides), len(names))
    rest = np.tile(np.eye(4), (len(names), 1, 1))
    rest[:, :3, :3] = rotation.from_quaternion(np.random.default_rng(seed).normal(size=(len(names), 4)))
    rest[:, :3, 3] = heads
    return Rig(tuple(names), tuple(parents), rest), {role: roles[role] for role in BONES if role in roles}


def _place(text):
    if "~" in text:
        start, end, share = re.split("[~:]", text)
        return JOINTS[start] + float(share) * (JOINTS[end] - JOINTS[start])
    joint, _, offset = text.partition("+")
    return JOINTS[joint] + np.array(offset.split(",") if offset else 0, float)


def placed(rig, turn=(0, 0, 0), scale=1.0, shift=(0, 0, 0)):
    """The rig under an object's transform: XYZ Euler degrees, a scale and a location."""
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = rotation.from_euler(np.radians(turn), "XYZ") * scale, shift
    return replace(rig, rest=matrix @ rig.rest)


def scrambled(rig, seed=0):
    """The rig with a random string for each name, and the way back to the old names."""
    letters = np.random.default_rng(seed).choice(
        list("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"), (len(rig.names), 10)
    )
    names = tuple(map("".join, letters))
    return replace(rig, names=names), dict(zip(names, rig.names, strict=True))
