"""What the player decides, with no VapourSynth."""

import pytest

from picosr import UsageError, load_model
from picosr.pipeline.request import Request
from picosr.player.options import read_options, write_options
from picosr.player.pace import Governor, ladder
from picosr.player.screen import fitted_size

FRAME = 1 / 25


@pytest.mark.parametrize(
    ("stored", "shown", "expected"),
    [
        ((1280, 720), (1280, 720), (1920, 1080)),
        ((640, 480), (640, 480), (1440, 1080)),
        ((720, 576), (1024, 576), (1920, 1080)),
        ((1440, 1080), (1920, 1080), (1920, 1080)),
        ((1920, 800), (1920, 800), (1920, 800)),
        ((1880, 1040), (1880, 1040), (1880, 1040)),
        ((3840, 2160), (3840, 2160), (3840, 2160)),
    ],
)
def test_frames_grow_only_as_far_as_the_screen_needs(stored, shown, expected):
    assert fitted_size(stored, shown, (1920, 1080), (2, 2)) == expected


def test_each_ladder_ends_at_fast_and_keeps_the_source():
    assert [rung.model for rung in ladder(Request(model="best"))] == ["best", "balanced", "fast"]
    assert [rung.model for rung in ladder(Request(model="drawing"))] == ["drawing", "drawing-fast", "fast"]
    assert [rung.model for rung in ladder(Request())] == [None, "fast"]
    assert ladder(Request(model=load_model("best", 2), denoise=0.5))[1] == Request(model="fast", denoise=0.5)
    assert ladder(Request(model="clean"))[1] == Request(model="fast", source_kind="compressed")


def rungs(loads, seconds):
    """The rung of each frame, where `loads` are the shares of two cores that the rungs take."""
    governor, used = Governor(len(loads) - 1, 2), []
    for _ in range(round(seconds / FRAME)):
        used.append(governor.rung)
        governor.record(governor.rung, loads[governor.rung] * 2 * FRAME, FRAME)
    return used


def test_it_steps_down_while_frames_are_still_on_time():
    assert rungs([0.95, 0.4, 0], 60)[25:] == [1] * (1500 - 25)
    assert rungs([0.75, 0.3, 0], 60) == [0] * 1500
    assert rungs([9, 3, 0], 1)[:7] == [0, 0, 0, 1, 1, 1, 2]


def test_a_stall_now_and_then_changes_nothing():
    governor = Governor(2, 2)
    for n in range(500):
        governor.record(0, 5 if n % 25 == 0 else FRAME, FRAME)
    assert governor.rung == 0


def test_it_tries_a_slower_model_ever_more_rarely():
    used = rungs([1.5, 0.1], 700)
    tries = [n * FRAME for n in range(1, len(used)) if used[n] < used[n - 1]]
    assert tries == pytest.approx([20, 60, 140, 300, 620], abs=2)


def test_options_survive_being_text():
    text = write_options({"model": "a,b=%c d.safetensors", "fit": "640x360", "denoise": 0.25, "deblur": None})
    assert read_options(text, {"scale": "2"}) == Request(
        model="a,b=%c d.safetensors", fit=(640, 360), denoise=0.25
    )
    for wrong in "modle=fast", "fit=wide", "fast", "fit=640":
        with pytest.raises(UsageError):
            read_options(wrong, {})
