"""The real server: where it listens, and what is left when it ends."""

import signal
import socket
from urllib.parse import urlsplit
from urllib.request import HTTPCookieProcessor, ProxyHandler, Request, build_opener
from uuid import UUID

import pytest

from manikin.runtime.errors import ManikinError
from manikin.web.server import _listen


def upload(server):
    link, browser = server.link(), build_opener(ProxyHandler({}), HTTPCookieProcessor())
    home = browser.open(link).url
    origin = {"Origin": f"http://{urlsplit(link).netloc}"}
    address = f"{home}uploads/{UUID(int=1)}/data?name=real.csv"
    # Large enough for the server to spool it.
    browser.open(Request(address, b"name\n" + b"Ada Example\n" * 80_000, origin, method="PUT"))
    return list(server.temporary.rglob("real.csv"))


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_uploads_are_deleted_when_it_ends(start_server, tmp_path, ending):
    server = start_server(tmp_path)
    assert upload(server)
    (folder,) = tmp_path.iterdir()
    assert folder.stat().st_mode & 0o777 == 0o700
    server.process.send_signal(ending)
    status, printed = server.finish()
    assert status == 0 and "real.csv" not in printed
    assert not list(tmp_path.iterdir())


def test_what_a_killed_page_left_goes_at_the_next_start(start_server, tmp_path):
    killed = start_server(tmp_path)
    (left,) = upload(killed)
    start_server(tmp_path).link()
    assert left.exists()
    killed.process.kill()
    killed.finish()
    start_server(tmp_path).link()
    assert not left.exists()


def test_it_listens_on_loopback_and_says_when_the_port_is_taken():
    with _listen(0) as listener:
        host, port = listener.getsockname()
        assert (host, listener.family) == ("127.0.0.1", socket.AF_INET)
        with pytest.raises(ManikinError, match="not free"):
            _listen(port)
