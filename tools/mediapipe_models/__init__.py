"""Take the tracker's models from Google's MediaPipe wheel, and convert them to ONNX in models/mediapipe."""

from __future__ import annotations

import hashlib
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
FOLDER = CHECKOUT / "models/mediapipe"
WHEEL = "mediapipe==0.10.21 --hash=sha256:05dc4a9e593655a79558d05d6227d31018c2537a4bd3362b51e230cf22aecfe3"
"""The last release that holds the models. The Linux wheel is used on every platform, and none of its code is run."""
MODELS = {
    "pose_detection/pose_detection": {"Identity": "boxes", "Identity_1": "logits"},
    "pose_landmark/pose_landmark_full": {
        "Identity": "landmarks",
        "Identity_1": "presence",
        "Identity_3": "heat",
        "Identity_4": "world",
    },
    "holistic_landmark/hand_recrop": {"output_crop": "points"},
    "hand_landmark/hand_landmark_full": {
        "Identity": "landmarks",
        "Identity_1": "presence",
        "Identity_2": "side",
        "Identity_3": "world",
    },
}
"""Each model's place in the wheel, and our names for the outputs that we use."""


def make(folder: Path = FOLDER) -> None:
    """Does nothing if `folder` holds the models as this code converts them."""
    sources = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    stamp, digest = folder / ".stamp", hashlib.sha256(sources).hexdigest()
    targets = {name: folder / f"{Path(name).name}.onnx" for name in MODELS}
    if all(path.is_file() for path in (stamp, *targets.values())) and stamp.read_text() == digest:
        return
    from .tflite_to_onnx import convert

    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch, zipfile.ZipFile(_download(Path(scratch))) as wheel:
        for name, outputs in MODELS.items():
            targets[name].write_bytes(convert(wheel.read(f"mediapipe/modules/{name}.tflite"), outputs))
    stamp.write_text(digest)


def _download(folder: Path) -> Path:
    (folder / "wheel.txt").write_text(WHEEL)
    target = ["--platform", "manylinux_2_28_x86_64", "--python-version", "3.11", "--only-binary", ":all:"]
    download = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--dest", str(folder)]
    subprocess.run([*download, *target, "--require-hashes", "--requirement", folder / "wheel.txt"], check=True)
    return next(folder.glob("*.whl"))
