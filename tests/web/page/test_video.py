"""Saving a video, the player, and the camera."""

import re
import struct
import zipfile
from io import BytesIO

import numpy as np
import pytest
from PIL import Image

expect = pytest.importorskip("playwright.sync_api").expect

# The tone begins after half a second, and every third frame is missing.
UNEVEN = "-af volume=0:enable='lt(t,0.5)' -vf select='mod(n+1,3)' -vsync passthrough"


def onset(sound):
    return np.argmax(np.abs(sound) > 0.05) / 8000


def pause(app):
    expect(app["split"]).to_be_visible()
    app.page.evaluate("video.pause()")


@pytest.mark.parametrize(
    ("suffix", "options", "format", "codecs"),
    [
        ("mp4", "", "same", ("h264", "aac")),
        ("mp4", "-colorspace bt709", "webm", ("vp9", "opus")),
        ("webm", "", "same", ("vp9", "opus")),
        ("mkv", "-c:a aac", "same", ("h264", "aac")),
        ("mkv", "-c:a flac -pix_fmt yuv444p", "mp4", ("h264", "flac")),
    ],
)
def test_a_saved_video_has_its_frames_timing_and_sound(app, ffmpeg, suffix, options, format, codecs):
    app.add({f"clip.{suffix}": (given := ffmpeg.clip(suffix, f"{UNEVEN} {options} -metadata title=Trip"))})
    app.choose(model="fast", videoFormat=format)
    name, saved = app.save()
    video, audio = ffmpeg.streams(saved).values()
    assert name == f"clip_x2.{suffix if format == 'same' else format}"
    assert (video["codec_name"], audio["codec_name"], video["width"], video["height"]) == (*codecs, 192, 128)
    ffmpeg.check_enlarged(given, saved)
    before, after = ffmpeg.sound(given), ffmpeg.sound(saved)
    assert abs(onset(after) - onset(before)) < 0.02
    assert abs(len(after) - len(before)) < 400
    assert np.abs(np.fft.rfft(after[6000:14000])).argmax() == 440
    assert "Trip" in ffmpeg.probe(saved, "-show_format")["format"]["tags"].values()


@pytest.mark.parametrize(
    ("aspect", "turn", "shown"),
    [
        ("4/3", False, (256, 128)),
        ("1/2", False, (192, 256)),
        ("1", True, (128, 192)),
        ("4/3", True, (128, 256)),
    ],
)
def test_the_model_gets_a_videos_stored_pixels_upright(app, ffmpeg, aspect, turn, shown):
    clip = bytearray(ffmpeg.clip("mp4", f"-vf setsar={aspect} -movflags faststart", seconds=0.5, sound=""))
    if turn:  # The track's matrix says a quarter turn.
        struct.pack_into(">5i", clip, clip.index(b"tkhd") + 44, 0, 1 << 16, 0, -1 << 16, 0)
    width, height = (64, 96) if turn else (96, 64)
    app.choose(model="fast")
    app.add({"clip.mp4": bytes(clip)})
    assert app.saved_picture("saveFrame").size == shown
    expect(app["status"]).to_have_text(f"{width}\xd7{height} to {2 * width}\xd7{2 * height}")
    video = ffmpeg.streams(saved := app.save()[1])["video"]
    across, down = map(int, video.get("sample_aspect_ratio", "1:1").split(":"))
    assert video["width"] == 2 * width
    assert video["width"] * across / (video["height"] * down) == pytest.approx(shown[0] / shown[1], 0.01)
    ffmpeg.check_enlarged(bytes(clip), saved, (width, height))


def test_a_video_is_steady_and_can_be_cancelled_and_saved_with_pictures(app, ffmpeg, photo, encoded):
    given = ffmpeg.clip("mp4", "-vf noise=alls=20:allf=t", sound="")
    app.choose(model="fast")
    app.add({"cat.png": encoded(photo), "clip.mp4": given})
    expect(app.row("cat.png")).to_contain_text("Done")
    app.hold("follow")
    app["saveAll"].click()
    expect(app.row("clip.mp4")).to_contain_text("Enlarging… 0%")
    expect(app["model"]).to_be_disabled()
    app.page.wait_for_function("() => held.length")
    app["cancel"].click()
    expect(app.row("clip.mp4")).to_contain_text("ready to save")

    app.page.evaluate("""() => {
        [held, posted.length, window.steps] = [null, 0, new Set()];
        const bar = document.querySelector("#progress");
        new MutationObserver(() => steps.add(bar.value)).observe(bar, { attributes: true });
    }""")
    archive = zipfile.ZipFile(BytesIO(app.save("saveAll")[1]))
    assert (archive.namelist(), len(app.downloads)) == (["cat_x2.png", "clip_x2.mp4"], 1)
    assert len(ffmpeg.times(archive.read("clip_x2.mp4"))) == 20
    assert app.page.evaluate("steps.size") >= 20
    found = app.page.evaluate("posted.filter(({ task }) => task === 'enlarge').map(({ found }) => found)")
    assert (len(found), len(set(found)) <= 2) == (20, True)


