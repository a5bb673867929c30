"""The comparison page, driven in headless Chromium and judged by what is on the screen."""

import shutil
from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from picosr.measure.protocol import Score
from picosr.report.comparison import Box, Comparison, Panel
from picosr.report.page import build_page

MARKUP = (
    '</title></option><img src=x onerror="document.title=1"><script>document.title=2</script>$script&amp;'
)
INPUT, FIRST, SECOND, TRUTH = 40, 90, 140, 190


def panel(label, grey, score=None):
    """Flat grey, with a white square of 4x4 pixels in the middle."""
    pixels = np.full((100, 200), grey, np.uint8)
    pixels[48:52, 98:102] = 255
    return Panel(label, pixels, score)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not on the PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        launched = playwright.chromium.launch(
            executable_path=chromium, args=["--disable-gpu", "--disable-quic"]
        )
        yield launched
        launched.close()


@pytest.fixture
def page(browser, tmp_path):
    truth = panel("ground truth", TRUTH)
    answers = [panel(MARKUP, FIRST, Score(30, 0.9)), panel("second", SECOND, Score(31.234, 0.91))]
    comparison = Comparison(MARKUP, truth.pixels, Box(0, 0, 200, 100), panel("input", INPUT), answers, truth)
    path = tmp_path / "page.html"
    path.write_text(build_page(comparison), "utf-8")

    page = browser.new_page(viewport={"width": 800, "height": 700}, offline=True)
    problems, requests = [], []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("console", lambda message: problems.append(message))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(path.as_uri())
    yield page
    page.close()
    assert not problems
    assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]


def screen(page):
    return np.asarray(Image.open(BytesIO(page.locator("main").screenshot())).convert("L"))


def sides(page):
    """The greys a quarter and three quarters of the way across."""
    pixels = screen(page)
    return pixels[len(pixels) // 2, [200, 600]].tolist()


def square(page):
    """The left edge and the width of the white square on the screen, with the slider out of the way."""
    page.keyboard.press("Home")
    columns = np.flatnonzero((screen(page)[:, 40:] == 255).any(axis=0)) + 40
    return columns[0], len(columns)


def test_names_stay_text(page):
    assert page.title() == page.inner_text("h1") == MARKUP
    assert page.locator("#right option").all_text_contents() == [
        "1. input",
        f"2. {MARKUP} (30.00 dB / 0.9000)",
        "3. second (31.23 dB / 0.9100)",
        "4. ground truth",
    ]
    assert (page.locator("img").count(), page.locator("script").count()) == (4, 1)
    assert page.evaluate("document.documentElement.scrollWidth") == 800


def test_models_switch_by_list_and_by_key(page):
    assert sides(page) == [INPUT, SECOND]
    page.select_option("#left", index=3)
    assert sides(page) == [TRUTH, SECOND]
    for key, expected in ("ArrowUp", [TRUTH, FIRST]), ("1", [TRUTH, INPUT]), ("x", [INPUT, TRUTH]):
        page.keyboard.press(key)
        assert sides(page) == expected


def test_the_slider_moves_by_key_and_by_mouse(page):
    for _ in range(6):
        page.keyboard.press("ArrowRight")
    assert page.get_attribute("#slider", "aria-valuenow") == "80"
    assert sides(page) == [INPUT, INPUT]
    page.mouse.move(640, 350)
    page.mouse.down()
    page.mouse.move(80, 350)
    page.mouse.up()
    assert sides(page) == [SECOND, SECOND]


def test_zoom_keeps_pixels_sharp_and_the_view_pans(page):
    assert (square(page), page.inner_text("#zoom")) == ((392, 16), "400%")
    page.keyboard.press("+")
    assert square(page) == (384, 32)
    page.keyboard.press("Shift+ArrowRight")
    page.mouse.move(500, 350)
    page.mouse.down()
    page.mouse.move(470, 350)
    page.mouse.up()
    assert square(page) == (384 - 80 - 30, 32)
    page.mouse.move(274, 350)
    page.mouse.wheel(0, -300)
    page.get_by_text("1600%").wait_for()
    assert square(page) == (274, 64)
    page.click("#actual")
    assert square(page) == (398, 4)
