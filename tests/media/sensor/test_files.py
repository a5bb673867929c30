import numpy as np
import pytest
import pyvips
import rawpy
from PIL import Image

import picosr
from picosr.models.demosaic.bayer import PATTERNS, mosaic_of

# Linear light: greys, then colours, in patches of 16 pixels.
PATCHES = np.array([[0.1] * 3, [0.2] * 3, [0.4] * 3, [0.7] * 3, [0.5, 0.1, 0.1], [0.1, 0.2, 0.6]])
SCENE = np.broadcast_to(PATCHES.repeat(16, 0), (32, 96, 3))
SRGB = 255 * (1.055 * PATCHES ** (1 / 2.4) - 0.055)
GAINS = np.array([2, 1, 1.5])


def read(path):
    return pyvips.Image.new_from_buffer(path.read_bytes(), "").numpy()


def patches(path):
    return read(path)[16, 8::16]


def sensed(bits, pattern="RGGB", black=0, scene=SCENE):
    light = (scene / GAINS).clip(0, 1)
    return np.rint(black + mosaic_of(light, pattern) * (2**bits - 1 - black)).astype(np.uint16)


@pytest.mark.parametrize("suffix", [".png", ".tif", ".pgm"])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_a_stored_mosaic_gives_the_array_s_answer_at_its_own_depth(cli, tmp_path, suffix, dtype):
    mosaic = np.random.default_rng(0).integers(np.iinfo(dtype).max, size=(13, 17), dtype=dtype)
    Image.fromarray(mosaic).save(source := tmp_path / f"m{suffix}")
    assert cli("demosaic", source, "--pattern", "gbrg", "-f", "png").status == 0
    out = read(tmp_path / "m_rgb.png")
    assert out.dtype == dtype
    assert np.array_equal(out, picosr.demosaic(mosaic, "GBRG"))


def packed_10(samples):
    groups = samples.reshape(-1, 4)
    return np.column_stack([groups >> 2, ((groups & 3) << [0, 2, 4, 6]).sum(1)]).astype(np.uint8)


@pytest.mark.parametrize(
    ("encode", "options"),
    [
        (lambda s: s.astype("<u2"), []),
        (lambda s: s.astype(">u2"), ["--byte-order", "big"]),
        (packed_10, ["--packed"]),
    ],
)
def test_a_dump_is_balanced_without_being_told_the_gains(cli, tmp_path, encode, options):
    encode(sensed(10, "BGGR", black=64)).tofile(dump := tmp_path / "frame.raw")
    layout = "--raw-size", "96x32", "--bits", 10, "--pattern", "BGGR", "--black-level", 64
    assert "estimated gains" in cli("demosaic", dump, *layout, *options).err
    assert np.abs(patches(tmp_path / "frame_rgb.png") / 257 - SRGB).max() < 2


def test_linear_output_has_16_bits_of_the_scene_s_light(cli, tmp_path):
    sensed(14).tofile(dump := tmp_path / "frame.raw")
    assert (
        cli("demosaic", dump, "--raw-size", "96x32", "--bits", 14, "--gains", "2,1,1.5", "--linear").status
        == 0
    )
    assert np.abs(patches(tmp_path / "frame_rgb.png") - PATCHES * 65535).max() < 8


def test_clipped_highlights_stay_white(cli, tmp_path, write_dng):
    scene = np.where(np.arange(96)[:, None] < 64, SCENE, np.repeat([1.3, 5], 48)[np.arange(96) - 32, None])
    write_dng(source := tmp_path / "a.dng", sensed(12, black=256, scene=scene))
    assert cli("demosaic", source).status == 0
    assert (patches(tmp_path / "a_rgb.png")[4:] == 255).all()


