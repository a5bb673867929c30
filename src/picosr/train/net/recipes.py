"""The recipes of the table networks."""

from functools import partial

from picosr.train.net.upscaler import TrainableUpscaler
from picosr.train.recipe import Recipe

NET_RECIPES = (Recipe("fast", partial(TrainableUpscaler, 16, (8, 12, 16)), batch=8, rate=3e-3),)
