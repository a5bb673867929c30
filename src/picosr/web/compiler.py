"""Compiling the engine to WebAssembly, with the Clang and the linker that the `ziglang` package carries.

CMake runs this file to put the modules in a wheel, before picosr exists, so it imports none of it.
"""

import subprocess
import sys
from functools import cache
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

MODULES = {
    "picosr.wasm": ["-DPICOSR_PORT_LAYER"],
    "picosr-relaxed.wasm": ["-mrelaxed-simd", "-DPICOSR_UNSIGNED_DOT"],
}

# Naming each feature keeps a newer Clang from using one that older browsers lack.
_FEATURES = ["-mcpu=mvp", "-msimd128", "-mbulk-memory", "-msign-ext", "-mmutable-globals"]
_COMPILE = ["--target=wasm32", "-std=c99", "-O2", "-Wall", "-Wextra", "-ffreestanding", *_FEATURES]
_COMPILE += ["-mllvm", "-disable-lsr"]  # Strength reduction keeps constant offsets out of loads.
_CALLS = ["message", "open", "prepared_size", "prepare", "buffer_size", "result_side", "border", "adapt_size"]
_CALLS += ["sample_place", "choose_by_sample", "estimate", "follow", "learn", "set_amounts", "summarise"]
_CALLS += ["adapt"]
_LINK = ["--no-entry", "--strip-all", "--export=__heap_base", *(f"--export=picosr_{call}" for call in _CALLS)]
# A stack that comes first traps when it overflows, and spoils no data.
_LINK += ["--stack-first", "-z", "stack-size=262144"]
_FOLDERS = ["engine", "adapt", "alpha", "inspect", "stages/*"]


def compile_modules(native: Path, port: Path, target: Path) -> None:
    """Write each of `MODULES` in the folder `target`."""
    zig = Path(str(files("ziglang") / "zig"))
    found = (file for folder in _FOLDERS for file in native.glob(f"{folder}/*.c") if file.name != "isa.c")
    sources = [*sorted(found), port / "port.c"]
    headers = [*(f"-I{folder}" for folder in (native, native / "include", port))]
    headers += ["-nostdinc", "-isystem", str(zig.parent / "lib/include")]
    target.mkdir(parents=True, exist_ok=True)

    with TemporaryDirectory() as folder:

        @cache
        def compiled(source: Path, *flags: str) -> Path:
            made = Path(folder, f"{sources.index(source)}{''.join(flags[:1])}.o")
            subprocess.run([zig, "clang", *_COMPILE, *flags, *headers, "-c", source, "-o", made], check=True)
            return made

        for name, flags in MODULES.items():
            # Only a file named `vector` has kernels, so the modules share the other objects.
            objects = [compiled(source, *(flags if source.stem == "vector" else ())) for source in sources]
            subprocess.run([zig, "wasm-ld", *_LINK, *objects, "-o", target / name], check=True)


if __name__ == "__main__":
    compile_modules(*map(Path, sys.argv[1:]))
