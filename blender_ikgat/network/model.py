"""Opens a trained network, checks that it is whole and of the right kind, and runs it."""

from __future__ import annotations

import os
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from ..core.errors import ModelError
from ..core.motion import Note
from ..core.rotation import Array
from . import fallback, onnx_file

_PACKAGE = Path(__file__).parents[1]
MODELS = _PACKAGE / "models" if (_PACKAGE / "models").is_dir() else _PACKAGE.parent / "models"
"""Inside the package in a wheel or a zip, and beside it in a checkout."""
LARGEST = 256 << 20
SLOWER = Note("warning", "With no onnxruntime, the network runs in numpy: the same result, but slower.", code="runtime")
_REMEDY = "Choose a model from `make train`, or install IK-GAT again for the one that it ships."


class Model:
    """A network with one input and one output, run by onnxruntime or, failing that, by numpy."""

    def __init__(self, path: Path) -> None:
        data = path.read_bytes()
        try:
            self.metadata, digest = onnx_file.stamp(data)
            if self.metadata.get("sha256", digest) != digest:
                raise ModelError(f"The model {path.name} is damaged: its checksum is wrong. {_REMEDY}")
            self._session = _session(data, path)
            self._graph = None if self._session else onnx_file.parse(data)
        except ValueError as error:
            raise ModelError(f"The model {path.name} is damaged, or is not one of IK-GAT's. {_REMEDY}") from error
        if self._graph and (unknown := {node.operator for node in self._graph.nodes} - fallback.OPERATORS.keys()):
            raise ModelError(f"The model {path.name} needs onnxruntime, for {', '.join(sorted(unknown))}. {_REMEDY}")
        self._warned = self._session is not None

    @property
    def runtime(self) -> str:
        return "numpy" if self._session is None else "onnxruntime"

    def run(self, batch: Array) -> Array:
        batch = np.ascontiguousarray(batch, np.float32)
        if self._graph:
            return fallback.run(self._graph, batch)
        return self._session.run(None, {self._session.get_inputs()[0].name: batch})[0]

    def new_notes(self) -> tuple[Note, ...]:
        """What the user has not been told yet."""
        warned, self._warned = self._warned, True
        return () if warned else (SLOWER,)


def load(path: str | Path | None, kind: str, features: str | None = None) -> Model:
    """The model of `kind` at `path`, or the shipped one if there is no path. `features` is the version it must have."""
    path = Path(path or MODELS / f"{kind}.onnx")
    model = _opened(path)
    if model.metadata.get("kind") != kind:
        raise ModelError(f"The model {path.name} does not fit: it is no {kind} model. {_REMEDY}")
    if features and model.metadata.get("features") != features:
        raise ModelError(f"The model {path.name} does not fit this version of IK-GAT. Train it again.")
    return model


def kind_of(path: str | Path) -> str:
    return _opened(Path(path)).metadata.get("kind", "")


def _opened(path: Path) -> Model:
    try:
        status = path.stat()
        if status.st_size > LARGEST:
            raise ModelError(f"{path.name} is too large to be an IK-GAT model. {_REMEDY}")
        return _load(path, (status.st_mtime_ns, status.st_size))
    except OSError as error:
        raise ModelError(f"The model {path} cannot be read: {error.strerror}. {_REMEDY}") from error


@lru_cache(maxsize=8)
def _load(path: Path, stamp: tuple[int, int]) -> Model:
    """`stamp` only tells the cache when the file has changed."""
    return Model(path)


@lru_cache(maxsize=8)
def session(path: Path) -> Any:
    """onnxruntime's own session, for a network that is not ours and that numpy cannot run."""
    try:
        return _session(path.read_bytes(), path)
    except OSError as error:
        raise ModelError(f"The model {path.name} is missing. Install IK-GAT again, or run `make models`.") from error


def runtime() -> Any:
    """The onnxruntime module, or None if it cannot be loaded."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Newer builds report to their maker from the moment they are imported.
    try:
        import onnxruntime
    except (ImportError, OSError):  # On Windows, Blender's own C++ runtime can be too old for it.
        return None
    onnxruntime.disable_telemetry_events()
    return onnxruntime


def _session(data: bytes, path: Path) -> Any:
    """None if onnxruntime cannot be loaded."""
    if (onnxruntime := runtime()) is None:
        return None
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    try:
        return onnxruntime.InferenceSession(data, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # onnxruntime's errors share no narrower base.
        raise ModelError(f"onnxruntime refuses the model {path.name}. {_REMEDY}") from error
