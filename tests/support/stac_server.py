"""A catalogue, its token service and its files on 127.0.0.1, which page as the recorded ones do and can misbehave."""

import datetime
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import urlsplit

from .stac_items import EARTH_SEARCH, FILES, recorded

DROP = "drop"  # half of the answer, and then the connection closes
PAGE = 2


class Request(NamedTuple):
    method: str
    path: str
    query: str
    body: dict
    range: str
    is_proxied: bool


class StacServer(ThreadingHTTPServer):
    """`trouble` may answer a request with a status or `DROP`. With `token_uses`, files need a token, which wears out."""

    daemon_threads, request_queue_size = True, 256

    def __init__(self, holdings, token_uses=0):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.holdings, self.token_uses = holdings, token_uses
        self.origin = f"http://127.0.0.1:{self.server_port}"
        self.address, self.files = f"{self.origin}/api/stac/v1", f"{self.origin}/files"
        self.requests, self.tokens, self.sent = [], {}, 0
        self.trouble = lambda request: None
        self.lock = threading.Lock()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """Clients hang up in mid-answer."""

    def answer(self, request):
        """The status, the body and the headers."""
        if request.path.startswith("/files/"):
            return self._file(request)
        if request.path.startswith("/api/sas/v1/token/") and self.token_uses:
            token = recorded("planetary-computer", "token")
            token["token"] = token["token"].replace("sig=REDACTED", f"sig=SECRET{len(self.tokens)}")
            later = datetime.datetime.now(datetime.timezone.utc) + datetime.timedelta(minutes=45)
            self.tokens[token["token"]] = self.token_uses
            return _json({**token, "msft:expiry": f"{later:%Y-%m-%dT%H:%M:%SZ}"})
        path = request.path.removeprefix("/api/stac/v1")
        if path == "":
            return _json(recorded(self.holdings.service, "root"))
        if path == "/search":
            return _json(self._page(request.body))
        collection = self.holdings.collections().get(path.removeprefix("/collections/"))
        return _json(collection) if collection else (404, b"", {})

    def _file(self, request):
        if self.token_uses:
            if not self.tokens.get(request.query):
                return 403 if request.query else 409, b"", {}
            self.tokens[request.query] -= 1
        file = self.holdings.folder / request.path.rpartition("/")[2]
        if not file.exists():
            return 404, b"", {}
        content = file.read_bytes()
        if not request.range:
            return 200, content, {"Accept-Ranges": "bytes"}
        first, last = map(int, re.findall("[0-9]+", request.range))
        part = content[first : last + 1]
        self.sent += len(part)
        return 206, part, {"Content-Range": f"bytes {first}-{first + len(part) - 1}/{len(content)}"}

    def _page(self, body):
        west, south, east, north = body["bbox"]
        first, last = body.get("datetime", "0/9").split("/")
        found = [
            item
            for item in self.holdings.items
            if item["collection"] in body["collections"]
            and first <= (item["properties"]["datetime"] or item["properties"]["start_datetime"]) <= last
            and item["bbox"][0] <= east
            and item["bbox"][1] <= north
            and item["bbox"][2] >= west
            and item["bbox"][3] >= south
        ]
        is_earth_search = self.holdings.service == EARTH_SEARCH
        cursor = "next" if is_earth_search else "token"
        start, page = int(body.get(cursor, 0)), recorded(self.holdings.service, "search-page-1")
        page["features"] = found[start : start + PAGE]
        link = {
            **page["links"][0],
            "href": f"{self.address}/search",
            "body": {**body, cursor: str(start + PAGE)},
        }
        # Earth Search ends on an empty page.
        page["links"] = [link] if (start if is_earth_search else start + PAGE) < len(found) else []
        return json.loads(json.dumps(page).replace(FILES, self.files))


def _json(content):
    return 200, json.dumps(content).encode(), {"Content-Type": "application/json"}


class _Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def do_GET(self):
        parts, sent = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(
            self.command,
            parts.path,
            parts.query,
            json.loads(sent or "{}"),
            self.headers.get("Range", ""),
            bool(parts.netloc),
        )
        self.server.requests.append(request)
        trouble = self.server.trouble(request)
        with self.server.lock:
            status, body, headers = (
                self.server.answer(request) if trouble in (None, DROP) else (trouble, b"", {})
            )
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(body)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.close_connection = trouble == DROP
        if self.command != "HEAD":
            self.wfile.write(body[: len(body) // 2] if trouble == DROP else body)

    do_HEAD = do_POST = do_GET

    def log_message(self, *_):
        pass
