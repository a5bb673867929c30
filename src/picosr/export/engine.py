"""The engine's source files, joined into one text."""

import re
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


def engine_text(kinds: set[Kind], adapting: set[Kind] | None, prefix: str) -> str:
    """The driver and those kinds of stage, with each header put in place once.

    The macro `prefix`_ADAPTS adds the adapter and the `adapting` kinds, unless that is None, and
    `prefix`_ALPHA adds alpha.
    """
    seen = {NATIVE / "engine/isa.c"}  # An exported model's instruction set is chosen when it is compiled.

    def expand(path: Path) -> str:
        def included(match: re.Match[str]) -> str:
            return expand(NATIVE / ("" if "/" in match[1] else "include") / match[1])

        if path in seen:
            return ""
        seen.add(path)
        return re.sub(r'^#include "(.+)"\n', included, path.read_text("utf-8"), flags=re.MULTILINE)

    def folders(some: set[Kind]) -> list[Path]:
        return [NATIVE / "stages" / kind.name.lower() for kind in sorted(some)]

    def listed(some: set[Kind]) -> str:
        names = " ".join(f"KIND({kind.value}, {kind.name.lower()})" for kind in sorted(some))
        return f"#define PICOSR_KINDS(KIND) {names}"

    def sources(*, vector: bool) -> list[str]:
        def of(some: list[Path]) -> list[str]:
            files = (file for folder in some for file in sorted(folder.glob("*.c")))
            return [expand(file) for file in files if (file.stem == "vector") == vector]

        # The stages come before the driver, so that a stage can ask for narrow vectors.
        always = of([*folders(kinds), NATIVE / "engine"])
        optional = of([*folders(adapting), NATIVE / "adapt"]) if adapting is not None else []
        return [
            *always,
            "#if PICOSR_ADAPTS",
            *optional,
            "#endif",
            "#if PICOSR_ALPHA",
            *of([NATIVE / "alpha"]),
            "#endif",
        ]

    choice = ["#if PICOSR_ADAPTS", listed(kinds.union(adapting or ())), "#else", listed(kinds), "#endif\n"]
    # Code on both sides of the conditions needs this header, so it must not first appear inside one.
    portable = [expand(NATIVE / "simd/inline.h"), *sources(vector=False)]
    vector = sources(vector=True)
    lines = [
        _PRIVATE,
        *(f"#define PICOSR_{part} {prefix}_{part}" for part in ("ADAPTS", "ALPHA")),
        *choice,
        *portable,
        "#if PICOSR_LEVELS",
        *vector,
    ]
    return "\n".join([*lines, "#endif\n"])
