"""`picosr web`, and its page driven in headless Chromium."""

import re
import shutil
import struct
import subprocess
import zlib
from http.client import HTTPConnection
from io import BytesIO
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pytest
from PIL import Image

import picosr
from picosr.web.server import page_server

sync_api = pytest.importorskip("playwright.sync_api")
expect = sync_api.expect
expect.set_options(timeout=20_000)

PHOTO = Image.open(Path(__file__).parents[2] / "examples/cat.png").convert("RGB").crop((130, 90, 250, 170))
MARKUP = "<img src=x onerror=alert(1)>"


def encoded(image, format="PNG", **options):
    image.save(buffer := BytesIO(), format, **options)
    return buffer.getvalue()


def test_the_server_gives_its_own_files_and_no_others(site):
    def get(path):
        connection = HTTPConnection(urlsplit(site).netloc)
        connection.request("GET", path)
        response = connection.getresponse()
        return response.status, response.getheader("Content-Type"), response.read()[:4]

    assert get("/dist/picosr.wasm?fresh") == (200, "application/wasm", b"\0asm")
    for path in "/../pyproject.toml", "/page/../package.json", "/%2e%2e/LICENSE", "/page/", "/port/port.c":
        assert get(path)[0] == 404


def test_the_server_is_on_loopback_and_names_a_port_in_use():
    with page_server({}, 0) as first:
        assert first.socket.getsockname()[0] == "127.0.0.1"
        with pytest.raises(picosr.UsageError, match=f"port {first.server_port}: .*choose another"):
            page_server({}, first.server_port)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not on the PATH")
    camera = ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"]
    with sync_api.sync_playwright() as playwright:
        launched = playwright.chromium.launch(
            executable_path=chromium, args=["--disable-gpu", "--disable-quic", *camera]
        )
        yield launched
        launched.close()


@pytest.fixture
def page(browser, site):
    page = browser.new_page(viewport={"width": 800, "height": 600})
    problems, requests = [], []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("console", lambda message: message.type == "error" and problems.append(message))
    page.on("request", lambda request: requests.append((request.method, request.url.removeprefix("blob:"))))
    page.goto(site)
    expect(page.locator("#model")).to_have_value("balanced")
    yield page
    page.close()
    assert not problems
    assert all(method == "GET" and url.startswith((site, "data:")) for method, url in requests)


def pick(page, files):
    payloads = [{"name": name, "mimeType": "", "buffer": content} for name, content in files.items()]
    page.locator("#picker").set_input_files(payloads)


def saved(page):
    with page.expect_download() as download:
        page.locator("#save").press("Enter")
    return download.value.suggested_filename, np.asarray(Image.open(download.value.path()).convert("RGB"))


def screen(page):
    return np.asarray(Image.open(BytesIO(page.locator("#view").screenshot())).convert("RGB"))[4:-4, 4:-4]


def test_a_picture_is_saved_with_pythons_bytes(page):
    exif = Image.Exif()
    exif[274] = 6
    pick(page, {f"{MARKUP}.png": encoded(PHOTO), "turned.jpg": encoded(PHOTO, "JPEG", exif=exif)})
    expect(page.locator("#status")).to_contain_text(f"{MARKUP}.png: 120\xd780 to 240\xd7160")
    np.testing.assert_array_equal(saved(page)[1], picosr.upscale(np.asarray(PHOTO)))

    page.get_by_label("Model").select_option("fast")
    page.get_by_label("Source").select_option("noisy")
    page.get_by_label("Scale").select_option("3")
    expect(page.locator("#status")).to_contain_text("to 360\xd7240")
    np.testing.assert_array_equal(
        saved(page)[1], picosr.upscale(np.asarray(PHOTO), 3, "fast", source="noisy")
    )

    page.get_by_label("File").select_option("turned.jpg")
    expect(page.locator("#status")).to_contain_text("turned.jpg: 80\xd7120 to 240\xd7360")
    assert saved(page)[0] == "turned_x3.png"


