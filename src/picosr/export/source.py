"""The text of an exported model's header, source file and example program.

The templates under `c/` call the model `model_` and `MODEL_`, and have `$fields`.
"""

import re
from dataclasses import dataclass
from itertools import islice, product
from pathlib import Path
from string import Template
from typing import cast

from picosr.export import chips
from picosr.export.engine import engine_text
from picosr.export.names import comment
from picosr.models.adapting import AdaptedModel, AdaptiveModel, denoises
from picosr.models.demosaic.bayer import PATTERNS
from picosr.models.demosaic.model import mosaic_format
from picosr.models.source import Traits
from picosr.models.table import EngineModel

_BLOCK = 64  # The engine's memory grows evenly with a row's number of blocks, of so many steps each.
_STREAM_BYTES = 128  # model.c's own state fits in this, at any alignment.
_VALUES_A_LINE = 32


@dataclass(frozen=True)
class _Task:
    step: int
    colours: str
    formats: dict[str, int]
    about_formats: str
    files: str
    usage: str


_TASKS = {
    "upscale": _Task(
        step=1,
        colours="picosr_channels((picosr_format)format)",
        formats={"GREY": 1, "GREY_ALPHA": 2, "RGBA": 4, "RGB": 3},
        about_formats="Each is its number of interleaved channels. The output has the input's format.",
        files="PGM or PPM",
        usage="< small.ppm > large.ppm",
    ),
    "demosaic": _Task(
        step=2,
        colours="3",
        formats={pattern: mosaic_format(red) for pattern, red in PATTERNS.items()},
        about_formats="The top-left cell of a mosaic of bytes, at least 2 x 2. The output is RGB.",
        files="PGM",
        usage="RGGB|GRBG|GBRG|BGGR < mosaic.pgm > colour.ppm",
    ),
}


def _fill(template: str, name: str, /, **fields: object) -> str:
    def rename(text: str) -> str:
        return re.sub(r"\b(model|MODEL)_", lambda m: f"{name.upper() if m[1].isupper() else name}_", text)

    text = (Path(__file__).with_name("c") / template).read_text("utf-8")
    return Template(rename(text)).substitute(fields, name=name)


def _banner(model: EngineModel) -> str:
    facts = [
        ("model", model.name),
        ("task", model.task),
        ("scale", str(model.scale)),
        *sorted(getattr(model, "origin", {}).items()),
    ]
    lines = "".join(f" * {comment(key)}: {comment(value)}\n" for key, value in facts)
    return f"/* Written by picosr export. picosr's code in it is under the MIT licence.\n *\n{lines} */\n"


def _buffer_size(*forms: EngineModel, fast: bool) -> str:
    """A constant expression of `width` and `format`, fitted to what the engine asks for.

    It serves all of `forms`, which are one model as it is adapted to several sources.
    """
    model = forms[0]
    task = _TASKS[model.task]
    block, overhang = _BLOCK * task.step, 2 * (task.step - 1)  # A mosaic's cells may overhang it.

    def fitted(form: EngineModel, format: int, vectors: bool) -> tuple[int, int]:
        """The bytes for no block and for each one. A halved plane grows only once in several blocks."""
        period = form.alignment if denoises(form) else 1
        widths = (n * block - overhang for n in range(1, period + 2))
        sizes = [form.engine.buffer_size(width, format, fast, vectors) for width in widths]
        growth = -(-(sizes[-1] - sizes[0]) // period)
        return max(size - n * growth for n, size in enumerate(sizes, 1)), growth

    def for_kernels(format: int, colours: int, *, vectors: bool) -> str:
        fixed, growth = map(max, zip(*(fitted(form, format, vectors) for form in forms), strict=True))
        growth += block * model.scale * colours  # An output row is kept too.
        blocks = f"((size_t)(width) + {overhang + block - 1}) / {block}"
        return f"{_STREAM_BYTES + fixed} + {growth} * ({blocks})"

    def for_format(format: int, colours: int) -> str:
        most, least = (for_kernels(format, colours, vectors=vectors) for vectors in (True, False))
        return most if most == least else f"(PICOSR_MAY_HAVE_VECTORS ? {most} : {least})"

    if model.task == "demosaic":  # This pattern needs the most.
        return for_format(task.formats["BGGR"], 3)
    return "".join(f"(format) == {n} ? {for_format(n, n)} : " for n in (1, 2, 4)) + for_format(3, 3)


def _adapting(model: EngineModel, name: str) -> str:
    if not isinstance(model, AdaptiveModel):
        return f"#define {name.upper()}_ADAPTS 0\n"
    # If any traits ask for the colours to be corrected, one of these corners does.
    corners = (model.adapted(Traits(*corner)) for corner in product((0, 255), repeat=len(Traits._fields)))
    correcting = islice((m for m in corners if cast(AdaptedModel, m).corrects_chroma), 1)
    denoising = model.adapted(Traits(blur=255, noise=255))
    forms = cast(list[EngineModel], [model.adapted(Traits()), *correcting, denoising])
    size, delay = _buffer_size(*forms, fast=False), max(form.border for form in forms)
    # Each picture is estimated before its model is adapted, so the two can use the same memory.
    copy = _BLOCK + len(forms[0].engine.packed)
    memory = max(copy, model.engine.adapt_size - copy)
    return _fill("adapting.h", name, memory=memory, bytes=size, delay=delay)


def header(model: EngineModel, name: str) -> str:
    task, macro = _TASKS[model.task], name.upper()
    return _banner(model) + _fill(
        "model.h",
        name,
        scale=model.scale,
        delay=model.border,
        about_formats=task.about_formats,
        formats="\n#define ".join(f"{macro}_{key} {value}" for key, value in task.formats.items()),
        bytes=_buffer_size(model, fast=False),
        fast_bytes=_buffer_size(model, fast=True),
        adapting=_adapting(model, name),
    )


def _array(packed: bytes) -> str:
    step = _VALUES_A_LINE
    return ",\n".join(",".join(map(str, packed[at : at + step])) for at in range(0, len(packed), step))


def source(model: EngineModel, name: str) -> str:
    pristine = cast(EngineModel, model.pristine()) if isinstance(model, AdaptiveModel) else model
    adapts = f"{name.upper()}_ADAPTS"
    packed = pristine.engine.packed
    values, sizes = _array(packed), chips.sizes_text(packed)
    if sizes:
        values = f"#ifdef PICOSR_CHIP\n{_array(chips.by_level(packed))}\n#else\n{values}\n#endif"
    if pristine is not model:
        values = f"#if {adapts}\n{_array(model.engine.packed)}\n#else\n{values}\n#endif"
    parts = [
        f'{_banner(model)}#include "{name}.h"\n{sizes}',
        engine_text(
            pristine.kinds, None if pristine is model else model.kinds - pristine.kinds, name.upper()
        ),
        "#ifdef __GNUC__\n__attribute__((aligned(64)))\n#endif",
        f"static const uint8_t packed_model[] = {{\n{values}\n}};\n",
        _fill("model.c", name, colours=_TASKS[model.task].colours),
    ]
    return "\n".join(parts)


def example(model: EngineModel, name: str) -> str:
    task = _TASKS[model.task]
    largest = f"{name.upper()}_{list(task.formats)[-1]}"
    return _fill("example.c", name, usage=task.usage, files=task.files, largest_format=largest)
