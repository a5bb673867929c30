"""The server of `picosr web`. The tests in `page/` drive its page."""

from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

import picosr
from picosr.web.server import page_server


def get(site, path):
    connection = HTTPConnection(urlsplit(site).netloc)
    connection.request("GET", path)
    response = connection.getresponse()
    return response.status, response.headers, response.read()


def test_the_server_gives_its_own_files_and_no_others(site):
    status, headers, content = get(site, "/dist/picosr.wasm?fresh")
    assert (status, headers["Content-Type"], content[:4]) == (200, "application/wasm", b"\0asm")
    for path in "/../pyproject.toml", "/page/../package.json", "/%2e%2e/LICENSE", "/page/", "/port/port.c":
        assert get(site, path)[0] == 404


def test_a_worker_may_reach_only_the_server(site):
    assert get(site, "/page/worker.js")[1]["Content-Security-Policy"].startswith("default-src 'self';")


@pytest.mark.parametrize("library", ["client-zip", "gifenc", "mediabunny"])
def test_each_library_comes_with_its_licence(site, library):
    path = f"vendor/{library}.LICENSE.txt"
    assert path.encode() in get(site, "/")[2]
    assert b"copyright" in get(site, f"/{path}")[2].lower()


def test_the_server_is_on_loopback_and_names_a_port_in_use():
    with page_server({}, 0) as first:
        assert first.socket.getsockname()[0] == "127.0.0.1"
        with pytest.raises(picosr.UsageError, match=f"port {first.server_port}: .*choose another"):
            page_server({}, first.server_port)
