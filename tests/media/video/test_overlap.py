import threading

import pytest

from picosr.media.video.overlap import overlap
from picosr.media.video.track import Picture


def pictures(count):
    return (Picture(0, [], number, 1) for number in range(count))


def test_reading_two_enlargements_and_writing_run_at_once():
    together = threading.Barrier(4, timeout=30)  # broken unless all four are under way at one moment

    def read():
        yield from pictures(3)
        together.wait()

    def enlarge(picture):
        if picture.pts:
            together.wait()
        return picture

    assert overlap(read(), enlarge, lambda picture: picture.pts or together.wait(), 2, lambda _: None) == 3


def test_reading_stays_a_few_pictures_ahead_of_writing():
    written, leads = [], []

    def read():
        for picture in pictures(200):
            leads.append(picture.pts - len(written) // 2)
            yield from (picture, "packet")

    overlap(read(), lambda picture: picture, written.append, 2, lambda _: None)
    assert written == [item for picture in pictures(200) for item in (picture, "packet")]
    assert max(leads) <= 5


def test_nothing_is_written_after_a_failure_and_no_thread_stays():
    written = []

    def enlarge(picture):
        if picture.pts == 3:
            raise MemoryError
        return picture

    with pytest.raises(MemoryError):
        overlap(pictures(50), enlarge, written.append, 2, lambda _: None)
    assert written == list(pictures(3))
    assert not [t for t in threading.enumerate() if t.name.startswith(("picosr-frame", "picosr-write"))]
