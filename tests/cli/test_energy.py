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
