"""What users install: the extension's zip, and the Python wheel. Both are tried away from the checkout."""

import os
import subprocess
import sys
import sysconfig
import tomllib
import zipfile
from pathlib import Path

import bpy
import pytest

from blender_ikgat import formats
from blender_ikgat.network import model
from tests.video import clips
from tools import extension
from tools.plain_csv import write_csv

PACKAGES = Path(sysconfig.get_path("platlib"))
MODELS = [f"models/{kind}.onnx" for kind in ("ikgat", "camera", "camera_live", "vr", "posing")]
BUNDLED = ("onnxruntime", "av", "c3d", "pythonosc")

IN_BLENDER = """
import importlib.util, os, sys
package, take, video, own_model, *bundled = sys.argv[1:]
assert not any(map(importlib.util.find_spec, ["blender_ikgat", *bundled]))
import bpy
bpy.ops.wm.read_homefile(use_empty=True)
bpy.ops.extensions.package_install_files(filepath=package, repo="user_default", enable_on_install=True)
bpy.ops.ikgat.import_points(filepath=take, bake=True)
armature = bpy.context.object
assert not [note.text for note in armature.ikgat.report.notes if note.kind == "warning" and note.code != "runtime"]
bpy.context.scene.frame_set(bpy.context.scene.frame_end)
assert armature.pose.bones["Hips"].head.y < -1.5
runtime = "onnxruntime" if "onnxruntime" in bundled else "numpy"
for name in bundled:
    assert __import__(name).__file__.startswith(os.environ["BLENDER_USER_RESOURCES"]), name
assert sys.modules["bl_ext.user_default.ikgat.network"].load(None, "ikgat").runtime == runtime
try:
    bpy.ops.ikgat.import_points(filepath=video, bake=True)
    assert "av" in bundled and armature.ikgat.report.frames == 16
except RuntimeError as error:
    assert "av" not in bundled and "Video needs" in str(error), error
armature.ikgat.active_take = 0

bpy.context.preferences.addons["bl_ext.user_default.ikgat"].preferences.model = own_model
try:
    bpy.ops.ikgat.bake()
except RuntimeError as error:
    assert "does not fit" in str(error), error
    print("all as it should be", flush=True)
os._exit(0)
"""


def run(*command, folder, path, **variables):
    """Python with nothing on its path but the standard library and `path`."""
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, path))} | variables
    command = [sys.executable, "-S", *map(str, command)]
    result = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=120)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.mark.skipif(sys.platform != "linux", reason="the zip for Linux runs only there")
@pytest.mark.parametrize("platform", ["linux-x64", "any"])
def test_a_zip_bakes_in_a_clean_profile_with_what_it_holds(walk, tmp_path, platform):
    package, compiled = extension.build(platform, tmp_path), platform != "any"
    with zipfile.ZipFile(package) as archive:
        assert {"__init__.py", "LICENSE", "models/README.md", "models/NOTICES.txt", *MODELS} <= set(archive.namelist())
        assert sum("onnxruntime" in name for name in archive.namelist()) == len(extension.PYTHONS) * compiled
    blender, profile = tmp_path / "blender", tmp_path / "profile"
    blender.mkdir()
    profile.mkdir()
    for installed in PACKAGES.iterdir():
        if not installed.name.startswith((*BUNDLED, "python_osc", "blender_ikgat", "scipy", "torch", "ezc3d")):
            (blender / installed.name).symlink_to(installed)
    takes = write_csv(walk, tmp_path / "walk.csv"), clips.write(tmp_path / "walk.mp4", clips.pictures()[:20])
    arguments = (package, *takes, model.MODELS / "vr.onnx", *BUNDLED[0 if compiled else 2 :])
    output = run("-c", IN_BLENDER, *arguments, folder=tmp_path, path=[blender], BLENDER_USER_RESOURCES=str(profile))
    assert "all as it should be" in output


def test_a_built_wheel_gives_a_command_with_its_model(walk, tmp_path):
    pip, site = [sys.executable, "-m", "pip", "--quiet"], tmp_path / "site"
    subprocess.run(
        [*pip, "wheel", "--no-deps", "--no-build-isolation", "--wheel-dir", tmp_path, extension.CHECKOUT], check=True
    )
    subprocess.run(
        [*pip, "install", "--no-deps", "--no-compile", "--target", site, *tmp_path.glob("*.whl")], check=True
    )
    write_csv(walk, tmp_path / "walk.csv")
    run(site / "bin/ikgat", "bake", "walk.csv", "-o", "walk.bvh", folder=tmp_path, path=[site, PACKAGES])
    assert len(formats.bvh.read(tmp_path / "walk.bvh")[1]) == 60
    clips.write(tmp_path / "filmed.mp4", clips.pictures()[:20])
    run(site / "bin/ikgat", "bake", "filmed.mp4", "-o", "filmed.bvh", folder=tmp_path, path=[site, PACKAGES])
    assert len(formats.bvh.read(tmp_path / "filmed.bvh")[1]) == 20
    assert (site / "blender_ikgat/models/ikgat.onnx").read_bytes() == (model.MODELS / "ikgat.onnx").read_bytes()


def test_the_manifest_agrees_with_the_project():
    manifest, project = (
        tomllib.loads((extension.CHECKOUT / name).read_text()) for name in ("blender_manifest.toml", "pyproject.toml")
    )
    assert manifest["version"] == project["project"]["version"]
    assert manifest["platforms"] == list(extension.PLATFORMS)
    needed = {requirement.partition(">")[0].partition("=")[0] for requirement in project["project"]["dependencies"]}
    assert needed - {"numpy"} == {pin.partition("=")[0] for pin in extension.requirements("linux-x64", "3.11")}


@pytest.mark.skipif(bpy.app.version < (4, 5), reason="that wheel crashes at exit once any property has had a callback")
def test_a_script_that_registers_the_package_ends_cleanly(tmp_path):
    script = "import blender_ikgat; blender_ikgat.register(); blender_ikgat.register()"
    assert "Not freed" not in run("-c", script, folder=tmp_path, path=[extension.CHECKOUT, PACKAGES])
