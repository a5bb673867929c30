"""The files that the package loads: the WebAssembly modules, the packed models, and an index of them."""

import json
from pathlib import Path

from picosr.atomic import atomic_path
from picosr.errors import InputError
from picosr.export.engine import NATIVE
from picosr.models.adapting import AdaptiveModel
from picosr.models.catalogue import DEFAULT_MODEL, PIXEL_ART, load_model
from picosr.models.net import ENTRIES
from picosr.models.source import MEASURED_SOURCES, SOURCES
from picosr.models.table import EngineModel
from picosr.web.compiler import compile_modules

# A wheel has a copy of the folder here. A checkout has the original.
_INSTALLED = Path(__file__).with_name("site")
SITE = _INSTALLED if _INSTALLED.is_dir() else Path(__file__).parents[3] / "web"


def installed_modules() -> dict[str, bytes]:
    """The modules that came with the wheel. If it was built without Clang, they are compiled now."""
    shipped = {path.name: path.read_bytes() for path in _INSTALLED.glob("dist/*.wasm")}
    return shipped or compile_modules(NATIVE, SITE / "port")


def distribution(modules: dict[str, bytes]) -> dict[str, bytes]:
    """All of the `dist` folder, by file name. The 4-D tables are left out, being megabytes each."""
    files, listed = dict(modules), []
    for entry in (*ENTRIES, PIXEL_ART):
        scales = list(filter(entry.trained, (1, *entry.scales) if entry.restores else entry.scales))
        for scale in scales:
            model = load_model(entry.name, scale)
            assert isinstance(model, EngineModel)
            files[f"{entry.name}_x{scale}.picosr"] = model.engine.packed
        if scales:
            listed.append(
                {
                    "name": entry.name,
                    "summary": entry.summary,
                    "scales": scales,
                    "adapts": isinstance(model, AdaptiveModel),
                }
            )
    index = {
        "models": listed,
        "default": DEFAULT_MODEL,
        "sources": SOURCES,
        "measured": MEASURED_SOURCES,
        "relaxed": "picosr-relaxed.wasm" in modules,
    }
    return files | {"index.json": json.dumps(index, indent=2).encode()}


def build_package(folder: Path) -> Path:
    """Write the `dist` folder of the package in `folder`, and give its path."""
    if not (folder / "port/port.c").is_file():
        raise InputError(f"{folder}: is not picosr's npm package; name the repository's web folder")
    beside = folder.resolve().parent / "native"
    files = distribution(compile_modules(beside if beside.is_dir() else NATIVE, folder / "port"))
    (folder / "dist").mkdir(exist_ok=True)
    for name, content in files.items():
        with atomic_path(folder / "dist" / name, overwrite=True) as temporary:
            temporary.write_bytes(content)
    return folder / "dist"
