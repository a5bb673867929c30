"""AdderSR in PyTorch. The layers here are public, for use in any network."""

from picosr.train.adder.layers import Adder2d, AdderBlock, PowerActivation, rescale_gradients
from picosr.train.adder.op import adder2d

__all__ = ["Adder2d", "AdderBlock", "PowerActivation", "adder2d", "rescale_gradients"]
