"""What trackers call their points. A word is a name in lower case, without its side, prefix and separators.

Each entry lists the words for one part, the surest first. A part is a role without its side, a skin marker, or a
word whose meaning depends on its company, which `matching` settles.
"""

from __future__ import annotations

from ..roles import FINGERS, HAND_POINTS


def _words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


FILLER = _words(
    "pose body world landmark landmarks lm kp kpt keypoint keypoints joint jnt marker bone pos position tracker face"
)
"""Pieces of a name that say nothing."""

SPINE_WORDS = _words(
    "lowerback lowerspine lumbar abdomenlower abdomen ab belly stomach spinenavel spinenaval navel navalspine waist "
    "spine abdomenupper l5 l3 t12 spinemid midspine spinemiddle middlespine upperback torso upperspine chestlower "
    "chest spinechest chestspine t8 upperchest chestupper thorax"
)
"""From the hips up. Each can carry a number."""
NECK_WORDS = _words(
    "spineshoulder shouldercenter centershoulder midshoulder neckbase necklower lowerneck neck neckcenter neckupper "
    "upperneck"
)

CENTRAL = {
    "pelvis": "pelvis hips midhip hipcenter hipscenter centerhip hipmid midhips chip hip spinebase basespine pelv center",
    "root": "root",
    "head": "head hmd headset skull headcenter",
    "head_top": "headtop headtopend headend topofhead tophead headtip headnub site crown ariel vertex",
    "nose": "nose necknose nosetip",
}

SIDED = {
    "eye": "eye eyecenter",
    "ear": "ear",
    "clavicle": "clavicle collar collarbone",
    "shoulder": "shoulder shldr shldrbend sjc shoulderjc sho gh",
    "upper_arm": "upperarm uparm armupper uarm arm humerus",
    "elbow": "elbow forearm lowerarm lowarm loarm armlower farm forearmbend ejc elbowjc radius",
    "wrist": "wrist wri wjc wristjc",
    "hand": "hand controller",
    "hand_root": "handroot handwrist hand0",
    "palm": "palm handend handcenter",
    "hip": "upleg upperleg legupper thigh thighbend femur hip hjc hipjc hjcstudy",
    "leg": "leg",
    "knee": "knee lowerleg lowleg loleg leglower shin calf kjc kneejc shank tibia",
    "ankle": "ankle ajc anklejc",
    "foot": "foot",
    "toe": "toebase ball toe toes toe0 footend",
    "heel": "heel",
    "big_toe": "bigtoe footindex toebig hallux toeend toebaseend toesend ballleaf",
    "small_toe": "smalltoe littletoe toesmall",
}

_FINGER_WORDS = {
    "thumb": "thumb",
    "index": "index indexfinger findex forefinger",
    "middle": "middle middlefinger fmiddle mid",
    "ring": "ring ringfinger fring",
    "pinky": "pinky pinkyfinger fpinky little littlefinger pinkie",
}
_FINGER_JOINTS = ("1 mcp proximal", "2 pip intermediate", "3 dip distal", "4 tip 3end 4leaf")
_THUMB_JOINTS = ("1 cmc proximal", "2 mcp intermediate", "3 ip distal", "4 tip 3end 4leaf")
for _finger in FINGERS:
    _stems = [hand + word for word in _FINGER_WORDS[_finger].split() for hand in ("", "hand")]
    SIDED[_finger] = " ".join(_stems)
    for _number, _ends in enumerate(_THUMB_JOINTS if _finger == "thumb" else _FINGER_JOINTS, 1):
        _part = f"{_finger}{_number}"
        _words = [stem + end for end in _ends.split() for stem in _stems]
        SIDED[_part] = " ".join([*_words, f"hand{HAND_POINTS.index(_part) + 1}"])
SIDED["middle4"] += " handtip"

