"""Every family of models."""

from collections.abc import Iterator
from importlib import import_module

from picosr.models.entry import Entry
from picosr.models.model import StoredModel

FAMILIES = ("net", "lut", "adder", "demosaic")
"""Each is a package here, with the catalogue's `ENTRIES`, and `MODELS`: the classes that files hold, each as
"module.Class". Its recipes are in the package of the same name under `picosr.train`."""

_PACKAGES = [import_module(f"picosr.models.{name}") for name in FAMILIES]
ENTRIES: list[Entry] = [entry for package in _PACKAGES for entry in package.ENTRIES]


def stored_classes() -> Iterator[type[StoredModel]]:
    """The classes that files hold. Each is imported only once it is reached, for a quick start."""
    for package in _PACKAGES:
        for path in package.MODELS:
            module, name = path.split(".")
            yield getattr(import_module(f"{package.__name__}.{module}"), name)
