"""Several files, the ways in and out, and work that is cancelled or fails."""

import zipfile
from io import BytesIO

import numpy as np
import pytest
from PIL import Image

import picosr

expect = pytest.importorskip("playwright.sync_api").expect
MARKUP = "<img src=x onerror=alert(1)>"


def sizes_in(content):
    archive = zipfile.ZipFile(BytesIO(content))
    return {name: Image.open(archive.open(name)).size for name in archive.namelist()}


def test_save_all_gives_each_good_file_a_name_of_its_own(app, photo, encoded):
    def of_width(width, format="PNG"):
        return encoded(photo.crop((0, 0, width, 10)), format)

    app.choose(format="png")
    app.hold("cut")
    app.add(
        {"bad.png": b"words", "a.png": of_width(10), "A.jpg": of_width(11, "JPEG"), "gone.png": of_width(9)}
    )
    app.add({"a.png": of_width(12), f"{MARKUP}.png": of_width(13), "..\\\xe9t\xe9.png": of_width(14)})
    expect(app.row("A.jpg")).to_contain_text("Waiting")
    expect(app.row(f"{MARKUP}.png")).to_be_visible()
    app.page.get_by_role("button", name="Remove gone.png").click()
    name, content = app.save("saveAll", meanwhile=app.release)
    assert (name, sizes_in(content)) == (
        "picosr.zip",
        {
            "a_x2.png": (20, 20),
            "A_x2 (2).png": (22, 20),
            "a_x2 (3).png": (24, 20),
            "_img src=x onerror=alert(1)__x2.png": (26, 20),
            ".._\xe9t\xe9_x2.png": (28, 20),
        },
    )
    expect(app["notice"]).to_contain_text("Saved 5 files in picosr.zip, without the 1 that failed")
    expect(app["count"]).to_have_text("6 files, 1 failed")
    expect(app.row("A.jpg")).to_contain_text("Saved")
    assert not app.page.locator("img").count()


@pytest.mark.parametrize("way", ["picked", "dropped"])
def test_a_folder_keeps_its_layout(app, photo, encoded, tmp_path, way):
    def give(folder):
        if way == "picked":
            return app["folderPicker"].set_input_files(folder)
        session, data = app.page.context.new_cdp_session(app.page), {"items": [], "dragOperationsMask": 1}
        for type in "dragEnter", "dragOver", "drop":
            event = {"type": type, "x": 300, "y": 300, "data": data | {"files": [str(folder)]}}
            session.send("Input.dispatchDragEvent", event)
        return session.detach()

    for name in "trip/a.png", "trip/day/a.png", "trip/._a.png", "trip/notes.txt", "bare/notes.txt":
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(encoded(photo.reduce(4)))
    give(tmp_path / "bare")
    expect(app["notice"]).to_contain_text("That folder has no pictures or videos")
    give(tmp_path / "trip")
    expect(app["count"]).to_have_text("2 files")
    assert sizes_in(app.save("saveAll")[1]) == {"trip/a_x2.png": (60, 40), "trip/day/a_x2.png": (60, 40)}


def test_the_clipboard_in_and_out(app, photo, encoded):
    app.page.evaluate("navigator.clipboard.writeText('words')")
    app.page.keyboard.press("Control+v")
    expect(app["notice"]).to_contain_text("The clipboard has no picture")
    script = """(bytes) => navigator.clipboard.write([
        new ClipboardItem({ "image/png": new Blob([Uint8Array.from(bytes)], { type: "image/png" }) }),
    ])"""
    app.page.evaluate(script, list(encoded(small := photo.reduce(2))))
    app.page.keyboard.press("Control+v")
    script = """async () => {
        const blob = await (await navigator.clipboard.read())[0].getType("image/png");
        return [...new Uint8Array(await blob.arrayBuffer())];
    }"""
    for format, tolerance in ("png", 0), ("jpeg", 2.5):
        app.choose(format=format)
        app["copy"].click()
        expect(app["notice"]).to_contain_text("Copied")
        copied = Image.open(BytesIO(bytes(app.page.evaluate(script)))).convert("RGB")
        assert np.abs(np.asarray(copied, int) - picosr.upscale(np.asarray(small))).mean() <= tolerance
        app["dismiss"].click()


