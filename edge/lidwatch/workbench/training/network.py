"""The one shape that every net has, and the loop that trains it."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor, nn

from lidwatch.arrays import Array

INPUT_SCALE = 1 / 32
FAST_BFLOAT16 = torch.cpu._is_avx512_bf16_supported()  # twice the speed where the CPU has it

Heads = dict[str, Tensor]


class Layer(NamedTuple):
    """A padded 3x3 convolution or, given `kernel`, an unpadded one that acts as a dense layer."""

    channels: int
    stride: int = 1
    kernel: tuple[int, int] | None = None


class ConvNet(nn.Module):
    """Convolutions with batch norm and ReLU, then named 1x1 heads."""

    def __init__(self, layers: Sequence[Layer], heads: dict[str, int]) -> None:
        super().__init__()
        self.blocks: list[tuple[nn.Conv2d, nn.BatchNorm2d]] = []
        channels = 1
        for layer in layers:
            padding = 0 if layer.kernel else 1
            convolution = nn.Conv2d(
                channels, layer.channels, layer.kernel or 3, layer.stride, padding, bias=False
            )
            self.blocks.append((convolution, nn.BatchNorm2d(layer.channels)))
            channels = layer.channels
        self.body = nn.Sequential(
            *(part for block in self.blocks for part in (*block, nn.ReLU(inplace=True)))
        )
        self.heads = {name: nn.Conv2d(channels, width, 1) for name, width in heads.items()}
        self.head_modules = nn.ModuleList(self.heads.values())

    def forward(self, pictures: Tensor) -> Heads:
        """Each head comes back as batch x rows x columns x channels, with dense ones as batch x channels."""
        with torch.autocast("cpu", enabled=self.training and FAST_BFLOAT16):
            features = self.body(pictures)
        features = features.float()
        return {name: head(features).permute(0, 2, 3, 1).squeeze((1, 2)) for name, head in self.heads.items()}


class Lesson(Protocol):
    """What one net is taught."""

    net: ConvNet
    steps: int
    batch_size: int

    def sample(self) -> tuple[Array, Array]:
        """One int8 picture and its target."""

    def loss(self, heads: Heads, targets: Tensor) -> Tensor: ...


def as_input(pictures: Sequence[Array]) -> Tensor:
    batch = torch.from_numpy(np.stack(pictures))[:, None].float() * INPUT_SCALE
    return batch.contiguous(memory_format=torch.channels_last)


def fit(lesson: Lesson, steps: int, fine_tuning: bool = False) -> Iterator[float]:
    """Takes a step for each loss that is drawn. Fine-tuning is gentle, and keeps batch norm as it is."""
    net = lesson.net.to(memory_format=torch.channels_last).train(not fine_tuning)  # type: ignore[call-overload]
    optimiser = torch.optim.AdamW(net.parameters(), weight_decay=0.03, fused=True)
    peak_rate = 2e-4 if fine_tuning else 5e-3
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, peak_rate, total_steps=steps, pct_start=0.1)
    for _ in range(steps):
        pictures, targets = zip(*(lesson.sample() for _ in range(lesson.batch_size)), strict=True)
        loss = lesson.loss(net(as_input(pictures)), torch.from_numpy(np.stack(targets)).float())
        optimiser.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        optimiser.step()
        schedule.step()
        yield loss.item()


def known_mean(loss: Callable[..., Tensor], predicted: Tensor, targets: Tensor) -> Tensor:
    """The mean loss over the targets that are not NaN: most sources label only some of a net's outputs."""
    known = ~targets.isnan()
    return loss(predicted[known], targets[known], reduction="sum") / known.sum().clamp(min=1)


def distance_loss(predicted: Tensor, targets: Tensor) -> Tensor:
    return known_mean(nn.functional.l1_loss, predicted, targets)


def logit_loss(predicted: Tensor, targets: Tensor) -> Tensor:
    return known_mean(nn.functional.binary_cross_entropy_with_logits, predicted, targets)
