"""Reads an exported net back into PyTorch, so that a bundle needs no float checkpoint to be fine-tuned."""

from typing import Any

import numpy as np
import torch
from ai_edge_litert import schema_py_generated as schema
from torch import nn

from lidwatch.workbench.training.network import ConvNet, Layer


@torch.no_grad()
def reload_net(content: bytes) -> ConvNet:
    model = schema.ModelT.InitFromPackedBuf(content)
    graph = model.subgraphs[0]

    def floats(index: int, dtype: type[Any]) -> torch.Tensor:
        tensor = graph.tensors[index]
        values = model.buffers[tensor.buffer].data.view(dtype).reshape(tensor.shape)
        return torch.from_numpy((values.T * tensor.quantization.scale).T.astype(np.float32))

    layers, heads, parameters, padded = [], {}, [], False
    for operator in graph.operators:
        if model.operatorCodes[operator.opcodeIndex].builtinCode == schema.BuiltinOperator.PAD:
            padded = True
            continue
        weights = floats(operator.inputs[1], np.int8).permute(0, 3, 1, 2)
        parameters.append((weights, floats(operator.inputs[2], np.int32)))
        if operator.outputs[0] in graph.outputs:
            heads[graph.tensors[operator.outputs[0]].name.decode()] = len(weights)
        else:
            kernel = None if padded else (weights.shape[2], weights.shape[3])
            layers.append(Layer(len(weights), operator.builtinOptions.strideW, kernel))
        padded = False

    net = ConvNet(layers, heads).eval()
    # A new batch norm scales by one, so it can carry the bias that was folded into the convolution.
    owners: list[tuple[nn.Conv2d, nn.Conv2d | nn.BatchNorm2d]] = [*net.blocks]
    owners += [(head, head) for head in net.heads.values()]
    for (convolution, bias_owner), (weights, bias) in zip(owners, parameters, strict=True):
        assert bias_owner.bias is not None
        convolution.weight.copy_(weights)
        bias_owner.bias.copy_(bias)
    return net
