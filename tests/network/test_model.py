import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from blender_ikgat import network, pipeline
from blender_ikgat.core.errors import ModelError
from blender_ikgat.estimators.settings import Solving
from blender_ikgat.network import fallback, features, onnx_file
from blender_ikgat.network.graph import NODES
from blender_ikgat.network.model import MODELS, SLOWER
from models.training import export
from models.training.__main__ import opened
from tools import synthetic

SHIPPED = MODELS / "ikgat.onnx"
DATA = SHIPPED.read_bytes()


def bake(model):
    return pipeline.bake(
        synthetic.points_of(synthetic.walk(1)), settings=pipeline.Settings(solving=Solving(model=str(model)))
    )


@pytest.mark.parametrize("frames", [1, 50])
def test_pytorch_onnxruntime_and_numpy_agree_on_the_shipped_model(frames):
    shown = np.random.default_rng(0).normal(0, 0.6, (frames, len(NODES), features.COUNT)).astype(np.float32)
    module, model = opened(SHIPPED), network.load(None, "ikgat")
    expected = module(torch.from_numpy(shown)).detach().numpy()
    assert model.runtime == "onnxruntime"
    assert_allclose(model.run(shown), expected, atol=1e-4)
    assert_allclose(fallback.run(onnx_file.parse(DATA), shown), expected, atol=1e-4)
    assert sum(parameter.numel() for parameter in module.parameters()) <= 400_000


@pytest.mark.parametrize("error", [ImportError, OSError])
def test_numpy_takes_over_and_says_so_once(error, tmp_path, monkeypatch):
    expected = bake(SHIPPED)
    (tmp_path / "onnxruntime.py").write_text(f"raise {error.__name__}('DLL load failed')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "onnxruntime")
    copy = shutil.copy(SHIPPED, tmp_path)
    first = bake(copy)
    pipeline.CACHE.clear()
    second = bake(copy)
    assert SLOWER in first.notes
    assert SLOWER not in second.notes
    assert_allclose(first.pose.turns, expected.pose.turns, atol=1e-4)


@given(at=st.integers(0, len(DATA) - 1000), flipped=st.integers(1, 255), cut=st.booleans())
def test_a_damaged_model_is_refused_by_name(tmp_path_factory, at, flipped, cut):
    path = tmp_path_factory.mktemp("model") / "mine.onnx"
    at += 30  # Past the name of the exporter, which nothing reads.
    path.write_bytes(DATA[:at] if cut else DATA[:at] + bytes([DATA[at] ^ flipped]) + DATA[at + 1 :])
    with pytest.raises(ModelError, match=r"mine\.onnx"):
        network.load(path, "ikgat")


@given(st.binary(max_size=200))
def test_other_bytes_are_no_model(data):
    with pytest.raises(ValueError):
        onnx_file.parse(data)


def test_a_model_that_does_not_fit_is_refused_by_name(tmp_path):
    export.save(torch.nn.Linear(3, 2), torch.zeros(1, 3), tmp_path / "old.onnx", "ikgat", {"features": "0"})
    for path, cause in (
        (tmp_path / "old.onnx", "does not fit"),
        (MODELS / "vr.onnx", "does not fit"),
        (Path("gone.onnx"), "cannot be read"),
    ):
        with pytest.raises(ModelError, match=f"{path.name} {cause}"):
            bake(path)
