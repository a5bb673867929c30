"""The main jobs in Firefox, which has codecs of its own. Playwright cannot drive Debian's build."""

import re
import shutil
import zipfile
from io import BytesIO

import numpy as np
import pytest
from PIL import Image

marionette = pytest.importorskip("marionette_driver.marionette")
Wait = pytest.importorskip("marionette_driver").Wait


class Firefox:
    def __init__(self, driver, folder):
        self.driver, self._folder = driver, folder

    def __getitem__(self, id):
        return self.driver.find_element("id", id)

    def until(self, condition):
        return Wait(self.driver, timeout=60).until(lambda _: condition())

    def choose(self, id, value):
        option = f"#{id} [value={value}]"
        self.until(lambda: self.driver.find_elements("css selector", option))[0].click()

    def add(self, files):
        for name, content in files.items():
            (self._folder / name).write_bytes(content)
        self["picker"].send_keys("\n".join(str(self._folder / name) for name in files))

    def save_all(self):
        self.until(self["saveAll"].is_displayed)
        self["saveAll"].click()
        path = self._folder / "picosr.zip"
        self.until(lambda: zipfile.is_zipfile(path))
        archive = zipfile.ZipFile(BytesIO(path.read_bytes()))
        path.unlink()
        return {name: archive.read(name) for name in archive.namelist()}


@pytest.fixture(scope="module")
def started(tmp_path_factory):
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("Firefox is not on the PATH")
    folder = tmp_path_factory.mktemp("firefox")
    prefs = {"browser.download.folderList": 2, "browser.download.dir": str(folder)}
    prefs["browser.download.alwaysOpenPanel"] = False
    log = str(folder / "log")
    driver = marionette.Marionette(bin=program, port=0, headless=True, prefs=prefs, gecko_log=log)
    try:
        driver.start_session({"strictFileInteractability": False})
        yield Firefox(driver, folder)
    finally:
        driver.cleanup()
        driver.instance = None  # Its profile is removed when it is freed, which fails while Python exits.


@pytest.fixture
def firefox(started, site):
    started.driver.navigate(site)
    started.choose("model", "auto")
    return started


def test_saved_pictures_have_the_commands_pixels(firefox, photo, encoded, commanded):
    exif = Image.Exif()
    exif[0x112] = 6
    stills = {
        "photo.png": encoded(photo),
        "worn.jpg": encoded(photo, "JPEG", quality=40),
        "turned.webp": encoded(photo, "WEBP", lossless=True, exif=exif),
    }
    moving = encoded(photo, "GIF", save_all=True, append_images=[photo.rotate(180)], duration=[50, 120])
    firefox.choose("format", "png")
    firefox.add(stills | {"moving.gif": moving, "cut.png": stills["photo.png"][:9000]})
    firefox.until(lambda: firefox["resultName"].text == "Result")
    saved = {name: Image.open(BytesIO(content)) for name, content in firefox.save_all().items()}
    for name, content in stills.items():
        made = saved[f"{name.split('.')[0]}_x2.png"].convert("RGB")
        np.testing.assert_array_equal(made, commanded(content), name)
    assert (saved["moving_x2.png"].n_frames, saved["moving_x2.png"].info["duration"]) == (2, 50)
    assert re.search("cut.png.*(cut off|ends early)", firefox["list"].text, re.DOTALL)


def test_a_video_plays_and_is_saved_with_its_sound(firefox, ffmpeg):
    clips = {suffix: ffmpeg.clip(suffix, seconds=1) for suffix in ("webm", "mp4")}
    firefox.choose("model", "fast")
    firefox.add({f"clip.{suffix}": clip for suffix, clip in clips.items()})
    firefox.until(lambda: firefox["found"].text.startswith("Found"))
    saved = firefox.save_all()
    for suffix, given in clips.items():
        made = saved[f"clip_x2.{suffix}"]
        assert ffmpeg.streams(made)["video"]["width"] == 192
        # Firefox repeats chroma as it decodes, which costs 3 levels here. The wrong matrix would cost 7.
        ffmpeg.check_enlarged(given, made, tolerance=4.5)
        assert ffmpeg.streams(made)["video"]["color_space"] == "bt709"
        assert np.abs(np.fft.rfft(ffmpeg.sound(made)[2000:6000])).argmax() == 440 / 2
