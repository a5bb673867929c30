"""The text of an exported model's header, source file and example program.

The templates under `c/` call the model `model_` and `MODEL_`, and have `$fields`.
"""

import re
from dataclasses import dataclass
from pathlib import Path
from string import Template
from typing import Any

from numpy.typing import NDArray

from picosr.export.kernels import join_kernels
from picosr.export.names import comment
from picosr.models.c_form import CForm, c_array
from picosr.models.model import Model, StoredModel

_STREAM_BYTES = 512  # for the stream's own state; rows.c checks that it fits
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
        colours="channels",
        formats={"GREY": 1, "RGB": 3},
        about_formats="A pixel is one byte, or three interleaved. The output has the input's format.",
        files="PGM or PPM",
        usage="< small.ppm > large.ppm",
    ),
    "demosaic": _Task(
        step=2,
        colours="3",
        formats={"RGGB": 1, "GRBG": 5, "GBRG": 9, "BGGR": 13},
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


def _banner(model: Model) -> str:
    origin = model.origin if isinstance(model, StoredModel) else {}
    facts = [
        ("model", model.name),
        ("task", model.task),
        ("scale", str(model.scale)),
        *sorted(origin.items()),
    ]
    lines = "".join(f" * {comment(key)}: {comment(value)}\n" for key, value in facts)
    return f"/* Written by picosr export. picosr's code in it is under the MIT licence.\n *\n{lines} */\n"


def _array(key: str, array: NDArray[Any]) -> str:
    values = array.ravel()
    lines = (
        ",".join(map(str, values[at : at + _VALUES_A_LINE].tolist()))
        for at in range(0, len(values), _VALUES_A_LINE)
    )
    shape, body = " x ".join(map(str, array.shape)), ",\n".join(lines)
    return f"static const {array.dtype}_t {c_array(key)}[] = {{ /* {shape} */\n{body}}};\n"


def header(model: Model, form: CForm, name: str) -> str:
    task, macro = _TASKS[model.task], name.upper()
    step = task.step
    formats = "\n#define ".join(f"{macro}_{key} {value}" for key, value in task.formats.items())
    rows = f"({step**2} * channels + {(step * model.scale) ** 2} * {task.colours}) * span"
    return _banner(model) + _fill(
        "model.h",
        name,
        scale=model.scale,
        delay=step * form.lag + step - 1,
        about_formats=task.about_formats,
        formats=formats,
        # A mosaic's cells may overhang it at both ends.
        span=f"(width) / {step} + {step - 1 + 2 * form.margin}" if step > 1 or form.margin else "width",
        bytes=f"{_STREAM_BYTES} + {rows} + \\\n    {form.memory}",
    )


def source(model: Model, form: CForm, name: str) -> str:
    sizes = (
        f"STEP = {_TASKS[model.task].step}, SCALE = {model.scale}, LAG = {form.lag}, MARGIN = {form.margin}"
    )
    parts = [
        f'{_banner(model)}#include "{name}.h"\n',
        join_kernels(form.kernels, name),
        *(_array(key, array) for key, array in form.arrays.items()),
        form.definitions,
        f"enum {{ {sizes}, STREAM_BYTES = {_STREAM_BYTES} }};\n",
        *(path.read_text("utf-8") for path in form.engine),
        _fill("rows.c", name),
    ]
    return "\n".join(parts)


def example(model: Model, name: str) -> str:
    task = _TASKS[model.task]
    largest = f"{name.upper()}_{list(task.formats)[-1]}"
    return _fill("example.c", name, usage=task.usage, files=task.files, largest_format=largest)
