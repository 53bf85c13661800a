"""The two bodies of each upload, described by hand because FastAPI infers only one for a route."""

from collections.abc import Iterable
from typing import Any

from sitgraph.app.uploads.schemas import FILES, FileOptions

_FILE = {"type": "string", "format": "binary"}
_GRAPH_FIELDS = {
    "name": "forum",
    "classes": "benign,spam",
    "descriptions": '{"spam": "Adverts"}',
    "config": '{"rounds": 1}',
    "language": "en",
}


def _body(
    model: str, example: object, files: Iterable[str], fields: dict[str, str], required: list[str]
) -> dict[str, Any]:
    properties: dict[str, Any] = {name: _FILE | {"description": FILES[name]} for name in files}
    properties |= {name: {"type": "string", "examples": [text]} for name, text in fields.items()}
    for name, option in FileOptions.model_fields.items():
        properties[name] = {"type": "string", "default": "", "description": option.description}
    form = {"type": "object", "description": FileOptions.__doc__, "required": required}
    return {
        "required": True,
        "content": {
            "application/json": {
                "schema": {"$ref": f"#/components/schemas/{model}"},
                "example": example,
            },
            "multipart/form-data": {"schema": form | {"properties": properties}},
        },
    }


_GRAPH = {
    "name": "forum",
    "classes": ["benign", "spam"],
    "config": {"rounds": 1},
    "nodes": [
        {"id": "post-1", "text": "The library opens at nine", "label": "benign"},
        {"id": "post-2", "text": "Cheap watches, today only", "label": "spam"},
        {
            "id": "post-3",
            "text": "Watches at half price",
            "features": {"account_days": 2},
        },
        {
            "id": "post-4",
            "text": "Is it open on Sundays?",
            "metadata": {"thread": "t9"},
        },
    ],
    "edges": [
        {"source": "post-4", "target": "post-1"},
        {"source": "post-3", "target": "post-2", "weight": 2},
    ],
}
_MORE = {"nodes": [{"id": "post-5", "text": "Watches again", "parents": {"reply": "post-2"}}]}

NEW_GRAPH = _body("GraphCreate", _GRAPH, FILES, _GRAPH_FIELDS, ["name", "nodes"])
MORE_NODES = _body("NodesUpsert", _MORE, (name for name in FILES if name != "pairs"), {}, [])
