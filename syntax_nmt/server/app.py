"""The web application: its routes, and the checks and errors that all of them share."""

import asyncio
import logging
import socket
import traceback
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from contextlib import asynccontextmanager
from importlib.resources import files
from typing import Any

import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from syntax_nmt.errors import InputError
from syntax_nmt.server.access import Access
from syntax_nmt.server.api import Api
from syntax_nmt.server.batching import Batcher
from syntax_nmt.server.fields import Fields
from syntax_nmt.server.frontend import Frontend, content_policy
from syntax_nmt.server.models import Models

logger = logging.getLogger(__name__)

MAX_CONNECTIONS = 1000
_SHUTDOWN_SECONDS = 10
_PAGE_FILES = {
    "/": ("page.html", "text/html"),
    "/page.css": ("page.css", "text/css"),
    "/page.js": ("page.js", "text/javascript"),
}

Endpoint = Callable[[Request], Awaitable[Response]]
Job = Callable[[Fields], Coroutine[Any, Any, object]]


def build_app(models: Models, access: Access) -> Starlette:
    """An ASGI application."""
    batcher = Batcher()
    api, frontend = Api(models, batcher), Frontend(models, batcher)
    facts = {
        "/languages": api.languages(),
        "/frontend/settings": api.settings(bool(access.api_key)),
        "/health": {"status": "ok"},
    }
    jobs: dict[str, Job] = {
        "/translate": api.translate,
        "/detect": api.detect,
        "/frontend/sentences": frontend.sentences,
        "/frontend/figure": frontend.figure,
    }
    fixed = {path: (JSONResponse(each).body, "application/json") for path, each in facts.items()}
    for path, (name, kind) in _PAGE_FILES.items():
        fixed[path] = files(__package__).joinpath(name).read_bytes(), kind
    headers = {
        "Content-Security-Policy": content_policy(),
        "X-Content-Type-Options": "nosniff",
        "Cache-Control": "no-store",
    }

    def route(path: str, method: str, endpoint: Endpoint) -> Route:
        async def checked(request: Request) -> Response:
            response = await _answer(request, access, endpoint)
            response.headers.update(headers)
            return response

        return Route(path, checked, methods=[method])

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        worker = asyncio.create_task(batcher.work())
        yield
        worker.cancel()

    cors = Middleware(CORSMiddleware, access.origins, allow_methods=["GET", "POST"])
    app = Starlette(
        routes=[
            *(route(path, "GET", _fixed(*content)) for path, content in fixed.items()),
            *(route(path, "POST", _computed(job, access)) for path, job in jobs.items()),
        ],
        middleware=[cors] if access.origins else [],
        exception_handlers={HTTPException: lambda _, error: _refusal(error)},
        lifespan=lifespan,
    )
    app.router.redirect_slashes = False  # A redirect would repeat an unchecked Host header.
    return app


def build_server(app: Starlette) -> uvicorn.Server:
    """One that keeps no access log, since a query string may hold text and the key."""
    logging.getLogger("uvicorn.access").disabled = True  # even if the program gives it a handler
    config = uvicorn.Config(
        app,
        access_log=False,
        log_config=None,
        server_header=False,
        ws="none",
        limit_concurrency=MAX_CONNECTIONS,
        timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
    )
    return uvicorn.Server(config)


def url(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _fixed(content: bytes | memoryview, kind: str) -> Endpoint:
    async def endpoint(_: Request) -> Response:
        return Response(content, media_type=kind)

    return endpoint


def _computed(job: Job, access: Access) -> Endpoint:
    """The job needs the key, and is dropped if its client leaves."""

    async def endpoint(request: Request) -> Response:
        fields = await Fields.read(request)
        access.check_key(fields.text("api_key", ""))
        work, leaving = asyncio.create_task(job(fields)), asyncio.create_task(_left(request))
        try:
            await asyncio.wait([work, leaving], return_when=asyncio.FIRST_COMPLETED)
            if not work.done():
                raise ClientDisconnect
            return JSONResponse(work.result())
        finally:
            work.cancel()
            leaving.cancel()

    return endpoint


async def _left(request: Request) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass


async def _answer(request: Request, access: Access, endpoint: Endpoint) -> Response:
    try:
        access.check_headers(request.headers)
        return await endpoint(request)
    except HTTPException as error:
        return _refusal(error)
    except (InputError, ClientDisconnect) as error:
        return _refusal(HTTPException(400, str(error)))
    except Exception as error:  # Its message may quote the text, so only its place is logged.
        place = "".join(traceback.format_tb(error.__traceback__))
        logger.error("A request failed with %s:\n%s", type(error).__name__, place)
        return _refusal(HTTPException(500, "Cannot translate text. The server's log has more."))


def _refusal(error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    return JSONResponse({"error": error.detail}, error.status_code, error.headers)
