"""Servers on loopback: a web server, a hub, and a proxy for S3. Each can be made to fail."""

import hashlib
import http.client
import json
import re
import threading
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

COMMIT = "c0ffee" + "0" * 34


@dataclass
class Request:
    method: str
    target: str
    headers: dict

    @property
    def path(self):
        return unquote(urlsplit(self.target).path)

    @property
    def is_listing(self):
        return "list-type" in self.target


@dataclass
class Reply:
    status: int
    body: bytes = b""
    headers: dict = field(default_factory=dict)
    #: The connection is closed after so many bytes of the body.
    cut: int | None = None
    is_chunked: bool = False


class Server(ThreadingHTTPServer):
    """`fault(request, answer)` may give a reply in place of `answer(request)`."""

    request_queue_size = 512

    def __init__(self, answer: Callable):
        super().__init__(("127.0.0.1", 0), Handler)
        self.answer, self.fault, self.log = answer, lambda request, answer: None, []
        self.closing = threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """A client that gives up closes its connection, which is no fault of the server."""

    def stall(self):
        self.closing.wait(60)
        return Reply(500)

    def fetched(self):
        """The bytes that were sent of each object."""
        sizes = {}
        for request, reply in self.log:
            if request.method == "GET" and not request.is_listing and reply.status < 300:
                sizes[request.path] = sizes.get(request.path, 0) + len(reply.body)
        return sizes


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        server = self.server
        request = Request(self.command, self.path, {k.lower(): v for k, v in self.headers.items()})
        reply = server.fault(request, server.answer) or server.answer(request)
        server.log.append((request, reply))
        body, framing = reply.body, {"content-length": str(len(reply.body))}
        if reply.is_chunked:
            body = b"%x\r\n%s\r\n0\r\n\r\n" % (len(body), body)
            framing = {"transfer-encoding": "chunked"}
        self.send_response_only(reply.status)
        for header in (framing | reply.headers).items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else body[: reply.cut])
        self.close_connection = reply.cut is not None

    do_HEAD = do_GET


def file_reply(path, request):
    if not path.is_file():
        return Reply(404)
    content = path.read_bytes()
    headers = {"etag": f'"{hashlib.sha1(content).hexdigest()}"'}
    if not (wanted := re.fullmatch(r"bytes=(\d+)-(\d+)", request.headers.get("range", ""))):
        return Reply(200, content, headers)
    start, end = int(wanted[1]), min(int(wanted[2]) + 1, len(content))
    if start >= end:
        return Reply(416)
    headers["content-range"] = f"bytes {start}-{end - 1}/{len(content)}"
    return Reply(206, content[start:end], headers)


def web_server(folder):
    return Server(lambda request: file_reply(folder / request.path[1:], request))


def without_ranges(request, answer):
    return answer(replace(request, headers={}))


def proxy(port):
    def forward(request):
        connection = http.client.HTTPConnection("127.0.0.1", port)
        connection.request(request.method, request.target, headers=request.headers)
        reply = connection.getresponse()
        headers = {name.lower(): value for name, value in reply.getheaders()}
        headers.pop("connection", None)
        try:
            return Reply(reply.status, reply.read(), headers)
        finally:
            connection.close()

    return Server(forward)


def hub(folder, token):
    """Has the one private data set `owner/name`, whose branch `v2` is at `COMMIT`."""

    def entry(path):
        content = b"" if path.is_dir() else path.read_bytes()
        return {
            "type": "directory" if path.is_dir() else "file",
            "path": path.relative_to(folder).as_posix(),
            "size": len(content),
            "oid": hashlib.sha1(content).hexdigest(),
        }

    def answer(request):
        if request.headers.get("authorization") != f"Bearer {token}":
            return Reply(401, headers={"x-error-code": "RepoNotFound"})
        if re.fullmatch(f"/api/datasets/owner/name/revision/(v2|{COMMIT})", request.path):
            return Reply(200, json.dumps({"id": "owner/name", "sha": COMMIT}).encode())
        if found := re.fullmatch(f"/api/datasets/owner/name/tree/{COMMIT}/?(.*)", request.path):
            if not (folder / found[1]).is_dir():
                return Reply(404, headers={"x-error-code": "EntryNotFound"})
            return Reply(200, json.dumps(list(map(entry, (folder / found[1]).iterdir()))).encode())
        if found := re.fullmatch(f"/datasets/owner/name/resolve/{COMMIT}/(.+)", request.path):
            return file_reply(folder / found[1], request)
        return Reply(404, headers={"x-error-code": "RevisionNotFound"})

    return Server(answer)
