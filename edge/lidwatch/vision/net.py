"""Runs one int8 `.tflite` net."""

import hashlib
import math
from functools import lru_cache

import numpy as np
from ai_edge_litert.interpreter import Interpreter

from lidwatch.arrays import Array
from lidwatch.library_noise import overhear


class Net:
    """Takes one int8 picture and returns each named head as floats, rows x columns x channels.

    Nets of one model share an interpreter, so only one thread may run them.
    """

    def __init__(self, model: bytes) -> None:
        self._model = model
        self._load(None)

    def __call__(self, picture: Array) -> dict[str, Array]:
        if picture.shape != self._shape:
            self._load(picture.shape)
        interpreter = self._interpreter
        interpreter.set_tensor(self._input, picture[None, :, :, None])
        interpreter.invoke()
        return {name: interpreter.get_tensor(index)[0] * scale for name, index, scale in self._heads}

    def shapes(self) -> dict[str, list[int]]:
        """Of the input and of each head."""
        heads = {head["name"]: head["shape"].tolist() for head in self._interpreter.get_output_details()}
        return {"input": list(self._shape)} | heads

    def self_test(self) -> dict[str, bytes]:
        """Each head's int8 answer to a picture that is the same on every machine."""
        noise = np.frombuffer(hashlib.shake_128(b"lidwatch").digest(math.prod(self._shape)), np.int8)
        self(noise.reshape(self._shape) // 4)  # at full swing, the heads would only saturate
        return {name: self._interpreter.get_tensor(index).tobytes() for name, index, _ in self._heads}

    def _load(self, shape: tuple[int, ...] | None) -> None:
        self._interpreter = _interpreter(self._model, shape)
        [source] = self._interpreter.get_input_details()
        self._input, self._shape = source["index"], tuple(source["shape"][1:3].tolist())
        # Heads are quantised symmetrically, so a scale is all that they need.
        self._heads = [
            (head["name"], head["index"], np.float32(head["quantization"][0]))
            for head in self._interpreter.get_output_details()
        ]


@lru_cache(maxsize=16)
def _interpreter(model: bytes, shape: tuple[int, ...] | None) -> Interpreter:
    """With None, for the size that the net was trained at. Loading takes longer than judging a still."""
    interpreter = Interpreter(model_content=model, num_threads=1)
    [source] = interpreter.get_input_details()
    interpreter.resize_tensor_input(source["index"], [1, *(shape or source["shape"][1:3].tolist()), 1])
    overhear(interpreter.allocate_tensors)  # LiteRT announces its delegate
    return interpreter


def sigmoid(logit: float) -> float:
    return 1 / (1 + math.exp(-logit))
