"""Reading, enlarging and writing at once, in order and in bounded memory."""

from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from picosr.media.video.track import Picture

_MOST_PACKETS = 256


def overlap(
    items: Iterable[Any],
    enlarge: Callable[[Picture], Picture | Callable[[], Picture]],
    write: Callable[[Any], None],
    workers: int,
    report: Callable[[int], None],
) -> int:
    """Read `items` here, enlarge the pictures among them on `workers` threads, and write in order on another.

    Reading stays on this thread so that Ctrl-C ends a read that waits on a pipe. `report` is called here
    too, with the number of pictures written, which is also returned. `enlarge` may leave a wait to the
    writer, by returning a function that gives the picture.
    """
    pool, writer = ThreadPoolExecutor(workers, "picosr-frame"), ThreadPoolExecutor(1, "picosr-write")
    pending: deque[Future[bool]] = deque()
    read = written = 0

    def write_after(previous: Future[bool] | None, item: Any) -> bool:
        if previous:
            previous.result()  # nothing is written after a failure
        is_picture = isinstance(item, Future)
        made = item.result() if is_picture else item
        write(made() if is_picture and callable(made) else made)
        return is_picture

    def retire() -> None:
        nonlocal written
        if pending.popleft().result():
            written += 1
            report(written)

    try:
        for item in items:
            if isinstance(item, Picture):
                read, item = read + 1, pool.submit(enlarge, item)
            pending.append(writer.submit(write_after, pending[-1] if pending else None, item))
            while pending and (
                read - written > workers + 2 or len(pending) > _MOST_PACKETS or pending[0].done()
            ):
                retire()
        while pending:
            retire()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        writer.shutdown(cancel_futures=True)
        pool.shutdown()
    return written
