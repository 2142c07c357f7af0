"""Reading and writing files. Each reader is a module with one function, `points(path)`."""

from __future__ import annotations

from importlib import import_module
from pathlib import Path

import numpy as np

from ..core.errors import SourceError
from ..core.motion import Points
from . import atomic, bvh, sequence, source

__all__ = ["SCENES", "SUFFIXES", "atomic", "bvh", "read", "sequence"]

_READERS = {
    ".c3d": "c3d",
    ".trc": "table",
    ".csv": "table",
    ".tsv": "table",
    ".txt": "table",
    ".dat": "table",
    ".json": "json_files",
    ".jsonl": "json_files",
    ".npy": "arrays",
    ".npz": "arrays",
    ".pkl": "arrays",
    ".pickle": "arrays",
    ".pt": "arrays",
    ".pth": "arrays",
    ".bvh": "bvh",
    ".skeleton": "ntu",
}
SUFFIXES = tuple(_READERS)
SCENES = (".fbx", ".glb", ".gltf", ".vrm", ".blend")
"""These are read by Blender."""
_FOREIGN = {
    ".xlsx .xls .ods .numbers": "a spreadsheet. Save the sheet as CSV",
    ".mat": "a MATLAB file. Save the positions as CSV, with writematrix",
    ".h5 .hdf5 .cdf .parquet .feather": "a container that is not read. Save the positions as CSV or NPY",
    ".mot .sto .osim": "an OpenSim model or its angles. Choose the TRC file of the markers",
    ".amc .asf .htr": "a skeleton in a format that is not read. Convert it to BVH, or choose the take's C3D",
    ".mvn .mvnx .tak .qtm .x2d": "a capture system's own file. Export the take from there as C3D, BVH or FBX",
    ".vmd .anim .dae .usd .usdc .usdz": "an animation. Import it into Blender, and bake from its armature",
    ".png .jpg .jpeg .webp": "a picture. Choose a video",
}
"""What users take for a source, with the remedy."""


def read(path: str | Path) -> Points:
    """The points in a file of any known format. Raises `SourceError`, naming the file, if there are none."""
    path = Path(path)
    with source.reading(path, folder=True), np.errstate(all="ignore"):
        return import_module(f".{_reader(path)}", __package__).points(path)


def _reader(path: Path) -> str:
    """By the file's first bytes where they tell, and otherwise by its suffix."""
    if sequence.frames(path):
        return "sequence"
    if path.is_dir():
        raise SourceError("This is a folder, and holds no JSON file a frame. Choose a file.")
    with path.open("rb") as file:
        start = file.read(64)
    text = start.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xfe\xff \t\r\n")
    if what := next((what for suffixes, what in _FOREIGN.items() if path.suffix.lower() in suffixes.split()), None):
        raise SourceError(f"This is {what}.")
    if start.startswith(b"version https://git-lfs"):
        raise SourceError("This is a Git LFS pointer, and not the take itself. Fetch that with git lfs pull.")
    if start.startswith((b"\x93NUMPY", b"PK\x03\x04", b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05")):
        return "arrays"
    if text.upper().startswith(b"HIERARCHY") or path.name.lower().endswith(".bvh.xz"):
        return "bvh"
    if text.startswith((b"{", b"[{", b"[[")):
        return "json_files"
    return _READERS.get(path.suffix.lower(), "table")