def test_dropping_and_pasting(page):
    for event, field in ("DragEvent('drop'", "dataTransfer"), ("ClipboardEvent('paste'", "clipboardData"):
        script = f"""(bytes) => {{
            const {field} = new DataTransfer();
            {field}.items.add(new File([Uint8Array.from(bytes)], "{field}.png"));
            document.dispatchEvent(new {event}, {{ {field} }}));
        }}"""
        page.evaluate(script, list(encoded(PHOTO.reduce(4))))
        expect(page.locator("#status")).to_contain_text(f"{field}.png: 30\xd720 to 60\xd740")


def test_comparing_zooming_and_panning_at_a_phones_width(page):
    page.set_viewport_size({"width": 340, "height": 640})
    pick(page, {"cat.png": encoded(PHOTO)})
    view, result = page.locator("#view"), picosr.upscale(np.asarray(PHOTO))
    expect(view).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 340

    def is_result_shown():
        shown = screen(page)
        top, left = (shown.shape[0] - 159) // 2, (shown.shape[1] - 239) // 2
        return any((shown[y : y + 160, left : left + 240] == result).all() for y in (top - 1, top, top + 1))

    view.press("1")
    page.locator("#split").press("Home")
    assert is_result_shown()
    page.locator("#split").press("End")
    assert not is_result_shown()

    for _ in range(4):
        view.press("+")
    expect(page.locator("#zoom")).to_have_text("400%")
    before = screen(page)
    view.press("ArrowRight")
    np.testing.assert_allclose(screen(page)[:, :-60], before[:, 60:], atol=2)
    page.mouse.move(100, 300)
    page.mouse.down()
    page.mouse.move(160, 300)
    page.mouse.up()
    np.testing.assert_allclose(screen(page), before, atol=2)


def test_bad_and_huge_files_get_a_message_and_the_page_goes_on(page):
    huge = bytearray(encoded(Image.new("L", (1, 1))))
    huge[16:24] = struct.pack(">II", 9000, 7000)
    huge[29:33] = struct.pack(">I", zlib.crc32(huge[12:29]))
    for name, content, message in [
        ("empty.png", b"", "the file is empty"),
        ("text.png", b"words", "this is not a picture or a video"),
        ("cut.png", encoded(PHOTO)[:9000], "this is not a picture or a video"),
        ("huge.png", bytes(huge), "9000\xd77000 is too large at \xd72"),
        ("text.webm", b"words", "the browser cannot play this video"),
    ]:
        pick(page, {name: content})
        expect(page.get_by_role("alert")).to_contain_text(f"{name}: {message}")
        expect(page.locator("#save")).to_be_disabled()
    pick(page, {"cat.png": encoded(PHOTO)})
    expect(page.locator("#save")).to_be_enabled()
    expect(page.get_by_role("alert")).to_be_empty()


def test_long_work_shows_progress_and_can_be_cancelled(page):
    page.get_by_label("Model").select_option("best")
    with page.expect_worker() as worker:
        pick(page, {"large.png": encoded(Image.new("L", (4000, 4000)))})
    expect(page.locator("#progress")).to_have_attribute("value", re.compile(r"^0\.\d"))
    with worker.value.expect_event("close"):
        page.keyboard.press("Escape")
    expect(page.locator("#status")).to_have_text("Cancelled.")
    pick(page, {"cat.png": encoded(PHOTO)})
    expect(page.locator("#status")).to_contain_text("to 240\xd7160")


