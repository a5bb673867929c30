import gc
import io
import subprocess
import sys

import av
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from picosr import InputError, UsageError, upscale_file
from picosr.media.video import is_video, is_whole, output_suffix


@pytest.fixture
def noisy(clip, frame_of):
    def make(name, **options):
        frames = np.random.default_rng(4).integers(0, 256, (12, 3, 32, 32), np.uint8)
        return clip(name, [frame_of(frame, "yuv444p") for frame in frames], **options)

    return make


@pytest.mark.parametrize("kept", [0.02, 0.5, 0.9])
@pytest.mark.parametrize("name", ["in.mp4", "fast.mp4", "in.mkv", "in.avi", "in.flv"])
def test_a_truncated_file_is_refused_and_leaves_nothing(noisy, convert, tmp_path, name, kept):
    source = noisy(name, muxer={"movflags": "faststart"} if name == "fast.mp4" else None)
    source.write_bytes(source.read_bytes()[: int(source.stat().st_size * kept)])
    with pytest.raises(InputError, match=f"{name}: .*cut short"):
        convert(source)
    assert list(tmp_path.iterdir()) == [source]


def test_a_file_cut_between_two_frames_is_refused(noisy, convert):
    source = noisy("in.mp4", muxer={"movflags": "faststart"})
    with av.open(source) as container:
        cut = [packet.pos for packet in container.demux()][8]
    source.write_bytes(source.read_bytes()[:cut])
    with pytest.raises(InputError, match="cut short"):
        convert(source)


@pytest.mark.parametrize("piped", [False, True])
@pytest.mark.parametrize(
    ("name", "codec"),
    [
        ("in.avi", "mpeg4"),
        ("in.wmv", "wmv2"),
        ("in.flv", "flv"),
        ("in.ogv", "libvpx"),
        ("in.ivf", "libvpx"),
        ("in.mkv", "ffv1"),
    ],
)
def test_a_cut_between_frames_is_never_silent(clip, convert, frame_of, notes, name, codec, piped):
    noise = np.random.default_rng(0).integers(0, 256, (30, 32, 32), np.uint8)
    source = clip(name, [frame_of([n, n[::2, ::2], n[::2, ::2]]) for n in noise], codec=codec, gop_size=5)
    with av.open(source) as container:
        cut = [packet.pos for packet in container.demux()][15]
    complaints = []
    for data in source.read_bytes(), source.read_bytes()[:cut]:
        source.write_bytes(data)
        try:
            convert(io.BytesIO(data) if piped else source, io.BytesIO())
        except InputError as error:
            notes.append(str(error))
        complaints.append(any("cut short" in note for note in notes))
    assert complaints == [False, True]


@pytest.mark.parametrize("piped", [False, True])
@pytest.mark.parametrize("name", ["in.ts", "in.m2ts"])
def test_a_transport_stream_that_ends_within_a_packet_is_told(clip, convert, notes, name, piped):
    source = clip(name)
    for more, told in (b"", False), (source.read_bytes()[:100], True):
        source.write_bytes(source.read_bytes() + more)
        convert(io.BytesIO(source.read_bytes()) if piped else source, io.BytesIO())
        assert any("ends within a packet" in note for note in notes) == told


WORDS = [
    "W",
    "H",
    "F",
    "A",
    "I",
    "C",
    "X",
    "420",
    "444",
    "mono",
    "p16",
    "alpha",
    ":",
    "-",
    " ",
    " ",
    "\n",
    "FRAME",
]


@settings(max_examples=200)
@given(
    st.lists(st.sampled_from([*WORDS, "0", "1", "4", "16384", "9" * 20]), max_size=8), st.binary(max_size=30)
)
def test_a_mangled_y4m_stream_is_read_or_refused_within_bounds(capped, tmp_path, words, data):
    source = tmp_path / "in.y4m"
    source.write_bytes(f"YUV4MPEG2 W2 H2 {''.join(words)}\nFRAME\n".encode() + data)
    try:
        with capped():
            outcome = upscale_file(
                source, tmp_path / "out.y4m", 2, "nearest", 1, overwrite=True, max_pixels=10**7
            )
    except InputError as error:
        assert str(error).startswith(f"{source}: ")  # noqa: PT017
    else:
        assert outcome.frames >= 1


