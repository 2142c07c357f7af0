"""Writes a network as an ONNX file that every bundled onnxruntime, and the numpy fallback, can run."""

from __future__ import annotations

import hashlib
import io
import warnings
from collections.abc import Mapping
from pathlib import Path

import onnx
import torch

from blender_ikgat.core.errors import IKGATError
from blender_ikgat.formats import atomic
from blender_ikgat.network.fallback import OPERATORS

IR_VERSION, OPSET = 8, 17


def save(module: torch.nn.Module, example: torch.Tensor, path: Path, kind: str, metadata: Mapping[str, str]) -> None:
    """Trace `module` on `example`, whose first axis is the batch, and write it with a checksum."""
    stream = io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # The tracing exporter is deprecated, but its successor starts at opset 18.
        torch.onnx.export(
            module.eval(),
            (example,),
            stream,  # type: ignore[arg-type]
            dynamo=False,
            do_constant_folding=False,  # Weights keep their names, so that training can start from the file.
            opset_version=OPSET,
            input_names=["input"],
            output_names=["output"],
            dynamic_axes={"input": {0: "batch"}, "output": {0: "batch"}},
        )
    model = onnx.load_from_string(stream.getvalue())
    if unknown := {node.op_type for node in model.graph.node} - OPERATORS.keys():
        raise ValueError(f"the numpy fallback cannot run {', '.join(sorted(unknown))}")
    for node in model.graph.node:
        node.ClearField("doc_string")
    model.ir_version = IR_VERSION
    digest = hashlib.sha256(model.graph.SerializeToString()).hexdigest()
    onnx.helper.set_model_props(model, {**metadata, "kind": kind, "sha256": digest})
    onnx.checker.check_model(model)
    with atomic.replacing(path) as draft:
        draft.write_bytes(model.SerializeToString())


def restore(module: torch.nn.Module, path: Path) -> None:
    """Give `module` the weights that `save` wrote to `path`."""
    graph = onnx.load(path).graph
    weights = {each.name: onnx.numpy_helper.to_array(each) for each in graph.initializer}
    copies = [node for node in graph.node if node.op_type == "Identity" and node.input[0] in weights]
    weights |= {node.output[0]: weights[node.input[0]] for node in copies}  # Equal weights are stored once.
    try:
        module.load_state_dict({name: torch.tensor(weights[name]) for name in module.state_dict()})
    except (KeyError, RuntimeError) as error:
        raise IKGATError(f"{path.name} has another shape than this network. Train from scratch instead.") from error
