"""Which lanes have a worker."""

from collections import Counter

from sqlalchemy import select
from sqlalchemy.orm import Session

from sitgraph.app.tables import Worker, now


def counts(session: Session, host: str | None = None) -> Counter[str]:
    """The workers of each lane, on any host or on one."""
    query = select(Worker.lane).where(Worker.expires_at > now())
    return Counter(session.scalars(query.filter_by(host=host) if host else query))


def lack(lane: str) -> str:
    return (
        f"No worker serves the {lane} lane. One may be starting; if not, see the log. With a "
        "broker, it must be up and `sitgraph worker` running."
    )
