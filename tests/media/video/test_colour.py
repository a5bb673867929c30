"""The planes' values, and the tags that say what they mean."""

import io

import av
import numpy as np
import pytest

import picosr
from picosr.media.video.frames import aspect_and_siting
from picosr.media.video.sidedata import static_hdr


@pytest.fixture
def model():
    """A model with detail of its own, which no resample would reproduce."""
    return picosr.load_model("lanczos", 2)


def test_luma_is_exactly_the_models_output(clip, convert, read, frame_of, planes, model):
    # Random planes are mostly outside the RGB cube, so a round trip through RGB would show.
    yuv = np.random.default_rng(1).integers(0, 256, (3, 24, 32), np.uint8)
    seen = read(convert(clip(frames=[frame_of(yuv, "yuv444p")]), model=model, crf=0))
    luma, *chroma = planes(seen.frames[0])
    np.testing.assert_array_equal(luma, picosr.upscale(yuv[0], model=model))
    for plane, original in zip(chroma, yuv[1:], strict=True):
        expected = picosr.upscale(original, model="lanczos").astype(int)
        assert np.abs(plane - expected)[4:-4, 4:-4].max() <= 1


@pytest.mark.parametrize("name", ["out.mp4", "out.mkv", "out.webm"])
@pytest.mark.parametrize("colour", [(1, 1, 1, 1), (2, 5, 5, 13), (1, 6, 6, 6), (1, 9, 9, 18), (1, 1, 12, 1)])
def test_range_matrix_primaries_and_transfer_are_kept(clip, convert, read, name, colour):
    tags = dict(zip(("color_range", "colorspace", "color_primaries", "color_trc"), colour, strict=True))
    seen = read(convert(clip(frames=1, **tags), name))
    assert seen.colour == colour
    assert seen.levels == pytest.approx([40], abs=1)


@pytest.mark.parametrize(
    ("size", "tags"),
    [((32, 480), (6, 6, 6)), ((32, 576), (5, 5, 6)), ((1280, 16), (2, 2, 2)), ((578, 578), (2, 2, 2))],
)
def test_only_standard_definition_is_tagged_bt601(clip, convert, read, flat, size, tags):
    source = clip(frames=[flat(0, size)])
    assert read(source).colour[1:] == (2, 2, 2)
    assert read(convert(source)).colour[1:] == tags


