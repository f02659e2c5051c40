"""Serves the page on loopback until it is stopped, and then deletes all that it held."""

import _thread
import logging
import os
import secrets
import signal
import socket
import tempfile
import warnings
from collections.abc import Callable
from contextlib import suppress

import waitress

from manikin.runtime.errors import ManikinError
from manikin.web.app import create_app
from manikin.web.guard import LOOPBACK, Guard
from manikin.web.uploads import MEGABYTE
from manikin.web.workspace import open_workspace

# Ctrl-C, `kill`, and closing the terminal on Unix and on Windows.
_ENDINGS = [s for s in signal.Signals if s.name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")]


def serve(
    port: int, megabytes: int, say: Callable[[str], None], launch: Callable[[str], object] | None
) -> None:
    # What libraries log and warn of can quote a file's name or its cells.
    logging.disable()
    warnings.simplefilter("ignore")
    listener = _listen(port)
    # Browsers send a cookie to every port of a host. This path keeps it from other programs.
    prefix = f"/{secrets.token_urlsafe(9)}"
    guard = Guard(listener.getsockname()[1], prefix, lambda link: say(f"To open it again: {link}"))
    for ending in _ENDINGS:
        signal.signal(ending, _stop)
    with suppress(KeyboardInterrupt), open_workspace(megabytes) as workspace:
        app = create_app(workspace, guard, close=_thread.interrupt_main)
        say(f"Manikin is at {guard.link}\nThe link works once. Press Ctrl-C here to end.")
        if launch:
            launch(guard.link)
        # Spooled requests and the commands' scratch files then go with the workspace.
        tempfile.tempdir = os.environ["TMPDIR"] = str(workspace.folder)
        waitress.serve(
            app,
            sockets=[listener],
            url_prefix=prefix,
            max_request_body_size=megabytes * MEGABYTE + 1,
        )
    say("Manikin has ended, and deleted its copies of your files.")


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server((LOOPBACK, port))
    except OSError:
        raise ManikinError(f"Port {port} is not free. Leave --port out, or name another.") from None


def _stop(*_: object) -> None:
    """A second Ctrl-C must not cut the deleting short."""
    for ending in _ENDINGS:
        signal.signal(ending, signal.SIG_IGN)
    raise KeyboardInterrupt
