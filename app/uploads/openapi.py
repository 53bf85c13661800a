"""The two bodies of POST /graphs, described by hand because FastAPI infers only one for a route."""

from typing import Any

_CSV = {"type": "string", "format": "binary"}

UPLOAD_BODY: dict[str, Any] = {
    "required": True,
    "content": {
        "application/json": {
            "schema": {"$ref": "#/components/schemas/GraphCreate"},
            "example": {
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
            },
        },
        "multipart/form-data": {
            "schema": {
                "type": "object",
                "required": ["name", "nodes"],
                "properties": {
                    "name": {"type": "string", "examples": ["forum"]},
                    "nodes": _CSV | {"description": "id, text, and optionally label, created_at."},
                    "edges": _CSV | {"description": "source, target, and optionally weight."},
                    "pairs": _CSV | {"description": "source, target, label; for the link task."},
                    "classes": {"type": "string", "examples": ["benign,spam"]},
                    "descriptions": {"type": "string", "examples": ['{"spam": "Adverts"}']},
                    "features": {
                        "type": "string",
                        "description": "Columns of `nodes` to learn from.",
                    },
                    "config": {"type": "string", "examples": ['{"rounds": 1}']},
                },
            }
        },
    },
}
