"""Twenty takes into one GLB, beside Blender's own exporter writing the same clips."""

from __future__ import annotations

import tempfile
import time
from pathlib import Path

import bpy

import blender_ikgat
from blender_ikgat.addon import quiet
from tools import synthetic

TAKES, SECONDS, ROUNDS = 20, 10, 2


def run(mocap: Path) -> str:
    takes = {f"Walk {n}": synthetic.points_of(synthetic.walk(SECONDS, heading=n)) for n in range(TAKES)}
    ours, theirs = [], []
    with tempfile.TemporaryDirectory() as folder:
        for _ in range(ROUNDS):
            start = time.process_time()
            blender_ikgat.export(takes, Path(folder, "ours.glb"))
            ours.append(time.process_time() - start)
            with quiet.quietly():  # The character and its twenty actions are still there.
                bpy.ops.export_scene.gltf(filepath=str(Path(folder, "theirs.glb")))
            theirs.append(time.process_time() - start - ours[-1])
            if len(bpy.data.actions) != TAKES:
                raise RuntimeError("Blender's exporter did not get the same clips")
    return f"""## Export

{TAKES} takes of {SECONDS} seconds are baked onto the mannequin and written as one GLB in {min(ours):.1f} s.
Blender's own exporter takes {min(theirs):.1f} s for the same clips, already baked.
So the whole job takes {min(ours) / min(theirs):.2f} times as long.
Each is the best of {ROUNDS} runs, in processor time."""
