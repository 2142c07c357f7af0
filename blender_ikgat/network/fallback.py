"""Runs an ONNX graph in numpy, for machines on which onnxruntime does not load."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from ..core.rotation import Array
from .onnx_file import Graph


def _gemm(a: Array, b: Array, bias: Array | float = 0.0, **flags: float) -> Array:
    product = (a.T if flags.get("transA") else a) @ (b.T if flags.get("transB") else b)
    return flags.get("alpha", 1.0) * product + flags.get("beta", 1.0) * bias


def _matmul(a: Array, b: Array) -> Array:
    if b.ndim == 2:  # One large product is several times as fast as a stack of small ones.
        return (a.reshape(-1, len(b)) @ b).reshape(*a.shape[:-1], -1)
    return a @ b


def _softmax(x: Array, axis: int = -1) -> Array:
    powers = np.exp(x - x.max(axis, keepdims=True))
    return powers / powers.sum(axis, keepdims=True)


def _layer_norm(x: Array, scale: Array, bias: Array | float = 0.0, axis: int = -1, epsilon: float = 1e-5) -> Array:
    centred = x - x.mean(axis, keepdims=True)
    return centred / np.sqrt(np.square(centred).mean(axis, keepdims=True) + epsilon) * scale + bias


def _reshape(x: Array, shape: Sequence[int], allowzero: int = 0) -> Array:
    return x.reshape([size if size or allowzero else x.shape[axis] for axis, size in enumerate(shape)])


def _slice(x: Array, starts: Array, ends: Array, axes: Array, steps: Array | Sequence[int] = (1,)) -> Array:
    return x[(slice(None),) * (int(axes[0]) % x.ndim) + (slice(starts[0], ends[0], steps[0]),)]


OPERATORS: dict[str, Callable[..., Array]] = {
    "Add": np.add,
    "Concat": lambda *parts, axis: np.concatenate(parts, axis),
    "Constant": lambda value: value,
    "Div": np.divide,
    "Elu": lambda x, alpha=1.0: np.maximum(x, 0) + alpha * np.expm1(np.minimum(x, 0)),
    "Gather": lambda x, indices, axis=0: x.take(indices, axis),
    "Gemm": _gemm,
    "Identity": lambda x: x,
    "LayerNormalization": _layer_norm,
    "LeakyRelu": lambda x, alpha=0.01: np.maximum(x, alpha * x),
    "MatMul": _matmul,
    "Mul": np.multiply,
    "Relu": lambda x: np.maximum(x, 0),
    "Reshape": _reshape,
    "Sigmoid": lambda x: 0.5 + 0.5 * np.tanh(0.5 * x),
    "Slice": _slice,
    "Softmax": _softmax,
    "Sub": np.subtract,
    "Tanh": np.tanh,
    "Transpose": lambda x, perm: x.transpose(perm),
    "Unsqueeze": lambda x, axes: np.expand_dims(x, tuple(axes)),
}


def run(graph: Graph, batch: Array) -> Array:
    values = graph.weights | {graph.input: batch}
    for node in graph.nodes:
        values[node.output] = OPERATORS[node.operator](*(values[name] for name in node.inputs), **node.attributes)
    return values[graph.output]
