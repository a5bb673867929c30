import av
import numpy as np
import pytest

from picosr import InputError, UsageError, upscale


@pytest.mark.parametrize(
    ("suffix", "shallow", "deep"),
    [(".mp4", "h264", "hevc"), (".MOV", "h264", "hevc"), (".mkv", "h264", "hevc"), (".webm", "vp9", "av1")],
)
def test_the_default_codec_keeps_the_depth(clip, convert, read, flat, capfd, suffix, shallow, deep):
    for format, codec in (("yuv420p", shallow), ("yuv420p10le", deep)):
        seen = read(convert(clip(frames=[flat(0, (32, 32), format)]), codec + suffix))
        assert (seen.codec, seen.format) == (codec, format)
    assert capfd.readouterr() == ("", "")


def test_hevc_has_the_tag_that_apples_players_need(clip, convert):
    with av.open(convert(clip(frames=1), codec="libx265")) as result:
        assert result.streams.video[0].codec_tag == "hvc1"


@pytest.mark.parametrize("codec", ["h264", "hevc", "vp9", "av1"])
def test_the_default_crf_keeps_detail_and_a_higher_one_trades_it(
    clip, convert, read, frame_of, planes, codec
):
    luma = upscale(np.random.default_rng(2).integers(40, 200, (16, 16), np.uint8), 4, "bicubic")
    source = clip(frames=[frame_of([luma, *np.full((2, 32, 32), 128)])])
    ideal = upscale(luma, 2, "bicubic").astype(float)
    results = [convert(source, f"{crf}.mp4", codec=codec, crf=crf) for crf in (None, 50)]
    good, poor = (
        10 * np.log10(255**2 / np.mean((planes(read(r).frames[0])[0] - ideal) ** 2)) for r in results
    )
    assert good > 40
    assert poor < good - 3
    assert results[1].stat().st_size < results[0].stat().st_size


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("out.mp4", {"codec": "divx"}, "unknown codec 'divx'; choose from h264, hevc"),
        ("out.webm", {"codec": "h264"}, "webm cannot hold h264; choose from vp9, av1"),
        ("out.mp4", {"crf": 52}, "from 0 to 51"),
        ("out.mkv", {"codec": "ffv1", "crf": 1}, "ffv1 has no --crf"),
        ("out.y4m", {"crf": 1}, "Y4M is not compressed"),
        ("out.png", {}, "video cannot be written under this suffix"),
        ("out.mp4", {"scale": 0}, "scale must be"),
        ("out.mp4", {"model": "none"}, "unknown model"),
    ],
)
def test_a_wrong_call_writes_nothing(clip, convert, tmp_path, name, options, message):
    source = clip()
    with pytest.raises(UsageError, match=message):
        convert(source, name, **options)
    assert list(tmp_path.iterdir()) == [source]


@pytest.mark.parametrize("frames", [1, 2, 3])
def test_hevc_takes_the_shortest_clips(clip, convert, read, frames):
    source = clip(frames=frames)
    assert read(convert(source, codec="hevc")).times == read(source).times


def test_ten_bits_are_never_cut_to_eight(clip, convert, flat, read):
    source = clip(frames=[flat(0, format="yuv420p10le")])
    if "yuv420p10le" in [format.name for format in av.Codec("libvpx-vp9", "w").video_formats]:
        assert read(convert(source, codec="vp9")).format == "yuv420p10le"
    else:
        with pytest.raises(InputError, match="has 10 bits and vp9 would keep 8"):
            convert(source, codec="vp9")
