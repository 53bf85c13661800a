import hashlib
from mimetypes import guess_type
from pathlib import Path
from typing import Any

from fastapi import FastAPI
from fastapi.openapi.docs import get_swagger_ui_html
from fastapi.responses import HTMLResponse, Response
from fastapi.staticfiles import StaticFiles
from starlette.datastructures import Headers
from starlette.types import Scope

from sitgraph.app.console.page import HEADERS, PREFIX, STATIC, page


class _Files(StaticFiles):
    def file_response(
        self, full_path: Any, stat_result: Any, scope: Scope, status_code: int = 200
    ) -> Response:
        """Tagged by content, as a file's time and size can be the same after an upgrade."""
        content = Path(full_path).read_bytes()
        headers = HEADERS | {"ETag": f'"{hashlib.sha256(content).hexdigest()}"'}
        if headers["ETag"] in Headers(scope=scope).get("if-none-match", ""):
            return Response(status_code=304, headers=headers)
        return Response(content, status_code, headers, guess_type(full_path)[0])


def serve_console(api: FastAPI) -> None:
    @api.get("/", include_in_schema=False)
    def get_console() -> HTMLResponse:
        return HTMLResponse(page(), headers=HEADERS)

    # The reference shares the console's origin, and with it the token, so no CDN may supply it.
    @api.get("/docs", include_in_schema=False)
    def get_reference() -> HTMLResponse:
        return get_swagger_ui_html(
            title="SIT-Graph's API",
            openapi_url="openapi.json",
            swagger_js_url="swagger/swagger-ui-bundle.js",
            swagger_css_url="swagger/swagger-ui.css",
            swagger_favicon_url=f".{PREFIX}icon.svg",
        )

    api.mount("/swagger", StaticFiles(packages=[("fastapi_swagger", "resources")]))
    api.mount(PREFIX.rstrip("/"), _Files(directory=STATIC))
