import runpy
from pathlib import Path

import pytest

timing = runpy.run_path(str(Path(__file__).parents[1] / "benchmarks/timing.py"))


def test_a_missed_aim_is_printed_and_only_a_passed_guard_fails(capsys):
    ratio, judge = timing["Ratio"], timing["judge"]
    judge([ratio("missed", 1.5, 1, 2), ratio("unguarded", 9, None, None)])
    assert "| missed | 1.50 | 1 | 2 |" in capsys.readouterr().out
    with pytest.raises(SystemExit, match=r"guard: slower$"):
        judge([ratio("missed", 1.5, 1, 2), ratio("slower", 2.1, 1, 2)])
