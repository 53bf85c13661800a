"""Every error as an RFC 9457 problem document."""

from collections.abc import Mapping
from http import HTTPStatus

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from sitgraph.app.errors import Refusal, quoted
from sitgraph.app.validation import describe, json_path

MEDIA_TYPE = "application/problem+json"


class Problem(BaseModel):
    title: str = Field(examples=["Unprocessable Entity"])
    status: int = Field(examples=[422])
    detail: str = Field(examples=["labels[0].label: 'spma' is not a class. Did you mean 'spam'?"])


def problem(status: int, detail: str, headers: Mapping[str, str] | None = None) -> JSONResponse:
    body = Problem(title=HTTPStatus(status).phrase, status=status, detail=detail)
    return JSONResponse(body.model_dump(), status, headers, media_type=MEDIA_TYPE)


def too_large(max_bytes: int) -> JSONResponse:
    detail = f"The body is over the limit of {max_bytes} bytes. Raise SITGRAPH_MAX_BODY_BYTES."
    return problem(413, detail)


def handle_errors(api: FastAPI, max_body_bytes: int) -> None:
    @api.exception_handler(Refusal)
    async def refused(_: Request, error: Refusal) -> JSONResponse:
        return problem(error.status, str(error))

    @api.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> JSONResponse:
        first = error.errors()[0]
        if first["type"] == "json_invalid":
            where = f"at character {first['loc'][-1]}"
            return problem(400, f"The body is not valid JSON: {first['ctx']['error']} {where}.")
        if isinstance(first.get("input"), bytes):
            return problem(415, "Send the body with Content-Type: application/json.")
        return problem(422, describe(error.errors(), lambda location: json_path(location[1:])))

    @api.exception_handler(HTTPException)
    async def http_error(request: Request, error: HTTPException) -> JSONResponse:
        if error.status_code == 413:
            return too_large(max_body_bytes)
        detail = error.detail
        if error.__cause__:  # FastAPI's own words for a body that it cannot parse name no cause.
            detail = f"The body cannot be read: {error.__cause__}."
        if error.status_code in (404, 405):
            detail = f"There is no route {request.method} {quoted(request.url.path)}. See /docs."
        return problem(error.status_code, detail, error.headers)

    @api.exception_handler(ClientDisconnect)
    async def abandoned(_: Request, error: ClientDisconnect) -> JSONResponse:
        return problem(400, "The connection closed before the whole body arrived.")

    @api.exception_handler(Exception)
    async def crashed(_: Request, error: Exception) -> JSONResponse:
        return problem(
            500, f"The server failed with {type(error).__name__}; its log has the cause."
        )
