"""The engine's source files, joined into one text."""

import re
from collections.abc import Iterable
from pathlib import Path

from picosr.models.packed import Kind

# A wheel has a copy of the folder here. A checkout has the original.
_INSTALLED = Path(__file__).with_name("native")
NATIVE = _INSTALLED if _INSTALLED.is_dir() else Path(__file__).parents[3] / "native"

_PRIVATE = """\
/* The engine is private to this file, so any number of exported models link into one program. */
#define PICOSR_EXPORTED
#ifdef __GNUC__
#define PICOSR_API static __attribute__((unused))
#else
#define PICOSR_API static
#endif
"""


def engine_text(kinds: Iterable[Kind]) -> str:
    """The driver and those kinds of stage, with each header put in place once."""
    seen = {NATIVE / "engine/isa.c"}  # An exported model's instruction set is chosen when it is compiled.

    def expand(path: Path) -> str:
        def included(match: re.Match[str]) -> str:
            return expand(NATIVE / ("" if "/" in match[1] else "include") / match[1])

        if path in seen:
            return ""
        seen.add(path)
        return re.sub(r'^#include "(.+)"\n', included, path.read_text("utf-8"), flags=re.MULTILINE)

    names = {kind.value: kind.name.lower() for kind in sorted(kinds)}
    # The stages come before the driver, so that a stage can ask for narrow vectors.
    folders = [*(NATIVE / "stages" / name for name in names.values()), NATIVE / "engine"]
    files = [file for folder in folders for file in sorted(folder.glob("*.c"))]
    listed = " ".join(f"KIND({number}, {name})" for number, name in names.items())
    return "\n".join(
        [
            f"{_PRIVATE}#define PICOSR_KINDS(KIND) {listed}\n",
            *(expand(file) for file in files if file.stem != "vector"),
            "#if PICOSR_LEVELS",
            *(expand(file) for file in files if file.stem == "vector"),
            "#endif\n",
        ]
    )
