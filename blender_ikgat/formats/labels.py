"""What the name of a column or a field means, however it is spelled."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from unicodedata import normalize

from .clock import SECONDS
from .validation import METRES

XYZ = ("x", "y", "z")
IMAGE = ("image_x", "image_y", "image_z")
QUATERNION = ("qw", "qx", "qy", "qz")
OF_ROW = ("time", "frame", "body", "name", "group", "id")
STATES = {"tracked": 1.0, "true": 1.0, "high": 1.0, "medium": 1.0, "inferred": 0.5, "low": 0.5}
STATES |= {"nottracked": 0.0, "none": 0.0, "false": 0.0}
"""Confidences that are written as words."""


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_CONFIDENCE = word_set(
    "c v conf confidence vis visibility visible score likelihood prob probability state status tracked"
)
_BEFORE_CONFIDENCE = word_set("tracking is")
_POSITION = word_set("p t pos position positions translation trans loc location crd coord coordinate coordinates")
_ROTATION = word_set("q rot rotation quat quaternion ori orient orientation")
_NO_POSITION = word_set("vel velocity acc accel acceleration gyro angle angles euler force moment power scale pixel px")
_WORLD = word_set("world 3d")
_TIME = word_set("t ts time times timestamp timestamps stamp datetime clock elapsed timecode") | SECONDS.keys() - {"s"}
_FRAME = word_set("frame frames framenumber frameid framenum frameno sample samples image sync field")
_BODY = word_set("body bodies person people subject skeleton actor performer individual user player track tracking")
_POINT = word_set("name joint landmark keypoint marker point kp lm label bone bodypart part node tracker device role")
_GROUP = word_set("type model group hand side handedness")
_COUNTER = word_set("id idx index no nr num number name type")
_RATES = word_set(
    "fps rate framerate framespersecond frequency freq hz datarate samplerate samplingrate samplingfrequency"
)
_RATES |= word_set("exportframerate mocapframerate pointrate videofps nominalrate streamnominalrate")

_WORD = re.compile(r"[23][dD](?![a-z])|\d+|[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+")
_BRACKETED = re.compile(r"\s*[(\[]([^()\[\]]*)[)\]]$")
_CHANNEL = re.compile(r"(?<![^ _.:])([rtp])([xyzw])$", re.IGNORECASE)
_SEPARATORS = " _.:-/([])#"


@dataclass(frozen=True)
class Label:
    part: str = ""
    """One of `XYZ`, `QUATERNION` or `OF_ROW`, "confidence", or "" for anything else."""
    point: str = ""
    unit: float | None = None
    """In metres or in seconds."""
    world: bool = False
    """Whether it is the metric one, in a file that has image coordinates too."""


def words(text: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(text)]


def key(text: str) -> str:
    """`text` without its case and punctuation."""
    return "".join(words(text))


@lru_cache(4096)
def folded(name: str) -> str:
    """The same for two ways of typing one name."""
    return normalize("NFKC", name).casefold().strip(" .\t\n\0")


def is_rate(text: str) -> bool:
    return key(text) in _RATES or key(text).removesuffix("hz") in _RATES


@lru_cache(4096)
def parse(text: str) -> Label:
    text, unit = text.strip()[:200], None
    if (found := _BRACKETED.search(text)) and not _part(key(found[1])):
        said = found[1].strip().lower()
        if re.search(r"deg|rad|°|/s|px|pixel|^n$|^v$", said):
            return Label()
        if said in METRES or said in SECONDS:
            text, unit = text[: found.start()], METRES.get(said) or SECONDS[said]
    text = _CHANNEL.sub(lambda found: f"{'rot' if found[1] in 'rR' else 'pos'}_{found[2]}", text)
    spans = list(_WORD.finditer(text))
    if len(spans) > 1 and spans[-1][0].lower() in METRES and spans[-2][0].lower() in XYZ:
        unit = METRES[spans.pop()[0].lower()]
        text = text[: spans[-1].end()]
    return _of_row([span[0].lower() for span in spans], unit) or _of_point(text, spans, unit)


def _part(word: str) -> str:
    return word if word in (*XYZ, "w", *QUATERNION) else "confidence" if word in _CONFIDENCE else ""


def _of_row(said: list[str], unit: float | None) -> Label | None:
    """A label that describes a whole row: its time, its frame, or whose it is."""
    if not said or _part(said[-1]) or _part(said[0]) or (len(said) > 1 and said[0] in ("n", "num", "total")):
        return None
    if _TIME.intersection(said) and not {"delta", "dt", "duration", "latency", "step"}.intersection(said):
        return Label("time", unit=unit or next((SECONDS[word] for word in said if word in SECONDS), None))
    stem = [word for word in said if word not in _COUNTER]
    for part, known in (("frame", _FRAME), ("name", _POINT), ("body", _BODY), ("group", _GROUP)):
        if known.intersection(["".join(stem), "".join(said)]):
            return Label(part)
    return None if stem else Label("id")


def _of_point(text: str, spans: list[re.Match[str]], unit: float | None) -> Label:
    """A label such as "LASI (x)", "x_nose", "X12", "HeadRotW" or "lasix"."""
    said = [span[0].lower() for span in spans]
    if not said:
        return Label()
    numbered = len(said) > 1 and said[-1].isdigit()
    places = (len(said) - 1, *[0] * (said[0] in XYZ), len(said) - 1 - numbered, 0)
    at = next((at for at in places if _part(said[at])), None)
    if at is None:
        return Label(text[-1].lower(), text[:-1], unit) if text[-1].lower() in XYZ else Label()
    part, first = _part(said[at]), at
    before = said[at - 1] if at else ""
    # "hand_r_x" is the right hand's x, but "hand_rot_x" and "hand_q_x" belong to a rotation.
    if before in (_BEFORE_CONFIDENCE if part == "confidence" else _POSITION | _ROTATION):
        first -= 1
        part = f"q{part[-1]}" if before in _ROTATION else part
    elif part == "w":
        part = "qw"
    name = "_".join(
        filter(None, (text[: spans[first].start()].strip(_SEPARATORS), text[spans[at].end() :].strip(_SEPARATORS)))
    )
    if _NO_POSITION.intersection(said):
        return Label()
    plain = "_".join(word for word in words(name) if word not in _WORLD)
    world = bool(_WORLD.intersection(said))
    return Label(part, plain if world else name, unit, world)


def plain_names(names: Sequence[str]) -> Sequence[str]:
    """Numbers from 0 if `names` only count the points, as "kp_1" and "kp_2" do. Otherwise `names`."""
    found = [re.fullmatch(r"(\D*)(\d{1,6})", name) for name in names]
    stems = {match[1] if match else None for match in found}
    numbers = [int(match[2]) for match in found if match]
    if len(stems) > 1 or None in stems or not numbers:
        return names
    first = 1 if sorted(numbers) == list(range(1, len(names) + 1)) else 0
    return [str(number - first) for number in numbers]
