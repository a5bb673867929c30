"""Serving the page on the loopback address. A request reaches only the files that are listed beforehand."""

from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import PurePosixPath

from picosr.errors import UsageError
from picosr.web.build import SITE, Files, distribution

ADDRESS = "127.0.0.1"

# Windows keeps the types that `mimetypes` reads in its registry, where that of scripts is often wrong.
_TYPES = {
    ".html": "text/html; charset=utf-8",
    ".css": "text/css",
    ".js": "text/javascript",
    ".txt": "text/plain; charset=utf-8",
    ".json": "application/json",
    ".wasm": "application/wasm",
}
# A worker has the policy that came with its script, and not that of the page.
_WORKER_POLICY = "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'"


def site_files() -> Files:
    """The page with its libraries, the package and its `dist` folder, by their paths in a URL."""
    sources = [SITE / "index.html", *SITE.glob("page/*.*"), *SITE.glob("vendor/*.*"), *SITE.glob("src/*.js")]
    files: Files = {f"/{path.relative_to(SITE).as_posix()}": path.read_bytes for path in sources}
    return files | {f"/dist/{name}": content for name, content in distribution().items()}


def page_server(files: Files, port: int) -> ThreadingHTTPServer:
    """A server that listens, and answers once it is told to serve. Port 0 is any free one."""

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self) -> None:
            self._send_headers()

        def do_GET(self) -> None:
            with suppress(ConnectionError):  # Cancelling ends a worker that may be fetching a model.
                self.wfile.write(self._send_headers())

        def _send_headers(self) -> bytes:
            path = self.path.partition("?")[0]
            path = "/index.html" if path == "/" else path
            if path not in files:
                self.send_error(HTTPStatus.NOT_FOUND)
                return b""
            content = files[path]()
            self.send_response(HTTPStatus.OK)
            self.send_header(
                "Content-Type", _TYPES.get(PurePosixPath(path).suffix, "application/octet-stream")
            )
            self.send_header("Content-Length", str(len(content)))
            self.send_header("Cache-Control", "no-cache")
            self.send_header("X-Content-Type-Options", "nosniff")
            if path.endswith(".js"):
                self.send_header("Content-Security-Policy", _WORKER_POLICY)
            self.end_headers()
            return content

        def log_message(self, format: str, *args: object) -> None:
            pass

    try:
        return ThreadingHTTPServer((ADDRESS, port), Handler)
    except OSError as error:
        raise UsageError(f"port {port}: {error.strerror}; choose another, or 0 for any free one") from None
