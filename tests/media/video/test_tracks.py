"""Everything in a file that is not the pictures."""

from fractions import Fraction

import av
import pytest
from av.stream import Disposition

from picosr import InputError
from picosr.media.video import output_suffix


@pytest.fixture
def add_subtitles():
    def add(output, **tags):
        stream = output.add_mux_stream("subrip", time_base=Fraction(1, 1000))
        stream.metadata.update(tags)
        stream.disposition = Disposition.forced

        def write():
            for start, text in ((20, "One"), (120, "Två")):
                packet = av.Packet(text.encode())
                packet.stream, packet.time_base = stream, Fraction(1, 1000)
                packet.pts, packet.dts, packet.duration = start, start, 60
                output.mux(packet)

        return write

    return add


@pytest.fixture
def film(clip, add_audio, add_subtitles):
    def setup(output, video):
        output.metadata["title"] = "A film"
        video.metadata.update(title="Main", language="fra", BPS="1234")
        writes = [
            add_audio(output, "ac3", language="eng"),
            add_audio(output, "flac", 880, language="swe", title="Commentary"),
            add_subtitles(output, language="swe", title="Signs"),
        ]
        output.add_attachment("font.ttf", "font/ttf", b"glyphs")
        return lambda: [write() for write in writes]

    return clip("film.mkv", setup=setup)


def test_audio_subtitles_and_attachments_are_copied(film, convert, read, notes):
    before, after = read(film), read(result := convert(film, "out.mkv"))
    assert after.kinds == ["video", "audio", "audio", "subtitle", "attachment"]
    assert after.packets == before.packets
    assert [text for _, text in after.packets[3]] == [b"One", "Två".encode()]
    assert after.dispositions == before.dispositions
    assert [(tags.get("language"), tags.get("title")) for tags in after.stream_tags[:4]] == [
        ("fra", "Main"),
        ("eng", None),
        ("swe", "Commentary"),
        ("swe", "Signs"),
    ]
    assert after.tags["title"] == "A film"
    assert "BPS" not in after.stream_tags[0]
    with av.open(result) as container:
        assert (container.streams[4].name, container.streams[4].data) == ("font.ttf", b"glyphs")
    assert notes == []


@pytest.mark.parametrize(
    ("name", "named"),
    [
        ("out.mp4", r"subtitle track 3 \(subrip, swe, Signs\), attachment track 4 \(font.ttf\)"),
        ("out.webm", r"audio track 1 \(ac3, eng\), audio track 2 \(flac, swe, Commentary\)"),
        ("out.ts", r"audio track 2 \(flac"),
        ("out.y4m", r"audio track 1 \(ac3"),
    ],
)
def test_a_track_that_does_not_fit_is_refused_by_name_before_any_frame(film, convert, tmp_path, name, named):
    with pytest.raises(InputError, match=f"film.mkv: .* cannot hold {named}.*; write .mkv instead"):
        convert(film, name, progress=lambda *_: pytest.fail("the work started"))
    assert list(tmp_path.iterdir()) == [film]


def test_timed_metadata_is_reported_or_copied(clip, convert, read, notes):
    def setup(output, _):
        stream = output.add_data_stream("klv")
        packet = av.Packet(b"\x06\x0e\x2b\x34 position")
        packet.stream, packet.time_base, packet.pts, packet.dts = stream, Fraction(1, 25), 4, 4
        return lambda: output.mux(packet)

    source = clip("in.ts", setup=setup)
    assert read(convert(source, "out.ts")).packets[1][0][1] == b"\x06\x0e\x2b\x34 position"
    assert notes == []
    assert read(convert(source, "out.mp4")).kinds == ["video"]
    assert notes == ["timed metadata is left out: data track 1 (klv)"]


@pytest.mark.parametrize("source", ["in.mp4", "in.mkv"])
@pytest.mark.parametrize("target", ["out.mp4", "out.mkv"])
def test_chapters_are_kept(clip, convert, read, notes, source, target):
    unit = Fraction(1, 1000)
    chapters = [
        {"id": i + 1, "start": start, "end": end, "time_base": unit, "metadata": {"title": title}}
        for i, (start, end, title) in enumerate([(0, 80, "Début"), (80, 200, "Fin")])
    ]
    seen = read(convert(clip(source, setup=lambda output, _: output.set_chapters(chapters)), target))
    assert seen.chapters == [(0, 80 * unit, "Début"), (80 * unit, 200 * unit, "Fin")]
    assert notes == []


def test_a_phones_tags_and_a_cameras_timecode_are_kept(clip, convert, read, notes):
    def setup(output, video):
        output.metadata.update({"com.apple.quicktime.make": "Maker", "creation_time": "2020-01-02T03:04:05Z"})
        video.metadata["timecode"] = "01:02:03:04"

    seen = read(convert(clip("in.mov", setup=setup, muxer={"movflags": "use_metadata_tags"}), "out.mov"))
    assert seen.tags["com.apple.quicktime.make"] == "Maker"
    assert seen.tags["creation_time"].startswith("2020-01-02T03:04:05")
    assert seen.stream_tags[0]["timecode"] == "01:02:03:04"
    assert notes == []


