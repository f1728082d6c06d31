"""A stand-in for S3 on loopback that delays each reply. A real server would take the cores.

It lists, describes and serves objects in ranges, and checks no signature. An object is a block of
bytes repeated after a first line, so that gigabytes need no disk.
"""

import asyncio
import bisect
import json
import pickle
import subprocess
import sys
import urllib.request
from contextlib import contextmanager
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote

DELAY_SECONDS = 0.03
BUCKET = "bench"
_PAGE = 1000
_ABOUT = 'ETag: "1"\r\nLast-Modified: Wed, 01 Jan 2025 00:00:00 GMT\r\n'
_LISTED = '<LastModified>2025-01-01T00:00:00.000Z</LastModified><ETag>"1"</ETag>'


class Server(NamedTuple):
    url: str

    @property
    def options(self):
        keys = {"aws_access_key_id": "dummy", "aws_secret_access_key": "dummy"}
        place = {"aws_endpoint_url": self.url, "aws_region": "us-east-1", "aws_allow_http": "true"}
        return keys | place

    def usage(self):
        """The listings, the reads and the bytes read since the last call."""
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(f"{self.url}/usage") as reply:
            return json.load(reply)


@contextmanager
def serving(objects):
    """Each object is bytes, or else a first line, a block and how often that is repeated."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, __file__], **pipes) as process:
        try:
            pickle.dump(objects, process.stdin)
            process.stdin.flush()
            yield Server(f"http://127.0.0.1:{int(process.stdout.readline())}")
        finally:
            process.kill()


class Bucket:
    def __init__(self, objects):
        self.objects = {
            k: (b"", it, 1) if isinstance(it, bytes) else it for k, it in objects.items()
        }
        self.keys = sorted(objects)
        self.usage = dict.fromkeys(["listings", "reads", "bytes"], 0)

    def size(self, key):
        first, block, times = self.objects[key]
        return len(first) + len(block) * times

    def content(self, key, start, end):
        first, block, _ = self.objects[key]
        pieces, at = [first[start:end]], max(start, len(first))
        while at < end:
            offset = (at - len(first)) % len(block)
            pieces.append(memoryview(block)[offset : offset + end - at])
            at += len(pieces[-1])
        return b"".join(pieces)

    def listing(self, query):
        prefix, entries = query.get("prefix", ""), []
        at = int(query.get("continuation-token", bisect.bisect_left(self.keys, prefix)))
        end = bisect.bisect_left(self.keys, prefix + "\x7f")
        while at < end and len(entries) < _PAGE:
            key = self.keys[at]
            if "delimiter" in query and (slash := key.find("/", len(prefix))) >= 0:
                folder = key[: slash + 1]
                entries.append(f"<CommonPrefixes><Prefix>{folder}</Prefix></CommonPrefixes>")
                at = bisect.bisect_left(self.keys, folder + "\x7f")
            else:
                about = f"<Key>{key}</Key><Size>{self.size(key)}</Size>{_LISTED}"
                entries.append(f"<Contents>{about}</Contents>")
                at += 1
        more = f"<NextContinuationToken>{at}</NextContinuationToken>" * (at < end)
        return f"<ListBucketResult>{''.join(entries)}{more}</ListBucketResult>".encode()

    def answer(self, request):
        """The status, the headers, the length and the body."""
        method, target, _ = request.split(" ", 2)
        path, _, query = target.partition("?")
        key = unquote(path).removeprefix(f"/{BUCKET}/")
        if path == "/usage":
            body, self.usage = json.dumps(self.usage).encode(), dict.fromkeys(self.usage, 0)
            return 200, "", len(body), body
        if "list-type" in query:
            self.usage["listings"] += 1
            body = self.listing(dict(parse_qsl(query)))
            return 200, "", len(body), body
        if key not in self.objects:
            return 404, "", 0, b""
        size, wanted = self.size(key), request.lower().partition("\nrange: bytes=")[2]
        if method == "HEAD":
            return 200, _ABOUT, size, b""
        first, _, last = wanted.partition("\r")[0].partition("-")
        start = int(first) if first else max(size - int(last or size), 0)
        end = min(int(last) + 1, size) if first and last else size
        self.usage["reads"] += 1
        self.usage["bytes"] += end - start
        span = f"Content-Range: bytes {start}-{end - 1}/{size}\r\n" * bool(wanted)
        return 206 if wanted else 200, _ABOUT + span, end - start, self.content(key, start, end)


class Connection(asyncio.Protocol):
    def __init__(self, bucket):
        self.bucket, self.received = bucket, b""

    def connection_made(self, transport):
        self.transport = transport

    def data_received(self, data):
        self.received += data
        if self.received.endswith(b"\r\n\r\n"):
            request, self.received = self.received.decode(), b""
            asyncio.get_running_loop().call_later(DELAY_SECONDS, self.reply, request)

    def reply(self, request):
        status, headers, length, body = self.bucket.answer(request)
        head = f"HTTP/1.1 {status} -\r\n{headers}Content-Length: {length}\r\n\r\n"
        self.transport.write(head.encode() + body)


async def main():
    bucket, loop = Bucket(pickle.load(sys.stdin.buffer)), asyncio.get_running_loop()
    server = await loop.create_server(lambda: Connection(bucket), "127.0.0.1", 0, backlog=4096)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(main())
