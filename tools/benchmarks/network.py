"""The network's speed: frame by frame, in batches, and as a share of what this processor can multiply."""

from __future__ import annotations

import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnxruntime
import torch
from onnx import TensorProto, helper, numpy_helper
from onnxruntime.quantization import quantize_dynamic
from torch import Tensor

from blender_ikgat.core import rotation
from blender_ikgat.core.rotation import Array
from blender_ikgat.estimators import points
from blender_ikgat.network import fallback, features, onnx_file
from blender_ikgat.network.graph import NODES
from blender_ikgat.network.model import MODELS
from models.training import export
from models.training.__main__ import opened
from models.training.model import Attention, Shape
from tools import synthetic

from . import peers
from .scoring import table

FRAMES, ROUNDS = 2048, 15
PAPER_RATE = 650
MODEL = MODELS / "ikgat.onnx"

Runner = Callable[[Array], Array]
Job = tuple[int, Callable[[], object]]
"""An amount of work, and what does it."""


def run(mocap: Path) -> str:
    shown = np.random.default_rng(0).normal(0, 0.4, (FRAMES, len(NODES), features.COUNT)).astype(np.float32)
    graph, shipped = onnx_file.parse(MODEL.read_bytes()), _session(MODEL)
    with tempfile.TemporaryDirectory() as folder:
        quantize_dynamic(MODEL, Path(folder, "int8.onnx"), op_types_to_quantize=["MatMul"])
        small, dense = _session(Path(folder, "int8.onnx")), _dense(Path(folder, "dense.onnx"))
    np.testing.assert_allclose(dense(shown), shipped(shown), atol=1e-3)
    drift = np.degrees(rotation.distance(*(rotation.from_6d(each(shown)) for each in (shipped, small)))).mean()
    cases = {
        f"Batches of {size}" + " (shipped)" * (size == points.BATCH): (shipped, size)
        for size in (1, 8, 32, 256, FRAMES)
    }
    cases["Two threads, batches of 256"] = _session(MODEL, threads=2), 256
    cases[f"int8, which moves bones by {drift:.1f}°"] = small, points.BATCH
    cases["Dense, masked attention"] = dense, points.BATCH
    cases["No fused operators"] = _session(MODEL, fused=False), points.BATCH
    cases["The numpy fallback"] = (lambda batch: fallback.run(graph, batch)), points.BATCH
    live, mink, peak, *rates = _rates(
        [_live(), _mink(), _product(), *(_batches(*case, shown) for case in cases.values())]
    )

    operations = _operations(graph, shown[:1])
    rows = [
        [title, f"{rate:,.0f}", f"{rate * operations / peak:.0%}"] for title, rate in zip(cases, rates, strict=True)
    ]
    return f"""## The network

Frame by frame on one thread, from positions to local rotations, IK-GAT solves {live:,.0f} frames a second:
{live / mink:.1f} times as many as mink in the same run ({mink:,.0f}).
The paper gives {PAPER_RATE}, on another processor.

{table(["The network alone", "Frames/s", "Share of one core's matrix rate"], rows)}

A frame takes {operations / 1e6:.2f} million operations in matrix products. One core multiplies large matrices at
{peak / 1e9:.0f} billion a second, measured in the same run. The layers are too narrow to come near that.
Each figure is the best of {ROUNDS} rounds, in which all take turns."""


class _Dense(Attention):
    """The same layer, with attention over every pair of nodes and the unlinked pairs masked."""

    def __init__(self, sparse: Attention) -> None:
        super().__init__(Shape())
        self.load_state_dict(sparse.state_dict())
        self.mask = torch.full((self.heads, len(NODES), len(NODES)), -30.0)
        self.mask[:, self.targets, self.sources] = self.edge.detach()[:, 0].T - 2

    def forward(self, x: Tensor) -> Tensor:
        nodes, channels = len(NODES), self.width // self.heads
        scores = self.as_target(x).permute(1, 2, 0).reshape(-1, self.heads, nodes, 1)
        scores = scores + self.as_source(x).permute(1, 2, 0).reshape(-1, self.heads, 1, nodes)
        weights = torch.sigmoid(torch.nn.functional.leaky_relu(scores, 0.2) + self.mask)
        weights = weights / (weights @ torch.tensor([[1.0]] * nodes) + 1e-6)
        gathered = weights @ self.project(x).reshape(nodes, -1, self.heads, channels).permute(1, 2, 0, 3)
        return x + self.norm(torch.relu(gathered.permute(2, 0, 1, 3).reshape(nodes, -1, self.width)))


def _dense(path: Path) -> Runner:
    module = opened(MODEL)
    module.layers = torch.nn.Sequential(*(_Dense(layer) for layer in module.layers if isinstance(layer, Attention)))
    export.save(module, torch.zeros(2, len(NODES), features.COUNT), path, "dense", {})
    return _session(path)


def _session(path: Path | bytes, threads: int = 1, fused: bool = True) -> Runner:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    if not fused:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    return lambda batch: session.run(None, {"input": batch})[0]


def _product() -> Job:
    """The operations of a large matrix product, by onnxruntime's own kernel: numpy's may use other instructions."""
    square = np.ones((1024, 1024), np.float32)
    given, made = (
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, square.shape)] for name in ("input", "output")
    )
    node = helper.make_node("MatMul", ["input", "weight"], ["output"])
    graph = helper.make_graph([node], "product", given, made, [numpy_helper.from_array(square, "weight")])
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    product = _session(model.SerializeToString())
    return 2 * len(square) ** 3, lambda: product(square)


def _rates(jobs: list[Job]) -> list[float]:
    """Each job's work in a second. They take turns, so that a busy spell of the machine falls on all alike."""
    best = [0.0] * len(jobs)
    for _ in range(ROUNDS):
        for index, (amount, work) in enumerate(jobs):
            start = time.perf_counter()
            work()
            best[index] = max(best[index], amount / (time.perf_counter() - start))
    return best


def _batches(runner: Runner, size: int, shown: Array) -> Job:
    return len(shown), lambda: [runner(shown[start : start + size]) for start in range(0, len(shown), size)]


def _operations(graph: onnx_file.Graph, frame: Array) -> int:
    values, total = graph.weights | {graph.input: frame}, 0
    for node in graph.nodes:
        inputs = [values[name] for name in node.inputs]
        values[node.output] = fallback.OPERATORS[node.operator](*inputs, **node.attributes)
        total += 2 * values[node.output].size * inputs[0].shape[-1] if node.operator == "MatMul" else 0
    return total


def _live() -> Job:
    pose = synthetic.walk(20)
    landmarks = synthetic.landmarks_of(pose)
    solver = points.FrameSolver(pose.body, landmarks.roles)
    return len(pose), lambda: [pose.body.to_local(solver.step(at).turns) for at in landmarks.positions]


def _mink() -> Job:
    pose = synthetic.walk(10)
    landmarks = synthetic.landmarks_of(pose)
    return len(pose) + peers.FIRST_STEPS // peers.STEPS - 1, lambda: peers.differential(landmarks, pose.body)
