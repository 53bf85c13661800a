from typing import Any

from fastapi import FastAPI
from fastapi.openapi.docs import get_swagger_ui_html
from fastapi.responses import HTMLResponse, Response
from fastapi.staticfiles import StaticFiles

from sitgraph.app.console.page import HEADERS, PREFIX, STATIC, page


class _Files(StaticFiles):
    def file_response(self, *arguments: Any, **options: Any) -> Response:
        response = super().file_response(*arguments, **options)
        response.headers.update(HEADERS)
        return response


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