@pytest.mark.parametrize("name", ["in.mkv", "in.mp4", "in.ts", "in.avi", "in.wmv"])
def test_a_mangled_file_is_read_or_refused_within_bounds(clip, add_audio, capped, tmp_path, name):
    source = clip(name, setup=lambda output, _: add_audio(output, "ac3"), sample_aspect_ratio=2)
    whole, random, refused = np.frombuffer(source.read_bytes(), np.uint8), np.random.default_rng(0), 0
    for _ in range(40):
        data = whole.copy()
        data[random.integers(-900, 900, 6)] = random.choice([0, 1, 127, 255], 6)
        source.write_bytes(data)
        try:
            with capped():
                upscale_file(source, tmp_path / "out.mkv", 1, "nearest", 1, overwrite=True, max_pixels=10**6)
        except InputError:
            refused += 1
    assert 0 < refused < 40


def test_damage_in_the_middle_keeps_the_old_result(noisy, convert, tmp_path):
    source, old = noisy("in.mp4"), tmp_path / "out.mp4"
    data = bytearray(source.read_bytes())
    data[len(data) // 2 : len(data) // 2 + 6000] = bytes(6000)
    source.write_bytes(data)
    old.write_bytes(b"old")
    with pytest.raises(InputError, match=r"damaged near 0\.\d s"):
        convert(source, overwrite=True)
    assert old.read_bytes() == b"old"
    assert len(list(tmp_path.iterdir())) == 2


def test_a_broadcast_recording_may_start_and_end_anywhere(noisy, convert, read):
    source = noisy("in.ts", options={"qp": "0", "g": "4", "sc_threshold": "0"})
    data = source.read_bytes()
    source.write_bytes(data[len(data) // 188 // 6 * 188 : -1500])
    assert len(read(convert(source)).frames) == 8


def test_audio_alone_is_refused(convert, add_audio, tmp_path):
    with av.open(tmp_path / "song.mp4", "w") as output:
        add_audio(output)()
    with pytest.raises(InputError, match=r"song\.mp4: has no video track"):
        convert(tmp_path / "song.mp4")


@pytest.mark.parametrize("name", ["list.mp4", "list.m3u8", "list.ffconcat"])
@pytest.mark.parametrize(
    "text",
    [
        "ffconcat version 1.0\nfile other.ts\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nother.ts\n#EXT-X-ENDLIST\n",
    ],
)
def test_a_playlist_opens_no_other_file(clip, convert, tmp_path, name, text):
    clip("other.ts")
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match="not a known kind of video"):
        convert(tmp_path / name)


@pytest.mark.parametrize("name", ["concat:a|b.mp4", "12:30 [é] 映画 %d.MP4"])
def test_a_name_is_only_a_name(clip, convert, read, monkeypatch, tmp_path, name):
    monkeypatch.chdir(tmp_path)
    source = clip().rename(name)
    assert len(read(convert(source, source.with_stem(source.stem + "_x2"))).frames) == 5


def test_nothing_is_overwritten_unasked_and_the_input_never(clip, convert, read):
    source = clip()
    convert(source)
    with pytest.raises(InputError, match="already exists"):
        convert(source)
    with pytest.raises(InputError, match="is the input"):
        convert(source, source, overwrite=True)
    assert read(convert(source, scale=3, overwrite=True)).size == (96, 72)


def test_an_interrupt_leaves_nothing(clip, convert, tmp_path):
    def interrupt(done, total):
        raise KeyboardInterrupt

    source = clip(frames=20)
    with pytest.raises(KeyboardInterrupt):
        convert(source, progress=interrupt)
    assert list(tmp_path.iterdir()) == [source]


@pytest.mark.parametrize(("name", "crf"), [("out.mp4", 0), ("out.y4m", None)])
def test_a_failed_write_is_one_line_and_leaves_nothing(noisy, convert, tmp_path, name, crf):
    resource = pytest.importorskip("resource")
    source, limits = noisy("in.mp4"), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (8000, limits[1]))
    try:
        with pytest.raises(
            InputError, match=rf"{name}: cannot be written \(File too large\); name another place"
        ):
            convert(source, name, crf=crf)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert list(tmp_path.iterdir()) == [source]


def test_frames_are_freed_as_they_go(clip, convert):
    source, alive = clip(frames=60), []

    def count(done, total):
        if done == 50:
            alive.append(sum(type(thing) is av.VideoFrame for thing in gc.get_objects()))

    gc.collect()
    gc.disable()  # a frame in a reference cycle would hold megabytes until the next collection
    try:
        convert(source, progress=count)
    finally:
        gc.enable()
    assert 0 < alive[0] < 20


def test_without_pyav_files_name_the_extra_and_y4m_works(clip, convert, monkeypatch):
    source = clip()
    monkeypatch.setitem(sys.modules, "av", None)
    with pytest.raises(UsageError, match=r'pip install "\.\[video\]"'):
        convert(source)
    assert (
        convert(io.BytesIO(b"YUV4MPEG2 W1 H1 Cmono\nFRAME\nx"), io.BytesIO()).getvalue().endswith(b"\nxxxx")
    )


def test_the_package_loads_without_pyav():
    code = "import sys, picosr.media.video; sys.exit('av' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(
    ("name", "codec", "suffix"),
    [
        *(
            (f"in{suffix}", "libx264", suffix)
            for suffix in (".mp4", ".mov", ".mkv", ".avi", ".flv", ".wmv", ".ts", ".m2ts")
        ),
        ("in.webm", "libvpx-vp9", ".webm"),
        ("in.vob", "mpeg2video", ".mkv"),
        ("in.m2v", "mpeg2video", ".mkv"),
        ("in.h264", "libx264", ".mkv"),
        ("in.hevc", "libx265", ".mkv"),
        ("in.nut", "ffv1", ".mkv"),
    ],
)
@pytest.mark.parametrize("other", ["clip.MOD", "clip.jpg", "clip"])
def test_a_video_is_known_by_its_content(clip, cli, read, tmp_path, name, codec, suffix, other):
    clip(name, codec=codec).rename(tmp_path / other)
    assert cli("upscale", tmp_path, "-m", "bicubic").status == 0
    assert len(read(tmp_path / f"clip_x2{suffix}").frames) == 5


