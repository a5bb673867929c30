"""A DNG's own corrections, highlights, and sensors that are not Bayer."""

import struct

import numpy as np
import pytest
import pyvips
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st

from picosr.media.sensor.opcodes import Area, lens_shading
from picosr.models.demosaic.bayer import PATTERNS, mosaic_of

GAINS = np.array([2, 1, 1.5])
X_TRANS = "GGRGGBGGBGGRBRGRBGGGBGGRGGRGGBRBGBRG"
ROWS, COLUMNS = np.mgrid[:48, :72] + 0.5


def sensed(light, black=256):
    """What each colour of the sensor would read, for light that is given as a colour or for each pixel."""
    light = np.broadcast_to(light, np.shape(light) if np.ndim(light) == 3 else (48, 72, 3))
    return np.minimum(np.rint(np.atleast_3d(black) + light / GAINS * 3839), 4095).astype(np.uint16)


def ratios(code, values, kind="2i"):
    return code, kind, np.size(values), [n for value in np.ravel(values) for n in (round(value * 1000), 1000)]


def opcodes(code, *entries):
    data = struct.pack(">I", len(entries))
    for kind, flags, body in entries:
        data += struct.pack(">4I", kind, 0x01030000, flags, len(body)) + body
    return code, 7, len(data), data


def gain_map(grid, corner=(0, 0), pitch=1):
    grid = np.atleast_3d(grid)
    down, across, planes = grid.shape
    spacing = 1 / max(1, down - 1), 1 / max(1, across - 1)
    header = *corner, 48, 72, 0, planes, pitch, pitch, down, across, *spacing, 0, 0, planes
    return 9, 0, struct.pack(">4i6I4dI", *header) + grid.astype(">f4").tobytes()


@pytest.fixture
def develop(cli, tmp_path, write_dng):
    """The linear light that comes out of a DNG of these samples and further tags."""

    def run(samples, *tags, options=(), pattern="RGGB", **layout):
        samples = mosaic_of(samples, pattern) if pattern in PATTERNS else samples
        source = write_dng(tmp_path / "a.dng", samples, pattern, more=tags, **layout)
        run.result = cli("demosaic", source, "--linear", "--overwrite", *options)
        assert run.result.status == 0, run.result.err
        return pyvips.Image.new_from_buffer((tmp_path / "a_rgb.png").read_bytes(), "").numpy() / 65535

    return run


@pytest.mark.parametrize("repeat", [(1, 2), (2, 2), (4, 4), (3, 8)])
def test_the_black_pattern_and_the_levels_of_rows_and_columns_are_taken_off(develop, repeat):
    random = np.random.default_rng(0)
    pattern, rows, columns = (random.integers(0, 30, shape) for shape in (repeat, 48, 72))
    black = 240 + np.tile(pattern, (48, 72))[:48, :72] + rows[:, None] + columns
    tags = (
        (50713, "H", 2, repeat),
        ratios(50714, 240 + pattern, "2I"),
        ratios(50715, columns),
        ratios(50716, rows),
    )
    assert develop(sensed(0.05, black), *tags) == pytest.approx(0.05, rel=0.02)


def test_a_long_list_of_column_levels_is_read_whole(develop):
    columns = np.arange(1200) % 50
    light = develop(sensed(np.full((32, 1200, 3), 0.05), 256 + columns[None]), ratios(50715, columns))
    assert light == pytest.approx(0.05, rel=0.02)


@pytest.mark.parametrize("pattern", ["RGGB", "GBRG"])
def test_a_gain_map_for_each_site_flattens_the_field(develop, pattern):
    strengths = np.array([1.0, 0.5, 0.2])
    falloff = 1 + strengths * (COLUMNS / 72 + ROWS / 48 / 2)[..., None]
    maps = [
        gain_map(1 + strengths["RGB".index(colour)] * np.array([[0, 1], [0.5, 1.5]]), divmod(site, 2), 2)
        for site, colour in enumerate(pattern)
    ]
    light = develop(sensed(0.8 / falloff), opcodes(51009, *maps), pattern=pattern)
    assert light == pytest.approx(0.8, rel=0.01)