def test_a_video_plays_enlarged_with_its_sound(page, tmp_path):
    if not shutil.which("ffmpeg"):
        pytest.skip("ffmpeg is not installed")
    sources = ["-f", "lavfi", "-i", "testsrc=size=96x64:rate=10", "-f", "lavfi", "-i", "sine", "-t", "30"]
    codecs = ["-c:v", "vp8", "-deadline", "realtime", "-c:a", "libopus"]
    subprocess.run(["ffmpeg", "-v", "error", *sources, *codecs, tmp_path / "clip.webm"], check=True)
    page.evaluate("""() => {
        const play = HTMLMediaElement.prototype.play;
        HTMLMediaElement.prototype.play = function () { return play.call((window.played = this)); };
        const post = Worker.prototype.postMessage;
        Object.assign(window, { followers: new Set(), traits: [] });
        Worker.prototype.postMessage = function (job, moved) {
            if (job.follows) followers.add(this);
            else traits.push(job.frame.found.traits.length);
            post.call(this, job, moved);
        };
    }""")
    page.locator("h1").click()
    page.locator("#picker").set_input_files(tmp_path / "clip.webm")
    expect(page.locator("#rate")).to_have_text(re.compile(r"^[1-9]\d* of \d+ frames/s"))
    assert page.evaluate("!played.muted && played.webkitAudioDecodedByteCount > 0")
    assert page.evaluate("[followers.size, ...new Set(traits)]") == [1, 10]  # One worker gave all the traits.
    page.get_by_role("button", name="Pause").click()
    page.get_by_label("Scale").select_option("4")
    expect(page.locator("#status")).to_have_text("clip.webm: 96\xd764 to 384\xd7256")
    name, frame = saved(page)
    assert (name, frame.shape, frame.std() > 50) == ("clip_x4.png", (256, 384, 3), True)
    page.locator("#seek").press("End")
    assert page.evaluate("played.currentTime") > 29


def test_the_camera_plays_and_is_released(page):
    page.evaluate("""() => {
        const devices = navigator.mediaDevices, open = devices.getUserMedia.bind(devices);
        devices.getUserMedia = async (wanted) => (window.stream = await open(wanted));
    }""")
    page.get_by_label("Model").select_option("fast")
    page.get_by_role("button", name="Camera").click()
    expect(page.locator("#status")).to_contain_text(re.compile(r"camera: 640\xd7\d+ to 1280\xd7"))
    page.get_by_role("button", name="Stop camera").click()
    assert page.evaluate("stream.getTracks().map((track) => track.readyState)") == ["ended"]


@pytest.mark.parametrize(
    ("aspect", "turn", "shown"),
    [("4/3", 0, (128, 256)), ("1/2", 0, (256, 192)), ("1", 90, (192, 128)), ("4/3", 90, (256, 128))],
)
def test_the_model_gets_a_videos_stored_pixels(page, tmp_path, aspect, turn, shown):
    if not shutil.which("ffmpeg"):
        pytest.skip("ffmpeg is not installed")
    frames = ["-f", "lavfi", "-i", "testsrc=size=96x64:rate=5:duration=30", "-vf", f"setsar={aspect}"]
    coding = ["-c:v", "vp9", "-deadline", "realtime", "-pix_fmt", "yuv420p", "-movflags", "faststart"]
    subprocess.run(["ffmpeg", "-v", "error", *frames, *coding, tmp_path / "clip.mp4"], check=True)
    clip = bytearray((tmp_path / "clip.mp4").read_bytes())
    if turn:  # The track's matrix says a quarter turn.
        struct.pack_into(">5i", clip, clip.index(b"tkhd") + 44, 0, 1 << 16, 0, -1 << 16, 0)
    pick(page, {"clip.mp4": bytes(clip)})
    sizes = "64\xd796 to 128\xd7192" if turn else "96\xd764 to 192\xd7128"
    expect(page.locator("#status")).to_have_text(f"clip.mp4: {sizes}")
    frame = saved(page)[1]
    assert (frame.shape[:2], frame.std() > 50) == (shown, True)


@pytest.mark.parametrize("refusal", ["return null", "throw new RangeError()", "this.width = 1"])
def test_a_browsers_canvas_limit_is_told_before_the_work(page, refusal):
    page.evaluate(f"""() => {{
        const getContext = OffscreenCanvas.prototype.getContext;
        OffscreenCanvas.prototype.getContext = function (kind) {{
            if (this.width * this.height > 50000) {refusal};
            return getContext.call(this, kind);
        }};
    }}""")
    page.get_by_label("Scale").select_option("3")
    pick(page, {"cat.png": encoded(PHOTO)})
    expect(page.get_by_role("alert")).to_contain_text("This browser has no canvas of 360\xd7240")
    assert not page.workers
    page.get_by_label("Scale").select_option("2")
    expect(page.locator("#save")).to_be_enabled()
