"""Comparing, the preview, small screens, and the keyboard."""

import numpy as np
import pytest
from PIL import Image

import picosr

expect = pytest.importorskip("playwright.sync_api").expect


def middle(picture, height, width, rounding=1):
    top, left = (picture.shape[0] - height + rounding) // 2, (picture.shape[1] - width + rounding) // 2
    return picture[top : top + height, left : left + width]


def test_each_side_is_named_and_the_keys_work_from_anywhere(app, photo, encoded):
    app.add({"cat.png": encoded(photo)})
    expect(app["resultName"]).to_have_text("Result")
    result = picosr.upscale(np.asarray(photo))
    app["model"].press("1")
    for key, shown, hidden in ("End", "before", "after"), ("Home", "after", "before"):
        app["split"].press(key)
        expect(app[shown].locator("span")).to_be_in_viewport(ratio=1)
        expect(app[hidden].locator("span")).not_to_be_in_viewport()
        assert (middle(app.screen(), 160, 240) == result).all() == (shown == "after")

    for _ in range(5):
        app["save"].press("+")
    expect(app["zoom"]).to_have_text("566%")
    before = app.screen()
    app["view"].press("ArrowRight")
    assert np.abs(app.screen()[:, :-60].astype(int) - before[:, 60:]).mean() < 0.1
    app.page.mouse.move(100, 200)
    app.page.mouse.down()
    app.page.mouse.move(160, 200)
    app.page.mouse.up()
    assert np.abs(app.screen().astype(int) - before).mean() < 0.1


def test_the_preview_has_the_results_pixels_before_the_result_is_made(app, photo, encoded):
    pixels = np.tile(np.asarray(photo), (8, 8, 1))
    app.hold("cut")
    app.choose(model="fast", denoise=60)
    app.add({"large.png": encoded(Image.fromarray(pixels), compress_level=1)})
    expect(app["split"]).to_be_visible()
    app["split"].press("Home")
    expect(app["zoom"]).to_have_text("100%")
    for deblur in 0, 80:
        app.choose(deblur=deblur)
        (expect(app["found"]).to_contain_text if deblur else expect(app["found"]).not_to_contain_text)("blur")
        expect(app["resultName"]).to_have_text("Preview")
        result, screen = picosr.upscale(pixels, 2, "fast", denoise=0.6, deblur=deblur / 100), app.screen()
        np.testing.assert_array_equal(screen, middle(result, *screen.shape[:2], rounding=0))


def test_a_denoised_preview_in_strips_has_the_results_pixels(app, photo, encoded):
    pixels = np.random.default_rng(0).normal(np.tile(photo, (8, 8, 1)), 12).clip(0, 255).astype(np.uint8)
    app.page.evaluate("""() => {
        const { drawImage } = CanvasRenderingContext2D.prototype;
        window.drawn = new Set();
        CanvasRenderingContext2D.prototype.drawImage = function (bitmap, ...box) {
            if (bitmap.width < 960) drawn.add(bitmap);
            drawImage.call(this, bitmap, ...box);
        };
    }""")
    app.page.set_viewport_size({"width": 1000, "height": 560})  # The view then takes two strips.
    app.hold("cut")
    app.choose(1, model="fast")
    app.add({"noisy.png": encoded(Image.fromarray(pixels), compress_level=1)})
    expect(app["found"]).to_contain_text("Found noise")
    app["split"].press("Home")
    app.page.wait_for_function("() => drawn.size > 1")
    screen = app.screen()
    np.testing.assert_array_equal(
        screen, middle(picosr.restore(pixels, "fast"), *screen.shape[:2], rounding=0)
    )


def test_small_screens_show_the_error_the_player_and_save(app, ffmpeg):
    app.add({"clip.webm": ffmpeg.clip("webm", seconds=0.3), "bad.png": b"words"})
    for width, height in (667, 320), (340, 640):
        app.page.set_viewport_size({"width": width, "height": height})
        for name, ids in ("bad.png", ["error"]), ("clip.webm", ["play", "seek", "fullScreen"]):
            app.row(name).get_by_role("button").first.click()
            for id in *ids, "save", "saveAll", "open", "help":
                expect(app[id]).to_be_in_viewport(ratio=1)
        script = """() => [...document.querySelectorAll("button, select, [type=range], [type=radio]")]
            .filter((one) => one.offsetParent && Math.min(one.offsetWidth, one.offsetHeight) < 44)
            .map((one) => one.outerHTML)"""
        assert app.page.evaluate(script) == []
        scrolled = "[document.documentElement.scrollWidth, document.documentElement.scrollHeight]"
        assert app.page.evaluate(scrolled) == [width, height]


def test_every_control_has_a_name_and_is_reached_by_tab(app, photo, encoded, ffmpeg):
    app.add({"clip.webm": ffmpeg.clip("webm", seconds=0.3), "cat.jpg": encoded(photo, "JPEG")})
    expect(app["split"]).to_be_visible()
    expect(app.row("cat.jpg")).to_contain_text("Done")
    nodes = app.page.context.new_cdp_session(app.page).send("Accessibility.getFullAXTree")["nodes"]
    roles = {"button", "slider", "combobox", "checkbox", "radio", "image"}
    names = [
        node["name"]["value"] for node in nodes if node["role"]["value"] in roles and not node["ignored"]
    ]
    assert (len(names) > 30, all(names), len(set(names))) == (True, True, len(names))

    controls = "[...document.querySelectorAll('button, select, input:not([type=radio])')]"
    count = app.page.evaluate(f"(window.left = new Set({controls}.filter((one) => one.offsetParent))).size")
    app.page.evaluate("addEventListener('focusin', ({ target }) => left.delete(target))")
    for _ in range(count + 6):
        app.page.keyboard.press("Tab")
    assert app.page.evaluate("[...left].map((one) => one.outerHTML)") == []

    app.row("cat.jpg").get_by_role("button").first.press("Enter")
    expect(app["said"]).to_contain_text("cat.jpg: 120\xd780 to 240\xd7160 JPEG")
    for name in "clip.webm", "cat.jpg":  # The focus is not lost with the button that had it.
        (app["close"] if name == "cat.jpg" else app.page.get_by_label(f"Remove {name}")).press("Enter")
        assert app.page.evaluate("document.activeElement !== document.body")
    expect(app["choose"]).to_be_focused()


def test_saving_by_key_keeps_the_focus_and_its_end_is_said(app, ffmpeg):
    app.add({"clip.webm": ffmpeg.clip("webm", seconds=0.3)})
    app.save("saveFrame")
    expect(app["said"]).to_have_text("Saved")

    app.hold("follow")
    app["deblur"].press("Control+s")
    expect(app["deblur"]).not_to_be_focused()
    app.release()
    expect(app["status"]).to_contain_text("Saved")
    expect(app["deblur"]).to_be_focused()
