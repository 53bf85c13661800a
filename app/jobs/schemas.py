from pydantic import BaseModel, ConfigDict, Field

from sitgraph.app.tables import Status


class JobProgress(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    status: Status
    phase: str | None = Field(
        description="While running: loading, encoding, fitting, reading, aligning, tuning, "
        "scoring or publishing.",
        examples=["tuning"],
    )
    progress: float = Field(description="From 0 to 1.", examples=[0.62])
    seconds_left: float | None = Field(description="An estimate.", examples=[7.5])