# Plug-in Gait, CMU, Helen Hayes, Qualisys (anatomical, sports and animation), IOR, OptiTrack, OpenSim and OpenCap.
CENTRAL_MARKERS = {
    "sacrum": "sacr sacrum vsacral sacral vsac sac waistback midpsis mbwt",
    "c7": "c7 cv7 c7study spinetop backtop",
    "notch": "clav snj sjn ij jn manubrium jugular sternumtop",
    "sternum": "strn sxs xiph xyph px sternum stern ster",
    "t10": "t10 tv8 tv7 tv10 tv12 mai",
    "forehead": "headfront fronthead forehead sgl glabella",
    "occiput": "headback rearhead headrear backhead",
}

SIDED_MARKERS = {
    "asis": "asi asis ias asisstudy",
    "psis": "psi psis ips psisstudy",
    "waist_front": "fwt waistfront frontwaist hipfront",
    "waist_back": "bwt waistback backwaist hipback",
    "trochanter": "ftc gtr gtro tro troc troch trochanter gt greatertrochanter",
    "knee_out": "kne fle kneeout kneelat latknee kneelateral lateralknee lknee lfe lfc lepi lkn knl lek lk kneestudy",
    "knee_in": "knm knemed mkne knei kni fme kneein kneemed medknee kneemedial medialknee mknee mfe mfc mepi mkn mek mk "
    "mkneestudy",
    "ankle_out": "ank fal ankleout anklelat latankle anklelateral lateralankle lankle lmal latmal lml lma lm "
    "anklestudy",
    "ankle_in": "med anm ankmed mank anki tam anklein anklemed medankle anklemedial medialankle mankle mmal medmal "
    "mml mma mm mankmed manklestudy",
    "heel_back": "hee fcc heelback cal calc calcaneus calcstudy",
    "forefoot": "fm2 mt2 meta2 2meta forefoot2 smh toestudy",
    "forefoot_in": "fm1 mt1 meta1 1meta 1mt mth1 forefootin toein toemed fmh",
    "forefoot_out": "fm5 mt5 meta5 5meta 5mt mth5 forefootout forefoot5 toeout toelat vmh 5metastudy",
    "toe_tip": "toetip",
    "acromion": "saj sae acromium acromion acr ac cajj caj shouldertop shoulderstudy",
    "elbow_out": "elb hle elbowout elbowlat latelbow elbowlateral lelbow lel lelb lee lelbowstudy",
    "elbow_in": "hme elbm melb elbmed elbin elbowin elbowmed medelbow elbowmedial melbow mel mee melbowstudy",
    "wrist_thumb": "wra rsp iwr wristin wristrad wristlat wristradial wristthumb rad w1 lw lwriststudy",
    "wrist_pinky": "wrb uhe usp owr wristout wristuln wristmed wristulnar wristpinky uln ulna w2 mw mwriststudy",
    "hand_back": "fin hm3 h",
    "hand_in": "hm2 handin ihand",
    "hand_out": "hm5 handout ohand",
    "head_front": "fhd hdf fhead headfront fronthead ah",
    "head_back": "bhd hdb bhead headback backhead ph",
    "head_side": "head headside temple",
}

MARKERS_NAMED_AS_JOINTS = {
    "shoulder": "acromion",
    "elbow": "elbow_out",
    "knee": "knee_out",
    "ankle": "ankle_out",
    "heel": "heel_back",
    "toe": "forefoot",
    "hand": "hand_back",
    "hip": "thigh_wand",
}
"""What these parts are among skin markers, as in Helen Hayes's "R.Knee"."""


def _index(*tables: dict[str, str]) -> dict[str, tuple[str, int]]:
    entries = (entry for table in tables for entry in table.items())
    return {word: (part, rank) for part, words in entries for rank, word in enumerate(words.split())}


CENTRAL_WORDS = _index(CENTRAL, CENTRAL_MARKERS)
SIDED_WORDS = _index(SIDED, SIDED_MARKERS)
"""From a word to its part, and its rank among that part's words."""
