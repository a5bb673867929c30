"""The portable kernels' source files, joined into one text."""

import re
from collections.abc import Iterable
from pathlib import Path

# A wheel has a copy of the folder here. A checkout has the original.
_INSTALLED = Path(__file__).with_name("native")
NATIVE = _INSTALLED if _INSTALLED.is_dir() else Path(__file__).parents[3] / "native"


def join_kernels(files: Iterable[str], prefix: str) -> str:
    """The files, each with its own headers put in place once.

    Their names are given `prefix`, so that any number of copies link into one program.
    """
    seen: set[Path] = set()

    def expand(path: Path) -> str:
        def included(match: re.Match[str]) -> str:
            return expand(NATIVE / match[1] if "/" in match[1] else path.with_name(match[1]))

        if path in seen:
            return ""
        seen.add(path)
        return re.sub(r'^#include "(.+)"\n', included, path.read_text("utf-8"), flags=re.MULTILINE)

    text = "\n".join(expand(NATIVE / file) for file in files)
    code = re.sub(r"/\*.*?\*/", "", text, flags=re.DOTALL)
    names = sorted(set(re.findall(r"\bpicosr_\w+", code)))
    return "".join(f"#define {name} {prefix}_{name}\n" for name in names) + "\n" + text
