"""`adder-small` and its twin, which must learn in minutes on one core."""

import torch

from picosr.train.adder.network import TrainableAdder
from picosr.train.soap import Soap
from picosr.train.trainable import Trainable

_ADDER_RATE = 20  # times the other layers'


class TrainableSmall(TrainableAdder):
    loss = Trainable.loss

    def optimizer(self, rate: float) -> torch.optim.Optimizer:
        return Soap(self.groups(rate, _ADDER_RATE * rate))
