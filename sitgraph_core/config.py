"""What a user chooses for a graph, and what an operator chooses for a machine. No torch here."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from sitgraph_core.backbones.registry import BUILT_IN

MAX_POOL_SIZE = 10_000_000
MAX_DRAWN_PAIRS = 10_000


class Config(BaseModel):
    """How a graph is learned."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)

    backbone: str = Field(
        "sit",
        max_length=100,
        description=f"The model that rounds tune: {', '.join(BUILT_IN)}, or another package's.",
    )
    task: Literal["node", "link"] = Field("node", description="Classify nodes, or pairs of them.")
    rounds: int = Field(3, ge=0, description="T for a new graph; 0 means the quick model alone.")
    threshold: float = Field(
        0.7, le=1, description="ξ: a response becomes a pseudo-label only if its c is above this."
    )
    policy: Literal["guarded", "paper"] = Field(
        "guarded", description="How pseudo-labels are chosen; `paper` is Algorithm 1 as written."
    )
    blend: bool = Field(
        True, description="Mix in the quick model; false serves the backbone's own answers."
    )
    promote: Literal["gated", "always", "manual"] = Field(
        "gated",
        description="`gated` serves a round only if the quick model bears it out. With `manual`, "
        "nothing is served until it is promoted.",
    )
    pool_size: int | None = Field(
        None,
        ge=2,
        le=MAX_POOL_SIZE,
        description="How many nodes or pairs the backbone answers for in a round. By default, "
        "as many as take it a minute or two.",
    )
    drawn_pairs: int = Field(
        256,
        ge=0,
        le=MAX_DRAWN_PAIRS,
        description="For links: how many edges serve as examples, with as many non-edges. By "
        "default 0 if the upload has `linked` pairs.",
    )
    directed: bool = Field(False, description="Tell incoming edges from outgoing ones.")
    similar_text: bool | None = Field(
        None, description="Join nodes with like texts. By default, if nothing else joins any."
    )
    seed: int = Field(0, ge=0, lt=2**63, description="Seeds the rounds' and the queue's choices.")


class ModelSettings(BaseModel):
    """Which pretrained models run, and how. `None` takes the default of the device."""

    device: str = Field("auto", pattern=r"^(auto|cpu|cuda(:\d+)?)$")
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    text_encoder: str = "sentence-transformers/all-MiniLM-L6-v2"
    text_encoder_revision: str | None = None
    multilingual_text_encoder: str = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    multilingual_text_encoder_revision: str | None = None
    text_encoder_tokens: int | None = Field(None, ge=8)
    language_model: str | None = None
    language_model_revision: str | None = None
    prefix_cache_bytes: int | None = Field(None, ge=0)
