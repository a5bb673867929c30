"""Every family of models."""

from importlib import import_module

from picosr.models.entry import Entry
from picosr.models.model import StoredModel

FAMILIES = ("net", "lut", "adder", "demosaic")
"""Each is a package here, with the `MODELS` that files hold and the catalogue's `ENTRIES`. Its recipes are in
the package of the same name under `picosr.train`."""

_PACKAGES = [import_module(f"picosr.models.{name}") for name in FAMILIES]
MODELS: list[type[StoredModel]] = [kind for package in _PACKAGES for kind in package.MODELS]
ENTRIES: list[Entry] = [entry for package in _PACKAGES for entry in package.ENTRIES]
