"""A client for an application in this process.

Starlette's own crosses to the application's thread seven times for each request, which costs more
than most requests do. This one crosses once.
"""

import httpx2


class Client(httpx2.Client):
    """`portal` leads to the event loop in which `app` runs. Redirects are not followed."""

    def __init__(self, app, portal):
        super().__init__(base_url="http://testserver", transport=_Crossing(app, portal))
        self.app, self.portal = app, portal


class _Crossing(httpx2.BaseTransport):
    def __init__(self, app, portal):
        self._asgi, self._portal = httpx2.ASGITransport(app, client=("testclient", 50000)), portal

    def handle_request(self, request):
        request.read()
        return self._portal.call(self._serve, request)

    async def _serve(self, request):
        reply = await self._asgi.handle_async_request(request)
        body = httpx2.ByteStream(b"".join([part async for part in reply.stream]))
        return httpx2.Response(reply.status_code, headers=reply.headers, stream=body)
