"""Serves the page and its static files."""

import mimetypes
from pathlib import Path
from string import Template

from fastapi import FastAPI, Request, Response
from fastapi.responses import HTMLResponse
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

from bndrift.dashboard import STATIC, VIEWS

_FOLDER = Path(__file__).parent
_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    # The browser then refuses to read any string as markup.
    "require-trusted-types-for 'script'",
)
_HEADERS = {
    "Content-Security-Policy": "; ".join(_POLICY),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    # Asking each time keeps the files of two releases from mixing.
    "Cache-Control": "no-cache",
}


class _Files(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers.update(_HEADERS)
        return response


def add_dashboard(app: FastAPI) -> None:
    # Some Windows registries call scripts plain text, which browsers do not run as modules.
    mimetypes.add_type("text/javascript", ".js")
    app.mount(STATIC, _Files(directory=_FOLDER / "static"))
    for view in VIEWS:
        _add_view(app, view)


def _add_view(app: FastAPI, view: str) -> None:
    # Relative links work under whatever prefix a proxy adds.
    page = _page(root="../" * (view.count("/") - 1) or "./")

    async def show(_: Request) -> Response:
        return HTMLResponse(page, headers=_HEADERS)

    app.add_route(view, show, include_in_schema=False)


def _page(root: str) -> str:
    """Naming every module at the start saves a round trip for each level of imports."""
    modules = sorted(path.relative_to(_FOLDER) for path in _FOLDER.glob("static/**/*.js"))
    preloads = (f'<link rel="modulepreload" href="{root}{path.as_posix()}" />' for path in modules)
    template = Template((_FOLDER / "page.html").read_text(encoding="utf-8"))
    return template.substitute(root=root, preloads="\n    ".join(preloads))
