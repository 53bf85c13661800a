"""The drill with one fault of each kind, and proof that its checks can fail."""

import psycopg
import pytest

from tests.drill.checks import check_database
from tests.drill.clients import export_flaw
from tests.drill.faults import FAULTS
from tests.drill.ledger import Ledger
from tests.drill.run import drill, schedule
from tests.toy import true_label

_COPY_EVENT = """
    INSERT INTO label_events (question_key, subject, label, text_hash, actor, created_at)
    SELECT question_key, subject, label, text_hash, actor, created_at
    FROM label_events WHERE subject = 20
"""
_COPY_SET = """
    INSERT INTO prediction_sets
        (job_key, attempt, label_version, round_id, size, pseudo_label_count, kept)
    SELECT job_key, attempt, label_version, round_id, size, pseudo_label_count, kept
    FROM prediction_sets
"""
_COPY_DELIVERY = """
    INSERT INTO deliveries (webhook_key, type, data, created_at, due_at)
    SELECT webhook_key, type, data, created_at, due_at FROM deliveries
"""
_COPY_CHANGE = """
    INSERT INTO changes (at, actor, action, details) SELECT at, actor, action, details FROM changes
"""
# Words from the name of a check, and the damage that it must notice.
DAMAGE = [
    ("exactly one event", "DELETE FROM label_events WHERE subject = 20"),
    ("exactly one event", _COPY_EVENT),
    ("the settled one", "UPDATE labels SET class_number = 0 WHERE subject = 20"),
    ("the settled one", "DELETE FROM labels WHERE subject = 20"),
    ("one kept set", _COPY_SET),
    ("one kept set", "UPDATE jobs SET status = 'running' WHERE kind = 'round'"),
    ("last attempt", "UPDATE jobs SET attempt = attempt + 1"),
    ("are whole", "DELETE FROM predictions WHERE node = 50"),
    ("match their counts", "DELETE FROM pseudo_labels WHERE subject % 2 = 0"),
    ("match their counts", "UPDATE rounds SET pseudo_label_counts = '{\"benign\": 999}'"),
    ("serves a kept set", "UPDATE prediction_sets SET kept = false"),
    ("round.finished", "DELETE FROM deliveries"),
    ("round.finished", _COPY_DELIVERY),
    ("serve_predictions", _COPY_CHANGE),
    ("no shard", "UPDATE jobs SET kind = 'shard' WHERE kind = 'queue'"),
    ("is pending", "UPDATE jobs SET status = 'queued' WHERE kind = 'round'"),
    ("outdated", "UPDATE questions SET label_version = label_version + 1"),
    ("no job failed", "UPDATE jobs SET status = 'failed' WHERE kind = 'queue'"),
    ("readers saw", "UPDATE rounds SET promoted = false"),
    ("webhook arrived", "UPDATE deliveries SET due_at = NULL"),
    ("enough rounds", "UPDATE jobs SET status = 'failed', crashes = 3 WHERE kind = 'round'"),
]


@pytest.mark.slow
@pytest.mark.usefixtures("postgres", "redis")  # They skip it where a program is missing.
def test_the_service_survives_one_fault_of_each_kind(tmp_path):
    report = drill(tmp_path, len(FAULTS), seed=0)
    assert not report.violations, str(report)
    assert report.seconds.keys() == FAULTS.keys()
    for total in ("labels acknowledged", "whole exports read", "requests retried", "leases lost"):
        assert report.totals[total] > 0


def test_the_seed_sets_the_order_and_not_the_mix():
    assert schedule(24, 1) == schedule(24, 1) != schedule(24, 2)
    assert sorted(schedule(24, 2)) == sorted([*FAULTS] * 2)


@pytest.mark.postgres
def test_each_check_notices_damage(start_service, database_url):
    service, ledger = start_service(webhook_networks="127.0.0.1"), Ledger()
    graph = service.create(rounds=1)
    # The harness runs no sender, so nothing is sent there.
    service.call("POST", f"/graphs/{graph}/webhooks", {"url": "http://127.0.0.1/"})
    ledger.exports.append(service.label(graph, "n20")["round"])
    ledger.labels[graph, "n20"].append(true_label("n20"))
    service.work()

    with psycopg.connect(database_url) as connection:
        checks, noticed = check_database(connection, ledger, min_rounds=1), set()
        assert not any(checks.values()), checks
        for words, damage in DAMAGE:
            [name] = (name for name in checks if words in name)
            connection.execute(damage)
            assert check_database(connection, ledger, min_rounds=1)[name], damage
            connection.rollback()
            noticed.add(name)
    assert noticed == checks.keys()


def test_an_export_that_is_partial_mixed_or_changed_is_noticed():
    rows, seen = [{"node": f"n{at}", "round": "a", "confidence": 0.5} for at in range(60)], {}
    assert export_flaw(rows, 60, seen) is None
    assert "59 rows" in export_flaw(rows[:-1], 60, seen)
    assert "mixes" in export_flaw([*rows[:-1], rows[-1] | {"round": "b"}], 60, seen)
    assert "differs" in export_flaw([*rows[:-1], rows[-1] | {"confidence": 0.6}], 60, seen)
