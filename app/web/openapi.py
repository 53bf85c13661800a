"""What FastAPI cannot infer: the gate checks the token, and handlers write the problems."""

from typing import Any

from fastapi import FastAPI
from pydantic.json_schema import models_json_schema

from sitgraph.app.living.schemas import NodesUpsert
from sitgraph.app.uploads.schemas import GraphCreate
from sitgraph.app.web import idempotency, problems
from sitgraph.app.web.gate import PUBLIC_PATHS

_SCHEMAS = "#/components/schemas/"
REFUSAL = {
    "description": "Refused. `detail` names the cause and the remedy, and nothing was stored.",
    "content": {problems.MEDIA_TYPE: {"schema": {"$ref": f"{_SCHEMAS}Problem"}}},
}
_IDEMPOTENCY_KEY = {
    "name": idempotency.HEADER,
    "in": "header",
    "description": "The same request with the same key happens once, and gets its first reply.",
    "schema": {"type": "string", "minLength": 1, "maxLength": 255},
}
_QUESTION = {
    "name": "question",
    "in": "query",
    "description": "Which of the graph's questions. By default, its first.",
    "schema": {"type": "string"},
}


class DescribedApi(FastAPI):
    def openapi(self) -> dict[str, Any]:
        document = super().openapi()
        _, described = models_json_schema(
            [(model, "validation") for model in (GraphCreate, NodesUpsert, problems.Problem)],
            ref_template=_SCHEMAS + "{model}",
        )
        components = document["components"]
        components["schemas"] = described["$defs"] | components["schemas"]
        components["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        document["security"] = [{"token": []}]
        for path, operations in document["paths"].items():
            for method, operation in operations.items():
                parameters = operation.setdefault("parameters", [])
                if path.startswith(("/graphs/", "/nodes/")) and _QUESTION not in parameters:
                    parameters.append(_QUESTION)
                if path in PUBLIC_PATHS:
                    operation["security"] = []
                elif method != "get" and _IDEMPOTENCY_KEY not in parameters:
                    parameters.append(_IDEMPOTENCY_KEY)
        return document
