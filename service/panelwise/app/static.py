"""Styles and scripts, from memory: a congress room asks for ten thousand within a minute."""

import hashlib
from mimetypes import guess_type
from pathlib import Path

from fastapi import Response
from fastapi.staticfiles import StaticFiles
from starlette.datastructures import Headers
from starlette.types import Scope


class Static(StaticFiles):
    def __init__(self, folder: Path):
        super().__init__()
        files = filter(Path.is_file, folder.rglob("*"))
        self._files = {str(file.relative_to(folder)): _reply(file) for file in files}

    async def get_response(self, path: str, scope: Scope) -> Response:
        if path not in self._files or scope["method"] not in ("GET", "HEAD"):
            return await super().get_response(path, scope)
        content, headers, media_type = self._files[path]
        if self.is_not_modified(Headers(headers), Headers(scope=scope)):
            return Response(status_code=304, headers=headers)
        return Response(content, headers=headers, media_type=media_type)


def _reply(file: Path) -> tuple[bytes, dict[str, str], str | None]:
    content = file.read_bytes()
    # A browser asks each time, so that no page runs an old script after an upgrade.
    headers = {"cache-control": "no-cache", "etag": f'"{hashlib.sha256(content).hexdigest()[:32]}"'}
    return content, headers, guess_type(file)[0]