@pytest.mark.parametrize(
    ("siting", "across", "down"), [("left", 0, 0.5), ("center", 0.5, 0.5), ("topleft", 0, 0)]
)
@pytest.mark.parametrize(
    ("size", "target"), [((32, 24), (128, 96)), ((33, 25), (66, 50)), ((33, 25), (83, 63))]
)
def test_chroma_stays_in_place(clip, convert, read, frame_of, planes, siting, across, down, size, target):
    def ramps(shape):
        """Cb rises across the picture and Cr down it, as sampled at the chroma's true positions."""
        y, x = np.mgrid[: -(-shape[1] // 2), : -(-shape[0] // 2)] * 2 + 0.5
        return 64 + 896 * (x + across) / shape[0], 64 + 896 * (y + down) / shape[1]

    frame = frame_of([np.full(size[::-1], 512), *np.rint(ramps(size))], "yuv420p10le")
    source = clip("in.mkv", [frame], codec="ffv1", options={"chroma_sample_location": siting})
    result = read(convert(source, "out.mkv", size=target, codec="ffv1")).frames[0]
    assert aspect_and_siting(result)[1] == siting
    for plane, expected in zip(planes(result)[1:], ramps(target), strict=True):
        assert np.abs(plane - expected)[8:-8, 8:-8].max() < 2.6  # a quarter of a source pixel is 7


@pytest.mark.parametrize("codec", ["h264", "hevc"])
@pytest.mark.parametrize("siting", ["left", "center", "topleft"])
def test_mp4_keeps_the_siting_tag(clip, convert, read, codec, siting):
    source = clip(frames=1, options={"chroma_sample_location": siting})
    assert aspect_and_siting(read(convert(source, codec=codec)).frames[0])[1] == siting


@pytest.mark.parametrize(("name", "codec"), [("out.mp4", "h264"), ("out.mkv", "hevc"), ("out.mkv", "ffv1")])
def test_centred_422_is_moved_where_it_cannot_be_tagged(clip, convert, read, frame_of, planes, name, codec):
    ramp = np.tile(40 + 4 * (2 * np.arange(16) + 1), (24, 1))  # 40 + 4 x, at each sample's centre
    frame = frame_of([np.full((24, 32), 128), ramp, ramp], "yuv422p")
    source = clip("in.mkv", [frame], codec="ffv1", options={"chroma_sample_location": "center"})
    result = read(convert(source, name, codec=codec, crf=None if codec == "ffv1" else 0)).frames[0]
    first = 1 if aspect_and_siting(result)[1] == "center" else 0.5
    assert (first == 1) == (codec == "ffv1")
    assert (planes(result)[1] - 40 - 2 * (2 * np.arange(32) + first))[:, 4:-4].mean() == pytest.approx(
        0, abs=0.3
    )


@pytest.mark.parametrize(("range_", "matrix"), [(2, 1), (1, 1), (2, 6), (1, 6), (1, 9)])
def test_ffv1_in_avi_looks_the_same_without_tags(clip, convert, read, range_, matrix):
    source = clip("in.mkv", 1, codec="ffv1", color_range=range_, colorspace=matrix)
    before, after = (read(path).frames[0] for path in (source, convert(source, "out.avi")))
    assert after.format.is_rgb == ((range_, matrix) != (1, 6))
    assert after.to_ndarray(format="rgb24")[9, 9] == pytest.approx(
        before.to_ndarray(format="rgb24")[9, 9].astype(int), abs=3
    )


def test_ten_bits_keep_every_level(clip, convert, read, frame_of, planes, model):
    ramp = np.tile(np.arange(400, 464), (16, 1))
    source = clip(frames=[frame_of([ramp, ramp[::2, ::2], ramp[::2, ::2]], "yuv420p10le")])
    seen = read(convert(source, codec="h264", crf=0, model=model, name="out.mkv"))
    assert seen.format == "yuv420p10le"
    luma, blue, _ = planes(read(convert(source, "out.y4m", model=model)).frames[0])
    assert set(luma.ravel()) == set(range(400, 464))
    assert np.abs(luma - (399.75 + np.arange(128) / 2)).max() < 1
    assert len(set(blue.ravel())) > 60


@pytest.mark.parametrize(("codec", "name"), [(None, "out.mp4"), ("h264", "out.mkv"), (None, "out.webm")])
def test_hdr10_metadata_is_kept(clip, convert, read, flat, codec, name):
    display = "G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(10000000,50)"
    options = {"x264-params": f"mastering-display={display}:cll=1000,400"}
    source = clip(frames=[flat(0, (32, 32), "yuv420p10le")], options=options, colorspace=9, color_trc=16)
    seen = read(convert(source, name, codec=codec))
    hdr = static_hdr(seen.frames[0])
    assert hdr.mastering == pytest.approx(
        (0.265, 0.69, 0.15, 0.06, 0.68, 0.32, 0.3127, 0.329, 1000, 0.005), abs=1e-4
    )
    assert (hdr.light, seen.format, seen.colour[3]) == ((1000, 400), "yuv420p10le", 16)


@pytest.mark.parametrize(("codec", "format"), [("png", "rgb24"), ("ffv1", "bgr0"), ("png", "rgb48be")])
def test_rgb_becomes_tagged_bt709_or_stays_rgb(clip, convert, read, planes, codec, format):
    red = av.VideoFrame.from_ndarray(np.full((24, 32, 3), (255, 0, 0), np.uint8), "rgb24").reformat(
        format=format
    )
    source = clip("in.mkv" if codec == "ffv1" else "in.mov", [red], codec=codec)
    seen = read(convert(source, crf=0))
    assert seen.colour[:3] == (1, 1, 1)
    assert seen.format.startswith("yuv420p")
    unit = 1 << seen.frames[0].format.components[0].bits - 8
    assert [plane.mean() / unit for plane in planes(seen.frames[0])] == pytest.approx([63, 102, 240], abs=1)
    lossless = read(convert(source, "out.mkv", codec="ffv1")).frames[0]
    assert lossless.format.is_rgb
    assert np.abs(lossless.to_ndarray(format="rgb24") - np.array((255, 0, 0))).max() <= 1


@pytest.mark.parametrize("name", ["out.mp4", "out.mkv", "out.webm", "out.y4m"])
def test_grey_stays_the_same_grey(clip, convert, read, flat, name):
    seen = read(convert(clip("in.mkv", [flat(0, format="gray")], codec="ffv1"), name))
    assert np.abs(seen.frames[0].to_ndarray(format="rgb24").astype(int) - 40).max() <= 1


@pytest.mark.parametrize("format", ["nv12", "yuyv422", "yuv411p", "yuv410p"])
def test_packed_and_coarse_formats_keep_their_values(clip, convert, read, flat, planes, format):
    seen = read(convert(clip("in.nut", [flat(0).reformat(format=format)], codec="rawvideo"), crf=0))
    assert [set(plane.ravel()) for plane in planes(seen.frames[0])] == [{40}, {100}, {160}]


def test_full_range_is_rescaled_for_prores_which_has_no_flag(clip, convert, read):
    seen = read(convert(clip(frames=1, color_range=2, colorspace=1), "out.mov", codec="prores"))
    assert seen.levels == pytest.approx([64 + 876 * 40 / 255], abs=1)


@pytest.fixture
def cutout(clip):
    """Opaque red on the left, and on the right a green that is fully transparent."""
    rgba = np.full((24, 32, 4), (0, 255, 0, 0), np.uint8)
    rgba[:, :16] = 255, 0, 0, 255
    return clip("in.mov", [av.VideoFrame.from_ndarray(rgba, "rgba")], codec="png")


@pytest.mark.parametrize(("name", "codec"), [("out.webm", None), ("out.mov", None), ("out.mkv", "ffv1")])
def test_alpha_is_kept_and_hidden_colour_does_not_bleed(cutout, convert, read, notes, name, codec):
    once = convert(cutout, name, codec=codec)
    rgba = read(convert(once, "again.mkv", codec="ffv1", scale=1)).frames[0].to_ndarray(format="rgba")
    assert rgba[:, :28, 3].min() > 250
    assert rgba[:, 36:, 3].max() < 5
    assert rgba[rgba[..., 3] > 20][:, 1].max() < 10
    assert not any("white" in note for note in notes)


def test_alpha_is_laid_on_white_where_it_cannot_be_kept(cutout, convert, read, notes):
    rgb = read(convert(cutout, crf=0)).frames[0].to_ndarray(format="rgb24")
    assert rgb[:, 40:].min() > 250
    assert rgb[0, 0].tolist() == pytest.approx([255, 0, 0], abs=3)
    assert notes == ["transparency is laid on white; .webm, .mkv and .mov keep it"]


def test_a_y4m_stream_says_which_matrix_it_lost(clip, convert, notes):
    convert(clip(), io.BytesIO())
    assert notes == ["Y4M has no colour tags; give the encoder -colorspace smpte170m"]
    convert(clip(colorspace=9, color_primaries=9, color_trc=18), io.BytesIO())
    assert notes[1].endswith("-colorspace bt2020nc -color_primaries 9 -color_trc arib-std-b67")
