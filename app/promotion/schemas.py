from typing import Literal

from pydantic import Field

from sitgraph.app.validation import Input

Target = Literal["served", "quick", "audited"]


class PinUpdate(Input):
    predictions: Target = Field(
        default="served",
        description="What is served now, the quick model's latest, or those that were audited.",
    )
