import json

import pytest


def test_json_counts_any_size_and_type(cli):
    result = cli("energy", "-m", "bilinear", "-s", 2, "--size", "20x10", "--dtype", "int8", "--json")
    [row] = json.loads(result.out)
    # 100 samples after the first pass and 200 after the second, each a + w * (b - a).
    assert (row["model"], row["scale"], row["multiplications"], row["additions"]) == ("bilinear", 2, 300, 600)
    assert (row["lookups"], row["table_bytes"], row["receptive_field"]) == (0, 0, 3)
    assert row["picojoules"] == pytest.approx(300 * 0.2 + 600 * 0.03)
    assert row["picojoules_with_reads"] > row["picojoules"]


def test_the_table_lists_every_model_and_says_that_it_estimates(cli):
    result = cli("energy", "-s", 4)
    assert result.status == 0
    assert all(text in result.out for text in ("nearest", "lanczos", "5.76 M float32"))
    assert "estimates" in result.err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--size", "0x5"], "--size"),
        (["--size", "big"], "--size"),
        (["--dtype", "int4"], "int4"),
        (["-s9"], "scale"),
    ],
)
def test_a_wrong_call_gets_one_line(cli, options, message):
    result = cli("energy", *options)
    assert (result.status, result.out, result.err.count("\n")) == (2, "", 1)
    assert message in result.err


def counted(cli, *options):
    return {row["model"]: row for row in json.loads(cli("energy", "-s", 2, "--json", *options).out)}


@pytest.mark.parametrize(("dtype", "saving"), [("float32", 2.55), ("int8", 3.81)])
def test_adder_vdsr_has_the_paper_s_counts_and_saving(cli, dtype, saving):
    baseline, adder = counted(cli, "-m", "vdsr", "-m", "adder-vdsr", "--dtype", dtype).values()
    counts = [
        round(row[key] / 1e9, 1) for row in (baseline, adder) for key in ("multiplications", "additions")
    ]
    assert counts == [612.6, 612.6, 1.1, 1224.1]
    assert baseline["picojoules"] / adder["picojoules"] == pytest.approx(saving, abs=0.01)


@pytest.mark.parametrize(
    ("model", "published", "within"),
    [
        *[("vdsr", 2817.9, 0.005), ("adder-vdsr", 1105.6, 0.005)],
        *[("edsr", 42544.7, 0.03), ("adder-edsr", 16670.3, 0.03)],
        *[("carn", 1027, 0.03), ("carn-2of3", 404, 0.03), ("carn-1of2", 260, 0.03), ("carn-1of4", 66, 0.03)],
        *[("adder-carn", 402, 0.03), ("adder-carn-2of3", 160, 0.03), ("adder-carn-1of2", 102, 0.03)],
    ],
)
def test_architectures_in_float_cost_what_the_paper_says(cli, model, published, within):
    assert counted(cli, "-m", model, "--dtype", "float32")[model]["picojoules"] / 1e9 == pytest.approx(
        published, rel=within
    )


def test_the_narrowest_adder_carn_differs_by_the_multiplications_of_its_first_and_last_layer(cli):
    row = counted(cli, "-m", "adder-carn-1of4", "--dtype", "float32")["adder-carn-1of4"]
    assert round((row["picojoules"] - row["multiplications"] * (3.7 - 0.9)) / 1e9) == 26
