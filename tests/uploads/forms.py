"""Sending files, and reading back what they became."""

import json

from sqlalchemy import select

from sitgraph.app.tables import Edge, Graph, Membership, Node
from sitgraph.app.uploads.schemas import FILES


def lines(*records):
    return "".join(f"{json.dumps(record)}\n" for record in records)


def form(**fields):
    """A file is its content or (name, content), and several are a list."""
    files = [
        (field, file if isinstance(file, tuple) else (f"{field}.csv", file))
        for field in FILES
        if (given := fields.pop(field, None)) is not None
        for file in (given if isinstance(given, list) else [given])
    ]
    return {"data": fields, "files": files}


def upload(service, **fields):
    return service.call("POST", "/graphs", **form(name="g", **fields))


def refusal(service, **fields):
    return service.refusal(422, "POST", "/graphs", **form(name="g", **fields))


def dry_run(service, body=None, path="/graphs", **fields):
    before = service.row_counts()
    options = {"json": body} if body else form(**fields)
    reply = service.client.post(f"{path}?dry_run=true", headers={"Idempotency-Key": "k"}, **options)
    assert reply.status_code == 200, reply.text
    assert service.row_counts() == before
    return reply.json()


def without_content(report):
    """A dry run's report as an upload gives it."""
    return report | {"preview": [], "files": [file | {"samples": {}} for file in report["files"]]}


def nodes(service, graph):
    items = service.get(f"/graphs/{graph['id']}/nodes", limit=1000)["items"]
    return {item["id"]: item for item in items}


def joins(service, graph):
    """Its edges as (source, kind, target, weight), its groups and what it awaits."""
    with service.database.read() as session:
        stored = session.scalars(select(Graph).filter_by(id=graph["id"])).one()
        own, kinds = {"graph_key": stored.key}, stored.kinds
        ids = dict(session.execute(select(Node.number, Node.id).filter_by(**own)).all())
        edges = {
            (ids[edge.source], kinds[edge.kind], ids[edge.target], edge.weight)
            for edge in session.scalars(select(Edge).filter_by(**own))
        }
        groups, awaited = {}, {}
        for member in session.scalars(select(Membership).filter_by(**own)):
            found = awaited if member.awaited else groups
            found.setdefault((kinds[member.kind], member.name), set()).add(ids[member.node])
    return edges, groups, awaited
