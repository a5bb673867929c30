"""Everything in a file that is not the pictures."""

import io
import re
from fractions import Fraction

import av
import numpy as np
import pytest
from av.stream import Disposition

from picosr import InputError, upscale_file
from picosr.media.video import output_suffix


@pytest.fixture
def add_subtitles():
    def add(output, cues=((20, "One"), (120, "Två")), **tags):
        stream = output.add_mux_stream("subrip", time_base=Fraction(1, 1000))
        stream.metadata.update(tags)
        stream.disposition = Disposition.forced

        def write():
            for start, text in cues:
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
        ("out.ts", r"subtitle track 3 \(subrip, swe, Signs\)"),
        ("out.y4m", r"audio track 1 \(ac3"),
    ],
)
def test_a_track_that_cannot_be_converted_is_refused_by_name_before_any_frame(
    film, convert, tmp_path, name, named
):
    with pytest.raises(InputError, match=f"film.mkv: .* cannot hold {named}.*; write .mkv instead"):
        convert(film, name, progress=lambda *_: pytest.fail("the work started"))
    assert list(tmp_path.iterdir()) == [film]


def cues(path):
    with av.open(path) as container:
        packets = [packet for packet in container.demux(subtitles=0) if packet.size]
        found = [(p.pts * p.time_base, p.duration * p.time_base, p.decode()) for p in packets]
    return [
        (start, length, parts[0].dialogue.decode())
        for start, length, parts in found
        if parts and parts[0].dialogue
    ]


@pytest.mark.parametrize("names", [("a.mp4", "b.mkv"), ("a.webm", "b.mp4"), ("a.3gp", "b.webm")])
def test_subtitles_are_converted_there_and_back(film, convert, read, notes, names):
    first = convert(film, names[0])
    for result in first, convert(first, names[1], scale=1):
        assert (
            cues(result)
            == cues(film)
            == [(Fraction(n, 1000), Fraction(6, 100), t) for n, t in ((20, "One"), (120, "Två"))]
        )
        assert read(result).stream_tags[3]["language"] == "swe"
    assert any(note.startswith("subtitle track 3 (subrip, swe, Signs) is converted to") for note in notes)
    assert any("cannot hold attachment track 4 (font.ttf), so that is left out" in note for note in notes)


def test_cues_that_overlap_are_joined_in_mp4_and_text_stays_text_in_webvtt(clip, convert, add_subtitles):
    source = clip("in.mkv", setup=lambda output, _: add_subtitles(output, [(20, "a < b"), (60, "c, & d")]))
    parts = [(1000 * start, 1000 * length, text) for start, length, text in cues(convert(source))]
    assert parts == [(20, 40, "a < b"), (60, 20, "a < b\nc, & d"), (80, 40, "c, & d")]
    assert cues(convert(source, "out.webm")) == cues(source)


def sound(path):
    """The first channel at 48 kHz, from time zero, and the number of channels."""
    with av.open(path) as container:
        frames, resampler = list(container.decode(audio=0)), av.AudioResampler("fltp", rate=48000)
        samples = [part.to_ndarray()[0] for frame in (*frames, None) for part in resampler.resample(frame)]
        return np.concatenate([np.zeros(round(max(0, frames[0].time) * 48000)), *samples]), frames[
            0
        ].layout.nb_channels


