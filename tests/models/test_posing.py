import numpy as np

from blender_ikgat import network
from blender_ikgat.network import fallback, onnx_file, posing
from models.training import clips, export
from models.training import posing as training
from tools import synthetic


def test_training_lowers_the_error_and_the_export_runs_in_numpy_too(tmp_path, monkeypatch):
    monkeypatch.setattr(training, "BATCH", 16)
    walks, random = [clips.Clip("walk", "family", synthetic.walk(3), 30.0)], np.random.default_rng(0)
    inputs, wanted = training.batch(training.draw(walks, 100, random), 50, random)
    before, after = (training.train(walks, [], steps, 0) for steps in (1, 60))
    assert training.misses(after(inputs), wanted)[0] < 0.6 * training.misses(before(inputs), wanted)[0]
    export.save(after, inputs[:2], tmp_path / "posing.onnx", "posing", {"features": posing.VERSION})
    plain = fallback.run(onnx_file.parse((tmp_path / "posing.onnx").read_bytes()), inputs.numpy())
    assert np.allclose(network.load(tmp_path / "posing.onnx", "posing").run(inputs.numpy()), plain, atol=1e-4)
