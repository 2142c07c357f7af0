"""Build the extension's zips, one for each platform, with the models and the wheels inside."""

from __future__ import annotations

import argparse
import json
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Sequence
from pathlib import Path

from . import mediapipe_models

CHECKOUT = Path(__file__).resolve().parents[1]
PLATFORMS = {
    "linux-x64": "manylinux_2_28_x86_64",
    "windows-x64": "win_amd64",
    "macos-x64": "macosx_13_0_x86_64",
    "macos-arm64": "macosx_14_0_arm64",
}
"""From Blender's name to pip's."""
ANY = "any"
"""The zip with no compiled wheel, in which the networks run in numpy and no video can be tracked."""
PYTHONS = ("3.11", "3.13")
"""Of Blender up to 5.0, and from 5.1."""
PURE = ("c3d==0.6.0", "python-osc==1.10.2")


def requirements(platform: str, python: str) -> tuple[str, ...]:
    """What is bundled. numpy is Blender's own. onnxruntime declares more, but only its tools import those."""
    if platform == ANY:
        return PURE
    old_runtime = platform == "windows-x64" and python == "3.11"  # Those Blenders load a C++ runtime too old for 1.19.
    return (f"onnxruntime=={'1.18.1' if old_runtime else '1.20.1'}", "av==18.1.1", *PURE)


def wheels(platform: str, python: str) -> list[Path]:
    """Unmodified wheels from the package index, kept in build/ for the next time."""
    wanted = requirements(platform, python)
    folder = CHECKOUT / "build/wheels" / "_".join((platform, python, *wanted)).replace("==", "-")
    if len(list(folder.glob("*.whl"))) != len(wanted):
        target = ["--platform", PLATFORMS.get(platform, ANY), "--python-version", python, "--only-binary", ":all:"]
        download = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--dest", str(folder)]
        subprocess.run([*download, *target, *wanted], check=True)
    return sorted(folder.glob("*.whl"))


def blender_tool(*arguments: str | Path) -> None:
    """Run Blender's own extension builder, which the bpy wheel holds."""
    tool = next(Path(sysconfig.get_path("platlib")).glob("bpy/*/scripts/addons_core/bl_pkg/cli/blender_ext.py"))
    subprocess.run([sys.executable, tool, *arguments], check=True)


def build(platform: str, out: Path, pythons: Sequence[str] = PYTHONS) -> Path:
    """One platform's zip in the folder `out`, accepted by Blender's validator."""
    manifest = (CHECKOUT / "blender_manifest.toml").read_text()
    version = re.findall(r'^version = "(.+)"', manifest, re.MULTILINE)[0]
    bundled = {f"./wheels/{wheel.name}": wheel for python in pythons for wheel in wheels(platform, python)}
    own = (
        f"platforms = {json.dumps([platform])}\n" * (platform != ANY)
        + f"wheels = {json.dumps(list(bundled), indent=2)}"
    )
    package = out / f"ikgat-{version}-{platform.replace('-', '_')}.zip"
    mediapipe_models.make()
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        stage = Path(scratch, "ikgat")
        shutil.copytree(CHECKOUT / "blender_ikgat", stage, ignore=shutil.ignore_patterns("__pycache__"))
        shutil.copytree(CHECKOUT / "models", stage / "models", ignore=shutil.ignore_patterns("training", "__*", ".*"))
        shutil.copy(CHECKOUT / "LICENSE", stage)
        (stage / "blender_manifest.toml").write_text(re.sub(r"^platforms = .*", own, manifest, flags=re.MULTILINE))
        (stage / "wheels").mkdir()
        for name, wheel in bundled.items():
            shutil.copy(wheel, stage / name)
        blender_tool("build", "--source-dir", stage, "--output-filepath", package)
    blender_tool("validate", package)
    return package


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.extension", description=__doc__)
    parser.add_argument("--platform", action="append", choices=[*PLATFORMS, ANY], help="all by default")
    parser.add_argument("--out", type=Path, default=Path("dist"))
    options = parser.parse_args()
    for platform in options.platform or (*PLATFORMS, ANY):
        build(platform, options.out)


if __name__ == "__main__":
    main()