def test_shading_of_the_demosaiced_colours_is_applied_and_distortion_is_named(develop):
    squared = ((ROWS - 24) ** 2 + (COLUMNS - 36) ** 2) / (24**2 + 36**2)
    falloff = (1 + 0.5 * squared + 0.2 * squared**2)[..., None] * [1.1, 1.2, 1.3]
    vignette = 3, 0, struct.pack(">7d", 0.5, 0.2, 0, 0, 0, 0.5, 0.5)
    entries = vignette, gain_map([[[1.1, 1.2, 1.3]]]), (1, 0, bytes(68)), (5, 1, bytes(12))
    assert develop(sensed(0.3 / falloff), opcodes(51022, *entries)) == pytest.approx(0.3, rel=0.01)
    assert "not applied: lens distortion\n" in develop.result.err


@pytest.mark.parametrize("planes", [1, 3])
def test_distortion_is_undone_about_the_centre_of_the_whole_area(develop, planes):
    scales, centre = np.array([0.9, 0.92, 0.94])[:planes], (0.45, 0.55)
    factors = [factor for scale in scales for factor in (scale, -0.1, 0.02, 0, 0.02, -0.01)]
    warp = 1, 0, struct.pack(f">I{6 * planes + 2}d", planes, *factors, *centre)
    scene = (0.1 + COLUMNS / 150 + ROWS / 150)[..., None].repeat(3, 2)
    crop = (50719, "H", 2, (4, 2)), (50720, "H", 2, (66, 44))
    light = develop(sensed(scene), opcodes(51022, warp), ratios(50730, 0.001), *crop)
    farthest = np.hypot(0.55 * 72, 0.55 * 48)
    x, y = (COLUMNS[..., None] - 0.45 * 72) / farthest, (ROWS[..., None] - 0.55 * 48) / farthest
    squared = x**2 + y**2
    radial = scales - 0.1 * squared + 0.02 * squared**2
    across = radial * x + 0.02 * 2 * x * y - 0.01 * (squared + 2 * x**2)
    down = radial * y - 0.01 * 2 * x * y + 0.02 * (squared + 2 * y**2)
    expected = 0.1 + (0.45 * 72 + 0.55 * 48 + farthest * (across + down)) / 150
    assert np.abs(light - scene[2:46, 4:70]).max() > 0.04
    assert np.abs(light - expected[2:46, 4:70]).max() < 0.01
    assert "not applied" not in develop.result.err


@pytest.mark.parametrize("margin", [(0, 0), (2, 4), (3, 5)])
@pytest.mark.parametrize("orientation", [1, 6])
def test_the_default_crop_counts_from_the_active_area(develop, margin, orientation):
    top, left = margin
    scene = np.where((abs(ROWS - top - 20) < 12) & (abs(COLUMNS - left - 27) < 20), 0.2, 0.6)[..., None]
    samples = np.zeros((48, 72), np.uint16)
    samples[top:, left:] = mosaic_of(sensed(scene.repeat(3, 2))[top:, left:])
    tags = (50829, "I", 4, (top, left, 48, 72)), (50719, "H", 2, (6, 7)), ratios(50720, (42, 26), "2I")
    light = develop(samples[..., None].repeat(3, 2), *tags, orientation=orientation)
    light = np.rot90(light, orientation == 6)[..., 1]
    assert light.shape == (26, 42)
    assert ((light < 0.4) == np.pad(np.ones((24, 40), bool), 1)).all()


def test_the_tags_are_found_in_a_page_below_the_preview(cli, tmp_path, write_dng):
    with tifffile.TiffFile(write_dng(tmp_path / "flat.dng", mosaic_of(sensed(0.1)))) as flat:
        tags = [(t.code, t.dtype, t.count, t.value) for t in flat.pages.first.tags if t.code > 33000]
    with tifffile.TiffWriter(tmp_path / "a.dng") as tiff:
        preview = {"subifds": 1, "subfiletype": 1, "extratags": [*tags[2:], ratios(50730, 1)]}
        tiff.write(np.zeros((8, 8, 3), np.uint8), metadata=None, **preview)
        more = [*tags, (50719, "H", 2, (2, 2)), (50720, "H", 2, (60, 40))]
        tiff.write(mosaic_of(sensed(0.1)), photometric=32803, extratags=more, metadata=None)
    assert cli("demosaic", tmp_path / "a.dng").status == 0
    pixels = pyvips.Image.new_from_file(tmp_path / "a_rgb.png").numpy()
    assert pixels == pytest.approx(np.full((40, 60, 3), 124), abs=1)


