"""The page in headless Chromium, and the files that its tests give it."""

import json
import shutil
import subprocess
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

PATIENCE_MS = 30_000  # A busy machine is slow, and no test waits for this to pass.

# While `held` is a list, the workers are not sent the tasks of that name, so no test depends on their speed.
HOLDING = """
    const post = Worker.prototype.postMessage;
    Object.assign(window, { held: null, posted: [] });
    Worker.prototype.postMessage = function (message, moved) {
        posted.push({ task: message.task, found: JSON.stringify(message.input?.options?.found) });
        const send = () => post.call(this, message, moved);
        held && held.task === message.task ? held.push(send) : send();
    };
    const play = HTMLMediaElement.prototype.play;
    HTMLMediaElement.prototype.play = function () { return play.call((window.video = this)); };
"""


class App:
    """What a user does on the page. `app["id"]` is the element of that id."""

    def __init__(self, page):
        self.page, self.downloads = page, []
        page.on("download", lambda download: self.downloads.append(download))

    def __getitem__(self, id):
        return self.page.locator(f"#{id}")

    def add(self, files):
        payloads = [{"name": name, "mimeType": "", "buffer": content} for name, content in files.items()]
        self["picker"].set_input_files(payloads)

    def choose(self, scale=None, **controls):
        for id, value in controls.items():
            (self[id].select_option if isinstance(value, str) else self[id].fill)(str(value))
        if scale:
            self.page.locator(f"[name=scale][value='{scale}']").check()

    def row(self, name):
        return self["list"].locator("li").filter(has=self.page.get_by_text(name, exact=True))

    def save(self, button="save", meanwhile=lambda: None):
        with self.page.expect_download() as download:
            self[button].click()
            meanwhile()
        return download.value.suggested_filename, download.value.path().read_bytes()

    def saved_picture(self, button="save"):
        return Image.open(BytesIO(self.save(button)[1]))

    def hold(self, task):
        self.page.evaluate("(task) => (held = Object.assign([], { task }))", task)

    def release(self):
        self.page.wait_for_function("() => held.length")
        self.page.evaluate("() => { const sends = held; held = null; sends.forEach((send) => send()); }")

    def screen(self):
        """The pixels of the viewer's canvas."""
        script = """async () => {
            const blob = await new Promise((resolve) => document.querySelector("#view").toBlob(resolve));
            return new Uint8Array(await blob.arrayBuffer()).join();
        }"""
        content = bytes(map(int, self.page.evaluate(script).split(",")))
        return np.asarray(Image.open(BytesIO(content)).convert("RGB"))


@pytest.fixture(scope="module")
def browser():
    sync_api = pytest.importorskip("playwright.sync_api")
    sync_api.expect.set_options(timeout=PATIENCE_MS)
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not on the PATH")
    camera = ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"]
    with sync_api.sync_playwright() as playwright:
        args = ["--disable-gpu", "--disable-quic", "--autoplay-policy=no-user-gesture-required", *camera]
        launched = playwright.chromium.launch(executable_path=chromium, args=args)
        yield launched
        launched.close()


@pytest.fixture(scope="module")
def tab(browser):
    """One tab serves a module's tests, since a new one costs more than a test."""
    permissions = ["clipboard-read", "clipboard-write", "camera"]
    page = browser.new_context(permissions=permissions).new_page()
    page.set_default_timeout(PATIENCE_MS)
    page.add_init_script(HOLDING)
    page.on("dialog", lambda dialog: dialog.accept())
    return App(page)


@pytest.fixture
def app(tab, site):
    """A freshly loaded page, which must throw no error, and ask for nothing but its own files."""
    page, problems, requests = tab.page, [], []
    listeners = {
        "pageerror": lambda error: problems.append(error.stack),
        "console": lambda line: (
            line.type == "error" and "net::" not in line.text and problems.append(line.text)
        ),
        "request": lambda request: requests.append((request.method, request.url.removeprefix("blob:"))),
    }
    for event, listener in listeners.items():
        page.on(event, listener)
    page.set_viewport_size({"width": 1100, "height": 600})
    page.goto(site)
    tab["model"].locator("option").first.wait_for(state="attached")
    tab.downloads.clear()
    yield tab
    page.context.unroute_all()
    for event, listener in listeners.items():
        page.remove_listener(event, listener)
    assert not problems
    assert all(method == "GET" and url.startswith((site, "data:")) for method, url in requests)