def test_save_shows_that_it_waits_and_saves_once(app, photo, encoded):
    def press_again():
        expect(app["save"]).to_have_text("Saving…")
        expect(app["workText"]).to_have_text("Writing the PNG…")
        app["save"].dispatch_event("click")
        app.release()

    app.hold("encode")
    app.add({"cat.png": encoded(photo)})
    app.save(meanwhile=press_again)
    expect(app["save"]).to_have_text("Save")
    app["save"].dblclick()
    expect(app["save"]).to_have_text("Save")
    app.choose(3)
    app.save()
    assert [one.suggested_filename for one in app.downloads] == ["cat_x2.png", "cat_x2.png", "cat_x3.png"]


def test_cancelling_or_a_size_too_large_keeps_the_result_and_the_view(app, encoded):
    pixels = np.random.default_rng(0).integers(0, 256, (12, 4200, 3), np.uint8)
    app.choose(model="fast")
    app.add({"strip.png": encoded(Image.fromarray(pixels))})
    expect(app["resultName"]).to_have_text("Result")
    app.page.keyboard.press("+")
    before, saved = app.screen(), app.save()

    app.hold("enlarge")
    app.choose(model="best")
    app.page.wait_for_function("() => held.length")
    app["cancel"].dblclick()
    for status in "Cancelled. The earlier result is kept", "The earlier result is kept":
        expect(app["status"]).to_contain_text(status)
        expect(app["resultName"]).to_have_text("Earlier result")
        expect(app["work"]).to_be_hidden()
        expect(app["zoom"]).to_have_text("141%")
        assert app.save() == saved
        if "Cancelled" in status:
            np.testing.assert_array_equal(app.screen(), before)
            app.choose(4)
            expect(app["error"]).to_contain_text("too large at \xd74")

    app.choose(3)
    expect(app["work"]).to_be_visible()
    app.page.keyboard.press("Escape")
    expect(app["status"]).to_contain_text("Cancelled")
    app.release()
    app.page.get_by_role("button", name="Resume").click()
    expect(app["status"]).to_contain_text("to 12600\xd736 PNG")


def test_a_stopped_server_is_named_and_the_work_can_go_on(app, photo, encoded):
    for pattern, model in ("**/page/worker.js", "fast"), ("**/dist/*.picosr", "best"):
        app.page.context.route(pattern, lambda route: route.abort("connectionrefused"))
        app.choose(model=model)
        app.add({f"{model}.png": encoded(photo)})
        expect(app["error"]).to_contain_text("Start “picosr web” again")
        app.page.context.unroute_all()
        app.page.get_by_role("button", name="Try again").click()
        expect(app["status"]).to_contain_text("240\xd7160 PNG")
        expect(app["view"]).to_be_visible()
        app["close"].click()


def test_leaving_asks_only_while_a_result_is_unsaved(app, photo, encoded):
    def asks():
        return app.page.evaluate("!dispatchEvent(new Event('beforeunload', { cancelable: true }))")

    assert not asks()
    app.add({"cat.png": encoded(photo)})
    expect(app["resultName"]).to_have_text("Result")
    assert asks()
    app.save()
    assert not asks()


def test_a_slip_removes_neither_a_second_file_nor_a_video_that_is_being_saved(app, photo, encoded, ffmpeg):
    app.add({"a.png": encoded(photo), "b.png": encoded(photo), "clip.webm": ffmpeg.clip("webm", seconds=0.3)})
    expect(app.row("b.png")).to_contain_text("Done")
    app.page.get_by_label("Remove a.png").dblclick()
    expect(app["count"]).to_have_text("2 files")

    app.page.evaluate("() => { window.confirm = () => false; }")
    app.hold("follow")
    app["saveAll"].click()
    expect(app.row("clip.webm")).to_contain_text("Enlarging")
    app.page.get_by_label("Remove clip.webm").click()
    expect(app["count"]).to_have_text("2 files")
