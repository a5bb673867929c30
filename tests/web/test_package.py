"""The npm package, built by npm, imported by its name and run in Node."""

import json
import os
import re
import shutil
import subprocess
import sysconfig
import tomllib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import picosr
from picosr.export import export_packed
from picosr.models.catalogue import load_model
from picosr.models.source import SOURCES
from picosr.pipeline.sample import sample_of
from picosr.pipeline.scene import Scene

ROOT = Path(__file__).parents[2]
PHOTO = np.asarray(Image.open(ROOT / "examples/cat.png").convert("RGBA"))[90:150, 130:207]

RUN = """
import { readFileSync, writeFileSync } from "node:fs";
import { load } from "picosr";
for (const [i, { model, scale, width, height, options }] of JSON.parse(readFileSync("jobs.json")).entries()) {
  const loaded = await load(model.endsWith(".picosr") ? readFileSync(model) : model, scale);
  const large = await loaded.upscale({ data: readFileSync(`${i}.in`), width, height }, options);
  if (large.width !== width * scale || large.height !== height * scale) throw new Error("wrong size");
  writeFileSync(`${i}.out`, large.data);
}
"""


@pytest.fixture(scope="module")
def project(need_clang, tmp_path_factory):
    """A folder with the package in its `node_modules`, as `npm pack` makes it."""
    if not shutil.which("npm"):
        pytest.skip("npm is not installed")
    folder = tmp_path_factory.mktemp("project")
    shutil.copytree(ROOT / "web", folder / "web", ignore=shutil.ignore_patterns("dist", "node_modules"))
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    command = ["npm", "pack", "--offline", "--no-update-notifier"]
    subprocess.run(command, cwd=folder / "web", env=os.environ | {"PATH": path}, check=True)
    shutil.unpack_archive(next(folder.glob("web/*.tgz")), folder / "node_modules")
    (folder / "node_modules/package").rename(folder / "node_modules/picosr")
    return folder