@pytest.fixture(scope="session")
def photo():
    return Image.open(Path(__file__).parents[3] / "examples/cat.png").convert("RGB").crop((130, 90, 250, 170))


@pytest.fixture(scope="session")
def encoded():
    def encode(image, format="PNG", **options):
        image.save(buffer := BytesIO(), format, **options)
        return buffer.getvalue()

    return encode


@pytest.fixture
def commanded(cli, tmp_path):
    """What `picosr upscale`, or another command, makes of a file as a PNG."""

    def run(content, *options, command="upscale"):
        (tmp_path / "given").write_bytes(content)
        result = cli(command, tmp_path / "given", "-o", tmp_path / "made.png", "--overwrite", *options)
        assert result.status == 0, result.err
        return Image.open(BytesIO((tmp_path / "made.png").read_bytes()))

    return run


class FFmpeg:
    """Makes clips, and reads them back."""

    def __init__(self, folder):
        self._folder = folder

    def _run(self, program, *arguments):
        return subprocess.run([program, "-v", "error", *arguments], check=True, capture_output=True).stdout

    def _stored(self, content):
        (self._folder / "read").write_bytes(content)
        return self._folder / "read"

    def clip(self, suffix, options="", seconds=2, size="96x64", sound="-f lavfi -i sine=440"):
        """Ten frames a second of waves that move, with a tone."""
        waves = "r='128+110*sin(X/9+N/3)':g='128+90*sin(Y/7-N/5)':b='128+110*cos((X+Y)/13+N/7)'"
        pictures = f"color=size={size}:rate=10,format=gbrp,geq={waves},format=yuv420p"
        path, inputs = self._folder / f"made.{suffix}", f"-f lavfi -i {pictures} {sound}"
        quick = "-deadline realtime -crf 10 -b:v 0" if suffix == "webm" else "-preset veryfast -crf 10"
        self._run("ffmpeg", "-y", *f"{inputs} -t {seconds} -threads 1 {quick} {options}".split(), path)
        return path.read_bytes()

    def probe(self, content, *options):
        return json.loads(self._run("ffprobe", "-of", "json", *options, self._stored(content)))

    def streams(self, content):
        return {stream["codec_type"]: stream for stream in self.probe(content, "-show_streams")["streams"]}

    def times(self, content):
        frames = self.probe(content, "-select_streams", "v", "-show_entries", "frame=pts_time")["frames"]
        return np.array([float(frame["pts_time"]) for frame in frames])

    def frames(self, content, width, height):
        """Upright and at that size. The scaler has to be told that chroma lies on the even columns."""
        video = self.streams(content)["video"]
        turn = ",transpose=clock" if "side_data_list" in video else ""
        siting = ":in_h_chr_pos=0:in_v_chr_pos=128" if video["pix_fmt"] == "yuv420p" else ""
        colours = f"scale=flags=accurate_rnd+full_chroma_int{siting},format=gbrp"
        filters = f"{colours}{turn},scale={width}:{height}:flags=area"
        options = f"-vsync passthrough -vf {filters} -f rawvideo -pix_fmt rgb24 -".split()
        samples = self._run("ffmpeg", "-noautorotate", "-i", self._stored(content), *options)
        return np.frombuffer(samples, np.uint8).reshape(-1, height, width, 3).astype(float)

    def sound(self, content):
        """At 8000 samples a second, from the file's time 0."""
        options = ["-af", "aresample=8000:async=1:first_pts=0", "-ac", "1", "-f", "f32le", "-"]
        return np.frombuffer(self._run("ffmpeg", "-i", self._stored(content), *options), np.float32)

    def check_enlarged(self, given, saved, size=(96, 64), tolerance=3):
        """Each frame is at its time and in its colours, and is nearer to its own source than to another."""
        np.testing.assert_allclose(self.times(saved), self.times(given), atol=0.011)
        before, after = self.frames(given, *size), self.frames(saved, *size)
        distances = np.abs(after[:, None] - before).mean(axis=(2, 3, 4))
        assert list(distances.argmin(axis=1)) == list(range(len(before)))
        assert distances.diagonal().max() < tolerance


@pytest.fixture
def ffmpeg(tmp_path):
    if not shutil.which("ffmpeg"):
        pytest.skip("ffmpeg is not installed")
    return FFmpeg(tmp_path)
