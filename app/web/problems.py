"""Every error as an RFC 9457 problem document."""

import logging
from collections.abc import Mapping
from http import HTTPStatus

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, Response
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from sitgraph.app import logs
from sitgraph.app.errors import Refusal, quoted
from sitgraph.app.validation import describe, json_path
from sitgraph.app.web.idempotency import AlreadyDone

MEDIA_TYPE = "application/problem+json"
logger = logging.getLogger(__name__)


class Problem(BaseModel):
    title: str = Field(examples=["Unprocessable Entity"])
    status: int = Field(examples=[422])
    detail: str = Field(examples=["labels[0].label: 'spma' is not a class. Did you mean 'spam'?"])


def problem(
    status: int, detail: str, headers: Mapping[str, str] | None = None, **more: object
) -> JSONResponse:
    body = Problem(title=HTTPStatus(status).phrase, status=status, detail=detail)
    return JSONResponse(body.model_dump() | more, status, headers, media_type=MEDIA_TYPE)


def refusal_reply(refusal: Refusal) -> JSONResponse:
    if refusal.__cause__ and refusal.status >= 500:
        logger.warning("%s", refusal, exc_info=refusal.__cause__)
    return problem(refusal.status, str(refusal), refusal.headers)


def handle_errors(api: FastAPI) -> None:
    @api.exception_handler(Refusal)
    async def refused(_: Request, error: Refusal) -> JSONResponse:
        return refusal_reply(error)

    @api.exception_handler(AlreadyDone)
    async def repeated(_: Request, done: AlreadyDone) -> Response:
        media_type = "application/json" if done.reply else None
        return Response(done.reply, done.status, {"Idempotency-Replayed": "true"}, media_type)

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
        if isinstance(error.__cause__, Refusal):
            return refusal_reply(error.__cause__)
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
        where = f"its log has the cause, under the request_id {logs.request_id()}"
        return problem(500, f"The server failed with {type(error).__name__}; {where}.")
