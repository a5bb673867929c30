"""The npm package, built by npm, imported by its name and run in Node."""

import json
import os
import platform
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
from picosr.data.drawn.cels import cels
from picosr.data.sources.looks import degrade_look
from picosr.export import export_packed
from picosr.models.catalogue import load_model
from picosr.models.source import SOURCES
from picosr.pipeline.enlarger import Enlarger
from picosr.pipeline.request import Request
from picosr.pipeline.steps import Samples
from picosr.web import build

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
def project(need_modules, tmp_path_factory):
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
    wanted = {"auto", "fast", "best", "clean", "drawing", "drawing-fast", "photo", "pixel-art", "nearest"}
    assert wanted <= {model["name"] for model in index["models"]}
    models = [(model["name"], scale) for model in index["models"] for scale in model["scales"]]
    harsh = noise(np.random.default_rng(0), 21, 67)
    denoised = [(PHOTO, name, 1, {"denoise": 0.5}) for name in ("fast", "balanced", "best")]
    denoised += [(PHOTO, "photo", 2, {"denoise": 0.9})]
    return denoised + [(image, name, scale, {}) for name, scale in models for image in (PHOTO, harsh)]


def test_every_model_gives_pythons_bytes(project):
    assert_pythons_bytes(project, every_model(project))


@pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="the relaxed module is for x86")
def test_relaxed_simd_gives_pythons_bytes(project):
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
    options += [{"denoise": 0}, {"deblur": 0.7, "deblock": 129 / 512}, {"source": "pristine", "denoise": 1}]
    options += [{"source": "pristine", "deblur": 0}, {"strength": 0, "denoise": 1}]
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
        "model.upscale(image, { deblur: 2 })": "deblur must be a number from 0 to 1",
        "model.upscale(image, { found: { traits: [1, 2] } })": "found.traits must be null or ",
        'load().then((auto) => auto.upscale(image, { found: { model: "../x" } }))': "unknown model '../x'",
        'load("nearest").then((other) => other.upscale(image, { denoise: 1 }))': "'denoise' would have no",
        "model.upscale(image, { region: { x: 1, y: 0, width: 1, height: 1 } })": "whole pixels within 1x1",
        'readHeader("photo.jpg")': "expected a file's bytes",
        'model.upscale(image, { onProgress() { throw new Error("stopped"); } })': "stopped",
    }
    script = f"""
        import {{ readFileSync }} from "node:fs";
        import {{ load, readHeader }} from "picosr";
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
        for (const alpha of [0, 0, 255]) {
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


@pytest.fixture(scope="module")
def kinds():
    """A picture for each model that auto takes for a still."""
    cel = next(picture for picture in cels(9, 1000) if np.ptp(picture, axis=2).mean() > 30)
    y, x = np.ogrid[-12:12, -12:12]
    sprite = np.uint8([[9, 9, 9], [240, 200, 90], [200, 40, 40]])[np.digitize(-np.hypot(y, x), [-10, -5])]
    cat = np.asarray(Image.open(ROOT / "examples/cat.png").convert("RGB"))
    worn = {"photo": degrade_look(cat, "old", 2), "drawing": degrade_look(cel, "worn", 2)}
    return {"balanced": cat, "nearest": sprite.repeat(11, 0).repeat(11, 1), **worn}


def test_a_file_gets_the_commands_model_finding_and_pixels(project, kinds):
    files = {f"{name}.png": (picture, {}) for name, picture in kinds.items()}
    cat, grey = kinds["balanced"][:120, :150], kinds["photo"][..., 1]
    files |= {"fine.jpg": (cat, {"quality": 88}), "coarse.jpg": (cat, {"quality": 30, "progressive": True})}
    files |= {"grey.jpg": (grey, {"quality": 80}), "grey.png": (grey, {})}
    jobs = []
    for name, (picture, options) in files.items():
        Image.fromarray(picture).save(project / name, **options)
        with Image.open(project / name) as decoded:
            (project / f"{name}.in").write_bytes(decoded.convert("RGBA").tobytes())
            jobs += [(name, *decoded.size, 2, {})]
    jobs += [(*job[:3], 1, {}) for job in jobs[:2]]
    jobs += [(*job[:4], {"denoise": 0.25}) for job in jobs[1:5:3]] + [(*jobs[2][:4], {"strength": 0})]
    script = f"""
        import {{ readFileSync, writeFileSync }} from "node:fs";
        import {{ load, readHeader }} from "picosr";
        for (const [i, [name, width, height, scale, options]] of {json.dumps(jobs)}.entries()) {{
          const model = await load("auto", scale);
          const image = {{ data: readFileSync(`${{name}}.in`), width, height }};
          const settings = {{ ...options, ...(await readHeader(readFileSync(name))) }};
          writeFileSync(`${{i}}.out`, (await model.upscale(image, settings)).data);
          console.log(JSON.stringify(await model.inspect(image, settings)));
        }}
    """
    found = list(map(json.loads, node(project, script).splitlines()))
    assert [finding["model"] for finding in found[: len(kinds)]] == list(kinds)
    for i, ((name, _, _, scale, options), finding) in enumerate(zip(jobs, found, strict=True)):
        run = picosr.restore_file if scale == 1 else picosr.upscale_file
        outcome = run(project / name, project / "command.png", overwrite=True, **options)
        assert (finding["model"], finding["summary"]) == (
            outcome.model,
            outcome.found and outcome.found.summary,
        )
        with Image.open(project / "command.png") as made:
            assert (project / f"{i}.out").read_bytes() == made.convert("RGBA").tobytes(), jobs[i]


def test_a_region_has_the_pixels_of_the_whole_even_from_its_surroundings_alone(project, kinds):
    random, cat = np.random.default_rng(5), np.tile(kinds["balanced"][:100, :100], (7, 7, 1))
    grainy = np.dstack([random.normal(cat, 20).clip(0, 255), np.full(cat.shape[:2], 255)]).astype(np.uint8)
    holed = grainy[:190].copy()
    holed[80:100, 60:140, 3] = random.choice([0, 3, 200], (20, 80))
    jobs = []
    for i, (image, name, scale) in enumerate(
        [
            (grainy, "fast", 1),
            (holed, "fast", 3),
            (holed, "drawing-fast", 2),
            (holed, "pixel-art", 2),
            (holed, "nearest", 4),
        ]
    ):
        image.tofile(project / f"{i}.in")
        height, width, _ = image.shape
        spans = [
            np.sort([random.choice(side + 1, 2, replace=False) for side in (width, height)]) for _ in range(4)
        ]
        regions = [[width // 2 - 3, height // 2 + 11, 9, 7], [width - 1, height - 1, 1, 1]]
        regions += [[int(n) for n in (x[0], y[0], x[1] - x[0], y[1] - y[0])] for x, y in spans]
        jobs.append((name, scale, width, height, regions))
    script = f"""
        import assert from "node:assert";
        import {{ readFileSync }} from "node:fs";
        import {{ load }} from "picosr";
        function cut({{ data, width }}, part, scale = 1) {{
          const [x, y, across, down] = [part.x, part.y, part.width, part.height].map((n) => n * scale);
          const row = (_, i) => data.subarray(4 * ((y + i) * width + x), 4 * ((y + i) * width + x + across));
          const rows = Array.from({{ length: down }}, row).map((bytes) => Buffer.from(bytes));
          return {{ data: Buffer.concat(rows), width: across, height: down }};
        }}
        for (const [i, [name, scale, width, height, regions]] of {json.dumps(jobs)}.entries()) {{
          const model = await load(name, scale);
          const image = {{ data: readFileSync(`${{i}}.in`), width, height }};
          const [found, whole] = [await model.inspect(image), await model.upscale(image)];
          for (const region of regions.map(([x, y, width, height]) => ({{ x, y, width, height }}))) {{
            const wanted = cut(whole, region, scale).data;
            const part = await model.surroundings(image, {{ region }});
            const within = {{ ...region, x: region.x - part.x, y: region.y - part.y }};
            const alone = await model.upscale(cut(image, part), {{ found, region: within }});
            for (const made of [await model.upscale(image, {{ region }}), alone])
              assert(wanted.equals(Buffer.from(made.data)), JSON.stringify([name, region]));
            console.log(part.width < width);
          }}
        }}
    """
    assert node(project, script).split()[1::6] == ["true"] * len(jobs)


def test_a_scene_gives_pythons_choices_traits_and_pixels(project, kinds):
    random = np.random.default_rng(4)
    frames = [kinds[name][:150, x : x + 140] for name in ("drawing", "balanced") for x in range(7)]
    frames = random.normal(frames, 4).clip(0, 255).astype(np.uint8)
    np.pad(frames, [(0, 0)] * 3 + [(0, 1)], constant_values=255).tofile(project / "frames")
    np.pad(kinds["nearest"], [(0, 0)] * 2 + [(0, 1)], constant_values=255).tofile(project / "sprite")
    script = """
        import { readFileSync, writeFileSync } from "node:fs";
        import { load } from "picosr";
        const [model, bytes, size, found] = [await load(), readFileSync("frames"), 4 * 140 * 150, []];
        const frame = (i) => ({ data: bytes.subarray(size * i, size * (i + 1)), width: 140, height: 150 });
        const [scene, sprite] = [model.scene(), { data: readFileSync("sprite"), width: 264, height: 264 }];
        for (let i = 0; i < 14; i++) found.push(await scene.follow(frame(i)));
        writeFileSync("frame.out", (await model.upscale(frame(2), { found: found[2] })).data);
        for (const animation of [true, false]) found.push(await model.scene({ animation }).follow(sprite));
        console.log(JSON.stringify(found));
    """
    *found, animated, filmed = json.loads(node(project, script))
    assert animated["model"] == "nearest" != filmed["model"]
    enlarger = Enlarger(Request(), moving=True)
    models = [enlarger.suit_image(enlarger.plan((140, 150)), frame, Samples()).first for frame in frames]
    assert [(one["model"], tuple(one["traits"])) for one in found] == [(m.name, m.traits) for m in models]
    assert [model.name for model in models] == ["drawing-fast"] * 7 + ["balanced"] * 7
    assert models[2].base.estimate(frames[2]) != models[2].traits
    made = np.fromfile(project / "frame.out", np.uint8).reshape(300, 280, 4)
    np.testing.assert_array_equal(made[..., :3], picosr.upscale(frames[2], 2, models[2]))


def test_building_names_what_is_missing(cli, tmp_path, monkeypatch):
    assert "is not picosr's npm package" in cli("web", "--build", tmp_path).err
    for name in "SITE", "_INSTALLED":
        monkeypatch.setattr(build, name, tmp_path)
    result = cli("web", "--port", "0")
    assert (result.status, "built without WebAssembly" in result.err) == (1, True)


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
