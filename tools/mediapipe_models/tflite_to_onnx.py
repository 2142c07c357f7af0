"""Convert a TensorFlow Lite graph to ONNX, for the operators that MediaPipe's pose and hand models use.

Pictures become channels-first, the layout for which onnxruntime has fast convolutions. Weights stay float16.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import onnx
import tflite
from onnx import helper, numpy_helper

_TYPES = {
    tflite.TensorType.FLOAT32: np.float32,
    tflite.TensorType.FLOAT16: np.float16,
    tflite.TensorType.INT32: np.int32,
}
_INDEX_VECTORS = {1: tflite.Int32Vector, 2: tflite.Uint16Vector, 3: tflite.Uint8Vector}
_CHANNELS_FIRST = [0, 3, 1, 2]


def convert(data: bytes, outputs: Mapping[str, str]) -> bytes:
    """`outputs` maps each of the graph's outputs that is wanted to its new name. The rest are cut away."""
    return _Converter(data).model(outputs).SerializeToString()


class _Converter:
    """Each operator has the method of its name, which returns the name of its result."""

    def __init__(self, data: bytes) -> None:
        self.source = tflite.Model.GetRootAsModel(data, 0)
        self.graph = self.source.Subgraphs(0)
        operators = (self.graph.Operators(index) for index in range(self.graph.OperatorsLength()))
        self.makers = {operator.Outputs(0): operator for operator in operators}
        self.names = {self.graph.Inputs(0): "picture"}
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def model(self, outputs: Mapping[str, str]) -> onnx.ModelProto:
        indices = {self.graph.Tensors(index).Name().decode(): index for index in self.graph.OutputsAsNumpy()}
        for old, new in outputs.items():
            self.nodes.append(helper.make_node("Identity", [self.value(indices[old])], [new]))
        given = [self.declared("picture", self.graph.Inputs(0))]
        results = [self.declared(new, indices[old]) for old, new in outputs.items()]
        graph = helper.make_graph(self.nodes, "mediapipe", given, results, self.constants)
        model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
        model.doc_string = "Google's MediaPipe model (Apache-2.0), converted from TensorFlow Lite by IK-GAT."
        return model

    def declared(self, name: str, tensor: int) -> onnx.ValueInfoProto:
        shape = self.shape(tensor)
        shape = [shape[axis] for axis in _CHANNELS_FIRST] if len(shape) == 4 else shape
        return helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)

    def shape(self, tensor: int) -> list[int]:
        return self.graph.Tensors(tensor).ShapeAsNumpy().tolist()

    def kind(self, operator: Any) -> str:
        return tflite.opcode2name(self.source.OperatorCodes(operator.OpcodeIndex()).BuiltinCode()).lower()

    def value(self, tensor: int) -> str:
        """The name of a computed tensor, once all that it depends on is converted."""
        if tensor not in self.names:
            operator = self.makers[tensor]
            self.names[tensor] = getattr(self, self.kind(operator))(operator, *operator.InputsAsNumpy().tolist())
        return self.names[tensor]

    def array(self, index: int) -> np.ndarray:
        """A constant tensor, through any DEQUANTIZE and DENSIFY."""
        if index in self.makers:
            return self.array(self.makers[index].Inputs(0))
        tensor, shape = self.graph.Tensors(index), self.shape(index)
        values = self.source.Buffers(tensor.Buffer()).DataAsNumpy().view(_TYPES[tensor.Type()])
        if tensor.Sparsity() is None:
            return values.reshape(shape)
        rows = tensor.Sparsity().DimMetadata(len(shape) - 1)  # Only the last axis is compressed.
        starts = _table(_INDEX_VECTORS[rows.ArraySegmentsType()], rows.ArraySegments()).ValuesAsNumpy()
        columns = _table(_INDEX_VECTORS[rows.ArrayIndicesType()], rows.ArrayIndices()).ValuesAsNumpy()
        dense = np.zeros((len(starts) - 1, shape[-1]), values.dtype)
        dense[np.repeat(np.arange(len(dense)), np.diff(starts)), columns] = values
        return dense.reshape(shape)

    def node(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        """Inputs are names or constants."""
        names = [each if isinstance(each, str) else self.constant(np.asarray(each)) for each in inputs]
        self.nodes.append(helper.make_node(kind, names, [name := f"v{len(self.nodes)}"], **attributes))
        return name

    def constant(self, values: np.ndarray) -> str:
        stored = values.astype(np.int64) if values.dtype.kind == "i" else values
        self.constants.append(numpy_helper.from_array(stored, name := f"c{len(self.constants)}"))
        return self.node("Cast", name, to=onnx.TensorProto.FLOAT) if values.dtype == np.float16 else name

    def activated(self, value: str, options: Any) -> str:
        match options.FusedActivationFunction():
            case tflite.ActivationFunctionType.NONE:
                return value
            case tflite.ActivationFunctionType.RELU:
                return self.node("Relu", value)
            case tflite.ActivationFunctionType.RELU6:
                return self.node("Clip", value, np.float32(0), np.float32(6))
        raise NotImplementedError(f"activation {options.FusedActivationFunction()}")

    def windowed(self, kind: str, options: Any, *inputs: Any, **attributes: Any) -> str:
        padding = "SAME_UPPER" if options.Padding() == tflite.Padding.SAME else "NOTSET"
        strides = options.StrideH(), options.StrideW()
        return self.activated(self.node(kind, *inputs, auto_pad=padding, strides=strides, **attributes), options)

    def conv_2d(self, operator: Any, x: int, weights: int, bias: int) -> str:
        options = _table(tflite.Conv2DOptions, operator.BuiltinOptions())
        kernel = self.array(weights).transpose(_CHANNELS_FIRST)
        return self.windowed("Conv", options, self.value(x), kernel, self.array(bias))

    def depthwise_conv_2d(self, operator: Any, x: int, weights: int, bias: int) -> str:
        options = _table(tflite.DepthwiseConv2DOptions, operator.BuiltinOptions())
        kernel = self.array(weights).transpose(3, 0, 1, 2)
        return self.windowed("Conv", options, self.value(x), kernel, self.array(bias), group=self.shape(x)[3])

    def max_pool_2d(self, operator: Any, x: int) -> str:
        options = _table(tflite.Pool2DOptions, operator.BuiltinOptions())
        window = options.FilterHeight(), options.FilterWidth()
        return self.windowed("MaxPool", options, self.value(x), kernel_shape=window)

    def fully_connected(self, operator: Any, x: int, weights: int, bias: int) -> str:
        product = self.node("Gemm", self.value(x), self.array(weights), self.array(bias), transB=1)
        return self.activated(product, _table(tflite.FullyConnectedOptions, operator.BuiltinOptions()))

    def add(self, operator: Any, x: int, y: int) -> str:
        total = self.node("Add", self.value(x), self.value(y))
        return self.activated(total, _table(tflite.AddOptions, operator.BuiltinOptions()))

    def prelu(self, _: Any, x: int, slopes: int) -> str:
        return self.node("PRelu", self.value(x), self.array(slopes).reshape(-1, 1, 1))

    def logistic(self, _: Any, x: int) -> str:
        return self.node("Sigmoid", self.value(x))

    def mean(self, _: Any, x: int, _axes: int) -> str:
        return self.node("Flatten", self.node("GlobalAveragePool", self.value(x)))

    def pad(self, _: Any, x: int, widths: int) -> str:
        return self.node("Pad", self.value(x), self.array(widths)[_CHANNELS_FIRST].T.ravel())

    def strided_slice(self, _: Any, x: int, starts: int, ends: int, _strides: int) -> str:
        return self.node("Slice", self.value(x), self.array(starts)[3:], self.array(ends)[3:], [1])  # Of channels.

    def reshape(self, operator: Any, x: int, _shape: int) -> str:
        channels_last = self.node("Transpose", self.value(x), perm=(0, 2, 3, 1))
        return self.node("Reshape", channels_last, self.shape(operator.Outputs(0)))

    def concatenation(self, operator: Any, *parts: int) -> str:
        axis = _table(tflite.ConcatenationOptions, operator.BuiltinOptions()).Axis()
        return self.node("Concat", *map(self.value, parts), axis=axis)

    def depth_to_space(self, operator: Any, x: int) -> str:
        block = _table(tflite.DepthToSpaceOptions, operator.BuiltinOptions()).BlockSize()
        return self.node("DepthToSpace", self.value(x), blocksize=block)

    def resize_bilinear(self, operator: Any, x: int, size: int) -> str:
        centred = _table(tflite.ResizeBilinearOptions, operator.BuiltinOptions()).HalfPixelCenters()
        scales = np.array([1, 1, *self.array(size) / self.shape(x)[1:3]], np.float32)
        mode = "half_pixel" if centred else "asymmetric"
        return self.node("Resize", self.value(x), "", scales, mode="linear", coordinate_transformation_mode=mode)


def _table(kind: Any, union: Any) -> Any:
    """A member of a FlatBuffers union, read as `kind`."""
    table = kind()
    table.Init(union.Bytes, union.Pos)
    return table
