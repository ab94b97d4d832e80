"""Gradient descent on the networks' own forward functions."""

from collections.abc import Callable, Iterator
from typing import Any

import autograd.numpy as anp
import numpy as np
from autograd import grad

Arrays = dict[str, np.ndarray]


def initial(chance: np.random.Generator, **shapes: tuple[int, ...]) -> Arrays:
    return {
        name: (chance.normal(size=shape) * ("bias" not in name) / np.sqrt(2 * shape[0])).astype(np.float32)
        for name, shape in shapes.items()
    }


def batches(chance: np.random.Generator, count: int, size: int, epochs: int) -> Iterator[np.ndarray]:
    for _ in range(epochs):
        yield from np.array_split(chance.permutation(count), count // size)


def dropout(chance: np.random.Generator, rate: float) -> Callable[[Any], Any]:
    return lambda values: values * ((chance.random(values.shape, np.float32) > rate) / np.float32(1 - rate))


def cross_entropy(logits: Any, targets: np.ndarray) -> Any:
    return anp.logaddexp(np.float32(0), logits) - logits * targets


def minimise(
    loss: Callable[[Arrays, np.ndarray], Any], start: Arrays, steps: list[np.ndarray], rate: float, decay: float
) -> Arrays:
    """AdamW, with the rate rising briefly and then falling to nothing."""
    parameters = dict(start)
    mean = {name: np.zeros_like(value) for name, value in start.items()}
    square = {name: np.zeros_like(value) for name, value in start.items()}
    gradient = grad(loss)
    for step, batch in enumerate(steps, 1):
        size = rate * min(10 * step / len(steps), 1.1 * (1 - step / len(steps)))
        for name, slope in gradient(parameters, batch).items():
            mean[name] += 0.1 * (slope - mean[name])
            square[name] += 0.01 * (slope * slope - square[name])
            move = mean[name] / (np.sqrt(square[name] / (1 - 0.99**step)) + 1e-8)
            parameters[name] = parameters[name] * (1 - size * decay) - size * move
    return parameters
