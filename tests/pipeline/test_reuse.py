"""A frame that repeats parts of the one before gets the bytes that it would get alone."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from threading import Event

import numpy as np
import pytest
from PIL import Image, ImageSequence

from picosr import load_model, upscale_file
from picosr.media.video import upscale_video
from picosr.models.interpolation import Interpolator
from picosr.models.source import Traits
from picosr.pipeline import changes, reuse
from picosr.pipeline.changes import changed_boxes
from picosr.pipeline.chroma import ChromaGrid
from picosr.pipeline.depth import Levels
from picosr.pipeline.enlarger import Enlarger
from picosr.pipeline.plan import Plan
from picosr.pipeline.planes import PixelFormat
from picosr.pipeline.request import Request
from picosr.pipeline.reuse import Reuse, Work
from picosr.pipeline.steps import Samples

SOURCES = {"clean": Traits(), "saved": Traits(codec=120, blur=60), "noisy": Traits(noise=110)}


@dataclass(frozen=True, eq=False, kw_only=True)
class Counting(Interpolator):
    """It notes how many pixels each call makes."""

    pixels: list = field(default_factory=list)

    def run(self, image, start, stop, out):
        self.pixels.append((stop - start) * image.shape[1])
        super().run(image, start, stop, out)


@pytest.fixture
def eager(monkeypatch):
    """Parts are cut out of small frames too, where that would not pay."""
    monkeypatch.setattr(changes, "_CALL_PIXELS", 1)
    monkeypatch.setattr(reuse, "_MOST_SHARE", 9)


def touched(planes, rng, top, spots=2):
    planes = [plane.copy() for plane in planes]
    for _ in range(spots):
        plane = planes[rng.integers(len(planes))]
        y, x = (rng.integers(-2, side).clip(0) for side in plane.shape[:2])
        spot = plane[y : y + rng.integers(1, 9), x : x + rng.integers(1, 9)]
        spot[...] = rng.integers(0, 2, spot.shape) * top
    return planes


@pytest.mark.parametrize("seed", range(20))
def test_boxes_hold_every_change_and_touch_one_on_each_side(seed):
    rng, layout = np.random.default_rng(seed), PixelFormat("yuv", (8, 10)[seed % 2], (2, 1 + seed % 3 // 2))
    size, steps = tuple(rng.integers(1, 400, 2).tolist()), [(1, 1), layout.step, layout.step]
    before = [rng.integers(1, 255, shape, layout.dtype) for shape in layout.shapes(size)]
    after = touched(before, rng, 255, seed % 5)
    changed = np.zeros((size[1] + 1, size[0] + 1), bool)
    for old, new, (across, down) in zip(before, after, steps, strict=True):
        spread = (old != new).repeat(down, 0).repeat(across, 1)
        changed[: len(spread), : spread.shape[1]] |= spread
    for left, top, right, bottom in changed_boxes(before, after, steps, 4):
        box = changed[top:bottom, left:right]
        assert all(edge.any() for edge in (box[0], box[-1], box[:, 0], box[:, -1]))
        box[...] = False
    assert not changed.any()


@pytest.mark.parametrize(
    ("name", "source", "format", "size", "result"),
    [
        ("fast", "clean", "yuv420p", (201, 151), (402, 302)),
        ("fast", "saved", "yuv420p", (200, 150), (300, 225)),
        ("fast", "noisy", "yuv420p", (520, 400), (520, 400)),
        ("fast", "noisy", "gbrp", (500, 390), (1000, 780)),
        ("fast", "saved", "yuv410p", (240, 180), (640, 405)),
        ("fast", "saved", "yuv422p10le", (180, 120), (306, 204)),
        ("fast", "saved", "yuva420p", (260, 200), (520, 400)),
        ("fast", "saved", "gbrap", (260, 200), (390, 300)),
        ("fast", None, "gray", (120, 90), (720, 540)),
        ("balanced", "saved", "yuv420p", (260, 220), (520, 440)),
        ("drawing-fast", "saved", "yuv420p", (200, 160), (300, 240)),
        ("drawing-fast", "clean", "yuv444p10le", (150, 120), (300, 240)),
        ("lanczos", None, "yuv420p", (200, 160), (50, 320)),
        ("pixel-art", None, "gbrp", (90, 70), (225, 175)),
        ("mulut-sdy", None, "gray", (90, 70), (180, 140)),
    ],
)
def test_reuse_changes_no_byte(eager, name, source, format, size, result):
    rng, layout = np.random.default_rng(size), PixelFormat.parse(format)
    request = Request(model=name, source_kind="noisy" if size == result else "auto")
    enlarger, top = Enlarger(request, moving=True), (1 << layout.bits) - 1
    plan = enlarger.plan(size, result)
    plan = plan.starting_with(plan.first.adapted(SOURCES[source])) if source else plan
    given = PixelFormat(layout.kind, layout.bits, alpha=True) if layout.alpha else layout
    grids = ChromaGrid(size, given.step), ChromaGrid(result, layout.step)
    planes = [rng.integers(0, top + 1, shape, layout.dtype) for shape in given.shapes(size)]
    if layout.alpha:
        planes[3][:, 40:150] *= rng.random((size[1], 110)) < 0.01
    for spots in 0, 1, 3, 0, 2:
        planes = touched(planes, rng, top, spots)
        made, alone = (e.run_planes(plan, planes, layout, grids, 1) for e in (enlarger, Enlarger(request)))
        for plane, expected in zip(made.result(), alone.result(), strict=True):
            np.testing.assert_array_equal(plane, expected)


@pytest.mark.parametrize(("dtype", "channels"), [("u1", 2), ("u1", 3), ("u1", 4), ("u2", 4)])
@pytest.mark.parametrize("options", [{"scale": 1.5}, {"wrap": True}])
def test_an_animation_s_frames_are_as_they_would_be_alone(eager, dtype, channels, options):
    rng, top = np.random.default_rng(channels), np.iinfo(dtype).max
    enlarger = Enlarger(Request(model="fast", **options), moving=True)
    plan, samples = enlarger.plan((200, 160)), Samples(channels != 3, Levels(0, top) if top > 255 else None)
    image = rng.integers(0, top, (160, 200, channels), dtype)
    for spots in 0, 2, 0, 1:
        [image] = touched([image], rng, top, spots)
        made = np.concatenate(list(enlarger.stream(plan, np.array_split(image, 3), samples, 1)))
        np.testing.assert_array_equal(made, Enlarger.run(plan, image, samples, 1))


def test_another_adapted_model_makes_the_frame_anew():
    enlarger, grids = Enlarger(Request(), moving=True), (ChromaGrid((40, 30)), ChromaGrid((80, 60)))
    planes = [np.random.default_rng(0).integers(0, 256, (30, 40), np.uint8)]
    plans = [Plan((40, 30), (80, 60), (load_model("fast").adapted(traits),)) for traits in SOURCES.values()]
    made = [enlarger.run_planes(plan, planes, PixelFormat("gray"), grids, 1).result()[0] for plan in plans]
    assert len({plane.tobytes() for plane in made}) == 3


def moving_spots(count=9):
    frames = np.random.default_rng(0).integers(0, 256, (1, 400, 600), np.uint8).repeat(count, 0)
    for number, frame in enumerate(frames):
        frame[20:40, 30 + number : 50 + number] = frame[350:370, 500 - number : 520 - number] = 0
    return frames


@pytest.mark.parametrize("threads", [1, 4])
def test_a_video_s_model_runs_only_around_what_moves(tmp_path, threads):
    frames, model = moving_spots(), Counting(name="counting", scale=2, filter="bicubic")
    given, made = tmp_path / "in.y4m", tmp_path / "out.y4m"
    given.write_bytes(b"FRAME\n".join([b"YUV4MPEG2 W600 H400 Cmono\n", *map(bytes, frames)]))
    upscale_video(given, made, model=model, threads=threads)
    assert sum(model.pixels) < 1.2 * frames[0].size
    alone = [
        Enlarger.run(Plan((600, 400), (1200, 800), (model,)), f[..., None], Samples(), 1) for f in frames
    ]
    assert made.read_bytes().endswith(b"FRAME\n".join(map(bytes, alone)))


def test_an_animation_s_model_runs_only_around_what_moves(tmp_path):
    frames, model = moving_spots(4), Counting(name="counting", scale=2, filter="bicubic")
    first, *rest = map(Image.fromarray, frames)
    first.save(tmp_path / "in.png", save_all=True, append_images=rest, compress_level=0)
    upscale_file(tmp_path / "in.png", tmp_path / "out.png", model=model)
    assert sum(model.pixels) < 1.2 * frames[0].size
    with Image.open(tmp_path / "out.png") as made:
        assert len({frame.tobytes() for frame in ImageSequence.Iterator(made)}) == 4


@pytest.mark.parametrize("held", [2, 3, 4])
def test_a_busy_stretch_is_seldom_searched_and_repeats_after_it_are_found(monkeypatch, held):
    store, work, searches, made = Reuse(), Work(Plan((8, 8), (8, 8), ()), 1), [], []
    monkeypatch.setattr(reuse, "changed_boxes", lambda *given: searches.append(1) or changed_boxes(*given))

    def show(levels):
        made.clear()
        for level in levels:
            store.begin(
                work, [np.full((8, 8), level, np.uint8)], lambda _, planes, *__: made.append(1) or planes
            )
        return len(made)

    assert show(range(100)) == 100
    assert len(searches) < 25
    show(np.arange(100, 108).repeat(held))
    assert show(np.arange(10).repeat(held)) == 10


@pytest.mark.parametrize("fails", [False, True])
def test_a_repeated_frame_holds_no_thread_while_the_one_before_is_made(fails):
    store, work, planes = Reuse(), Work(Plan((8, 8), (8, 8), ()), 1), [np.zeros((8, 8), np.uint8)]
    begun, allowed = Event(), Event()

    def slowly(*_):
        begun.set()
        assert allowed.wait(30)
        if fails:
            raise MemoryError
        return ["made"]

    with ThreadPoolExecutor(1) as pool:
        pool.submit(store.begin, work, planes, slowly)
        assert begun.wait(30)
        second = store.begin(work, planes, None)
        assert not second.done()
        allowed.set()
    assert isinstance(second.exception(), MemoryError) if fails else second.result() == ["made"]
    assert store.begin(work, planes, lambda *_: ["again"]).result() == ["again" if fails else "made"]
