from pydantic import BaseModel, Field

from sitgraph.app.tables import Status


class JobProgress(BaseModel):
    status: Status
    phase: str | None = Field(
        description="While running: loading, checking, storing, encoding, fitting, reading, "
        "aligning, tuning, scoring or publishing.",
        examples=["tuning"],
    )
    progress: float = Field(description="From 0 to 1.", examples=[0.62])
    seconds_left: float | None = Field(description="An estimate.", examples=[7.5])
    waiting_for: str | None = Field(
        description="Set while the job cannot go on for want of a worker.", examples=[None]
    )
