"""How soon the page's preview follows a control, on a 12-megapixel photo in Chromium. Prints a table.

python benchmarks/page.py [--rounds N]

The first two times are by the clock, from the control's event to the drawing, so they need an idle machine.
"""

import shutil
import threading
from io import BytesIO

import numpy as np
import typer
from PIL import Image
from playwright.sync_api import CDPSession, Page, sync_playwright
from timing import machine, photo

from picosr.web.server import ADDRESS, page_server, site_files

WIDTH, HEIGHT = 4000, 3000
WINDOW = {"width": 1920, "height": 1080}
CASES = (("clean", "auto", 2), ("noisy", "photo", 2), ("noisy", "best", 2), ("noisy", "balanced", 1))
NOISE = {"clean": 0, "noisy": 15}

# Counts the patches that are asked for. The whole result is never begun, since a moving control would end it.
COUNTING = """
    const { postMessage } = Worker.prototype;
    Worker.prototype.postMessage = function (message, moved) {
        window.asked += message.task === "cutPatch";
        if (message.task !== "cut") postMessage.call(this, message, moved);
    };
"""

# Moves a slider, and gives the milliseconds until each patch of the preview was drawn. The last is the one
# after which the page asks for no other.
MOVE = """async (value) => {
    const { Viewer } = await import("./page/viewer.js");
    const [{ show }, drawn, began] = [Viewer.prototype, [], performance.now()];
    window.asked = 0;
    await new Promise((resolve) => {
        Viewer.prototype.show = function (changes) {
            show.call(this, changes);
            if (!changes.patches?.length || !asked) return;
            drawn.push(performance.now() - began);
            setTimeout(() => drawn.length >= asked && resolve());
        };
        const slider = Object.assign(document.querySelector("#deblur"), { value });
        slider.dispatchEvent(new Event("input", { bubbles: true }));
    });
    Viewer.prototype.show = show;
    return drawn;
}"""


def jpeg(sigma: int) -> bytes:
    noise = sigma * np.random.default_rng(0).standard_normal((HEIGHT, WIDTH, 3), np.float32)
    pixels = (photo(WIDTH, HEIGHT) + noise).clip(0, 255).astype(np.uint8)
    Image.fromarray(pixels).save(file := BytesIO(), "JPEG", quality=95)
    return file.getvalue()


def move(page: Page, processes: CDPSession, value: int) -> list[float]:
    """The milliseconds to the first patch and to the last, and those of CPU that all of Chromium took."""

    def cpu() -> float:
        return 1000 * sum(
            one["cpuTime"] for one in processes.send("SystemInfo.getProcessInfo")["processInfo"]
        )

    before, drawn = cpu(), page.evaluate(MOVE, value)
    return [drawn[0], drawn[-1], cpu() - before]


def main(rounds: int = 7) -> None:
    photos = {name: jpeg(sigma) for name, sigma in NOISE.items()}
    with page_server(site_files(), 0) as server, sync_playwright() as playwright:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, processes = browser.new_page(viewport=WINDOW), browser.new_browser_cdp_session()
        page.add_init_script(COUNTING)
        page.goto(f"http://{ADDRESS}:{server.server_port}/")
        print(f"{machine()}, Chromium {browser.version}. Median ms after a slider moves. The aim is 500.\n")
        print(
            "| photo | model | the middle of the view | all of the view | CPU |\n| --- | --- |"
            + " ---: |" * 3
        )
        for name, model, scale in CASES:
            page.select_option("#model", model)
            page.check(f"[name=scale][value='{scale}']")
            page.set_input_files("#picker", {"name": "photo.jpg", "mimeType": "", "buffer": photos[name]})
            page.wait_for_selector("#split")
            moves = [move(page, processes, 5 * (index % 20)) for index in range(1 + rounds)]
            page.click("#close")
            medians = " | ".join(f"{taken:.0f}" for taken in np.median(moves[1:], axis=0))  # One warms up.
            print(f"| {name} | `{model}`, x{scale} | {medians} |", flush=True)
        server.shutdown()


if __name__ == "__main__":
    typer.run(main)
