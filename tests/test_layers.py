"""Imports run one way, and only the add-on knows Blender."""

import ast
import re
import subprocess
import sys
from pathlib import Path
from typing import get_args

import pytest

import blender_ikgat
from blender_ikgat.core.motion import Kind

PACKAGE = Path(blender_ikgat.__file__).parent
LAYERS = [
    "core", "formats", "network", "video", "rigs", "landmarks", "ik", "grounding", "estimators", "posing", "edits",
    "fitting", "pipeline", "joining", "report", "live", "addon", "files", "cli",
]  # fmt: skip
BLENDER = {"bpy", "bpy_extras", "mathutils", "gpu", "gpu_extras", "bmesh", "addon_utils"}
NOT_IN_BLENDER = {"scipy", "torch", "onnx", "matplotlib", "threading", "blender_ikgat"}
MODULES = sorted(path for path in PACKAGE.rglob("*.py") if path != PACKAGE / "__init__.py")


def imports(path):
    """The package's own layers, and the outside modules, that a file imports."""
    place, own, outside = path.relative_to(PACKAGE).parts[:-1], set(), set()
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            outside |= {alias.name.split(".")[0] for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and not node.level:
            outside.add(node.module.split(".")[0])
        elif isinstance(node, ast.ImportFrom):
            start = [*place[: len(place) - node.level + 1], *(node.module.split(".") if node.module else ())]
            own |= {[*start, alias.name][0] for alias in node.names}
    return own, outside


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_imports_only_those_below_it(layer):
    paths = [path for path in MODULES if path.relative_to(PACKAGE).parts[0].removesuffix(".py") == layer]
    assert paths
    for path in paths:
        own, outside = imports(path)
        assert own <= set(LAYERS[: LAYERS.index(layer) + 1]), path
        assert not outside & NOT_IN_BLENDER, path
        assert layer == "addon" or not outside & BLENDER, path


def test_every_module_is_in_a_layer():
    assert {path.relative_to(PACKAGE).parts[0].removesuffix(".py") for path in MODULES} == set(LAYERS)


def test_the_core_starts_without_blender_or_onnxruntime():
    code = "import sys, blender_ikgat.cli; sys.exit(bool({'bpy', 'onnxruntime'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], cwd=PACKAGE.parent).returncode == 0


@pytest.mark.parametrize("layer", ["ik", "grounding", "posing", "edits", "fitting", "pipeline", "joining", "report"])
def test_nothing_after_the_estimators_reads_the_kind_of_a_source(layer):
    """Notes and corrections have kinds of their own, which are compared with other words."""
    for path in (path for path in MODULES if path.relative_to(PACKAGE).parts[0].removesuffix(".py") == layer):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Attribute) and node.attr == "kind":
                assert not re.search("landmarks|points|source|taken", ast.unparse(node.value)), (path, node.lineno)
            if isinstance(node, ast.Compare) and ".kind" in ast.unparse(node):
                words = {each.value for each in ast.walk(node) if isinstance(each, ast.Constant)}
                assert not words & set(get_args(Kind)), (path, node.lineno)
