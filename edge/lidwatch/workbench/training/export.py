"""Quantises a trained net and writes it as `.tflite`, with no TensorFlow."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import flatbuffers
import numpy as np
import torch
from ai_edge_litert import schema_py_generated as schema
from torch import nn

from lidwatch.arrays import Array
from lidwatch.workbench.training.network import INPUT_SCALE, ConvNet, Lesson, as_input

OPERATORS = (schema.BuiltinOperator.CONV_2D, schema.BuiltinOperator.PAD)
CALIBRATION_SAMPLES = 1024
CLIPPED_SHARE = 1e-5  # letting the rarest activations saturate leaves finer steps for the rest


class Activation(NamedTuple):
    tensor: int
    shape: tuple[int, ...]
    scale: float
    zero_point: int


def export_lesson(lesson: Lesson) -> bytes:
    return export(lesson.net, [lesson.sample()[0] for _ in range(CALIBRATION_SAMPLES)])


@torch.no_grad()
def export(net: ConvNet, calibration: Sequence[Array]) -> bytes:
    """`calibration` is typical int8 input, from which each layer's range is taken."""
    net.eval()
    graph = _Graph()
    values = as_input(calibration)
    source = current = graph.activation("picture", (1, *calibration[0].shape, 1), INPUT_SCALE, 0)
    for index, (convolution, norm) in enumerate(net.blocks):
        fused = nn.utils.fuse_conv_bn_eval(convolution, norm)
        values = fused(values).relu()
        peak = max(float(np.quantile(values.numpy(), 1 - CLIPPED_SHARE)), 1e-3)
        result = graph.activation(f"layer{index}", _one_picture(values), peak / 255, -128)
        graph.convolve(graph.pad(current) if fused.padding == (1, 1) else current, fused, result)
        current = result
    outputs = []
    for name, head in net.heads.items():
        predicted = head(values)
        outputs.append(graph.activation(name, _one_picture(predicted), float(predicted.abs().max()) / 127, 0))
        graph.convolve(current, head, outputs[-1])
    return graph.finish(source, outputs)


def _one_picture(batch: torch.Tensor) -> tuple[int, ...]:
    return (1, batch.shape[2], batch.shape[3], batch.shape[1])


def _table(kind: Any, **fields: Any) -> Any:
    table = kind()
    vars(table).update(fields)
    return table


class _Graph:
    def __init__(self) -> None:
        self._tensors: list[Any] = []
        self._operators: list[Any] = []
        self._buffers = [schema.BufferT()]

    def activation(self, name: str, shape: tuple[int, ...], scale: float, zero_point: int) -> Activation:
        tensor = self._tensor(name=name, shape=shape, type=schema.TensorType.INT8)
        self._quantise(tensor, [scale], zero_point)
        return Activation(tensor, shape, scale, zero_point)

    def pad(self, source: Activation) -> Activation:
        """Pads explicitly: TFLite's own SAME padding sits on other sides than PyTorch's at stride 2."""
        _, rows, columns, channels = source.shape
        shape = (1, rows + 2, columns + 2, channels)
        padded = self.activation(f"padded{source.tensor}", shape, source.scale, source.zero_point)
        margins = self._constant(np.array([[0, 0], [1, 1], [1, 1], [0, 0]], np.int32))
        self._operators.append(
            _table(schema.OperatorT, opcodeIndex=1, inputs=[source.tensor, margins], outputs=[padded.tensor])
        )
        return padded

    def convolve(self, source: Activation, layer: nn.Conv2d, result: Activation) -> None:
        """A result with zero point -128 cannot go below zero, which is the ReLU."""
        assert layer.bias is not None
        weights = layer.weight.detach().permute(0, 2, 3, 1).numpy()
        scales = np.maximum(np.abs(weights).max(axis=(1, 2, 3)), 1e-4) / 127
        kernel = self._constant(np.round(weights / scales[:, None, None, None]).astype(np.int8))
        bias = self._constant(
            np.round(layer.bias.detach().numpy() / (scales * source.scale)).astype(np.int32)
        )
        self._quantise(kernel, scales.tolist(), 0)
        self._quantise(bias, (scales * source.scale).tolist(), 0)
        stride = layer.stride[0]
        self._operators.append(
            _table(
                schema.OperatorT,
                opcodeIndex=0,
                inputs=[source.tensor, kernel, bias],
                outputs=[result.tensor],
                builtinOptionsType=schema.BuiltinOptions.Conv2DOptions,
                builtinOptions=_table(
                    schema.Conv2DOptionsT, padding=schema.Padding.VALID, strideW=stride, strideH=stride
                ),
            )
        )

    def finish(self, source: Activation, outputs: Sequence[Activation]) -> bytes:
        subgraph = _table(
            schema.SubGraphT,
            tensors=self._tensors,
            operators=self._operators,
            inputs=[source.tensor],
            outputs=[output.tensor for output in outputs],
        )
        codes = [
            _table(schema.OperatorCodeT, builtinCode=code, deprecatedBuiltinCode=code) for code in OPERATORS
        ]
        model = _table(
            schema.ModelT, version=3, operatorCodes=codes, subgraphs=[subgraph], buffers=self._buffers
        )
        builder = flatbuffers.Builder()
        builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
        return bytes(builder.Output())

    def _tensor(self, **fields: Any) -> int:
        self._tensors.append(_table(schema.TensorT, **fields))
        return len(self._tensors) - 1

    def _constant(self, values: Array) -> int:
        self._buffers.append(_table(schema.BufferT, data=np.frombuffer(values.tobytes(), np.uint8)))
        kind = schema.TensorType.INT8 if values.dtype == np.int8 else schema.TensorType.INT32
        return self._tensor(shape=values.shape, type=kind, buffer=len(self._buffers) - 1)

    def _quantise(self, tensor: int, scales: list[float], zero_point: int) -> None:
        self._tensors[tensor].quantization = _table(
            schema.QuantizationParametersT, scale=scales, zeroPoint=[zero_point] * len(scales)
        )
