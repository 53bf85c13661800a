"""The limits on what callers send. What is already stored is never held to them."""

from contextvars import ContextVar

from pydantic import BaseModel, Field

from sitgraph.app.errors import Invalid, TooLarge


class Limits(BaseModel):
    """Each is set by its name in capitals, after SITGRAPH_."""

    max_body_bytes: int = Field(256 * 2**20, gt=0, description="A JSON upload, also decompressed.")
    max_request_bytes: int = Field(16 * 2**20, gt=0, description="Any other body.")
    max_file_bytes: int = Field(
        8 * 2**30, gt=0, description="A form, and each of its files decompressed."
    )
    max_row_bytes: int = Field(16 * 2**20, gt=0, description="One row of a file.")
    max_nodes: int = Field(2_000_000, gt=0, lt=2**31)
    max_edges: int = Field(10_000_000, gt=0, lt=2**31, description="And as many labelled pairs.")
    max_values: int = Field(40_000_000, gt=0, description="Of a JSON upload.")
    max_text_characters: int = Field(1_000_000, gt=0)
    max_classes: int = Field(1000, ge=2, lt=2**15)
    max_labels: int = Field(100_000, gt=0, description="In one request, other than an upload.")
    max_nesting: int = Field(40, ge=4, le=100, description="Levels of objects and lists in JSON.")
    max_page_size: int = Field(1000, ge=100, le=10_000)
    max_rounds: int = Field(50, ge=3, le=10_000, description="In one request.")
    max_requests_per_minute: int = Field(120_000, gt=0, description="For each token and process.")


# The gate sets it for each request, since validators and file readers take no settings.
in_force = ContextVar("limits", default=Limits())  # noqa: B039


def limit(name: str) -> int:
    return getattr(in_force.get(), f"max_{name}")


def over(name: str, unit: str) -> str:
    return f"over the limit of {limit(name)} {unit} (SITGRAPH_MAX_{name.upper()})"


def check(name: str, amount: int, unit: str, where: str) -> None:
    if amount > limit(name):
        raise (TooLarge if unit == "bytes" else Invalid)(f"{where} is {over(name, unit)}.")
