"""What rigs call their bones, in lower case and without separators, sides or numbers.

The words come from Mixamo and HumanIK, Unreal, Rigify, Auto-Rig Pro, VRM and VRoid, 3ds Max Biped, MakeHuman, Daz,
Character Creator, SMPL, Kinect, Acclaim and MMD. A word may stand for several parts: Mixamo's "leg" is a shin and
MMD's a thigh. The hierarchy settles that, and where it leaves a choice, the earlier word wins.
"""

_PARTS = {
    "root": "root master global reference 全ての親",
    "hips": "hips pelvis hip rootmaster 下半身 腰",
    "spine": "spine chest upperchest abdomen waist torso lowerback upperback thorax 上半身",
    "neck": "neck lowerneck upperneck 首",
    "head": "head 頭",
    "clavicle": "clavicle collar collarbone shoulder 肩",
    "upper_arm": "upperarm armupper uparm shldr humerus bicep arm 腕 shoulder",
    "forearm": "forearm lowerarm armlower lowarm loarm elbow radius ひじ 肘",
    "hand": "wrist 手首 hand",
    "thigh": "thigh upperleg legupper upleg femur 足 leg hip",
    "shin": "shin calf lowerleg leglower lowleg knee tibia ひざ 膝 leg",
    "foot": "ankle 足首 foot",
    "toe": "toebase ball toes toe 足先 つま先 foot",
    "thumb": "thumb handthumb 親指",
    "index": "index handindex 人指 人差指",
    "middle": "middle mid handmiddle 中指",
    "ring": "ring handring 薬指",
    "pinky": "pinky pinkie little handpinky 小指",
}
PARTS = {part: tuple(words.split()) for part, words in _PARTS.items()}

TWIST = frozenset(["twist", "roll", "twk", "捩"])
TIPS = frozenset(["end", "nub", "leaf", "tip", "top", "site", "先"])
"""Of bones that only mark where another ends."""
PALM = frozenset(["metacarpal", "carpal", "palm", "meta", "base"])
_HELPERS = (
    "ik pole target mch vis wgt tweak ref share sharebone heel slot socket attach prop weapon sword shield "
    "hair skirt sleeve cloth cape coat ribbon armor armour wing tail ear eye jaw sec 髪 袖 ダミー キャンセル"
)
HELPERS = frozenset(_HELPERS.split())
"""Of bones that are never the body's own, whatever else their names say."""
DEFORM = "def"
"""Of the bones that carry the skin."""
PREFERRED = {DEFORM: 2.0, "fk": 1.0}
"""Where a rig has a limb several times over, these mark the one to key."""