@pytest.mark.parametrize(("baseline", "asked"), [(1, 0), (-0.5, 0), (0.5, 1), (2, -2)])
def test_the_baseline_exposure_adds_to_the_one_asked_for(develop, baseline, asked):
    light = develop(sensed(0.1), ratios(50730, baseline), options=("--exposure", asked))
    assert light == pytest.approx(0.1 * 2 ** (baseline + asked), rel=0.01)


def x_trans(colours):
    filters = np.tile(
        np.reshape(["RGB".index(colour) for colour in X_TRANS], (6, 6)), np.array(colours.shape[:2]) // 6
    )
    return {
        "samples": np.take_along_axis(colours, filters[..., None], 2)[..., 0],
        "pattern": X_TRANS,
        "side": 6,
    }


SENSORS = {
    "bayer": lambda colours: {"samples": colours[:47, :71]},
    "x-trans": x_trans,
    "linear": lambda colours: {"samples": colours, "pattern": ""},
}


@pytest.mark.parametrize("sensor", SENSORS)
@pytest.mark.parametrize(
    ("light", "stops", "expected"),
    [
        ((0.5, 0.1, 0.2), 0, (0.5, 0.1, 0.2)),
        ((1.8, 0.8, 0.3), -1, (0.9, 0.4, 0.15)),  # past white, but within what the sensor holds
        ((0.4, 0.9, 1.4), -1, (0.2, 0.45, 0.7)),
        (1.3, -1, 0.65),  # green has clipped
        (1.8, -2, 0.45),  # blue too
        (9.0, -2, 0.5),
        (9.0, 0, 1),
    ],
)
def test_every_sensor_keeps_its_hues_and_dimming_brings_highlights_back(
    develop, sensor, light, stops, expected
):
    layout = SENSORS[sensor](sensed(light))
    result = develop(layout.pop("samples"), ratios(50730, 0.5), **layout, options=("--exposure", stops - 0.5))
    assert result == pytest.approx(np.broadcast_to(expected, result.shape), abs=0.01)


def test_a_colour_that_is_merely_the_brightest_is_not_taken_for_clipped(develop):
    light = develop(sensed((1.6, 0.9, 1.2)), options=("--exposure", -2))
    assert light / light[..., 1:2] == pytest.approx(
        np.broadcast_to([16 / 9, 1, 12 / 9], light.shape), rel=0.01
    )


def test_a_large_x_trans_picture_keeps_an_edge(develop):
    scene = np.where(np.arange(516)[:, None] < 250, [0.5, 0.1, 0.2], [0.1, 0.4, 0.3]) * np.ones((516, 1, 1))
    light = develop(**x_trans(sensed(scene)))
    assert np.abs(light - scene)[:, np.r_[:246, 254:516]].max() < 0.01


def test_a_monochrome_sensor_is_developed_and_cropped(develop):
    light = develop(sensed(0.25)[..., 1], (50720, "H", 2, (60, 40)), pattern="")
    assert light == pytest.approx(np.full((40, 60, 3), 0.25), abs=0.01)


def test_a_cut_opcode_list_is_one_line(cli, tmp_path, write_dng):
    code, kind, _, data = opcodes(51009, gain_map(np.ones((2, 2))))
    source = write_dng(tmp_path / "a.dng", mosaic_of(sensed(0.1)), more=[(code, kind, 60, data[:60])])
    result = cli("demosaic", source)
    assert (result.status, result.err.count("\n"), "a.dng: has damaged DNG tags" in result.err) == (
        1,
        1,
        True,
    )


@settings(max_examples=300)
@given(st.lists(st.tuples(st.integers(0, 195), st.sampled_from([0, 1, 2, 127, 128, 255])), max_size=6))
def test_a_mutated_opcode_list_gives_usable_gains_or_an_error(capped, changes):
    vignette = 3, 0, struct.pack(">7d", 0.5, 0, 0, 0, 0, 0.5, 0.5)
    data = bytearray(opcodes(0, gain_map(np.ones((2, 2))), vignette)[3])
    for at, value in changes:
        data[at % len(data)] = value
    try:
        with capped(), np.errstate(all="raise", under="ignore"):
            gains, _ = lens_shading([b"", bytes(data), b""], Area((48, 72), ROWS[:, 0], COLUMNS[0]), 1)
    except (ValueError, LookupError, ArithmeticError, struct.error):
        return
    assert gains is None or (gains.shape == (48, 72, 1) and np.isfinite(gains).all())
