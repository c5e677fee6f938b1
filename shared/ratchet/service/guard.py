"""What a request must pass before a service reads it: the token, and a limit on its size."""

import base64
import hmac
from contextlib import suppress
from dataclasses import dataclass

from fastapi import HTTPException
from fastapi.responses import JSONResponse
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

PAGES = "/dashboard"
_FOR_PAGES = 'Basic realm="Ratchet"', "Give any name, and as the password"
_FOR_ROUTES = "Bearer", "Send the header `Authorization: Bearer` with"
_LARGEST_BODY = 64 * 2**20
_UNLIMITED = "/v1/imports"  # An export is as large as the experience that it holds.
_TOO_LARGE = f"A request's body holds at most {_LARGEST_BODY // 2**20} MB."


@dataclass(frozen=True)
class Guard:
    """The middleware that refuses a request before any route sees it."""

    app: ASGIApp
    token: str

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
        elif refusal := self._refusal(scope):
            await refusal(scope, receive, send)
        else:
            is_limited = scope["path"] != _UNLIMITED
            await self.app(scope, _limited(receive) if is_limited else receive, send)

    def _refusal(self, scope: Scope) -> JSONResponse | None:
        """A browser sends a password to a site unasked, so one opens nothing but the pages."""
        headers, path = Headers(scope=scope), scope["path"]
        is_page = scope["method"] == "GET" and f"{path}/".startswith(f"{PAGES}/")
        scheme, _, given = headers.get("authorization", "").partition(" ")
        offered = given.encode() if scheme == "Bearer" else b""
        if is_page and scheme == "Basic":
            with suppress(ValueError):
                offered = base64.b64decode(given).partition(b":")[2]
        if path != "/healthz" and not hmac.compare_digest(offered, self.token.encode()):
            challenge, how = _FOR_PAGES if is_page else _FOR_ROUTES
            detail = f"{how} the token in AGENT_HOME/token."
            return JSONResponse({"detail": detail}, 401, {"WWW-Authenticate": challenge})
        length = headers.get("content-length", "")
        if path != _UNLIMITED and length.isdecimal() and int(length) > _LARGEST_BODY:
            return JSONResponse({"detail": _TOO_LARGE}, 413)
        return None


def _limited(receive: Receive) -> Receive:
    """For a body that does not say its length."""
    size = 0

    async def counting() -> Message:
        nonlocal size
        message = await receive()
        if (size := size + len(message.get("body", b""))) > _LARGEST_BODY:
            raise HTTPException(413, _TOO_LARGE)
        return message

    return counting
