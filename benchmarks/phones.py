"""What an expert's phone asks of the server, request by request, as `survey.js` does."""

import asyncio
import re
import secrets
import time
from urllib.parse import urljoin

import orjson

_LINKED = re.compile(r'(?:href|src)="(/static/[^"]+)"|^import .* from "(\./[^"]+)"', re.MULTILINE)


class Browser:
    """One connection. It takes far less of the server's cores than a client library would."""

    def __init__(self, port, token, times):
        """`times` gets the seconds of each request, under the name that it is given."""
        self.token, self._port, self._times = token, port, times
        self._streams, self._cache = None, {}

    async def call(self, name, method, path, body=None):
        start, data = time.perf_counter(), orjson.dumps(body) if body else b""
        self._streams = self._streams or await asyncio.open_connection("127.0.0.1", self._port)
        reader, writer = self._streams
        tag, text = self._cache.get(path, (None, ""))
        lines = [f"{method} {path} HTTP/1.1", "Host: room", f"Authorization: Bearer {self.token}"]
        lines += ["Content-Type: application/json", f"Content-Length: {len(data)}"]
        lines += [f"If-None-Match: {tag}"] if tag else []
        writer.write("\r\n".join([*lines, "", ""]).encode() + data)
        status, *fields = (await reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
        headers = dict(field.split(": ", 1) for field in fields)
        if length := int(headers.get("content-length", 0)):
            text = (await reader.readexactly(length)).decode()
        assert int(status.split()[1]) < 400, text
        if "etag" in headers:
            self._cache[path] = headers["etag"], text
        self._times[name].append(time.perf_counter() - start)
        return text

    async def load(self, path):
        """A page with its styles and scripts, and the scripts that those import."""
        start, files = time.perf_counter(), [path]
        for file in files:
            found = _LINKED.findall(await self.call("file", "GET", file))
            linked = dict.fromkeys(urljoin(file, "".join(link)) for link in found)
            files += [link for link in linked if link not in files]
        screen = await self.call("first screen", "GET", f"{path}/screen")
        self._times["page"].append(time.perf_counter() - start)
        return screen

    def close(self):
        self._streams[1].close()


class Phone(Browser):
    """It starts with the open link's token."""

    _position, _showing = 0, None

    async def enrol(self, name):
        about = {"specialty": "Surgery", "centre": f"Centre {len(name)}"}
        body = {"name": name, "device": secrets.token_hex(16), "attributes": about}
        reply = await self.call("enrol", "POST", "/api/v1/enrolment", body)
        self.token = orjson.loads(reply)["token"]

    async def consent(self, version):
        await self.call("consent", "PUT", "/api/v1/survey/consent", {"version": version})

    async def move_on(self):
        self._position += 1
        screen = await self.call("next", "GET", f"/survey/screen?position={self._position}")
        self._showing = re.search(r'data-showing="(\w+)"', screen)[1]

    async def answer(self, answer, seconds):
        body = {"question": "answer", "answer": answer, "seen": {"comment": ""}, "seconds": seconds}
        await self.call("save", "PUT", f"/api/v1/survey/answers/{self._showing}", body)
