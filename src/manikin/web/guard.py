"""Admits only the browser that opened the link, and only from the page itself."""

import secrets
import threading
from collections.abc import Callable

from flask import redirect, request
from werkzeug import Response

LOOPBACK = "127.0.0.1"
_COOKIE = "manikin"
_CLOSED = "default-src 'none'; form-action 'none'; base-uri 'none'; frame-ancestors 'none'"
REPORT_POLICY = f"{_CLOSED}; style-src 'unsafe-inline'; img-src data:"
_HEADERS = {
    "Content-Security-Policy": (
        f"{_CLOSED}; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    """Each link works once, since browsers remember it. `announce` is then given the next."""

    def __init__(self, port: int, prefix: str, announce: Callable[[str], None]) -> None:
        self._hosts = (f"{LOOPBACK}:{port}", f"localhost:{port}")
        self._home, self._announce = f"{prefix}/", announce
        self._token, self._session = secrets.token_urlsafe(), secrets.token_urlsafe()
        self._lock = threading.Lock()

    @property
    def link(self) -> str:
        return f"http://{self._hosts[0]}{self._home}?token={self._token}"

    def check(self) -> Response | None:
        """The answer to a request that is not to reach the page."""
        host = request.headers.get("Host")
        if host not in self._hosts:
            return _refusal("This page answers only at the address that Manikin printed.")
        own = f"http://{host}"
        # Browsers leave Origin out only where they merely read.
        if request.headers.get("Origin", own if request.method == "GET" else None) != own:
            return _refusal("This request did not come from Manikin's page.")
        is_known = _same(request.cookies.get(_COOKIE, ""), self._session)
        if "token" in request.args and (self._spend(request.args["token"]) or is_known):
            response = redirect(self._home)
            response.set_cookie(
                _COOKIE, self._session, path=self._home, httponly=True, samesite="Strict"
            )
            return response
        if not is_known:
            return _refusal("Each link works once. Open the newest one in Manikin's terminal.")
        return None

    def _spend(self, token: str) -> bool:
        with self._lock:
            if not _same(token, self._token):
                return False
            self._token = secrets.token_urlsafe()
            self._announce(self.link)
            return True


def protect(response: Response) -> Response:
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)
    response.headers["Cache-Control"] = "no-store"  # or reports would outlive the page on disk
    return response


def _same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(), secret.encode())


def _refusal(reason: str) -> Response:
    return Response(reason, 403, mimetype="text/plain")
