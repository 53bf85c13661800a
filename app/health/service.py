"""Whether the database, the broker and the workers are there."""

from contextlib import suppress
from typing import Literal

from pydantic import BaseModel, Field

from sitgraph.app.errors import DatabaseAway
from sitgraph.app.jobs import presence
from sitgraph.app.jobs.broker import Broker
from sitgraph.app.storage.database import Database
from sitgraph.app.tables import Lane

Part = Literal["database", "broker", "workers"]


class Readiness(BaseModel):
    missing: list[Part] = Field(examples=[[]])
    workers: dict[Lane, int] | None = Field(
        description="By lane. Null while the database, which lists them, is missing.",
        examples=[{"train": 2, "live": 1}],
    )
    detail: str = Field(examples=["Ready."])


def readiness(database: Database, broker: Broker | None) -> Readiness:
    workers, remedies = None, dict[Part, str]()
    with suppress(DatabaseAway), database.read() as session:
        counts = presence.counts(session)
        workers = {lane: counts[lane] for lane in Lane}
    if workers is None:
        remedies["database"] = "The database does not answer. Check SITGRAPH_DATABASE_URL."
    if broker and not broker.is_up():
        remedies["broker"] = "The broker does not answer. Check SITGRAPH_BROKER_URL."
    if lacking := [presence.lack(lane) for lane, count in (workers or {}).items() if not count]:
        remedies["workers"] = " ".join(lacking)
    return Readiness(
        missing=list(remedies), workers=workers, detail=" ".join(remedies.values()) or "Ready."
    )
