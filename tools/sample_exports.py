"""Writes one of each kind of glTF export into a folder, for a validator to read."""

from __future__ import annotations

import sys
from pathlib import Path

import blender_ikgat as ikgat
from tools import synthetic


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    takes = {name: synthetic.points_of(synthetic.walk(3, heading=turn)) for name, turn in (("Walk", 0), ("Away", 2))}
    looped = ikgat.Retargeting(loop=True, root_motion="root")
    ikgat.export(takes, folder / "takes.glb")
    ikgat.export(takes, folder / "loops.glb", settings=ikgat.Settings(retargeting=looped))
    ikgat.export(takes, folder / "no_mesh.glb", settings=ikgat.Settings(exporting=ikgat.Exporting(mesh=False)))
    ikgat.export({"Walk": takes["Walk"]}, folder / "walk.vrma")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