def node(project, script, *flags):
    (project / "script.mjs").write_text(script, "utf-8")
    done = subprocess.run(["node", *flags, "script.mjs"], cwd=project, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def assert_pythons_bytes(project, jobs, *flags):
    """A job is a picture, a model, a scale and options. A model's name may end in .picosr, for a file."""
    listed = []
    for i, (image, model, scale, options) in enumerate(jobs):
        (project / f"{i}.in").write_bytes(image.tobytes())
        height, width, _ = image.shape
        listed.append({"model": model, "scale": scale, "width": width, "height": height, "options": options})
    (project / "jobs.json").write_text(json.dumps(listed))
    node(project, RUN, *flags)
    for i, (image, model, scale, options) in enumerate(jobs):
        given = image[..., :3] if (image[..., 3] == 255).all() else image
        name = model.removesuffix(".picosr")
        expected = (
            picosr.restore(given, name, **options)
            if scale == 1
            else picosr.upscale(given, scale, name, **options)
        )
        out = np.fromfile(project / f"{i}.out", np.uint8).reshape(*expected.shape[:2], 4)
        np.testing.assert_array_equal(out[..., : given.shape[2]], expected, str(listed[i]))
        assert given is image or (out[..., 3] == 255).all()


def noise(random, height, width):
    return np.dstack(
        [random.integers(0, 256, (height, width, 3), np.uint8), np.full((height, width), 255, "B")]
    )


def every_model(project):
    index = json.loads((project / "node_modules/picosr/dist/index.json").read_text())
    assert {"fast", "balanced", "best", "clean"} <= {model["name"] for model in index["models"]}
    models = [(model["name"], scale) for model in index["models"] for scale in model["scales"]]
    harsh = noise(np.random.default_rng(0), 21, 67)
    return [(image, name, scale, {}) for name, scale in models for image in (PHOTO, harsh)]


def test_every_model_gives_pythons_bytes(project):
    assert_pythons_bytes(project, every_model(project))


def test_relaxed_simd_gives_pythons_bytes(project):
    if not (project / "node_modules/picosr/dist/picosr-relaxed.wasm").exists():
        pytest.skip("this Clang is too old for relaxed SIMD")
    flags = re.findall("--experimental-wasm-relaxed-simd", subprocess.getoutput("node --v8-options"))[:1]
    plain = project / "node_modules/picosr/dist/picosr.wasm"
    aside = plain.rename(project / "aside.wasm")
    try:
        assert_pythons_bytes(project, every_model(project), *flags)
    finally:
        aside.rename(plain)


def test_any_size_gives_pythons_bytes(project):
    random = np.random.default_rng(1)
    sizes = [(1, 1), (1, 70), (70, 1), (3, 64), (300, 257), (2, 40_000), *random.integers(1, 140, (12, 2))]
    assert_pythons_bytes(
        project, [(noise(random, *size), "fast", 2 + i % 3, {}) for i, size in enumerate(sizes)]
    )


def test_every_source_and_strength_gives_pythons_bytes(project):
    grainy = PHOTO + np.random.default_rng(3).normal(0, [9, 9, 9, 0], PHOTO.shape)
    options = [{"source": source} for source in SOURCES] + [{"strength": s} for s in (0, 0.3, 129 / 512)]
    image = grainy.clip(0, 255).astype(np.uint8)
    assert_pythons_bytes(project, [(image, "fast", scale, given) for given in options for scale in (1, 2)])


def test_transparency_gives_pythons_bytes(project):
    random, (y, x) = np.random.default_rng(2), np.indices(PHOTO.shape[:2])
    disc = np.clip(60 * (9 - np.hypot(y - 12, x - 70)), 0, 255)
    specks = random.choice([0, 3, 9, 120, 255], y.shape, p=[0.9, 0.04, 0.03, 0.02, 0.01])
    last = np.where((y == y.max()) & (x == x.max()), 0, 255)
    alphas = [disc, 255 - disc, specks, 3 * x, 0 * x, 0 * x + 128, last]
    images = [np.dstack([PHOTO[..., :3], alpha.astype(np.uint8)]) for alpha in alphas]
    images += [image[:, 70:71] for image in images[:3]] + [images[-1][1:]]
    whole = np.array(Image.open(ROOT / "examples/cat.png").convert("RGBA"))[:200, :250]
    for period in 150, 36:  # The estimate sees whole tiles, and then only quarters of them.
        whole[..., 3] = 255 * (np.indices(whole.shape[:2]) % period < period * 2 // 3).all(axis=0)
        images.append(whole.copy())
    assert_pythons_bytes(project, [(image, "fast", 1 + i % 4, {}) for i, image in enumerate(images)])


@pytest.mark.parametrize(("name", "scale"), [("sr-lut-s", 3), ("mulut-sdy-x2", 2), ("mulut-sdy", 4)])
def test_a_packed_file_gives_pythons_bytes(project, name, scale):
    export_packed(load_model(name, scale), project / f"{name}.picosr")
    assert_pythons_bytes(project, [(PHOTO, f"{name}.picosr", scale, {})])


def test_mistakes_are_named_and_the_model_still_works(project):
    export_packed("demosaic-balanced", project / "mosaic.picosr")
    mistakes = {
        'load("../fast")': "unknown model '../fast'; give a packed model's bytes or one of ",
        'load("fast", 5)': "fast has no scale 5; choose from ",
        "load(new Uint8Array(99))": "not a",
        "load(packed.subarray(0, -1))": "damaged",
        "load(packed, 3)": "is for scale 2, not 3",
        'load(readFileSync("mosaic.picosr"))': "to demosaic",
        "model.upscale()": "expected ImageData",
        "model.upscale({ ...image, data: new Float32Array(4) })": "expected ImageData",
        "model.upscale({ ...image, width: 0 })": "whole numbers",
        "model.upscale({ ...image, width: 2 })": "2x1 RGBA is 8 bytes, but data has 4",
        "model.upscale({ ...image, width: 9000, height: 9000 })": "9000x9000 is too large at x2",
        'model.upscale(image, { source: "dirty" })': "unknown source 'dirty'; choose from auto",
        "model.upscale(image, { strength: NaN })": "strength must be a number from 0 to 1",
        "model.upscale(image, { traits: [1, 2] })": "traits must be 10 whole numbers",
        'model.upscale(image, { onProgress() { throw new Error("stopped"); } })': "stopped",
    }
    script = f"""
        import {{ readFileSync }} from "node:fs";
        import {{ load }} from "picosr";
        const packed = readFileSync("node_modules/picosr/dist/fast_x2.picosr");
        const model = await load(packed);
        const image = {{ data: Uint8Array.of(9, 9, 9, 255), width: 1, height: 1 }};
        for (const call of [{", ".join(f"() => {call}" for call in mistakes)}])
          console.log(await call().then(() => "accepted", (error) => error.message));
        console.log((await model.upscale(image)).data.join());
    """
    *messages, pixels = node(project, script).splitlines()
    for message, expected in zip(messages, mistakes.values(), strict=True):
        assert expected in message
    assert pixels == ",".join(map(str, picosr.upscale(np.uint8([[[9, 9, 9, 255]]]), 2, "fast").ravel()))


def test_progress_rises_to_one_and_memory_stays_level(project):
    script = """
        import { load } from "picosr";
        const grow = WebAssembly.Memory.prototype.grow, model = await load("fast"), calls = [];
        WebAssembly.Memory.prototype.grow = function (pages) {
          calls.at(-1).grew = true;
          return grow.call(this, pages);
        };
        for (const alpha of [255, 255, 0]) {
          const image = { data: new Uint8Array(4 * 300 * 300).fill(alpha), width: 300, height: 300 };
          calls.push({ grew: false, parts: [] });
          await model.upscale(image, { onProgress: (part) => calls.at(-1).parts.push(part) });
        }
        console.log(JSON.stringify(calls));
    """
    calls = json.loads(node(project, script))
    assert [call["grew"] for call in calls] == [True, False, False]
    for parts in (call["parts"] for call in calls):
        assert parts == sorted(set(parts))
        assert 0 < parts[0] < parts[-1] == 1


def test_a_scene_gives_pythons_traits_and_they_replace_the_estimate(project):
    random, model = np.random.default_rng(4), load_model("fast", 2)
    grain = [random.normal(0, [sigma] * 3 + [0], (60, 50, 4)) for sigma in [8, 9, 10] * 3 + [0] * 3]
    frames = np.uint8([(PHOTO[:, x : x + 50] + grain[x]).clip(0, 255) for x in range(12)])
    frames[9:, ..., :3] ^= 255
    frames.tofile(project / "frames")
    script = """
        import { readFileSync } from "node:fs";
        import { load } from "picosr";
        const [model, bytes] = [await load("fast", 2), readFileSync("frames")];
        const frame = (i) => ({ data: bytes.subarray(12000 * i, 12000 * (i + 1)), width: 50, height: 60 });
        const scene = model.scene(), traits = Array.from({ length: 12 }, (_, i) => scene.follow(frame(i)));
        const { data } = await model.upscale(frame(2), { traits: traits[2] });
        console.log(JSON.stringify([traits, [...data]]));
    """
    traits, pixels = json.loads(node(project, script))
    scene = Scene(model.estimate)
    expected = [scene.follow(sample_of(frame[..., :3])) for frame in frames]
    assert list(map(tuple, traits)) == expected
    assert model.estimate(frames[2]) != expected[2] == expected[0] != expected[9]
    assert pixels == picosr.upscale(frames[2], 2, model.adapted(expected[2])).ravel().tolist()


def test_base_may_be_a_path_or_a_url(project):
    folder = shutil.copytree(project / "node_modules/picosr/dist", project / "copy #1")
    script = f"""
        import {{ load }} from "picosr";
        for (const base of {json.dumps(["./copy #1", str(folder), folder.as_uri()])})
          console.log((await load("fast", 3, {{ base }})).scale);
    """
    assert node(project, script).split() == ["3"] * 3


def test_the_manuals_example(project):
    [example] = re.findall("```js\n(.*?)```", (ROOT / "docs/web.md").read_text("utf-8"), re.DOTALL)
    assert node(project, example) == "128 96\n"


def test_the_types_name_every_export_and_the_version_is_pythons(project):
    package = project / "node_modules/picosr"
    exported = node(project, 'import * as picosr from "picosr"; console.log(...Object.keys(picosr));').split()
    declared = re.findall(r"export (?:function|const) (\w+)", (package / "src/picosr.d.ts").read_text())
    assert sorted(exported) == sorted(declared)
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert json.loads((package / "package.json").read_text())["version"] == version
