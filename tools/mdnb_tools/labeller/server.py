"""Serve a reading on loopback, to its own page and to no other."""

import io
import json
import re
import threading
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.resources import files
from typing import Any

from mdnb.core.errors import MdnbError
from mdnb.io.files import digest
from mdnb_tools.labeller.first import FirstReading
from mdnb_tools.labeller.second import SecondReading
from mdnb_tools.labeller.steps import OutdatedError
from mdnb_tools.upright import Upright

_SIDE = 2400
_MAX_BODY_BYTES = 2**14
_PAGE = {
    "/": ("index.html", "text/html; charset=utf-8"),
    "/page.js": ("page.js", "text/javascript; charset=utf-8"),
    "/page.css": ("page.css", "text/css; charset=utf-8"),
}
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Server(ThreadingHTTPServer):
    def __init__(self, reading: FirstReading | SecondReading, port: int) -> None:
        try:
            super().__init__(("127.0.0.1", port), _Handler)
        except OSError as error:
            raise MdnbError(f"Cannot use port {port}: {error.strerror}. Change --port.") from error
        self.reading, self.lock = reading, threading.Lock()
        self.address = f"http://127.0.0.1:{self.server_port}/"
        # A tab that was opened on another folder or reading may outlive it, on this same port.
        self.subject = digest(str(reading.folder.root.resolve()), type(reading).__name__)
        self.done: set[str] = set()  # the ids of steps, so that one sent twice is made once


class _Handler(BaseHTTPRequestHandler):
    server: Server

    def log_message(self, *_: Any, **__: Any) -> None:
        pass

    def _send(self, status: int, kind: str, body: bytes) -> None:
        try:
            self.send_response(status)
            for name, text in (_HEADERS | {"Content-Type": kind}).items():
                self.send_header(name, text)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)
        except ConnectionError:  # the page has moved on
            pass

    def _send_json(self, content: object, status: int = HTTPStatus.OK) -> None:
        self._send(status, "application/json", json.dumps(content).encode())

    def _is_own_page(self) -> bool:
        """Another site can reach loopback through the browser, or through its own DNS name."""
        host, origin = self.headers.get("Host", ""), self.headers.get("Origin")
        if not re.fullmatch(r"(127\.0\.0\.1|localhost)(:\d+)?", host):  # a tunnel changes the port
            return False
        return origin == f"http://{host}" or (origin is None and self.command == "GET")

    def _get(self) -> None:
        folder = self.server.reading.folder
        photo = re.fullmatch(r"/photo/(\d{1,9})\?\w+", self.path)
        if self.path in _PAGE:
            name, kind = _PAGE[self.path]
            self._send(HTTPStatus.OK, kind, (files(__package__) / "page" / name).read_bytes())
        elif self.path == "/subject":
            self._send_json(self.server.subject)
        elif photo and int(photo[1]) < len(folder.photos):
            content = io.BytesIO()
            picture = Upright.of(folder.root / folder.photos[int(photo[1])]).picture(_SIDE)
            picture.save(content, "JPEG", quality=92)
            self._send(HTTPStatus.OK, "image/jpeg", content.getvalue())
        else:
            self._send_json({"error": "There is no such page."}, HTTPStatus.NOT_FOUND)

    def _body(self) -> dict[str, Any]:
        try:
            length = int(self.headers.get("Content-Length", ""))
            body = json.loads(self.rfile.read(length)) if 0 < length < _MAX_BODY_BYTES else None
        except (ValueError, RecursionError):
            body = None
        if not isinstance(body, dict):
            raise MdnbError("A request must be a small JSON object.")
        return body

    def _post(self) -> None:
        server, step = self.server, self._body()
        if step.get("subject") != server.subject:
            raise MdnbError("mdnb label now serves other photos or another reading. Reload.")
        with server.lock:
            if self.path == "/view" and step.get("move") in (-1, 0, 1):
                self._send_json(server.reading.view(str(step.get("item") or ""), int(step["move"])))
            elif self.path == "/finish":
                self._send_json({"reading": "finished", "progress": "Finished"})
                server.shutdown()
            elif (action := server.reading.actions.get(self.path[1:])) and "id" in step:
                if str(step["id"]) not in server.done:
                    action(step)
                    server.done.add(str(step["id"]))
                self._send_json({})
            else:
                self._send_json({"error": "There is no such step."}, HTTPStatus.NOT_FOUND)

    def do_GET(self) -> None:
        try:
            if not self._is_own_page():
                self._send_json({"error": f"Open {self.server.address}"}, HTTPStatus.FORBIDDEN)
            elif self.command == "GET":
                self._get()
            else:
                self._post()
        except OutdatedError as error:
            self._send_json({"error": str(error)}, HTTPStatus.CONFLICT)
        except MdnbError as error:
            self._send_json({"error": str(error)}, HTTPStatus.BAD_REQUEST)
        except OSError as error:
            cause = f"Cannot use {error.filename}: {error.strerror}."
            self._send_json({"error": cause}, HTTPStatus.INTERNAL_SERVER_ERROR)

    do_POST = do_GET
