"""What must hold of the database once all is quiet. Each check lists what breaks it."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import psycopg
from psycopg.rows import dict_row

from sitgraph.workers.leases import MAX_CRASHES
from tests.drill.ledger import LABELLED_NODES, Ledger

Connection = psycopg.Connection[Any]
_MAX_FAILED_SHARE = 0.02

_QUERIES = {
    "a round has one kept set if it succeeded, else none": """
        SELECT r.id, j.status, count(s.key) AS sets
        FROM rounds r JOIN jobs j USING (key)
        LEFT JOIN prediction_sets s ON s.round_id = r.id AND s.kept
        GROUP BY r.id, j.status HAVING count(s.key) <> (j.status = 'succeeded')::int
    """,
    "kept sets come from their job's last attempt": """
        SELECT s.key FROM prediction_sets s JOIN jobs j ON j.key = s.job_key
        WHERE s.kept AND (s.attempt <> j.attempt OR j.status <> 'succeeded')
    """,
    "kept sets are whole": """
        SELECT s.key, s.size FROM prediction_sets s JOIN jobs j ON j.key = s.job_key
        JOIN questions q ON q.key = j.question_key JOIN graphs g ON g.key = q.graph_key
        WHERE s.kept AND (s.size <> g.node_count
            OR s.size <> (SELECT count(*) FROM predictions WHERE set_key = s.key))
    """,
    "pseudo-labels match their counts": """
        SELECT r.id, s.pseudo_label_count, found.total
        FROM rounds r JOIN prediction_sets s ON s.round_id = r.id AND s.kept,
        LATERAL (SELECT count(*) AS total FROM pseudo_labels WHERE round_key = r.key) found
        WHERE found.total <> s.pseudo_label_count OR found.total IS DISTINCT FROM
            (SELECT sum(value::int) FROM json_each_text(r.pseudo_label_counts))
    """,
    "each graph serves a kept set": """
        SELECT q.key FROM questions q LEFT JOIN prediction_sets s ON s.key = q.served_key
        WHERE s.kept IS NOT TRUE
    """,
    "one round.finished for each finished round": """
        SELECT r.id, j.status, count(d.key) AS deliveries
        FROM rounds r JOIN jobs j USING (key)
        LEFT JOIN deliveries d ON d.type = 'round.finished' AND d.data ->> 'round' = r.id
        GROUP BY r.id, j.key HAVING count(d.key) <> (j.finished_at IS NOT NULL)::int
            OR bool_or(d.data ->> 'status' <> j.status)
    """,
    "one serve_predictions for each served round": """
        SELECT r.id, r.promoted, count(c.key) AS entries FROM rounds r
        LEFT JOIN changes c ON c.action = 'serve_predictions' AND c.details ->> 'round' = r.id
        GROUP BY r.key HAVING count(c.key) <> (r.promoted IS TRUE)::int
    """,
    "no shard is left": """
        SELECT key FROM jobs WHERE kind = 'shard' UNION ALL SELECT key FROM scorings
    """,
    "no job is pending": "SELECT key, kind, status FROM jobs WHERE status IN ('queued', 'running')",
    "no graph is outdated or failed": """
        SELECT q.key, q.error FROM questions q JOIN prediction_sets s ON s.key = q.served_key
        WHERE s.label_version < q.label_version OR q.error IS NOT NULL
    """,
    f"no job failed, but by losing {MAX_CRASHES} leases": f"""
        SELECT key, kind, error FROM jobs
        WHERE status IN ('failed', 'cancelled') AND crashes < {MAX_CRASHES}
    """,
}
_LABELS = f"""
    SELECT g.id AS graph, n.id AS node, {{label}} AS label
    FROM {{table}} l JOIN questions q ON q.key = l.question_key
    JOIN graphs g ON g.key = q.graph_key
    JOIN nodes n ON (n.graph_key, n.number) = (g.key, l.subject)
    WHERE l.subject >= {LABELLED_NODES.start} ORDER BY l.{{order}}
"""


def check_database(connection: Connection, ledger: Ledger, min_rounds: int) -> dict[str, list[str]]:
    events = _rows(connection, _LABELS.format(table="label_events", label="l.label", order="key"))
    settled = _rows(
        connection,
        _LABELS.format(table="labels", label="q.classes ->> l.class_number", order="subject"),
    )
    latest = {node: labels[-1:] for node, labels in ledger.labels.items()}
    found = {
        "each acknowledged label has exactly one event": _differences(events, ledger.labels),
        "the last acknowledged label is the settled one": _differences(settled, latest),
        **{name: map(str, _rows(connection, query)) for name, query in _QUERIES.items()},
        "readers saw only rounds that were served": _unserved(connection, ledger),
        "each webhook arrived under one id, or is still due": _misdelivered(connection, ledger),
        "enough rounds succeeded": _too_few(connection, min_rounds),
    }
    return {name: list(violations) for name, violations in found.items()}


def _rows(connection: Connection, query: str) -> list[dict[str, Any]]:
    return connection.cursor(row_factory=dict_row).execute(query.encode()).fetchall()


def _differences(
    rows: list[dict[str, Any]], acknowledged: dict[tuple[str, str], list[str]]
) -> Iterator[str]:
    stored = defaultdict(list)
    for row in rows:
        stored[row["graph"], row["node"]].append(row["label"])
    for node in sorted({*stored, *acknowledged}):
        if stored[node] != (expected := acknowledged.get(node, [])):
            yield f"{node}: acknowledged {expected}, stored {stored[node]}"


def _unserved(connection: Connection, ledger: Ledger) -> set[str]:
    served = {row["id"] for row in _rows(connection, "SELECT id FROM rounds WHERE promoted")}
    return set(filter(None, ledger.exports)) - served


def _misdelivered(connection: Connection, ledger: Ledger) -> Iterator[str]:
    """A sender that dies holds its webhook for a minute, which the drill does not wait out."""
    query = "SELECT data ->> 'round' AS round FROM deliveries WHERE due_at IS NULL"
    ids = {row["round"]: set() for row in _rows(connection, query)}
    for round_, message in list(ledger.messages):
        ids.setdefault(round_, set()).add(message)
    return (f"{round_} has {len(seen)} messages" for round_, seen in ids.items() if len(seen) != 1)


def _too_few(connection: Connection, min_rounds: int) -> Iterator[str]:
    rounds = [row["status"] for row in _rows(connection, "SELECT * FROM jobs WHERE kind = 'round'")]
    succeeded, failed = rounds.count("succeeded"), rounds.count("failed")
    if succeeded < min_rounds or failed > _MAX_FAILED_SHARE * len(rounds):
        yield f"{succeeded} succeeded, of {min_rounds} wanted, and {failed} failed"
