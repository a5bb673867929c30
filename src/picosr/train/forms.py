"""Every kind of trainable form, by the name that checkpoints record. Names and keywords are a format."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from picosr.train.adder.recipes import adder_form
from picosr.train.demosaic.net import TrainableDemosaicer
from picosr.train.demosaic.noisy import TrainableDenoiser
from picosr.train.demosaic.tables import TrainableCellTables, TrainablePlaneTables
from picosr.train.lut.direct import DirectTables
from picosr.train.lut.free import FreeTables
from picosr.train.lut.recipes import network_tables
from picosr.train.net.parts.cells import CellPart
from picosr.train.net.parts.colour import ColourPart
from picosr.train.net.parts.denoiser import DenoiserPart
from picosr.train.net.parts.estimator import EstimatorPart
from picosr.train.net.parts.luma import LumaPart
from picosr.train.net.redrawing.estimator import WearEstimator
from picosr.train.net.redrawing.networks import RedrawingNetworks
from picosr.train.net.upscaler import TrainableUpscaler
from picosr.train.trainable import Trainable

FORMS: dict[str, Callable[..., Trainable]] = {
    "net": TrainableUpscaler,
    "net-luma": LumaPart,
    "net-cells": CellPart,
    "net-colour": ColourPart,
    "net-denoiser": DenoiserPart,
    "net-estimator": EstimatorPart,
    "net-redrawing": RedrawingNetworks,
    "net-wear-estimator": WearEstimator,
    "lut-grids": DirectTables,
    "lut-entries": FreeTables,
    "lut-networks": network_tables,
    "adder": adder_form,
    "demosaic-net": TrainableDemosaicer,
    "demosaic-noisy": TrainableDenoiser,
    "demosaic-cells": TrainableCellTables,
    "demosaic-planes": TrainablePlaneTables,
}


def record_of(form: partial[Trainable]) -> dict[str, Any]:
    return {"kind": {make: kind for kind, make in FORMS.items()}[form.func], **form.keywords}


def build_form(record: Mapping[str, Any]) -> Trainable:
    return FORMS[record["kind"]](**{key: value for key, value in record.items() if key != "kind"})