@pytest.fixture
def beeping(clip):
    """A second of video, whose sound has a tone of 440 Hz from 0.4 s to 0.7 s."""

    def make(name, codec, rate=48000, layout="stereo"):
        def setup(output, _):
            stream = output.add_stream(codec, rate, layout=layout, bit_rate=0 if "pcm" in codec else 128000)
            time = np.arange(rate) / rate
            wave = (np.sin(2 * np.pi * 440 * time) * (abs(time - 0.55) < 0.15) / 2).astype(np.float32)

            def write():
                for start in range(0, rate, rate // 25):
                    part = np.tile(
                        wave[start : start + rate // 25], (stream.codec_context.layout.nb_channels, 1)
                    )
                    frame = av.AudioFrame.from_ndarray(part, "fltp", layout)
                    frame.sample_rate, frame.pts, frame.time_base = rate, start, Fraction(1, rate)
                    output.mux(stream.encode(frame))
                output.mux(stream.encode())

            return write

        return clip(name, 25, setup=setup, options={"preset": "ultrafast"})

    return make


@pytest.mark.parametrize(
    ("source", "codec", "rate", "layout", "target", "result"),
    [
        ("in.wmv", "wmav2", 44100, "stereo", "out.mp4", "aac"),
        ("in.avi", "pcm_u8", 11025, "mono", "out.mp4", "flac"),
        ("in.mov", "pcm_s24le", 48000, "stereo", "out.mp4", "flac"),
        ("in.m2ts", "pcm_bluray", 48000, "stereo", "out.mkv", "flac"),
        ("in.m2ts", "pcm_bluray", 48000, "stereo", "out.mov", "pcm_s16le"),
        ("in.mp4", "aac", 44100, "stereo", "out.webm", "opus"),
        ("in.mkv", "ac3", 48000, "5.1(side)", "out.webm", "opus"),
        ("in.mkv", "flac", 96000, "5.1(side)", "out.ts", "aac"),
        ("in.mkv", "libopus", 48000, "stereo", "out.3gp", "aac"),
        ("in.avi", "pcm_mulaw", 8000, "mono", "out.flv", "aac"),
        ("in.avi", "adpcm_ms", 48000, "mono", "out.avi", "mp3"),
        ("in.mkv", "alac", 32000, "stereo", "out.flv", "aac"),
        ("in.mkv", "libopus", 48000, "stereo", "out.avi", "mp3"),
        ("in.mkv", "libopus", 48000, "stereo", "out.wmv", "wmav2"),
    ],
)
def test_sound_that_does_not_fit_is_converted_in_step(
    beeping, convert, read, notes, source, codec, rate, layout, target, result
):
    source = beeping(source, codec, rate, layout)
    (before, channels), (after, kept) = sound(source), sound(out := convert(source, target))
    assert f"is converted to {result}," in notes[0]
    assert kept == channels
    assert np.fft.rfftfreq(48000, 1 / 48000)[np.abs(np.fft.rfft(after, 48000)).argmax()] == 440
    starts = [
        np.argmax(wave > 0.2) / 48000 - read(path).times[0] for wave, path in ((before, source), (after, out))
    ]
    assert starts[1] == pytest.approx(
        starts[0], abs=0.005 if target[4:] not in ("avi", "wmv", "flv") else 0.05
    )
    if result in ("flac", "pcm_s16le"):
        np.testing.assert_array_equal(np.trim_zeros(after), np.trim_zeros(before))


def test_sound_that_changes_its_channels_midway_is_converted(beeping, convert, tmp_path):
    parts = [beeping("in.ts", "ac3", layout=layout).read_bytes() for layout in ("stereo", "5.1(side)")]
    (tmp_path / "joined.ts").write_bytes(b"".join(parts))
    wave, _ = sound(convert(tmp_path / "joined.ts", "out.webm"))
    loud = np.flatnonzero(wave > 0.1) / 48000
    assert (loud[0], loud[loud > 1][0]) == pytest.approx((0.4, 1.42), abs=0.05)


@pytest.mark.parametrize("name", ["out.mp4", "out.mkv"])
def test_strip_leaves_out_tags_and_place_but_keeps_the_look(clip, read, add_audio, tmp_path, name):
    def setup(output, video):
        output.metadata.update(
            location="+48.8577+002.2950/", title="Secret", creation_time="2020-01-02T03:04:05Z"
        )
        output.set_chapters(
            [{"id": 1, "start": 0, "end": 1, "time_base": Fraction(1, 5), "metadata": {"title": "Secret"}}]
        )
        video.metadata.update(title="Secret", handler_name="Secret")
        video.set_display_rotation(90)
        return add_audio(output, language="swe", title="Secret")

    source = clip(setup=setup, colorspace=1)
    upscale_file(source, kept := tmp_path / f"kept{name}", model="bicubic")
    upscale_file(source, tmp_path / name, model="bicubic", strip=True)
    seen = read(tmp_path / name)
    assert "location" in map(str.lower, read(kept).tags)
    assert not {"location", "creation_time"} & set(map(str.lower, seen.tags))
    assert b"Secret" not in (tmp_path / name).read_bytes()
    assert (seen.frames[0].rotation, seen.colour[1], seen.stream_tags[1]["language"]) == (90, 1, "swe")


@pytest.mark.parametrize(
    ("cue", "is_log"),
    [
        ("F/2.8, SS 320, ISO 100, GPS (2.2945, 48.8584, 19)", True),
        ('<font size="28">[latitude: 48.858] [longitude: 2.294]</font>', True),
        ("N 48°51'30\" E 2°17'40\"", True),
        ("$GPRMC,123519,A,4807.038,N,01131.000,E", True),
        ("2021-06-05 12:00:07", True),
        ("Meet me at 10:30, later. It's 30° out, and the fare is $3.50.", False),
    ],
)
def test_strip_leaves_out_a_flight_log_but_not_speech(clip, convert, read, notes, add_subtitles, cue, is_log):
    source = clip("in.mkv", setup=lambda output, _: add_subtitles(output, [(0, "Hello"), (120, cue)]))
    for path in source, convert(source, "in.mp4", scale=1):
        seen = read(convert(path, "out" + path.suffix, strip=True))
        assert seen.kinds == ["video"] + ["subtitle"] * (not is_log)
    assert any("camera's log" in note for note in notes) == is_log


def test_strip_cannot_vouch_for_a_pipes_subtitles(film, convert, read):
    assert "subtitle" not in read(convert(io.BytesIO(film.read_bytes()), "out.mkv", strip=True)).kinds


@pytest.mark.parametrize("name", ["out.mov", "out.mp4", "out.mkv", "out.ts"])
def test_sound_with_no_decoder_is_left_out_beside_other_sound(clip, convert, read, add_audio, notes, name):
    def setup(output, _):
        writes = [add_audio(output), add_audio(output, "pcm_alaw")]
        return lambda: [write() for write in writes]

    source = clip("in.mov", setup=setup)
    source.write_bytes(source.read_bytes().replace(b"alaw", b"apac"))
    seen = read(convert(source, name))
    assert (seen.kinds, len(seen.frames)) == (["video", "audio"], 5)
    assert re.fullmatch(
        r"audio track 2 \(\w+\) is left out, as FFmpeg can neither decode nor copy it", *notes
    )


@pytest.mark.parametrize("empty", [0, 1])
@pytest.mark.parametrize("name", ["out.mp4", "out.y4m"])
def test_an_empty_video_track_is_left_out(convert, read, flat, notes, tmp_path, empty, name):
    with av.open(tmp_path / "in.mkv", "w") as output:
        used = [output.add_stream("mpeg4", 25, width=32, height=24) for _ in range(2)][1 - empty]
        output.mux([packet for i in range(3) for packet in used.encode(flat(i))] + used.encode())
    seen = read(convert(tmp_path / "in.mkv", name))
    assert (seen.kinds, len(seen.frames)) == (["video"], 3)
    assert notes[0] == f"video track {empty} (mpeg4) has no frames, and is left out"


@pytest.fixture
def grouped_amr(clip):
    """A second of AMR with ten frames to a packet, which the muxers of MP4 and 3GP do not take."""
    block = b"\x3c" + np.random.default_rng(0).bytes(31)

    def setup(output, _):
        with av.open(io.BytesIO(b"#!AMR\n" + block)) as bare:
            stream = output.add_stream_from_template(bare.streams[0], opaque=True)

        def write():
            for start in range(0, 50, 10):
                packet = av.Packet(block * 10)
                packet.stream, packet.time_base = stream, Fraction(1, 50)
                packet.pts, packet.dts, packet.duration = start, start, 10
                output.mux(packet)

        return write

    return clip("in.nut", setup=setup)


def test_sound_whose_packets_the_muxer_refuses_is_converted(grouped_amr, convert):
    wave, _ = sound(convert(grouped_amr, "out.3gp"))
    assert np.ptp(np.flatnonzero(wave > wave.max() / 20)) / 48000 == pytest.approx(1, abs=0.1)


def test_a_muxers_refusal_is_not_blamed_on_the_folder(grouped_amr, convert):
    with pytest.raises(InputError, match=r"out\.3gp: 3gp refuses a track; try \.mkv"):
        convert(io.BytesIO(grouped_amr.read_bytes()), "out.3gp")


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
        assert [(s.codec_context.width, s.codec_context.height) for s in result.streams] == [
            (64, 48),
            (32, 32),
        ]
        assert [planes(frame)[0][0, 0] for frame in result.decode(video=1)] == [130, 120]


def test_a_second_view_becomes_a_track_of_its_own(clip, convert, flat, notes, monkeypatch):
    # No encoder here writes MV-HEVC. A plain stream is made to claim view 1, so its view 0 is the other eye.
    monkeypatch.setattr("picosr.media.video.demux.view_id", lambda frame: 1)
    source = clip(frames=[flat(i, (32, 32)) for i in range(3)], codec="libx265")
    with av.open(convert(source)) as result:
        assert [(s.frames, bool(s.disposition & Disposition.default)) for s in result.streams] == [
            (3, True),
            (3, False),
        ]
    convert(source, "out.y4m")
    assert [note.split("other eye, ")[1] for note in notes if "second view" in note] == [
        "becomes a video track of its own",
        "is left out",
    ]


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


@pytest.mark.parametrize(("seconds", "padding"), [(20, 0), (100, 0), (100, 3000)])
def test_sound_that_begins_late_is_kept(late_sound, convert, read, seconds, padding):
    seen = read(convert(late_sound(seconds, padding), "out.mkv"))
    assert (len(seen.frames), len(seen.packets[1])) == (seconds + 7, 7)
    assert seen.packets[1][0][0] == pytest.approx(seen.times[seconds], abs=0.05)


def test_sound_that_begins_late_in_a_pipe_is_reported(late_sound, convert, notes):
    convert(io.BytesIO(late_sound(100, 3000).read_bytes()), "out.mkv")
    assert any(note.startswith("a track that begins midway") for note in notes)


def test_a_tag_that_is_not_utf8_keeps_its_bytes(clip, convert):
    source = clip("in.mkv", setup=lambda output, _: output.metadata.update(title="CafX"))
    source.write_bytes(source.read_bytes().replace(b"CafX", b"Caf\xe9"))
    assert b"Caf\xe9" in convert(source, "out.mkv").read_bytes()
