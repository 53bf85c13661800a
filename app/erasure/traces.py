"""Taking the ids of nodes that are gone out of what outlasts them."""

from typing import Any

from sqlalchemy import delete, exists, select, update
from sqlalchemy.orm import Session

from sitgraph.app.storage.bulk import chunks
from sitgraph.app.tables import Change, Delivery, Graph, Job, Kind, Node, Question, Webhook

_ID_KEYS = ("node", "source", "target")


def scrub_audit_log(session: Session, graph: Graph) -> None:
    """An entry keeps who labelled how many as what."""
    query = select(Change.key, Change.details).filter_by(graph=graph.id)
    for entries in chunks(session.execute(query).all(), 50):
        labelled = {
            key: details for key, details in entries if isinstance(details.get("labels"), list)
        }
        named = {
            node for each in labelled.values() for label in each["labels"] for node in _ids(label)
        }
        present = select(Node.id).where(Node.graph_key == graph.key, Node.id.in_(named))
        gone = named - set(session.scalars(present)) if named else set()
        for key, details in labelled.items():
            labels = [
                {name: value for name, value in label.items() if name not in _ID_KEYS}
                if gone & _ids(label)
                else label
                for label in details["labels"]
            ]
            if labels != details["labels"]:
                scrubbed = update(Change).filter_by(key=key)
                session.execute(scrubbed.values(details=details | {"labels": labels}))


def _ids(label: dict[str, Any]) -> set[str]:
    return {label[name] for name in _ID_KEYS if name in label}


def scrub_messages(session: Session, graph: Graph) -> None:
    own = select(Question.key).filter_by(graph_key=graph.key)
    node = Delivery.data["node"].as_string()
    session.execute(
        delete(Delivery).where(
            Delivery.webhook_key.in_(select(Webhook.key).where(Webhook.question_key.in_(own))),
            node.is_not(None),
            ~exists().where(Node.graph_key == graph.key, Node.id == node),
        )
    )
    # A failed load quotes the cell that it failed on.
    loads = update(Job).where(Job.question_key.in_(own), Job.kind == Kind.LOAD)
    session.execute(loads.values(error=None))
    if graph.report and graph.report.get("problems"):
        graph.report = None
