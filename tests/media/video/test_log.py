"""FFmpeg's log is switched on and off for each packet, while another thread may be writing to it."""

import subprocess
import sys

SCRIPT = r"""
import contextlib, threading, time, av
from picosr.media.video.log import captured_log

def complain():
    decoder = av.CodecContext.create("h264", "r")
    while not done.is_set():
        with contextlib.suppress(av.FFmpegError):
            decoder.decode(av.Packet(b"\0\0\1\x65no picture" * 20))

done, thread = threading.Event(), threading.Thread(target=complain)
thread.start()
for _ in range(100):
    with captured_log(av.logging.WARNING):
        time.sleep(0.001)
    time.sleep(0.001)
done.set()
"""


def test_another_thread_may_log_while_a_capture_ends():
    done = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, check=False)
    assert (done.returncode, done.stderr) == (0, b"")
