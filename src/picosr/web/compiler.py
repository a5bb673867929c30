"""Compiling the engine to WebAssembly.

CMake runs this file to put the modules in a wheel, before picosr exists, so it imports none of it.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

_FLAGS = [
    *("--target=wasm32", "-std=c99", "-O2", "-Wall", "-Wextra", "-msimd128", "-mbulk-memory"),
    *("-ffreestanding", "-nostdlib", "-Wl,--no-entry,--strip-all,--export=__heap_base"),
    "-Wl,--stack-first,-z,stack-size=262144",  # A stack that overflows then traps, and spoils no data.
]
_CALLS = ["message", "open", "prepared_size", "prepare", "buffer_size", "start", "push", "pull"]
_CALLS += ["adapt_size", "estimate", "adapt", "follow", "learn", "result_side"]
_FOLDERS = ["engine", "adapt", "alpha", "stages/*"]
_OLDEST, _OLDEST_RELAXED = 14, 17


def _find_clang() -> tuple[str, int]:
    """$CLANG, or else the newest Clang that has a WebAssembly linker, with its version."""
    endings = [*(f"-{version}" for version in range(30, _OLDEST - 1, -1)), ""]
    linked = [f"clang{ending}" for ending in endings if shutil.which(f"wasm-ld{ending}")]
    for name in [os.environ["CLANG"]] if os.environ.get("CLANG") else linked:
        if clang := shutil.which(name):
            told = subprocess.run([clang, "-dumpversion"], capture_output=True, text=True).stdout
            if (version := re.match(r"\d+", told)) and int(version[0]) >= _OLDEST:
                return clang, int(version[0])
    raise OSError(
        f"building the WebAssembly module needs Clang {_OLDEST} or later and its linker, wasm-ld; "
        "install them, as with 'apt install clang lld', or name a compiler in CLANG"
    )


def compile_modules(native: Path, port: Path) -> dict[str, bytes]:
    """The modules by file name: one for plain SIMD and, if Clang is new enough, one for relaxed SIMD."""
    clang, version = _find_clang()
    sources = [*(file for folder in _FOLDERS for file in native.glob(f"{folder}/*.c")), port / "port.c"]
    command = [
        *(clang, *_FLAGS, *(f"-I{folder}" for folder in (native, native / "include", port))),
        *(f"-Wl,--export=picosr_{call}" for call in _CALLS),
        *sorted(str(source) for source in sources if source.name != "isa.c"),
    ]
    variants: dict[str, list[str]] = {"picosr.wasm": []}
    if version >= _OLDEST_RELAXED:
        variants["picosr-relaxed.wasm"] = ["-mrelaxed-simd"]
    with TemporaryDirectory() as folder:
        runs = [
            subprocess.Popen([*command, *flags, "-o", Path(folder, name)]) for name, flags in variants.items()
        ]
        if [run for run in runs if run.wait()]:
            raise OSError(f"{clang} could not build the WebAssembly module; name another compiler in CLANG")
        return {name: Path(folder, name).read_bytes() for name in variants}


if __name__ == "__main__":
    native, port, target = map(Path, sys.argv[1:])
    try:
        modules = compile_modules(native, port)
    except OSError as error:
        sys.exit(str(error))
    target.mkdir(parents=True, exist_ok=True)
    for name, module in modules.items():
        (target / name).write_bytes(module)
