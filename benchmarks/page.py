"""How soon the page's preview follows a control, on a 12-megapixel photo in Chromium. Prints a table.

python benchmarks/page.py [--rounds N]

The times are by the clock, from the control's event to the drawing, so the machine must be idle.
"""

import shutil
import statistics
import threading
from io import BytesIO

import numpy as np
import typer
from PIL import Image
from playwright.sync_api import Page, sync_playwright
from timing import machine, photo

from picosr.web.server import ADDRESS, page_server, site_files

WIDTH, HEIGHT = 4000, 3000
WINDOW = {"width": 1920, "height": 1080}
CASES = (("clean", "auto"), ("noisy", "auto"), ("noisy", "best"), ("noisy", "photo"))
NOISE = {"clean": 0, "noisy": 15}

# Moves a slider, and gives the milliseconds until each patch of the preview was drawn. The last is the one
# after which the page asks for no other.
MOVE = """async (value) => {
    const { Viewer } = await import("./page/viewer.js");
    const [{ show }, { postMessage }, drawn] = [Viewer.prototype, Worker.prototype, []];
    let asked = 0;
    Worker.prototype.postMessage = function (message, moved) {
        asked += message.task === "preview";
        postMessage.call(this, message, moved);
    };
    const began = performance.now();
    await new Promise((resolve) => {
        Viewer.prototype.show = function (changes) {
            show.call(this, changes);
            if (!changes.patches?.length) return;
            drawn.push(performance.now() - began);
            setTimeout(() => drawn.length >= asked && resolve());
        };
        const slider = Object.assign(document.querySelector("#deblur"), { value });
        slider.dispatchEvent(new Event("input", { bubbles: true }));
    });
    [Viewer.prototype.show, Worker.prototype.postMessage] = [show, postMessage];
    return drawn;
}"""


def jpeg(sigma: int) -> bytes:
    noise = sigma * np.random.default_rng(0).standard_normal((HEIGHT, WIDTH, 3), np.float32)
    pixels = (photo(WIDTH, HEIGHT) + noise).clip(0, 255).astype(np.uint8)
    Image.fromarray(pixels).save(file := BytesIO(), "JPEG", quality=95)
    return file.getvalue()


def measure(page: Page, content: bytes, model: str, rounds: int) -> list[float]:
    """The median times to the first patch and to the last. The first move warms up, and is not counted."""
    page.select_option("#model", model)
    page.set_input_files("#picker", {"name": "photo.jpg", "mimeType": "image/jpeg", "buffer": content})
    page.wait_for_selector("#split")
    moves = [page.evaluate(MOVE, 5 * (move % 20)) for move in range(1 + rounds)][1:]
    page.click("#close")
    return [statistics.median(drawn[end] for drawn in moves) for end in (0, -1)]


def main(rounds: int = 7) -> None:
    photos = {name: jpeg(sigma) for name, sigma in NOISE.items()}
    with page_server(site_files(), 0) as server, sync_playwright() as playwright:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport=WINDOW)
        page.goto(f"http://{ADDRESS}:{server.server_port}/")
        print(f"{machine()}, Chromium {browser.version}. Median ms after a slider moves. The aim is 500.\n")
        print("| photo | model | the middle of the view | all of the view |\n| --- | --- | ---: | ---: |")
        for name, model in CASES:
            first, last = measure(page, photos[name], model, rounds)
            print(f"| {name} | `{model}` | {first:.0f} | {last:.0f} |", flush=True)
        server.shutdown()


if __name__ == "__main__":
    typer.run(main)