def test_music_and_pictures_in_a_films_boxes_are_not_taken_for_video(add_audio, tmp_path):
    for name in "song.m4a", "song.mka", "song.wma", "song.ogg":
        with av.open(tmp_path / name, "w") as output:
            add_audio(output, {"wma": "wmav2", "ogg": "flac"}.get(name[5:], "aac"), bit_rate=64000)()
    (tmp_path / "photo").write_bytes(b"\0\0\0\x18ftypheic" + bytes(40))
    (tmp_path / "letters").write_bytes(b"G" * 2000)
    assert [path for path in tmp_path.iterdir() if is_video(path)] == []


def test_a_private_video_gives_a_private_result(clip, convert):
    (source := clip()).chmod(0o600)
    assert [convert(source, name).stat().st_mode & 0o077 for name in ("a.mp4", "a.y4m", "a.gif")] == [0] * 3


def test_videos_are_told_by_their_names(clip, tmp_path):
    (tmp_path / "code.ts").write_text("export const x = 1;\n")
    clip("broadcast.ts")
    names = ["a.MP4", "a.y4m", "a.vob", "broadcast.ts", "code.ts", "a.gif", "a.m3u8", "mp4"]
    assert [name for name in names if is_video(tmp_path / name)] == names[:4]
    assert [output_suffix(tmp_path / name) for name in names[:3]] == [".MP4", ".y4m", ".mkv"]


def test_a_stream_that_only_gets_a_note_for_its_early_end_is_not_whole(noisy):
    path = noisy("in.ts")
    assert is_whole(path)
    path.write_bytes(path.read_bytes()[:-100])
    assert not is_whole(path)