def test_the_spool_lays_late_writes_over_early_ones(app):
    script = """async (writes) => {
        const { stream, file } = (await import("./page/spool.js")).spool();
        const writer = stream.getWriter();
        for (const [position, data] of writes) await writer.write({ position, data: Uint8Array.from(data) });
        await writer.close();
        return [...new Uint8Array(await (await file).arrayBuffer())];
    }"""
    random, whole, writes = np.random.default_rng(0), [], []
    for _ in range(60):
        at, data = max(0, len(whole) - int(random.choice([0, 0, 3, 40]))), random.integers(0, 256, 9).tolist()
        whole[at : at + 9] = data
        writes.append([at, data])
    assert app.page.evaluate(script, writes) == whole


def test_what_the_browser_cannot_do_is_said(app, ffmpeg):
    whole = ffmpeg.clip("mp4", "-c:a ac3 -movflags faststart", seconds=3)
    app.choose(model="tiny")
    app.add({"ac3.mp4": whole, "cut.mp4": whole[: len(whole) // 2], "head.mp4": whole[:200]})
    app.add({"hevc.mp4": ffmpeg.clip("mp4", "-c:v libx265 -x265-params pools=none", seconds=0.2, sound="")})
    expect(app["error"]).to_contain_text("cannot read its HEVC video. Try another browser")
    app.row("head.mp4").get_by_role("button").first.click()
    expect(app["error"]).to_contain_text("cut off")

    app.row("cut.mp4").get_by_role("button").first.click()
    assert 5 < len(ffmpeg.times(app.save()[1])) < 25
    expect(app["warnings"]).to_contain_text("the result ends early too")

    app.row("ac3.mp4").get_by_role("button").first.click()
    expect(app["warnings"]).to_contain_text("cannot play its AC-3 sound")
    assert ffmpeg.streams(app.save()[1])["audio"]["codec_name"] == "ac3"
    app.choose(videoFormat="webm")
    app["save"].click()
    expect(app["error"]).to_contain_text("cannot hold its AC-3 sound")


def test_a_video_that_starts_late_is_not_called_cut_off(app, ffmpeg):
    clip = bytearray(ffmpeg.clip("mp4", "-output_ts_offset 10 -movflags faststart", seconds=0.5, sound=""))
    rate, length = struct.unpack_from(">2I", clip, at := clip.index(b"mdhd") + 16)
    struct.pack_into(">I", clip, at + 4, length + 10 * rate)  # Some writers count the wait in the duration.
    app.choose(model="tiny")
    app.add({"late.mp4": bytes(clip)})
    np.testing.assert_allclose(ffmpeg.times(app.save()[1]), np.arange(5) / 10, atol=0.001)
    expect(app["warnings"]).to_be_empty()


def test_a_frame_is_saved_with_the_settings_of_that_moment(app, ffmpeg):
    app.add({"clip.webm": ffmpeg.clip("webm", seconds=1)})
    pause(app)
    app.hold("enlarge")
    app.choose(4, model="nearest")
    name, content = app.save("saveFrame", meanwhile=app.release)
    frame = np.asarray(Image.open(BytesIO(content)))
    assert (name, frame.shape[:2], frame.std() > 50) == ("clip_x4.png", (256, 384), True)
    np.testing.assert_array_equal(frame[::4, ::4], frame[3::4, 3::4])


def test_the_player_on_a_file_that_states_no_duration(app, ffmpeg):
    def time():
        return app.page.evaluate("video.currentTime")

    app.choose(model="tiny")
    app.add({"live.webm": ffmpeg.clip("webm", "-live 1 -g 10", seconds=90, size="32x32")})
    width = app["seek"].bounding_box()["width"]
    expect(app["rate"]).to_have_text(re.compile(r"^[1-9]\d? of [1-9]\d? frames/s"))
    assert app["seek"].bounding_box()["width"] == width
    assert app.page.evaluate("!video.muted && video.webkitAudioDecodedByteCount > 0")

    box = app["seek"].bounding_box()
    app.page.mouse.move(box["x"] + width / 10, box["y"] + box["height"] / 2)
    app.page.mouse.down()
    held = float(app["seek"].input_value())
    app.page.wait_for_function("(held) => video.currentTime > held + 0.6", arg=held)
    assert float(app["seek"].input_value()) == held == pytest.approx(9, abs=2)
    app.page.mouse.up()

    app.page.keyboard.press(" ")
    expect(app["rate"]).to_be_empty()
    for key, seconds in ("Home", 0), ("l", 10), ("ArrowRight", 15), (".", 15.15), ("ArrowLeft", 10.15):
        app.page.keyboard.press(key)
        assert time() == pytest.approx(seconds, abs=0.03), key
    expect(app["time"]).to_have_text("0:10 / 1:30")

    app.page.keyboard.press("f")
    app.page.wait_for_function("() => document.fullscreenElement?.contains(document.querySelector('#error'))")
    for name in "Mute", "Play", "Pause", "Exit full screen":
        app.page.locator(":fullscreen").get_by_role("button", name=name, exact=True).click()
    assert app.page.evaluate("[video.muted, video.paused]") == [True, True]
    app.page.wait_for_function("() => !document.fullscreenElement")


def test_a_size_too_large_keeps_a_videos_frame_and_position(app, ffmpeg):
    app.choose(model="nearest")
    app.add({"wide.webm": ffmpeg.clip("webm", seconds=2, size="4200x16", sound="")})
    pause(app)
    app["seek"].fill("1.25")
    app.choose(4)
    expect(app["error"]).to_contain_text("too large at \xd74")
    expect(app["view"]).to_be_visible()
    app.choose(3)
    expect(app["error"]).to_be_empty()
    assert app.page.evaluate("video.currentTime") == 1.25


def test_the_camera_is_released_and_its_end_or_refusal_is_said(app):
    app.page.evaluate("""() => {
        const devices = navigator.mediaDevices, open = devices.getUserMedia.bind(devices);
        devices.getUserMedia = async () => {
            if (window.refusal) throw new DOMException("", refusal);
            return (window.stream = await open({ video: { width: 160, height: 120 } }));
        };
    }""")
    app.choose(model="tiny")
    app["camera"].click()
    assert app.saved_picture().size == (320, 240)
    app["camera"].click()
    assert app.page.evaluate("stream.getTracks().map((track) => track.readyState)") == ["ended"]

    app["camera"].click()
    expect(app["view"]).to_be_visible()
    app.page.evaluate("stream.getVideoTracks()[0].dispatchEvent(new Event('ended'))")
    expect(app.page.get_by_role("alert")).to_contain_text("The camera has stopped")
    expect(app["view"]).to_be_hidden()
    expect(app["camera"]).to_have_attribute("aria-pressed", "false")

    app.page.evaluate("window.refusal = 'NotAllowedError'")
    app["camera"].click()
    expect(app["notice"]).to_contain_text("Allow it in the browser's address bar")
    expect(app["camera"]).to_have_attribute("aria-pressed", "false")


def test_space_pauses_a_video_that_was_just_opened(app, ffmpeg):
    def press_space():
        expect(app["play"]).to_have_attribute("aria-label", "Pause")
        app.page.keyboard.press(" ")
        assert app.page.evaluate("video.paused")

    clip = ffmpeg.clip("webm", seconds=60, size="32x32", sound="")
    app.choose(model="tiny")
    app["choose"].focus()
    app.add({"a.webm": clip, "b.webm": clip})
    press_space()
    expect(app.row("b.webm")).to_contain_text("ready to save")
    app.row("b.webm").get_by_role("button").first.click()
    press_space()


def test_try_again_mends_a_paused_frame_and_follows_a_full_disk(app, ffmpeg):
    app.choose(model="tiny")
    app.add({"clip.webm": ffmpeg.clip("webm", seconds=0.3)})
    pause(app)
    app.page.context.route("**/dist/*.picosr", lambda route: route.abort("connectionrefused"))
    app.choose(model="fast")
    expect(app["error"]).to_contain_text("cannot reach picosr")
    app.page.context.unroute_all()
    app["retry"].click()
    expect(app["error"]).to_be_empty()

    app.page.evaluate("""() => {
        const { blob } = Response.prototype;
        Response.prototype.blob = function () {
            Response.prototype.blob = blob;
            return blob.call(this).then(() => Promise.reject(new TypeError()));
        };
    }""")
    app["save"].click()
    expect(app["error"]).to_contain_text("ran out of memory or disk space")
    app["retry"].click()
    assert app.save()[0] == "clip_x2.webm"


def test_a_codec_that_fewer_players_open_is_named(app, ffmpeg):
    app.add({"odd.webm": ffmpeg.clip("webm", "-s 33x31", seconds=0.3, sound="")})
    app.choose(3, model="tiny", videoFormat="mp4")
    assert ffmpeg.streams(app.save()[1])["video"]["codec_name"] == "vp9"
    expect(app["warnings"]).to_contain_text("It is in VP9, which fewer players open")


def test_closing_the_camera_goes_back_to_the_file_that_was_in_view(app):
    app.add({"a.png": b"words"})
    app.add({"b.png": b"words"})
    for name in "Camera", "b.png":
        app["camera"].click()
        expect(app["name"]).to_have_text(name)


def test_a_video_that_cannot_be_played_is_saved_and_that_is_said(app, ffmpeg):
    app.choose(model="tiny")
    app.add({"clip.ts": ffmpeg.clip("ts", "-c:v libx264", seconds=0.5, sound="")})
    expect(app["alerted"]).to_contain_text("cannot play this video")
    assert len(ffmpeg.times(app.save()[1])) == 5
    expect(app["said"]).to_contain_text("Saved")