def test_a_dump_that_clips_early_and_unevenly_has_white_highlights(cli, tmp_path):
    scene = np.where(np.arange(96)[:, None] < 64, SCENE, 5)
    samples = np.minimum(sensed(12, scene=scene), np.random.default_rng(0).normal(3400, 4, (32, 96)))
    samples[0, 0] = 4095
    samples.astype("<u2").tofile(dump := tmp_path / "a.raw")
    assert cli("demosaic", dump, "--raw-size", "96x32", "--bits", 12, "--gains", "2,1,1.5").status == 0
    assert patches(tmp_path / "a_rgb.png")[4:].min() > 65400


def test_bits_alone_keep_the_samples_and_fill_an_8_bit_format(cli, tmp_path):
    Image.fromarray(np.full((8, 8), 1023, np.uint16)).save(source := tmp_path / "m.png")
    for name, level in ("a.png", 1023), ("a.jpg", 64):
        assert cli("demosaic", source, "--bits", 12, "-o", tmp_path / name).status == 0
        assert (read(tmp_path / name) == level).all()


def test_a_mosaic_that_only_has_a_result_s_name_is_not_replaced(cli, tmp_path):
    for name in "scan.png", "scan_rgb.png":
        Image.new("L", (8, 8), 7).save(tmp_path / name)
    assert "is an input" in cli("demosaic", tmp_path, "--overwrite").err
    assert read(tmp_path / "scan_rgb.png").shape == (8, 8)


@pytest.mark.parametrize("pattern", PATTERNS)
def test_a_dng_s_own_pattern_levels_and_balance_are_used(cli, tmp_path, write_dng, pattern):
    assert cli("demosaic", write_dng(tmp_path / "a.dng", sensed(12, pattern, 256), pattern)).status == 0
    assert np.abs(patches(tmp_path / "a_rgb.png") - SRGB).max() < 2


def test_a_dng_comes_out_upright(cli, tmp_path, write_dng):
    for name, orientation in ("a", 1), ("b", 6):
        cli("demosaic", write_dng(tmp_path / f"{name}.dng", sensed(12, black=256), orientation=orientation))
    assert np.array_equal(read(tmp_path / "b_rgb.png"), np.rot90(read(tmp_path / "a_rgb.png"), -1))


def dump(samples, *options):
    def make(folder):
        samples.tofile(folder / "a.raw")
        return folder / "a.raw", *options

    return make


def colour_image(folder):
    Image.fromarray((SCENE * 255).astype(np.uint8)).save(folder / "a.png")
    return (folder / "a.png",)


def cut_foveon(folder):
    (folder / "a.x3f").write_bytes(b"FOVb" + bytes(100))
    return (folder / "a.x3f",)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (
            dump(sensed(10), "--raw-size", "96x30", "--bits", 10),
            "has 6144 bytes, but 96x30 samples of 10 bits take 5760",
        ),
        (dump(sensed(12), "--raw-size", "96x32", "--bits", 10), "above the 1023 of --bits 10"),
        (dump(sensed(10).byteswap(), "--raw-size", "96x32", "--bits", 10), "--byte-order big"),
        (dump(sensed(10)), "--raw-size"),
        (colour_image, "is a colour image"),
        (cut_foveon, "damaged"),
    ],
)
def test_what_is_no_mosaic_is_refused_by_name(cli, tmp_path, make, cause):
    result = cli("demosaic", *make(tmp_path))
    assert (result.status, result.err.count("\n"), len(list(tmp_path.iterdir()))) == (1, 1, 1)
    assert cause in result.err


def blocks(image, side=16):
    height, width = (n // side for n in image.shape[:2])
    return image[: height * side, : width * side].reshape(height, side, width, side, 3).mean((1, 3))


def test_a_camera_s_file_has_the_colours_that_libraw_gives(cli, data, tmp_path):
    source, out = data / "samples/raw/colorchart.dng", tmp_path / "chart.tif"
    assert cli("demosaic", source, "--linear", "-o", out).status == 0
    with rawpy.imread(str(source)) as raw:
        theirs = raw.postprocess(use_camera_wb=True, no_auto_bright=True, gamma=(1, 1), output_bps=16)
    assert read(out).shape == theirs.shape
    assert np.abs(blocks(read(out)) - blocks(theirs)).mean() < 0.01 * theirs.mean()
