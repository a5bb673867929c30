"""Film in NTSC frames comes out as film, and true video keeps every frame."""

import io
from fractions import Fraction

import av
import numpy as np
import pytest

from picosr.media.video.pulldown import RESTORED

FIELD = Fraction(1001, 60000)
WIDTH, HEIGHT = 256, 32


def picture(place):
    """An edge, whose place tells which picture it is, beside lines that deinterlacing would lose."""
    luma = np.where(np.arange(WIDTH) < 4 * (place + 1), 200, np.full((HEIGHT, 1), 40))
    luma[1::2, -16:] = 120 + 2 * place
    return luma


def film(places):
    return [place for number, place in enumerate(places) for _ in range(2 + number % 2)]


def woven(fields, first=1):
    """The luma of each frame, from the edge's place in each field. PyAV flags the bottom one as first."""
    frames = [picture(place) for place in fields[: len(fields) // 2 * 2 : 2]]
    for frame, place in zip(frames, fields[1::2], strict=True):
        frame[1 - first :: 2] = picture(place)[1 - first :: 2]
    return frames


@pytest.fixture
def disc(tmp_path, frame_of):
    def make(lumas, name="in.mkv", flagged=True, lengths=None, codec="libx264", options=None):
        options = options or {"qp": "1", "preset": "ultrafast", "g": "15", "x264-params": f"bff={flagged:d}"}
        unit = FIELD if lengths else 2 * FIELD
        with av.open(tmp_path / name, "w") as output:
            stream = output.add_stream(
                codec, 1 / (2 * FIELD), options, width=WIDTH, height=HEIGHT, time_base=unit
            )
            for luma, time in zip(lumas, np.cumsum([0, *(lengths or [1] * len(lumas))]), strict=False):
                frame = frame_of([luma, 128, 128])
                frame.pts, frame.time_base = int(time), unit
                output.mux(stream.encode(frame))
            output.mux(stream.encode())
        return tmp_path / name

    return make


@pytest.fixture
def shown(convert, read, planes):
    """Each frame's place, the frames' times in fields, and whether each is that whole picture."""

    def run(source, name="out.mkv", error=4):
        seen = read(convert(source, name, scale=1, **({} if name.endswith("y4m") else {"crf": 0})))
        lumas = [planes(frame)[0].astype(int) for frame in seen.frames]
        edges = [(luma[4:-4, :-16] > 120).sum(1) / 4 - 1 for luma in lumas]
        assert max(map(np.ptp, edges)) < 0.6, "a frame is combed"
        places = [round(edge.mean()) for edge in edges]
        whole = [np.abs(luma - picture(p)).max() < error for luma, p in zip(lumas, places, strict=True)]
        return places, np.array([float((time - seen.times[0]) / FIELD) for time in seen.times]), whole

    return run


@pytest.mark.parametrize(
    ("name", "first", "flagged", "target"),
    [
        ("in.mkv", 0, True, "out.mkv"),
        ("in.ts", 1, True, "out.mp4"),
        ("in.mp4", 0, False, "out.y4m"),
        ("in.avi", 1, True, "out.avi"),
    ],
)
def test_hard_pulldown_gives_each_picture_once(disc, shown, notes, name, first, flagged, target):
    places, times, whole = shown(disc(woven(film(range(24)), first), name, flagged), target)
    assert (places, all(whole)) == (list(range(24)), True)
    assert times == pytest.approx(2.5 * np.arange(24), abs=0.07)
    assert RESTORED in notes
    assert not any("deinterlaced" in note for note in notes)


@pytest.mark.parametrize("skipped", range(1, 5))
def test_film_may_start_anywhere_in_its_cycle(disc, shown, skipped):
    places, _, whole = shown(disc(woven(film(range(24)))[skipped:]))
    assert places == list(range((1, 2, 2, 3)[skipped - 1], 24))
    assert all(whole[1:])


def test_coding_noise_does_not_hide_the_repeats(disc, shown):
    grain = np.random.default_rng(0).normal(0, 3, (30, HEIGHT, WIDTH))
    options = {"flags": "+ilme+ildct", "qmin": "8", "bf": "2"}
    source = disc(woven(film(range(24))) + grain, "in.vob", codec="mpeg2video", options=options)
    assert shown(source)[0] == list(range(24))


@pytest.mark.parametrize("kind", ["ts", "y4m"])
def test_film_is_found_in_a_pipe(disc, shown, y4m, kind):
    lumas, grey = woven(film(range(24))), np.full((HEIGHT // 2, WIDTH // 2), 128, np.uint8)
    frames = [[luma.astype(np.uint8), grey, grey] for luma in lumas]
    data = disc(lumas, "in.ts").read_bytes() if kind == "ts" else y4m("W256 H32 F30000:1001 Ib", frames)
    places, times, _ = shown(io.BytesIO(data), "out.y4m")
    assert (places, times[-1]) == (list(range(24)), 2.5 * 23)


@pytest.mark.parametrize("target", ["out.mkv", "out.y4m"])
@pytest.mark.parametrize("lengths", [[3, 2], [2, 3]])
def test_soft_pulldown_comes_at_an_even_pace(disc, shown, lengths, target):
    places, times, whole = shown(disc(list(map(picture, range(24))), "in.ts", False, lengths * 12), target)
    assert (places, all(whole)) == (list(range(24)), True)
    assert times == pytest.approx(2.5 * np.arange(24), abs=0.07)


@pytest.mark.parametrize("fields", [range(56), [*range(14), *[14] * 30, *range(15, 27)]])
def test_true_video_is_deinterlaced_and_keeps_every_frame(disc, shown, notes, fields):
    places, times, _ = shown(disc(woven(fields)))
    assert places == list(fields[::2])
    assert times == pytest.approx(2 * np.arange(28), abs=0.07)
    assert notes == ["interlaced frames are deinterlaced"]


def test_held_drawings_and_still_scenes_keep_the_rate_of_film(disc, shown):
    drawn = [0] * 16 + [place for place in range(1, 29) for _ in range(2)]
    places, times, whole = shown(disc(woven(film([*drawn, *range(29, 53)]))))
    assert (places[-80:], all(whole)) == ([*drawn[16:], *range(29, 53)], True)
    assert len(places) == pytest.approx(96, abs=1)
    assert np.diff(times[-80:]) == pytest.approx(2.5, abs=0.07)


@pytest.mark.parametrize("cut", range(5))
def test_edits_and_video_within_film_lose_nothing_and_stay_in_step(disc, shown, cut):
    fields = film(range(16))[: 40 - 2 * cut] + film(range(16, 36))[2:] + list(range(36, 56))
    source = disc(woven(fields))
    places, times, _ = shown(source)
    assert places[-10:] == list(range(36, 56, 2))
    assert {place for place in fields[:-20] if fields.count(place) > 1} <= set(places)
    assert len(places) - len(set(places)) <= 1
    assert max(abs(time - fields.index(p)) for p, time in zip(places, times, strict=True)) < 2.6
    assert shown(source, "out.y4m")[1][-1] == pytest.approx(times[-1], abs=2.6)


def test_captions_outlive_the_frames_that_are_dropped(disc, convert, read, tmp_path):
    def caption(number):
        payload = b"\xb5\x00\x31GA94\x03\x42\xff\xfc" + bytes([65 + number, 66]) + b"\xfd\x43\x44\xff"
        return b"\0\0\0\1\x06\x04" + bytes([len(payload)]) + payload + b"\x80"

    with av.open(disc(woven(film(range(24))), "plain.h264")) as plain:
        units = [bytes(packet) for packet in plain.demux() if packet.size]
    cuts = [unit.rindex(b"\0\0\1") for unit in units]
    (tmp_path / "in.h264").write_bytes(
        b"".join(u[:c] + caption(i) + u[c:] for i, (u, c) in enumerate(zip(units, cuts, strict=True)))
    )
    frames = read(convert(tmp_path / "in.h264")).frames
    triples = np.frombuffer(b"".join(bytes(frame.side_data["A53_CC"]) for frame in frames), np.uint8)
    assert len(frames) == 24
    assert [first for kind, first, _ in triples.reshape(-1, 3) if kind == 0xFC] == list(range(65, 95))


@pytest.mark.parametrize("lengths", [[2] * 7 + [3] + [2] * 22, [2] * 14 + [3] * 16])
def test_progressive_video_with_late_frames_is_not_film(disc, convert, read, notes, lengths):
    """A screen recording of a slow fade, some of whose frames come half a period late."""
    source = disc([np.full((HEIGHT, WIDTH), 100 + n) for n in range(30)], "in.mkv", False, lengths)
    seen = read(convert(source, "out.mkv", crf=0))
    assert (seen.levels, seen.times, notes) == (list(range(100, 130)), read(source).times, [])
