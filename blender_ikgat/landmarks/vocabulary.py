"""What trackers call their points. A word is a name in lower case, without its side, prefix and separators.

Each entry lists the words for one part, the surest first. A part is a role without its side, a skin marker, or a
word whose meaning depends on its company, which `matching` settles.
"""

from __future__ import annotations

from ..core.roles import FINGERS, HAND_POINTS


def _words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


FILLER = _words(
    "pose body world landmark landmarks lm kp kpt keypoint keypoints joint jnt marker bone pos position tracker face "
    "v virtual"
)
"""Pieces of a name that say nothing."""

SPINE_WORDS = _words(
    "lowerback lowerspine spinelower lumbar abdomenlower abdomen ab belly stomach spinenavel spinenaval navel "
    "navalspine waist spine spin abdomenupper l5 l3 t12 spinemid midspine spinemiddle middlespine "
    "upperback torso upperspine spineupper chestlower chest spinechest chestspine t8 upperchest chestupper thorax"
)
"""From the hips up. Each can carry a number."""
NECK_WORDS = _words(
    "spineshoulder shouldercenter centershoulder midshoulder neckbase necklower lowerneck neck neckcenter neckupper "
    "upperneck"
)

CENTRAL = {
    "pelvis": "pelvis hips midhip hipcenter hipscenter centerhip hipmid midhips chip hip spinebase basespine pelv "
    "center",
    "root": "root",
    "head": "head hmd headset skull headcenter centerhead",
    "head_top": "headtop headtopend headend topofhead tophead headtip headnub site crown ariel vertex htop",
    "nose": "nose necknose nosetip",
}

SIDED = {
    "eye": "eye eyecenter",
    "ear": "ear",
    "clavicle": "clavicle collar collarbone shoulder1",
    "shoulder": "shoulder shldr shldrbend sjc shoulderjc sho gh",
    "upper_arm": "upperarm uparm armupper uarm arm humerus",
    "elbow": "elbow forearm lowerarm lowarm loarm larm armlower farm forearmbend ejc elbowjc radius",
    "wrist": "wrist wri wjc wristjc",
    "hand": "hand controller",
    "hand_root": "handroot handwrist hand0",
    "palm": "palm handpalm handend wristend handcenter",
    "hip": "upleg upperleg legupper thigh thighbend femur hip hjc hipjc hjcstudy",
    "leg": "leg",
    "knee": "knee lowerleg lowleg loleg leglower shin calf kjc kneejc shank tibia",
    "ankle": "ankle footankle ajc anklejc",
    "foot": "foot",
    "toe": "toebase ball football toe toes toe0 footend ankleend",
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
        _names = [stem + end for end in _ends.split() for stem in _stems]
        SIDED[_part] = " ".join([*_names, f"hand{HAND_POINTS.index(_part) + 1}"])
SIDED["middle4"] += " handtip"
SIDED["thumb0"] = "thumbmetacarpal handthumbmetacarpal"

# Plug-in Gait, CMU, Helen Hayes, Qualisys (anatomical, sports and animation), IOR, OptiTrack, OpenSim and OpenCap.
CENTRAL_MARKERS = {
    "sacrum": "sacr sacrum vsacral sacral vsac sac waistback midpsis mbwt",
    "c7": "c7 cv7 c7spinalprocess c7study spinetop backtop",
    "notch": "clav snj sjn ij jn manubrium jugular sternumtop",
    "sternum": "strn sxs xiph xyph px sternum stern ster",
    "t10": "t10 tv8 tv7 tv10 tv12 mai",
    "forehead": "headfront fronthead forehead sgl glabella",
    "temple": "headside",
    "occiput": "headback rearhead headrear backhead",
}


def _on(stems: str, aspects: str) -> str:
    """Each joint's stem with each aspect, before or after it."""
    return "".join(f" {stem}{aspect} {aspect}{stem}" for stem in stems.split() for aspect in aspects.split())


_OUTER, _INNER = "lat lateral out outer l o", "med medial in inner m i"
_KNEE, _ANKLE, _ELBOW, _WRIST = "knee kne kn", "ankle ank mal malleolus", "elbow elb el", "wrist wri wr"
_METATARSAL = "mt fm meta met mth mtp metatarsal forefoot"

SIDED_MARKERS = {
    "asis": "asi asis ias asisstudy",
    "psis": "psi psis ips psisstudy",
    "waist_front": "fwt waistfront frontwaist hipfront waist",
    "waist_back": "bwt waistback backwaist hipback",
    "trochanter": "ftc gtr gtro tro troc troch trochanter gt greatertrochanter",
    "knee_out": "kne fle lfe lfc lepi lek lk kneestudy kneelatepicondyle" + _on(_KNEE, _OUTER),
    "knee_in": "fme mfe mfc mepi mek mk mkneestudy kneemedepicondyle" + _on(_KNEE, _INNER),
    "ankle_out": "ank fal lml lma lm anklestudy" + _on(_ANKLE, _OUTER),
    "ankle_in": "med anm tam mml mma mm manklestudy" + _on(_ANKLE, _INNER),
    "heel_back": "hee hel fcc heelback heelfoot cal ca calc calcaneus calcstudy",
    "forefoot": "smh toestudy" + _on(_METATARSAL, "2 second"),
    "forefoot_in": "fmh" + _on(_METATARSAL, "1 first") + _on("forefoot toe", "in med"),
    "forefoot_out": "vmh 5metastudy latfoot" + _on(_METATARSAL, "5 fifth") + _on("forefoot toe", "out lat"),
    "toe_tip": "toetip",
    **{
        f"{segment}_cluster{number}": _on(stems, aspects) + "".join(f" {stem}{number}" for stem in stems.split())
        for segment, stems in (("thigh", "thigh th thi"), ("shank", "shank sk shk tb tib"))
        for number, aspects in enumerate(("upper sup", "front ant", "rear post", "lower inf"), 1)
    },
    "acromion": "saj sae acromium acromion acrom acro acr ac caj shouldertop shoulderstudy",
    "shoulder_front": "fsh ash shoulderfront frontshoulder",
    "shoulder_back": "bsh psh shoulderback backshoulder",
    "elbow_out": "elb hle lee ael lelbowstudy armlatepicondyle" + _on(_ELBOW, _OUTER),
    "elbow_in": "hme mee melbowstudy armmedepicondyle" + _on(_ELBOW, _INNER),
    # The thumb's side is lateral to an anatomist, and inside to an animator.
    "wrist_thumb": "wra rsp wts w1 lw rad faradius radialstyloid lwriststudy" + _on(_WRIST, "in i lat lateral rad"),
    "wrist_pinky": "wrb uhe usp wps w2 mw uln ulna faulna ulnarstyloid mwriststudy"
    + _on(_WRIST, "out o med medial uln"),
    "hand_back": "fin hm3 topofhand h",
    "hand_in": "hm2 handin ihand hts",
    "hand_out": "hm5 handout ohand hps",
    "head_front": "fhd hdf fhead headfront fronthead ah",
    "head_back": "bhd hdb bhead headback backhead ph",
    "head_side": "head headside temple auricularis",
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
