"""The manual's examples run, its links lead somewhere, and it lists the public names."""

import re
from pathlib import Path

import numpy as np
import pytest

import blender_ikgat
from tools import synthetic

CHECKOUT = Path(__file__).parents[1]
PAGES = [CHECKOUT / "README.md", CHECKOUT / "models/README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]
EXAMPLES = [
    pytest.param(code, id=page.name)
    for page in PAGES
    for code in re.findall(r"```python\n(.*?)```", page.read_text(), re.S)
    if "bpy." not in code
]


def write_trc(path, points):
    """With Y up."""
    rows = np.c_[
        1 + np.arange(len(points.times)),
        points.times,
        (points.positions[..., [0, 2, 1]] * (1, 1, -1)).reshape(len(points.times), -1),
    ]
    header = ["PathFileType\t4", "DataRate\tUnits", "30\tm", "Frame#\tTime\t" + "\t\t\t".join(points.names)]
    header.append("\t\t" + "\t".join(f"{axis}{n + 1}" for n in range(len(points.names)) for axis in "XYZ"))
    np.savetxt(path, rows, "%g", "\t", header="\n".join(header), comments="")


@pytest.mark.parametrize("code", EXAMPLES)
def test_an_example_runs_and_writes_a_bvh(code, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    points = synthetic.points_of(synthetic.walk(2))
    bake = blender_ikgat.bake(points)
    write_trc("walk.trc", points)
    for name in ("walk", "hero", "avatar"):
        blender_ikgat.write_bvh(f"{name}.bvh", bake.rig, bake.motion)
    (written,) = re.findall(r'write_bvh\("(.+?)"', code)
    if f'read_bvh("{written}")' not in code:
        Path(written).unlink(missing_ok=True)
    exec(code, {})
    assert len(blender_ikgat.read_bvh(written)[1]) >= 1


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.+)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_every_public_name_is_listed():
    text = (CHECKOUT / "docs/python.md").read_text()
    assert [name for name in blender_ikgat.__all__ if f"`{name}" not in text] == []
