"""`picosr web`."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from picosr.cli.console import say


def web(
    port: Annotated[
        int, typer.Option("--port", metavar="N", min=0, max=65535, help="The port, or 0 for any free one.")
    ] = 8000,
    build: Annotated[
        Path | None,
        typer.Option("--build", metavar="FOLDER", help="Build the npm package in that folder instead."),
    ] = None,
) -> None:
    """Serve, to this machine alone, a page that enlarges pictures, video and the camera in the browser."""
    from picosr.web.build import build_package
    from picosr.web.server import ADDRESS, page_server, site_files

    if build is not None:
        say(f"wrote {build_package(build)}")
        return
    with page_server(site_files(), port) as server, suppress(KeyboardInterrupt):
        print(f"http://{ADDRESS}:{server.server_port}/", flush=True)
        say("Open that address in a browser. Ctrl-C stops the server.")
        server.serve_forever()
