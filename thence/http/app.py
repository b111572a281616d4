"""Puts the routes together."""

from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

from thence.http.access import Service
from thence.http.guard import RequestGuard
from thence.http.openapi import Api
from thence.http.problems import documented, handle_errors
from thence.http.routes import (
    advising,
    asking,
    conclusions,
    guarding,
    hooks,
    knowledge,
    mcp,
    operating,
    publishing,
    ruling,
    stack,
    teaching,
    traces,
)
from thence.pipeline.settings import Settings

_DASHBOARD = Path(__file__).with_name("dashboard")
_PROBLEMS = documented(400, 401, 403, 404, 409, 413, 415, 422, 429, 500, 503)


def create_app(settings: Settings, *, local: bool) -> FastAPI:
    """With `local`, programs on this machine need no key. Without it, every caller does."""
    app = Api(
        title="Thence",
        version=version("thence"),
        summary="Memory that draws conclusions.",
        docs_url=None,  # both pages load their scripts from other sites
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.service = Service(settings, local=local)
    app.add_middleware(RequestGuard, local=local)
    handle_errors(app)

    prefix = "/v1/namespaces/{namespace:encoded}"
    agents = (publishing, hooks, advising, guarding, ruling, teaching)
    for part in (*agents, asking, conclusions, knowledge, operating):
        app.include_router(part.router, prefix=prefix, responses=_PROBLEMS)
    for router in (traces.router, mcp.router, stack.router):
        app.include_router(router, responses=_PROBLEMS)
    app.include_router(stack.open_router)

    app.add_route("/", lambda _: FileResponse(_DASHBOARD / "index.html"), include_in_schema=False)
    app.mount("/dashboard", StaticFiles(directory=_DASHBOARD))
    return app
