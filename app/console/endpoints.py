from pathlib import Path, PurePosixPath

from fastapi import FastAPI, Request
from fastapi.openapi.docs import get_swagger_ui_html
from fastapi.responses import HTMLResponse, Response
from fastapi.staticfiles import StaticFiles

from sitgraph.app.console.page import Page
from sitgraph.app.errors import NotFound

# Not left to `mimetypes`, which takes them from the system and on Windows often gets them wrong.
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


def serve_console(api: FastAPI) -> None:
    page = Page(Path(__file__).with_name("static"))
    guards = {
        "Content-Security-Policy": page.policy,
        "Referrer-Policy": "no-referrer",
        "X-Content-Type-Options": "nosniff",
    }

    async def get_page(_: Request) -> Response:
        return HTMLResponse(page.html, headers=guards | {"Cache-Control": "no-cache"})

    async def get_file(request: Request) -> Response:
        version, path = request.path_params["version"], request.path_params["path"]
        if version != page.version or path not in page.files:
            raise NotFound("This release's console has no such file. Reload the page.")
        headers = guards | {"Cache-Control": "max-age=31536000, immutable"}
        media_type = _MEDIA_TYPES[PurePosixPath(path).suffix]
        return Response(page.files[path], headers=headers, media_type=media_type)

    async def get_reference(_: Request) -> Response:
        """It shares the console's origin, and with it the token, so no CDN may supply it."""
        return get_swagger_ui_html(
            title="SIT-Graph's API",
            openapi_url="openapi.json",
            swagger_js_url="swagger/swagger-ui-bundle.js",
            swagger_css_url="swagger/swagger-ui.css",
            swagger_favicon_url=f"{page.base}icon.svg",
        )

    api.add_route("/", get_page)
    api.add_route("/console/{version}/{path:path}", get_file)
    api.add_route("/docs", get_reference)
    api.mount("/swagger", StaticFiles(packages=[("fastapi_swagger", "resources")]))
