"""Damaged JPEG files, and those that hold more than one picture."""

import io
from pathlib import Path

import numpy as np
import pytest
import pyvips
from PIL import Image

import picosr
from picosr import InputError
from picosr.media import read_pixels

NOISE = np.random.default_rng(0).integers(0, 256, (48, 64, 3), np.uint8)


def jpeg(pixels=NOISE, **options):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "JPEG", **options)
    return file.getvalue()


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_rows": 1}])
@pytest.mark.parametrize("marker", [b"\xff\xd5", b"\xff\xd9"])
def test_a_stray_marker_is_damage(enlarge, options, marker):
    data = jpeg(**options)
    middle = len(data) * 9 // 10
    Path("in.jpg").write_bytes(data[:middle] + marker + data[middle + 2 :])
    with pytest.raises(InputError, match=r"in\.jpg: damaged .*Corrupt JPEG data"):
        enlarge("in.jpg", "out.png")
    assert not Path("out.png").exists()


@pytest.mark.parametrize("progressive", [False, True])
def test_a_file_that_lacks_only_its_end_is_read(progressive):
    data = jpeg(progressive=progressive)
    Path("whole.jpg").write_bytes(data)
    Path("in.jpg").write_bytes(data[:-2])
    np.testing.assert_array_equal(read_pixels("in.jpg"), read_pixels("whole.jpg"))
    for length in (len(data) - 40, data.rindex(b"\xff\xc4")):  # inside a scan, and between two
        Path("in.jpg").write_bytes(data[:length])
        with pytest.raises(InputError, match="damaged or truncated"):
            read_pixels("in.jpg")


@pytest.mark.parametrize(("mode", "padding"), [("CMYK", 0), ("RGB", 3)])
def test_no_kind_of_file_hides_that_it_lacks_pixels(mode, padding):
    Image.fromarray(NOISE).convert(mode).save("in.jpg")
    data = Path("in.jpg").read_bytes()
    tables = data.index(b"\xff\xdb")
    Path("in.jpg").write_bytes(data[:tables] + bytes(padding) + data[tables:-300])
    with pytest.raises(InputError, match="damaged or truncated"):
        read_pixels("in.jpg")


def test_padding_is_no_damage_but_much_left_over_is_said(enlarge):
    data = jpeg()
    Path("padded.jpg").write_bytes(data[:20] + bytes(3) + data[20:] + b"a trailer")
    assert enlarge("padded.jpg", "a.png") == ()
    pytest.importorskip("simplejpeg", reason="libvips stops reading at the last pixel")
    Path("surplus.jpg").write_bytes(data[:-2] + b"\x55" * 300 + data[-2:])
    assert "may be damaged" in enlarge("surplus.jpg", "b.png")[0]


@pytest.mark.parametrize("strip", [False, True])
def test_both_views_of_a_stereo_pair_are_enlarged(photo, strip):
    left, right = Image.fromarray(photo), Image.fromarray(photo[::-1])
    left.save("in.mpo", save_all=True, append_images=[right], comment="secret")
    assert picosr.upscale_file("in.mpo", "out.mpo", model="nearest", strip=strip, quality=100).notes == ()
    with Image.open("in.mpo") as source, Image.open("out.mpo") as out:
        assert out.n_frames == 2
        for index in 0, 1:
            source.seek(index)
            out.seek(index)
            assert np.abs(np.asarray(out)[::2, ::2].astype(int) - source).mean() < 1
    assert (b"secret" in Path("out.mpo").read_bytes()) != strip
    assert "left out; jpg keeps it" in picosr.upscale_file("in.mpo", "out.png").notes[0]


@pytest.mark.parametrize("strip", [False, True])
def test_a_gain_map_gives_the_same_light(photo, strip):
    def light(path):
        return pyvips.Image.uhdrload(path).uhdr2scRGB().numpy()

    scene = (photo / np.float32(255)) ** 2 * np.linspace(1, 5, 48, dtype=np.float32)[:, None]
    pyvips.Image.new_from_array(scene, interpretation="scrgb").uhdrsave("in.jpg", Q=95)
    assert picosr.upscale_file("in.jpg", "out.jpg", 3, "balanced", strip=strip).notes == ()
    before, after = light("in.jpg"), light("out.jpg")
    assert before.max() > 1.5
    assert np.abs(after[1::3, 1::3] - before).mean() < 0.05 * before.mean()


def test_the_directory_of_an_ultra_hdr_file_states_the_new_length(enlarge, photo):
    rdf = '<rdf:RDF><rdf:Description hdrgm:Version="1.0" {}>{}</rdf:Description></rdf:RDF>'
    directory = '<Container:Directory><Container:Item Item:Length="1"/></Container:Directory>'
    gains = Image.fromarray(photo[::2, ::2, 0])
    gains.encoderinfo = {"xmp": rdf.format('hdrgm:GainMapMax="2"', "").encode()}
    xmp = rdf.format('GCamera:MotionPhoto="1"', directory).encode()
    Image.fromarray(photo).save("in.jpg", "MPO", save_all=True, append_images=[gains], xmp=xmp)
    assert enlarge("in.jpg", "out.jpg") == ("the clip of this motion photo is left out",)
    data = Path("out.jpg").read_bytes()
    second = data[data.index(b"\xff\xd9\xff\xd8") + 2 :]
    assert (data.count(b"Item:Length"), b'MotionPhoto="0"' in data) == (1, True)
    assert b'Item:Length="%d"' % len(second) in data
    with Image.open(io.BytesIO(second)) as out:
        assert (out.size, out.mode, out.info["xmp"]) == ((48, 32), "L", gains.encoderinfo["xmp"])


def test_a_listed_picture_that_is_gone_is_said(enlarge, photo):
    Image.fromarray(photo).save("in.mpo", save_all=True, append_images=[Image.fromarray(photo)])
    data = Path("in.mpo").read_bytes()
    Path("in.jpg").write_bytes(data[: data.index(b"\xff\xd9\xff\xd8") + 2])
    assert "is missing" in enlarge("in.jpg", "out.jpg")[0]
    assert b"MPF" not in Path("out.jpg").read_bytes()
