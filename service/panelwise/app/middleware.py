"""What holds for every request: the path prefix, cross-site refusal and security headers."""

from starlette.datastructures import Headers
from starlette.middleware.body_limit import MAX_BODY_SIZE_SCOPE_KEY
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from panelwise.core.settings import Settings
from panelwise.files.limits import MB
from panelwise.web.language import script_language
from panelwise.web.problems import problem

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
# A route that sets one of these itself keeps its own.
_HEADERS = {
    b"content-security-policy": POLICY.encode(),
    b"referrer-policy": b"no-referrer",
    b"x-content-type-options": b"nosniff",
    b"cache-control": b"no-store",
}


def _too_large(most: int, language: str) -> Response:
    """The framework's own refusal is plain text, and does not name the limit."""
    detail = f"This call takes at most {most // MB} MB. Send less, or send it in parts."
    return problem(413, detail, language=language)


def _language(scope: Scope) -> str:
    return script_language(Headers(scope=scope))


class Gate:
    def __init__(self, app: ASGIApp, settings: Settings):
        self.app, self.root = app, settings.root
        self.origin = settings.public_url and settings.public_url.removesuffix(self.root)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return

        refusal: Response | None = None

        async def send_with_headers(message: Message) -> None:
            nonlocal refusal
            if refusal:
                message["body"] = refusal.body
            elif message["type"] == "http.response.start":
                if message["status"] == 413:
                    refusal = _too_large(scope[MAX_BODY_SIZE_SCOPE_KEY], _language(scope))
                    kept = [h for h in message["headers"] if not h[0].startswith(b"content-")]
                    message["headers"] = [*kept, *refusal.raw_headers]
                own = {name for name, _ in message["headers"]}
                missing = [header for header in _HEADERS.items() if header[0] not in own]
                message["headers"] = [*message["headers"], *missing]
            await send(message)

        if self.root:
            # Some proxies strip the prefix and some do not; routes expect to see it.
            scope["root_path"] = self.root
            if not f"{scope['path']}/".startswith(f"{self.root}/"):
                scope["path"] = self.root + scope["path"]
        app = self.app
        if "\x00" in scope["path"] or b"%00" in scope["query_string"]:
            app = problem(404, "An address cannot hold a NUL character.", language=_language(scope))
        elif scope["method"] not in ("GET", "HEAD", "OPTIONS") and self._cross_site(scope):
            app = problem(403, "A request from another site is refused.", language=_language(scope))
        await app(scope, receive, send_with_headers)

    def _cross_site(self, scope: Scope) -> bool:
        headers = Headers(scope=scope)
        # Another site cannot borrow a bearer token, and a request with one uses no cookie.
        if headers.get("authorization", "").lower().startswith("bearer "):
            return False
        if site := headers.get("sec-fetch-site"):
            return site not in ("same-origin", "none")
        if origin := headers.get("origin"):
            if self.origin:
                return origin != self.origin
            return origin.partition("://")[2] != headers.get("host")
        return False
