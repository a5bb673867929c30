"""The files that the package loads: the WebAssembly modules, the packed models, and an index of them."""

import hashlib
import json
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from subprocess import CalledProcessError
from tempfile import TemporaryDirectory

from picosr.atomic import atomic_path
from picosr.errors import InputError
from picosr.export.engine import NATIVE
from picosr.models.adapting import AdaptiveModel
from picosr.models.catalogue import AUTO, CATALOGUE, DEFAULT_MODEL, PIXEL_ART, load_model
from picosr.models.choosing import chooser
from picosr.models.entry import Entry
from picosr.models.net import ENTRIES
from picosr.models.source import MEASURED_SOURCES, SOURCES
from picosr.models.table import EngineModel
from picosr.web import compiler

# A wheel has a copy of the folder here. A checkout has the original.
_INSTALLED = Path(__file__).with_name("site")
SITE = _INSTALLED if _INSTALLED.is_dir() else Path(__file__).parents[3] / "web"

Files = dict[str, Callable[[], bytes]]
"""A function that gives each file's content, by the file's name. A model is packed only if it is wanted."""


def _modules() -> Path:
    """The folder that holds the WebAssembly modules. A wheel brings them, and a checkout compiles them."""
    if SITE != _INSTALLED:
        return _compiled(SITE.parent / "build/wasm")
    if not (SITE / "dist").is_dir():
        raise InputError(
            "this picosr was built without WebAssembly; run 'picosr web --build web' on a system where "
            "ziglang installs, and serve that folder with any web server"
        )
    return SITE / "dist"


def _compiled(cache: Path) -> Path:
    """Compile into a folder that is named after the sources, unless that has been done."""
    sources = [*NATIVE.rglob("*.[ch]"), *SITE.glob("port/*"), Path(compiler.__file__)]
    folder = cache / hashlib.sha256(b"".join(map(Path.read_bytes, sorted(sources)))).hexdigest()[:16]
    if all((folder / name).is_file() for name in compiler.MODULES):
        return folder
    if not find_spec("ziglang"):
        raise InputError("an editable install compiles the WebAssembly itself; run 'pip install ziglang'")
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=cache) as made:
        try:
            compiler.compile_modules(NATIVE, SITE / "port", Path(made))
        except CalledProcessError:
            raise InputError(f"{NATIVE}: does not compile to WebAssembly; mend the errors above") from None
        for name in compiler.MODULES:
            Path(made, name).replace(folder / name)
    return folder


def _packed(name: str, scale: int) -> bytes:
    model = load_model(name, scale)
    assert isinstance(model, EngineModel)
    return model.engine.packed


def _scales(entry: Entry) -> list[int]:
    return list(filter(entry.trained, (1, *entry.scales) if entry.restores else entry.scales))


def _listed(entry: Entry) -> dict[str, object]:
    adapts = isinstance(load_model(entry.name), AdaptiveModel)
    return {"name": entry.name, "summary": entry.summary, "scales": _scales(entry), "adapts": adapts}


def distribution() -> Files:
    """All of the `dist` folder. The 4-D tables are left out, being megabytes each."""
    modules, entries = _modules(), (*ENTRIES, PIXEL_ART)
    auto = _listed(CATALOGUE[DEFAULT_MODEL]) | {"name": AUTO, "summary": "Chooses a model for each picture"}
    models = [auto, *map(_listed, entries), _listed(CATALOGUE["nearest"])]
    index = json.dumps({"models": models, "sources": SOURCES, "measured": MEASURED_SOURCES}, indent=2)
    return {
        **{name: (modules / name).read_bytes for name in compiler.MODULES},
        **{f"{e.name}_x{s}.picosr": partial(_packed, e.name, s) for e in entries for s in _scales(e)},
        f"{AUTO}.picosr": lambda: chooser().packed,
        "index.json": index.encode,
    }


def build_package(folder: Path) -> Path:
    """Write the `dist` folder of the package in `folder`, and give its path."""
    if not (folder / "src/picosr.js").is_file():
        raise InputError(f"{folder}: is not picosr's npm package; name the repository's web folder")
    files = distribution()
    (folder / "dist").mkdir(exist_ok=True)
    for name, content in files.items():
        with atomic_path(folder / "dist" / name, overwrite=True) as temporary:
            temporary.write_bytes(content())
    return folder / "dist"
