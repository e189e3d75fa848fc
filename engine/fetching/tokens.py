"""Planetary Computer's anonymous tokens, which open its files for 45 minutes or so."""

from __future__ import annotations

import datetime
import threading
import time
from typing import NamedTuple
from urllib.parse import quote, urljoin, urlsplit

from ...common.errors import InputError
from ..imagery.product import utc_time
from .web import Web, host_of, origin_of

_AZURE = ".blob.core.windows.net"
_EARLY_SECONDS = 60  # as Microsoft's own client renews them
_MIN_SECONDS = 30  # between renewals, in case this computer's clock is wrong


class _Token(NamedTuple):
    query: str  # empty where the catalogue gives none
    renewal: float  # on the monotonic clock


class Tokens:
    """A token is asked of the catalogue's own server, for one store, and is sent to that store alone.

    A store is a container in Azure, or a server on the catalogue's host that has refused a file without a token.
    """

    def __init__(self, web: Web, catalogue: str) -> None:
        self._web, self._catalogue = web, catalogue
        self._tokens: dict[tuple[object, str], _Token] = {}
        self._guarded: set[object] = set()  # those servers' origins
        self._lock = threading.Lock()

    def signed(self, href: str, collection: str) -> str:
        store = self._store(href, collection)
        if not store:
            return href
        with self._lock:
            if store not in self._tokens or time.monotonic() > self._tokens[store].renewal:
                self._tokens[store] = self._ask(store[1])
            query = self._tokens[store].query
        return f"{href}?{query}" if query else href

    def renew(self, href: str, collection: str, refused: str) -> bool:
        """After the address `refused` failed for this file: whether there is now another to try."""
        if host_of(href) == host_of(self._catalogue):
            self._guarded.add(origin_of(href))
        store = self._store(href, collection)
        with self._lock:
            if store in self._tokens and refused == f"{href}?{self._tokens[store].query}":
                del self._tokens[store]
        return self.signed(href, collection) != href

    def _store(self, href: str, collection: str) -> tuple[object, str] | None:
        """Its origin, and its name at the token service."""
        parts, host, origin = urlsplit(href), host_of(href), origin_of(href)
        if parts.query:  # signed already
            return None
        if parts.scheme == "https" and host.endswith(_AZURE):
            container = parts.path.lstrip("/").partition("/")[0]
            return origin, f"{quote(host.removesuffix(_AZURE))}/{quote(container)}"
        return (origin, collection) if origin in self._guarded else None

    def _ask(self, name: str) -> _Token:
        url = urljoin(self._catalogue, f"/api/sas/v1/token/{name}")
        response = self._web.request("Asking for a token", "GET", url)
        if not response.ok:
            return _Token("", float("inf"))
        try:
            answer = response.json()
            expiry = utc_time(answer["msft:expiry"]).replace(tzinfo=datetime.timezone.utc).timestamp()
            seconds = max(expiry - time.time() - _EARLY_SECONDS, _MIN_SECONDS)
            return _Token(answer["token"].strip(), time.monotonic() + seconds)
        except (ValueError, LookupError, TypeError, AttributeError):
            raise InputError(f"{host_of(url)} gave a token that cannot be read. Try again later.") from None
