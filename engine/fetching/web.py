"""Web requests through the user's proxy, and patience with servers that falter."""

from __future__ import annotations

import secrets
import threading
import time
from collections.abc import Callable
from typing import Any, TypeVar
from urllib.parse import urlsplit

import requests

from ...common.errors import Cancelled, InputError
from ...common.fetch_inputs import Proxy
from ..runtime import feedback
from ..runtime.job import close_with_job

Result = TypeVar("Result")

TIMEOUT_SECONDS = 60  # of silence
BUSY = (429, 503)
# Our own choices. The waits double, and add up to about a minute.
_ATTEMPTS, _FIRST_WAIT, _MAX_WAIT = 8, 0.5, 120.0
_ATTEMPTS_WHEN_OFFLINE = 3  # while no server has answered yet
_POLL_SECONDS = 0.05
_HOW_TO_CONNECT = "Check the connection, and the proxy in Settings → Options → Network."


class Setback(Exception):
    """A failure that may pass."""

    def __init__(self, cause: str, status: int = 0, wait: float = 0.0) -> None:
        super().__init__(cause)
        self.status, self.wait = status, wait


def origin_of(url: str) -> tuple[str, str, int] | None:
    """The scheme, host and port. None for anything but a web address."""
    try:
        parts = urlsplit(url)
        port = parts.port or {"http": 80, "https": 443}[parts.scheme]
    except (ValueError, KeyError):
        return None
    is_web = url.startswith(("http://", "https://")) and url.isprintable()
    return (parts.scheme, parts.hostname, port) if is_web and parts.hostname else None


def host_of(url: str) -> str:
    """All of an address that a message may show: the rest can hold a token."""
    return urlsplit(url).hostname or ""


class Web:
    def __init__(self, proxy: Proxy) -> None:
        self._proxy = proxy
        self._session = requests.Session()
        close_with_job(self._session.close)
        self._is_online = False
        self._is_stopped = threading.Event()

    def proxy_for(self, url: str) -> str:
        """Empty for none. The system's is named too, since GDAL does not look in Windows's settings."""
        if url.startswith(tuple(self._proxy.direct)):
            return ""
        if self._proxy.address and not url.startswith(tuple(self._proxy.by_system)):
            return self._proxy.address
        return requests.utils.select_proxy(url, requests.utils.get_environ_proxies(url)) or ""

    def once(self, method: str, url: str, **options: Any) -> requests.Response:
        """Raises a `Setback` where another try may help."""
        proxies = dict.fromkeys(["http", "https", "all"], self.proxy_for(url))
        try:
            response = self._session.request(method, url, proxies=proxies, timeout=TIMEOUT_SECONDS, **options)
        except requests.RequestException as error:  # its text has the whole address
            raise Setback(f"{host_of(url)} could not be reached ({type(error).__name__})") from None
        self._is_online = True
        if response.status_code in BUSY or response.status_code >= 500:
            asked = response.headers.get("Retry-After", "")
            response.close()
            raise Setback(answer_of(response), response.status_code, float(asked) if asked.isdecimal() else 0)
        # urllib3 1 takes half an answer for whole.
        if not options.get("stream") and response.raw.length_remaining:
            raise Setback(f"the answer from {host_of(url)} broke off")
        return response

    def request(self, what: str, method: str, url: str, **options: Any) -> requests.Response:
        return self.patiently(what, lambda: self.once(method, url, **options))

    def patiently(self, what: str, attempt: Callable[[], Result], remedy: str = "") -> Result:
        """Repeats an attempt after each `Setback`. `what` names it in the message after the last."""
        number = 0
        while True:
            self.check_wanted()
            try:
                return attempt()
            except Setback as setback:
                number += 1
                if number >= (_ATTEMPTS if self._is_online else _ATTEMPTS_WHEN_OFFLINE):
                    advice = (
                        "Try again later, or choose another SERVICE." if setback.status else _HOW_TO_CONNECT
                    )
                    raise InputError(
                        f"{what} failed {number} times: {setback}. {advice} {remedy}".strip()
                    ) from None
                spread = secrets.SystemRandom().uniform(0.5, 1.5)  # or all would come back at once
                self._pause(min(max(setback.wait, _FIRST_WAIT * 2 ** (number - 1) * spread), _MAX_WAIT))

    def stop(self) -> None:
        """After a failure, the other requests need not go on."""
        self._is_stopped.set()

    def check_wanted(self) -> None:
        feedback.check_cancelled()
        if self._is_stopped.is_set():
            raise Cancelled

    def _pause(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            time.sleep(min(left, _POLL_SECONDS))
            self.check_wanted()


def answer_of(response: requests.Response) -> str:
    return f"{host_of(response.url)} answered with HTTP status {response.status_code}"
