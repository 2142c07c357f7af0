import numpy as np
import pytest

from blender_ikgat import network
from blender_ikgat.network import camera, fallback, onnx_file
from blender_ikgat.network.graph import NODES
from blender_ikgat.network.model import MODELS

SHOWN = np.random.default_rng(0).normal(0, 0.5, (40, len(NODES) + 1, camera.INPUTS)).astype(np.float32)


@pytest.mark.parametrize("kind", ["camera", "camera_live"])
def test_the_shipped_model_is_small_and_runs_alike_in_numpy(kind):
    graph = onnx_file.parse((MODELS / f"{kind}.onnx").read_bytes())
    assert sum(weight.size for weight in graph.weights.values()) < 1_000_000
    assert np.allclose(fallback.run(graph, SHOWN), network.load(None, kind).run(SHOWN), atol=2e-3)


def test_the_live_model_sees_no_later_frame():
    model = network.load(None, "camera_live")
    assert np.allclose(model.run(SHOWN)[:35], model.run(SHOWN[:35]), atol=1e-5)
