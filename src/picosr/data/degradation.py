"""What a model is asked to undo. Training and scoring get a model's input from the same object."""

from typing import Protocol

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from picosr.data.patches import Patches
from picosr.models.model import Pixels

Batch = tuple[NDArray[np.float32], ...]
"""What a form is called with, which is one array for most, and then the targets."""


class Degrader(Protocol):
    """What scoring needs."""

    @property
    def label(self) -> str:
        """What `degrade` does, in a word or two."""

    def degrade(self, truth: Pixels, scale: int) -> Pixels:
        """The input that is scored against one whole picture. The same picture always gives the same one."""


class Degradation(Degrader, Protocol):
    """What training needs besides."""

    def truth_size(self, inputs: int, scale: int) -> int:
        """The side of the patch of ground truth that an input of `inputs` pixels a side is made from."""

    def batch(self, patches: Patches, count: int, scale: int, context: int, rng: Generator) -> Batch:
        """Random inputs to train on, and their targets without `context` input pixels on each side.

        Both are `count` x C x H x W, in 0..255.
        """
