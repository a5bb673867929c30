"""Reading the `.npy` tables that the authors of MuLUT and SR-LUT release."""

import re
from collections.abc import Sequence
from math import isqrt
from pathlib import Path
from tokenize import TokenError

import numpy as np
from numpy.typing import NDArray

from picosr.errors import InputError
from picosr.models.lut.model import LutModel
from picosr.models.lut.stage import INTERVAL_OF_ROWS, MAX_SCALE, PATTERNS, Stage, offsets

# LUT_ft_x4_4bit_int8_s2_d.npy is the table of stage 2 and pattern D.
_MULUT_NAME = re.compile(r"(?:(?P<model>.*)_)?s(?P<stage>[1-9]\d?)_(?P<pattern>[a-z])")

Place = tuple[int, str]
"""A table's stage, counted from 1, and its pattern's letter."""


def _list_files(location: Path) -> list[Path]:
    if not location.is_dir():
        location.stat()  # a wrong path is reported as that, before anything is read into its name
        return [location]
    files = [
        p for p in sorted(location.iterdir()) if p.suffix.lower() == ".npy" and not p.name.startswith(".")
    ]
    if not files:
        raise InputError(f"{location}: no .npy files here; name the folder that holds the tables")
    return files


def _read_table(path: Path) -> NDArray[np.int8]:
    """The table as rows x scale x scale."""
    try:
        # Mapping never unpickles, and allocates nothing for a size that the header only claims.
        table = np.lib.format.open_memmap(path, mode="r")
    except (ValueError, OverflowError, TokenError) as error:
        raise InputError(f"{path}: damaged, or not a .npy file of numbers ({error})") from error
    if table.dtype != np.int8:
        raise InputError(f"{path}: holds {table.dtype}, not int8; import the tables, not network weights")
    rows = table.shape[0] if table.ndim else 0
    scale = isqrt(table.size // rows) if rows in INTERVAL_OF_ROWS else 0
    if not 1 <= scale <= MAX_SCALE or table.size != rows * scale**2:
        raise InputError(
            f"{path}: shape {table.shape} is not a 4-D table, which has 17^4, 9^4 or 5^4 rows "
            "of 1, 4, 9 or 16 values"
        )
    return np.array(table).reshape(rows, scale, scale)


def _place_files(files: Sequence[Path]) -> dict[Place, Path]:
    """Each file's place in the model, from its name. A lone file with no place in its name is SR-LUT's."""
    places: dict[Place, Path] = {}
    models = set()
    for path in files:
        match = _MULUT_NAME.fullmatch(path.stem.lower())
        if not match:
            if len(files) == 1:
                return {(1, "s"): path}
            raise InputError(
                f"{path}: the name does not end in a stage and a pattern, as in _s1_d.npy; "
                "if it is an SR-LUT table, import it alone"
            )
        if match["pattern"] not in PATTERNS:
            raise InputError(f"{path}: unknown pattern '{match['pattern']}'; the known ones are s, d and y")
        place = int(match["stage"]), match["pattern"]
        models.add(match["model"])
        if len(models) > 1 or place in places:
            other = places.get(place, files[0])
            raise InputError(f"{path}: belongs to another model than {other}; name the files of one model")
        places[place] = path
    return places


def _read_stage(files: Sequence[Path], letters: str, *, last: bool) -> Stage:
    tables = [_read_table(path) for path in files]
    for path, table in zip(files, tables, strict=True):
        if table.shape != tables[0].shape:
            raise InputError(f"{path}: differs in size from {files[0].name}; name the files of one model")
    stage = Stage(offsets(letters), np.stack(tables))
    if last and stage.scale == 1:
        raise InputError(f"{files[0]}: a middle stage's table; the later stage that enlarges is missing")
    if not last and stage.scale != 1:
        raise InputError(f"{files[0]}: enlarges, yet a later stage follows; name the files of one model")
    return stage


def import_tables(locations: Sequence[Path], name: str) -> LutModel:
    """Make a model from table files, or folders of them. Names give stages and patterns; shapes, the rest."""
    files = [path for location in locations for path in _list_files(location)]
    places = _place_files(files)
    count = max(stage for stage, _ in places)
    letters = "".join(letter for letter in PATTERNS if any(letter == used for _, used in places))
    wanted = [[(stage, letter) for letter in letters] for stage in range(1, count + 1)]
    if missing := [f"s{s}_{letter}" for row in wanted for s, letter in row if (s, letter) not in places]:
        raise InputError(
            f"{files[0].parent}: no table for {', '.join(missing)}; give every table of the model, "
            "or their folder"
        )
    stages = tuple(_read_stage([places[p] for p in row], letters, last=row is wanted[-1]) for row in wanted)
    origin = {"recipe": "import", "data": ", ".join(path.name for path in files)}
    try:
        return LutModel(name=name, scale=stages[-1].scale, stages=stages, origin=origin)
    except ValueError as error:
        raise InputError(f"{files[0].parent}: {error}") from error