@pytest.mark.parametrize("source", ["in.mp4", "in.mkv"])
@pytest.mark.parametrize("target", ["out.mp4", "out.mkv"])
def test_cover_art_is_copied_not_enlarged(clip, convert, read, flat, source, target):
    encoder = av.CodecContext.create("png", "w")
    encoder.width, encoder.height, encoder.pix_fmt = 32, 24, "rgb24"
    (packet,) = encoder.encode(flat(3)) + encoder.encode()

    def setup(output, _):
        if source == "in.mkv":
            output.add_attachment("cover.png", "image/png", bytes(packet))
            return None
        packet.stream = output.add_mux_stream("png", width=32, height=24)
        packet.stream.disposition = Disposition.attached_pic
        return lambda: output.mux(packet)

    seen = read(convert(clip(source, setup=setup), target))
    assert seen.dispositions[1] & Disposition.attached_pic
    assert [data for _, data in seen.packets[1]] == [bytes(packet)]
    assert seen.levels == pytest.approx(range(40, 90, 10), abs=1)


def test_every_video_track_is_enlarged(clip, convert, flat, planes):
    def setup(output, _):
        second = output.add_stream("ffv1", 25, width=16, height=16)
        return lambda: output.mux(
            [p for i in (9, 8) for p in second.encode(flat(i, (16, 16)))] + second.encode()
        )

    with av.open(convert(clip("in.mkv", setup=setup), "out.mkv", crf=0)) as result:
        assert [(s.width, s.height) for s in result.streams] == [(64, 48), (32, 32)]
        assert [planes(frame)[0][0, 0] for frame in result.decode(video=1)] == [130, 120]


def test_closed_captions_stay_with_their_frames(clip, convert, read, tmp_path):
    def caption(number):
        payload = b"\xb5\x00\x31GA94\x03\x41\xff\xfc" + bytes([65 + number, 66]) + b"\xff"
        return b"\0\0\0\1\x06\x04" + bytes([len(payload)]) + payload + b"\x80"

    with av.open(clip("plain.h264", 3)) as plain:
        units = [bytes(packet) for packet in plain.demux() if packet.size]
    cuts = [unit.rindex(b"\0\0\1") for unit in units]
    source = tmp_path / "captioned.h264"
    source.write_bytes(
        b"".join(u[:c] + caption(i) + u[c:] for i, (u, c) in enumerate(zip(units, cuts, strict=True)))
    )
    for codec in ("h264", "hevc"):
        seen = read(convert(source, f"{codec}.mp4", codec=codec))
        assert [bytes(frame.side_data["A53_CC"]) for frame in seen.frames] == [
            b"\xfcAB",
            b"\xfcBB",
            b"\xfcCB",
        ]
        assert seen.levels == pytest.approx([40, 50, 60], abs=1)


@pytest.mark.parametrize(
    ("name", "audio"),
    [("in.wmv", "wmav2"), ("in.m2ts", "pcm_bluray"), ("in.m2ts", "aac"), ("in.avi", "pcm_s16le")],
)
def test_audio_that_is_tied_to_its_container_stays_in_it(clip, convert, read, add_audio, name, audio):
    source = clip(name, setup=lambda output, _: add_audio(output, audio, bit_rate=64000))
    before, after = read(source), read(convert(source, "out" + output_suffix(source)))
    assert after.packets == before.packets
    assert after.levels == pytest.approx(before.levels, abs=1)


@pytest.fixture
def late_sound(clip, add_audio, tmp_path):
    """A broadcast whose sound begins after some seconds, at a frame a second, and then has more or not."""

    def make(before, after):
        def part(name, seconds):
            return clip(name, seconds, pts=range(0, 1000 * seconds, 1000)).read_bytes()

        sound = clip("sound.ts", setup=lambda output, _: add_audio(output, "ac3")).read_bytes()
        padding = (b"\x47\x1f\xff\x10" + bytes(184)) * after
        (tmp_path / "in.ts").write_bytes(part("silent.ts", before) + sound + padding + part("end.ts", 2))
        return tmp_path / "in.ts"

    return make


def test_sound_that_begins_late_is_kept(late_sound, convert, read):
    assert len(read(convert(late_sound(20, 0), "out.mkv")).packets[1]) == 7


@pytest.mark.parametrize(
    ("padding", "message"),
    [(0, "audio track 1 (ac3) has no sound in the first minute"), (3000, "a track that begins midway")],
)
def test_sound_that_begins_too_late_is_reported(late_sound, convert, notes, padding, message):
    convert(late_sound(100, padding), "out.mkv")
    assert any(note.startswith(message) for note in notes)
